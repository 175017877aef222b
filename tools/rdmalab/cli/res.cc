// SPDX-License-Identifier: GPL-2.0
#include <fmt/chrono.h>

#include <thread>

#include "base/codec.h"
#include "base/step.h"
#include "cli/commands.h"
#include "report/object_view.h"

namespace rdmalab::cli {
namespace {

struct Res {
  std::string kind, device, from;
  std::optional<uint32_t> id;
  double interval = 1;
  unsigned count = 0;
  bool watch = false, json = false;

  void add_to(CLI::App& app) {
    option(app, "kind", "", kind, "qp, cq, mr or srq");
    option(app, "--dev", "NAME", device, "Only this device's");
    option(app, "--id", "N", id, "Only this object, with every field");
    option(app, "--from", "FILE", from, "A saved \"rdma res show -r -j\"; - is standard input");
    app.add_flag("--watch", watch, "Go on, and show what changes")->excludes("--from");
    option(app, "--interval", "S", interval, "Seconds between looks; by default 1")
        ->check(CLI::Range(0.01, 86'400.0).description(""))
        ->needs("--watch");
    option(app, "--count", "N", count, "Stop after so many looks")->needs("--watch");
    json_flag(app, json);
  }

  int run() const;
};

struct Choice {
  RawObjects objects;
  size_t offered = 0;
  size_t chosen = 0;
  size_t anonymous = 0;  // left out, because they do not say their id
};

// Another driver's record does not say its kind, and is taken for the one that was asked for.
Choice choose(RawObjects all, const Res& options) {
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

void show(const Choice& choice, const Res& options) {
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

void show_changes(Json before, const Res& options) {
  for (unsigned look = 1; options.count == 0 || look < options.count; ++look) {
    checked(fflush(stdout), "cannot write the output");
    std::this_thread::sleep_for(std::chrono::duration<double>(options.interval));
    Json after =
        decoded(choose(dump_live(options.kind, options.device, options.id).objects, options));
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

int Res::run() const {
  if (kind.empty() ? from.empty() : !contains(record_kinds(), kind))
    throw Error("name a kind of object: {}", join(record_kinds(), ", "));
  const std::string name = from == "-" ? "standard input" : from;
  const Dump dump = from.empty()
                        ? dump_live(kind, device, id)
                        : Dump{parse_saved_dump(name, read_input(from, kLargestSavedDump))};
  if (!dump.silent.empty()) progress(fmt::format("no raw dump from {}", join(dump.silent, ", ")));
  const Choice choice = choose(dump.objects, *this);
  if (choice.anonymous > 0)
    progress(fmt::format("--id leaves out {} records of other drivers, which do not say their id",
                         choice.anonymous));
  if (choice.chosen == 0 && !from.empty() && choice.offered > 0)
    throw Error("{}: none of its {} objects has that kind, device and id", name, choice.offered);
  if (choice.chosen == 0 && from.empty() && id && !watch)
    throw Error("there is no {} {}", kind, *id);
  show(choice, *this);
  if (watch) show_changes(decoded(choice), *this);
  return 0;
}

}  // namespace

const Subcommand kRes = {"res", "Decode raw dumps", action_of<Res>};

}  // namespace rdmalab::cli
