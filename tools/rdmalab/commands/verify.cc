// SPDX-License-Identifier: GPL-2.0
#include <algorithm>

#include "commands/commands.h"
#include "commands/lab.h"
#include "kernel/tree.h"
#include "report/json.h"
#include "report/table.h"
#include "util/error.h"
#include "util/install.h"

namespace rdmalab::commands {
namespace {

// The observer prints one line for each feature and device, with these fields between tabs.
struct Observation {
  std::string feature, device, seen, wanted;
};

std::vector<Observation> observe(Lab& lab, Setup setup) {
  std::vector<Observation> all;
  for (const Fabric& fabric : fabrics()) {
    if (const std::string reason = lacks_fabric(setup.set, fabric.name); !reason.empty()) {
      progress(fmt::format("no rows for {}: {}", fabric.name, reason));
      continue;
    }
    setup.guest.fabric = fabric.name;
    const std::string output =
        lab.start(setup)->output_of({install::helper("observe")}, lab.timeout());
    for (const std::string& line : lines(output)) {
      if (const Strings field = split(line, '\t'); field.size() == 4) {
        all.push_back({field[0], field[1], field[2], field[3]});
      }
    }
  }
  std::ranges::stable_sort(all, {}, &Observation::feature);
  return all;
}

// The kernel that counts as stock, if there is one.
std::optional<std::string> baseline(Lab& lab, const Options& options) {
  const std::string name = options.kernel();
  if (!is_tree(name)) return options.as_is ? std::nullopt : std::optional(name);
  if (options.base.empty()) return std::nullopt;
  return checkout_of(lab.cache(), name, options.base);
}

std::string describe(const Strings& added) {
  if (added.empty()) return "This is the kernel's own code, with no patch added.\n";
  std::string text = fmt::format(
      "rdmalab added {} patches that this kernel lacks; --as-is adds none:\n ", added.size());
  for (const std::string& name : added) {
    if (text.size() - text.rfind('\n') + name.size() > 80) text += "\n ";
    text += " " + name;
  }
  return text + "\n";
}

}  // namespace

int verify(const Options& options) {
  Lab lab(options);
  const std::optional<std::string> base = baseline(lab, options);
  const Setup setup = lab.prepare(options.kernel(), options.as_is);
  const std::vector<Observation> stock =
      base ? observe(lab, lab.prepare(*base, true)) : std::vector<Observation>();
  const std::vector<Observation> patched = observe(lab, setup);

  std::vector<Strings> table = {
      {"feature", "device", "stock", options.as_is ? "as is" : "patched", ""}};
  Json rows = Json::array();
  size_t wrong = 0;
  for (const Observation& row : patched) {
    const auto before = std::ranges::find_if(stock, [&](const Observation& other) {
      return other.feature == row.feature && other.device == row.device;
    });
    const bool right = row.seen == row.wanted;
    wrong += right ? 0 : 1;
    table.push_back({row.feature, row.device, before != stock.end() ? before->seen : "-", row.seen,
                     right ? "ok" : "WRONG, should be: " + row.wanted});
    rows.push_back({{"feature", row.feature},
                    {"device", row.device},
                    {"stock", before != stock.end() ? Json(before->seen) : Json()},
                    {"patched", row.seen},
                    {"wanted", row.wanted},
                    {"ok", right}});
  }
  if (!base) {
    for (Strings& row : table) row.erase(row.begin() + 2);
  }

  const Kernel& kernel = setup.set.kernel;
  const Strings added = setup.set.added_patches();
  const bool ok = wrong == 0 && !patched.empty();
  if (options.json) {
    fmt::print("{}", json_document({{"kernel", kernel.name},
                                    {"release", kernel.release},
                                    {"ok", ok},
                                    {"as_is", options.as_is},
                                    {"added", added},
                                    {"rows", rows}}));
  } else {
    fmt::print("Linux {}\n\n{}\n{}\n{} of {} as specified\n", kernel.release, format_table(table),
               describe(added), patched.size() - wrong, patched.size());
  }
  return ok ? 0 : kExitFailed;
}

}  // namespace rdmalab::commands
