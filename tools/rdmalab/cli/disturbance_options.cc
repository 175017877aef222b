// SPDX-License-Identifier: GPL-2.0
#include "cli/disturbance_options.h"

#include "experiment/sides.h"

namespace rdmalab::cli {

void DisturbanceOptions::add_to(CLI::App& app) {
  for (const DisturbanceKind* kind : disturbance_kinds())
    option(app, ("--" + kind->name).c_str(), kind->form.c_str(), given[kind], kind->help);
  option(app, "--hook", "FILE", files, "Let this .c file of the kernel be disturbed too");
}

void DisturbanceOptions::apply_to(Leg& leg) const {
  for (const DisturbanceKind* kind : disturbance_kinds()) {
    for (const std::string& text : given.at(kind))
      leg.disturbances.push_back(parse_disturbance(*kind, text));
  }
  if (leg.disturbances.empty() && files.empty()) return;
  if (const std::string conflict = conflict_among(leg.disturbances); !conflict.empty())
    throw Error("{}", conflict);
  for (const Disturbance& one : leg.disturbances) {
    if (one.effect().needs_infiniband && !find_fabric(leg.fabric).is_infiniband)
      throw Error("--{} {} goes with --fabric {} or {}", one.kind->name, one.text(),
                  kInfiniband.name, kMlx5.name);
  }
  for (const fs::path file : files) {
    if (file.extension() != ".c" || file.is_absolute() || contains(file.native(), ".."))
      throw Error("--hook {}: name a .c file by its path in the kernel's tree", file.string());
  }
  make_disturbable(leg, files);
}

}  // namespace rdmalab::cli
