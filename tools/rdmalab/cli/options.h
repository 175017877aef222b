// SPDX-License-Identifier: GPL-2.0
// The groups of options that describe a leg. A command has those that apply to it.
#pragma once

#include "cli/commands.h"
#include "experiment/experiment.h"

namespace rdmalab::cli {

// The kernels, and what is applied to them.
struct SetOptions {
  Strings kernels;
  std::string source;
  Series series;
  Strings patch_files;

  // Each of these adds to the options of the one before.
  void add_build_options(CLI::App& app);
  void add_kernel_options(CLI::App& app, bool several = false);
  void add_set_options(CLI::App& app, bool several = false);

  void add_without_option(CLI::App& app);
  // `base` on each kernel, once. With no -k that is `usual`, or else the default.
  std::vector<Leg> legs(const Leg& base = {}, const std::string& usual = {}) const;
};

// How a guest's kernel is judged, and what is kept of its log.
struct VerdictOptions {
  std::optional<bool> teardown = {};
  std::string log = {};

  void add_to(CLI::App& app);
  // Opens the log. `usual_teardown` holds unless the user has chosen.
  Leg applied_to(Leg leg, bool usual_teardown) const;
};

// The failure to write the log of `leg`, if there was one.
Outcome log_outcome(const Leg& leg);

// The machine and the fabric.
struct GuestOptions {
  Leg given;
  VerdictOptions verdict = {};
  Strings arguments = {}, parameters = {};
  std::string memory = {}, topology = {}, opensm_config = {}, qos_policy = {};
  unsigned timeout = 600;

  void add_to(CLI::App& app);
  // Without a kernel. Throws if an option is wrong.
  Leg leg(bool usual_teardown) const;
};

// What counts as stock beside `leg`. For a tree it is the revision `base`.
Leg stock_beside(Leg leg, const std::string& base = {});

// Takes the skipped results out, and says so.
Results without_skips(Results results);

}  // namespace rdmalab::cli
