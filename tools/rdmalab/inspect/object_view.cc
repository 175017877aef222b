// SPDX-License-Identifier: GPL-2.0
#include "inspect/object_view.h"

#include <fmt/core.h>

#include "report/table.h"

namespace rdmalab {
namespace {

// A column that no object has is left out.
Strings columns_for(const std::string& kind) {
  static const std::map<std::string, std::string> kColumns = {
      {"qp", "type state sl dest_qpn remote_port sq_count rq_count req_wait flags"},
      {"cq", "count capacity users notify"},
      {"mr", "type valid iova length lkey rkey access"},
      {"srq", "count capacity users limit"}};
  const auto found = kColumns.find(kind);
  return words(fmt::format("dev id driver {} data", found != kColumns.end() ? found->second : ""));
}

std::string text_of(const std::string& name, const Json& value) {
  if (value.is_string()) return value.get<std::string>();
  if (value.is_boolean()) return value.get<bool>() ? "yes" : "no";
  if (value.is_array()) return value.empty() ? "-" : join(value.get<Strings>(), ",");
  if (value.is_null()) return "-";
  const bool hex = name == "iova" || name.ends_with("key") || name.ends_with("_opcode");
  return hex ? fmt::format("{:#x}", value.get<uint64_t>()) : value.dump();
}

// Records of other drivers have no id, and go by their place.
std::map<std::string, const Json*> by_identity(const Json& objects) {
  std::map<std::string, const Json*> map;
  for (const Json& object : objects) {
    map[fmt::format("{} {:010}", object["dev"].dump(), object.value("id", map.size()))] = &object;
  }
  return map;
}

Json change_of(const Json& object, const char* event) {
  return {{"dev", object["dev"]},
          {"kind", object.value("kind", Json())},
          {"id", object.value("id", Json())},
          {"event", event}};
}

}  // namespace

std::string summary_of(const Json& objects) {
  std::map<std::string, std::vector<const Json*>> by_kind;
  for (const Json& object : objects) by_kind[object.value("kind", "")].push_back(&object);

  Strings tables;
  for (const auto& [kind, some] : by_kind) {
    const std::vector<const Json*>& rows = some;
    Strings columns = columns_for(kind);
    std::erase_if(columns, [&](const std::string& name) {
      return std::ranges::none_of(rows, [&](const Json* object) { return object->contains(name); });
    });
    std::vector<Strings> table = {columns};
    std::ranges::replace(table[0], "id", kind);
    for (const Json* object : rows) {
      table.emplace_back();
      for (const std::string& name : columns)
        table.back().push_back(text_of(name, object->value(name, Json())));
    }
    tables.push_back(format_table(table));
  }
  return join(tables, "\n");
}

std::string details_of(const Json& objects) {
  Strings tables;
  for (const Json& object : objects) {
    std::vector<Strings> table;
    for (const auto& field : object.items())
      table.push_back({field.key(), text_of(field.key(), field.value())});
    tables.push_back(format_table(table));
  }
  return join(tables, "\n");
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
