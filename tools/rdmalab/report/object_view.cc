// SPDX-License-Identifier: GPL-2.0
#include "report/object_view.h"

#include <fmt/core.h>

#include <set>

#include "report/table.h"

namespace rdmalab {
namespace {

// A column that no object has is left out.
Strings columns_for(const std::string& kind) {
  static const std::map<std::string, std::string> kColumns = {
      {"qp", "port type state sl dest_qpn remote_port sq_count rq_count req_wait flags"},
      {"cq", "hw_cqn count capacity users notify status"},
      {"mr", "type mode valid iova length lkey rkey access"},
      {"srq", "count capacity users limit"}};
  const auto found = kColumns.find(kind);
  return words(fmt::format("dev id driver {} pid comm reason data",
                           found != kColumns.end() ? found->second : ""));
}

std::string text_of(const std::string& name, const Json& value) {
  if (value.is_string()) return value.get<std::string>();
  if (value.is_boolean()) return value.get<bool>() ? "yes" : "no";
  if (value.is_array()) return value.empty() ? "-" : join(value.get<Strings>(), ",");
  if (value.is_null()) return "-";
  const bool hex = name == "iova" || name.ends_with("key") || name.ends_with("_opcode");
  return hex ? fmt::format("{:#x}", value.get<uint64_t>()) : value.dump();
}

// A record without an id goes by the adapter's number, or else by its place. Each port has its own
// QP0 and QP1.
std::map<std::string, const Json*> by_identity(const Json& objects) {
  std::map<std::string, const Json*> map;
  for (const Json& object : objects) {
    const size_t id = object.value("id", object.value("hw_cqn", object.value("lkey", map.size())));
    map[fmt::format("{} {:010} {}", object["dev"].dump(), id,
                    id <= 1 ? object.value("port", 0) : 0)] = &object;
  }
  return map;
}

Json change_of(const Json& object, const char* event) {
  return {{"dev", object["dev"]},
          {"kind", object.value("kind", Json())},
          {"id", object.value("id", Json())},
          {"event", event}};
}

void print_table(FILE* out, const RawObjects& objects, const std::string& kind) {
  const Strings possible = columns_for(kind);
  std::map<std::string, std::string> widest;
  bool several_ports = false;
  for (const RawObject& raw : objects) {
    if (kind_of(raw.bytes) != kind) continue;
    const Json object = decode_object(raw);
    several_ports = several_ports || object.value("port", 0) > 1;
    for (const std::string& name : possible) {
      if (!object.contains(name)) continue;
      const std::string text = text_of(name, object[name]);
      if (text.size() >= widest[name].size()) widest[name] = text;
    }
  }
  if (!several_ports) widest.erase("port");

  Strings names, heading, sample;
  for (const std::string& name : possible) {
    if (!widest.contains(name)) continue;
    names.push_back(name);
    heading.push_back(name == "id" && !kind.empty() ? kind : name);
    sample.push_back(widest[name]);
  }
  Columns columns;
  columns.measure(heading);
  columns.measure(sample);
  fmt::print(out, "{}", columns.format(heading));
  for (const RawObject& raw : objects) {
    if (kind_of(raw.bytes) != kind) continue;
    const Json object = decode_object(raw);
    Strings row;
    for (const std::string& name : names) row.push_back(text_of(name, object.value(name, Json())));
    fmt::print(out, "{}", columns.format(row));
  }
}

}  // namespace

void print_summary(FILE* out, const RawObjects& objects) {
  std::set<std::string> kinds;
  for (const RawObject& raw : objects) kinds.insert(kind_of(raw.bytes));
  for (const std::string& kind : kinds) {
    if (kind != *kinds.begin()) fmt::print(out, "\n");
    print_table(out, objects, kind);
  }
}

void print_details(FILE* out, const RawObjects& objects) {
  const char* gap = "";
  for (const RawObject& raw : objects) {
    const Json object = decode_object(raw);
    std::vector<Strings> table;
    for (const auto& field : object.items())
      table.push_back({field.key(), text_of(field.key(), field.value())});
    fmt::print(out, "{}{}", std::exchange(gap, "\n"), format_table(table));
  }
}

void print_json(FILE* out, const RawObjects& objects, bool one_line) {
  const std::string frame = json_document({{"objects", Json::array()}}, one_line);
  const size_t inside = frame.rfind(']');
  fmt::print(out, "{}", frame.substr(0, inside));
  std::string_view comma;
  for (const RawObject& raw : objects) {
    const std::string text = json_text(decode_object(raw), one_line);
    fmt::print(out, "{}{}", std::exchange(comma, ","),
               one_line ? text : replace_all("\n" + text, "\n", "\n    "));
  }
  fmt::print(out, "{}{}", one_line || comma.empty() ? "" : "\n  ", frame.substr(inside));
}

Json changes_between(const Json& before, const Json& after) {
  Json changes = Json::array();
  auto earlier = by_identity(before);
  for (const auto& [identity, object] : by_identity(after)) {
    const auto was = earlier.extract(identity);
    if (was && *was.mapped() == *object) continue;
    Json change = change_of(*object, was ? "changed" : "new");
    for (const auto& field : object->items()) {
      const Json from = was ? was.mapped()->value(field.key(), Json()) : field.value();
      if (from != field.value())
        change["fields"][field.key()] = {{"from", from}, {"to", field.value()}};
    }
    changes.push_back(change);
  }
  for (const auto& [identity, object] : earlier) changes.push_back(change_of(*object, "gone"));
  return changes;
}

std::string describe_change(const Json& change) {
  Strings parts;
  const Json fields = change.value("fields", Json::object());
  for (const auto& field : fields.items()) {
    parts.push_back(fmt::format("{} {} -> {}", field.key(),
                                text_of(field.key(), field.value()["from"]),
                                text_of(field.key(), field.value()["to"])));
  }
  return fmt::format("{} {} {}: {}", text_of("", change["dev"]), text_of("", change["kind"]),
                     text_of("", change["id"]),
                     parts.empty() ? text_of("", change["event"]) : join(parts, ", "));
}

}  // namespace rdmalab
