// SPDX-License-Identifier: GPL-2.0
#include <fmt/chrono.h>

#include <thread>

#include "commands/commands.h"
#include "inspect/live_dump.h"
#include "inspect/object_view.h"
#include "inspect/record.h"
#include "util/error.h"
#include "util/step.h"

namespace rdmalab::commands {
namespace {

// A record that does not say its kind or id cannot be told apart, and stays.
Json decode_chosen(const std::vector<RawObject>& raw, const Options& options) {
  Json objects = Json::array();
  for (const RawObject& each : raw) {
    if (!options.device.empty() && each.device != options.device) continue;
    Json object = {{"dev", each.device}};
    object.update(decode_record(each.bytes));
    if (!options.kind.empty() && object.value("kind", options.kind) != options.kind) continue;
    if (options.id && object.value("id", *options.id) != *options.id) continue;
    objects.push_back(std::move(object));
  }
  return objects;
}

void show(const Json& objects, const Options& options) {
  if (options.json) {
    fmt::print("{}", json_document({{"objects", objects}}, options.watch));
  } else if (objects.empty()) {
    progress(fmt::format("there is no {}", options.kind.empty() ? "object" : options.kind));
  } else {
    fmt::print("{}", options.id ? details_of(objects) : summary_of(objects));
  }
}

void watch(Json before, const Options& options) {
  for (unsigned look = 1; options.count == 0 || look < options.count; ++look) {
    checked(fflush(stdout), "cannot write the output");
    std::this_thread::sleep_for(std::chrono::duration<double>(options.interval));
    Json after =
        decode_chosen(dump_live(options.kind, options.device, options.id).objects, options);
    const Json changes = changes_between(before, after);
    const time_t now = time(nullptr);
    if (!options.json) {
      for (const Json& change : changes)
        fmt::print("{:%T} {}\n", fmt::localtime(now), describe_change(change));
    } else if (!changes.empty()) {
      fmt::print("{}", json_document({{"time", now}, {"changes", changes}}, true));
    }
    before = std::move(after);
  }
}

Json read_saved(const Options& options) {
  const std::string name = options.from == "-" ? "standard input" : options.from;
  const auto raw = parse_saved_dump(name, read_input(options.from, kLargestSavedDump));
  try {
    Json objects = decode_chosen(raw, options);
    if (objects.empty() && !raw.empty())
      throw Error("none of its {} objects has that kind, device and id", raw.size());
    return objects;
  } catch (const Error& error) {
    throw Error("{}: {}", name, error.what());
  }
}

}  // namespace

int res(const Options& options) {
  if (options.kind.empty() ? options.from.empty() : !contains(record_kinds(), options.kind))
    throw Error("name a kind of object: {}", join(record_kinds(), ", "));
  if (!options.from.empty()) {
    show(read_saved(options), options);
    return 0;
  }

  const LiveDump dump = dump_live(options.kind, options.device, options.id);
  if (!dump.silent.empty()) progress(fmt::format("no raw dump from {}", join(dump.silent, ", ")));
  const Json objects = decode_chosen(dump.objects, options);
  if (options.id && objects.empty() && !options.watch)
    throw Error("there is no {} {}", options.kind, *options.id);
  show(objects, options);
  if (options.watch) watch(objects, options);
  return 0;
}

}  // namespace rdmalab::commands
