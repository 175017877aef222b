// SPDX-License-Identifier: GPL-2.0
#include <fmt/chrono.h>

#include <thread>

#include "base/codec.h"
#include "base/step.h"
#include "cli/commands.h"
#include "live/live_dump.h"
#include "live/saved_dump.h"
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

  // Keeps the objects that were asked for. Returns how many went because they do not say their id.
  size_t choose(RawObjects& objects) const {
    std::erase_if(objects, [&](const RawObject& raw) {
      // Another driver's record does not say its kind, and is taken for the one that was asked for.
      const std::string own = kind_of(raw.bytes);
      return (!device.empty() && raw.device != device) ||
             (!kind.empty() && !own.empty() && own != kind);
    });
    if (!id) return 0;
    const size_t anonymous = std::erase_if(objects, [](const RawObject& raw) { return !raw.id; });
    std::erase_if(objects, [&](const RawObject& raw) { return raw.id != id; });
    return anonymous;
  }

  void show(const RawObjects& objects) const {
    if (json) {
      print_json(stdout, objects, watch);
    } else if (objects.empty()) {
      progress(fmt::format("there is no {}", kind.empty() ? "object" : kind));
    } else {
      (id ? print_details : print_summary)(stdout, objects);
    }
  }

  void show_changes(Json before) const {
    for (unsigned look = 1; count == 0 || look < count; ++look) {
      checked(fflush(stdout), "cannot write the output");
      std::this_thread::sleep_for(std::chrono::duration<double>(interval));
      RawObjects objects = dump_live(kind, device, id).objects;
      choose(objects);
      Json after = decode_all(objects);
      const Json changes = changes_between(before, after);
      const time_t now = time(nullptr);
      if (!json) {
        for (const Json& change : changes)
          fmt::print("{:%T} {}\n", fmt::localtime(now), describe_change(change));
      } else if (!changes.empty()) {
        fmt::print("{}", json_document({{"time", now}, {"changes", changes}}, true));
      }
      before = std::move(after);
    }
  }

  int run() const {
    if (kind.empty() ? from.empty() : !contains(record_kinds(), kind))
      throw Error("name a kind of object: {}", join(record_kinds(), ", "));
    const std::string name = from == "-" ? "standard input" : from;
    auto [objects, silent] =
        from.empty()
            ? dump_live(kind, device, id)
            : Dump{parse_saved_dump(name, as_plain_text(read_input(from, kLargestSavedDump)))};
    if (!silent.empty()) progress(fmt::format("no raw dump from {}", join(silent, ", ")));
    const size_t offered = objects.size();
    if (const size_t anonymous = choose(objects); anonymous > 0)
      progress(fmt::format("--id leaves out {} records of other drivers, which do not say their id",
                           anonymous));
    if (objects.empty() && !from.empty() && offered > 0)
      throw Error("{}: none of its {} objects has that kind, device and id", name, offered);
    if (objects.empty() && from.empty() && id && !watch)
      throw Error("there is no {} {}", kind, *id);
    show(objects);
    if (watch) show_changes(decode_all(objects));
    return 0;
  }
};

}  // namespace

const Subcommand kRes = {"res", "Decode raw dumps", action_of<Res>};

}  // namespace rdmalab::cli
