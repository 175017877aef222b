// SPDX-License-Identifier: GPL-2.0
#include <fmt/chrono.h>

#include <thread>

#include "commands/commands.h"
#include "inspect/live_dump.h"
#include "inspect/object_view.h"
#include "inspect/saved_dump.h"
#include "util/error.h"
#include "util/step.h"

namespace rdmalab::commands {
namespace {

struct Choice {
  RawObjects objects;
  size_t offered = 0;
  size_t chosen = 0;
  size_t anonymous = 0;  // left out, because they do not say their id
};

// Another driver's record does not say its kind, and is taken for the one that was asked for.
Choice choose(RawObjects all, const Options& options) {
  const auto id_of = [](const RawObject& raw) {
    const auto header = header_of(raw.bytes);
    return header ? le32toh(header->id) : raw.id;
  };
  const auto is_wanted = [&options](const RawObject& raw) {
    const std::string kind = kind_of(raw.bytes);
    return (options.device.empty() || raw.device == options.device) &&
           (options.kind.empty() || kind.empty() || kind == options.kind);
  };
  Choice choice;
  all([&](const RawObject& raw) {
    ++choice.offered;
    if (is_wanted(raw) && options.id && !id_of(raw)) ++choice.anonymous;
  });
  choice.objects = [=, all = std::move(all), id = options.id](const RawVisitor& visit) {
    all([&](const RawObject& raw) {
      if (is_wanted(raw) && (!id || id_of(raw) == id)) visit(raw);
    });
  };
  choice.objects([&](const RawObject&) { ++choice.chosen; });
  return choice;
}

Choice choose(LiveDump dump, const Options& options) {
  const auto objects = std::make_shared<std::vector<RawObject>>(std::move(dump.objects));
  return choose([=](const RawVisitor& visit) { std::ranges::for_each(*objects, visit); }, options);
}

void note_anonymous(const Choice& choice) {
  if (choice.anonymous == 0) return;
  progress(fmt::format("--id leaves out {} records of other drivers, which do not say their id",
                       choice.anonymous));
}

void show(const Choice& choice, const Options& options) {
  if (options.json) {
    print_json(stdout, choice.objects, options.watch);
  } else if (choice.chosen == 0) {
    progress(fmt::format("there is no {}", options.kind.empty() ? "object" : options.kind));
  } else {
    (options.id ? print_details : print_summary)(stdout, choice.objects);
  }
}

Json decoded(const Choice& choice) {
  Json objects = Json::array();
  choice.objects([&](const RawObject& raw) { objects.push_back(decode_object(raw)); });
  return objects;
}

void watch(Json before, const Options& options) {
  for (unsigned look = 1; options.count == 0 || look < options.count; ++look) {
    checked(fflush(stdout), "cannot write the output");
    std::this_thread::sleep_for(std::chrono::duration<double>(options.interval));
    Json after = decoded(choose(dump_live(options.kind, options.device, options.id), options));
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

void show_saved(const Options& options) {
  const std::string name = options.from == "-" ? "standard input" : options.from;
  const Choice choice = choose(
      parse_saved_dump(name, without_bom(read_input(options.from, kLargestSavedDump))), options);
  note_anonymous(choice);
  if (choice.chosen == 0 && choice.offered > 0)
    throw Error("{}: none of its {} objects has that kind, device and id", name, choice.offered);
  show(choice, options);
}

void show_live(const Options& options) {
  LiveDump dump = dump_live(options.kind, options.device, options.id);
  if (!dump.silent.empty()) progress(fmt::format("no raw dump from {}", join(dump.silent, ", ")));
  const Choice choice = choose(std::move(dump), options);
  note_anonymous(choice);
  if (options.id && choice.chosen == 0 && !options.watch)
    throw Error("there is no {} {}", options.kind, *options.id);
  show(choice, options);
  if (options.watch) watch(decoded(choice), options);
}

}  // namespace

int res(const Options& options) {
  if (options.kind.empty() ? options.from.empty() : !contains(record_kinds(), options.kind))
    throw Error("name a kind of object: {}", join(record_kinds(), ", "));
  options.from.empty() ? show_live(options) : show_saved(options);
  return 0;
}

}  // namespace rdmalab::commands
