// SPDX-License-Identifier: GPL-2.0
// What each feature does, on a stock leg beside a patched one.

#include "cli/options.h"
#include "report/table.h"
#include "suite/program.h"

namespace rdmalab::cli {
namespace {

std::string describe_added(const Strings& added) {
  if (added.empty()) return "This is the kernel's own code, with no patch added.\n";
  std::string text = fmt::format(
      "rdmalab added {} patches that this kernel lacks; --as-is adds none:\n ", added.size());
  for (const std::string& name : added) {
    if (text.size() - text.rfind('\n') + name.size() > 80) text += "\n ";
    text += " " + name;
  }
  return text + "\n";
}

struct Verify {
  SetOptions set;
  std::string base;
  bool json = false;

  void add_to(CLI::App& app) {
    set.add_kernel_options(app);
    set.add_without_option(app);
    option(app, "--base", "REV", base, "The revision of a kernel tree that counts as stock");
    app.add_flag("--as-is", set.given.series.stock,
                 "Add none of our patches to the kernel's own code")
        ->excludes("--without");
    json_flag(app, json);
  }

  int run() const {
    const bool as_is = set.given.series.stock;
    const Leg leg = set.legs()[0];
    const bool has_stock = !base.empty() || !(as_is || is_tree(leg.build.kernel.name));
    Experiment experiment{has_stock ? std::vector{stock_beside(leg, base), leg} : std::vector{leg},
                          {}};
    Lab lab(experiment.legs);
    for (const std::string& fabric : fabric_names())
      experiment.suites.push_back(program_suite(fabric, {"observe"}));
    std::vector<Comparison> seen =
        compare_legs(without_skips(run_experiment(lab, experiment)), experiment.legs.size());
    std::erase_if(seen, [](const Comparison& one) { return one.after.empty(); });
    std::ranges::stable_sort(seen, {}, &Comparison::name);

    std::vector<Strings> table = {{"feature", "device", "stock", as_is ? "as is" : "patched", ""}};
    Json rows = Json::array();
    size_t right = 0;
    for (const auto& [feature, device, before, after] : seen) {
      const bool ok = after[0].verdict == Verdict::kPassed;
      right += ok ? 1 : 0;
      table.push_back({feature, device, before.empty() ? "-" : before[0].seen, after[0].seen,
                       ok ? "ok" : "WRONG, should be: " + after[0].wanted});
      rows.push_back({{"feature", feature},
                      {"device", device},
                      {"stock", before.empty() ? Json() : Json(before[0].seen)},
                      {"patched", after[0].seen},
                      {"wanted", after[0].wanted},
                      {"ok", ok}});
    }
    if (!has_stock) {
      for (Strings& row : table) row.erase(row.begin() + 2);
    }

    const ModuleSet built = lab.module_set(leg.build);
    const bool ok = right == seen.size() && right > 0;
    print(json,
          {{"kernel", built.kernel.name},
           {"release", built.kernel.release},
           {"ok", ok},
           {"as_is", as_is},
           {"added", built.added_patches()},
           {"rows", rows}},
          fmt::format("Linux {}\n\n{}\n{}\n{} of {} as specified\n", built.kernel.release,
                      format_table(table), describe_added(built.added_patches()), right,
                      seen.size()));
    return ok ? 0 : kExitFailed;
  }
};

}  // namespace

const Subcommand kVerify = {"verify", "Show each feature on stock beside patched",
                            action_of<Verify>};

}  // namespace rdmalab::cli
