// SPDX-License-Identifier: GPL-2.0
// The groups of options that describe a leg. A command has those that apply to it.
#pragma once

#include "cli/machine_options.h"
#include "experiment/experiment.h"
#include "report/coverage.h"
#include "suite/outside.h"

namespace rdmalab::cli {

void add_arch_option(CLI::App& app, KernelName& kernel);

// The kernels, and what is applied to them.
struct SetOptions {
  Strings kernels;
  Build given;
  std::string edited_folder;
  Strings patch_files, revert_files;

  bool has_changes() const {
    return !patch_files.empty() || !revert_files.empty() || !edited_folder.empty();
  }

  // Each of these adds to the options of the one before.
  void add_build_options(CLI::App& app);
  void add_kernel_options(CLI::App& app, bool several = false);
  void add_set_options(CLI::App& app, bool several = false);

  void add_without_option(CLI::App& app);
  // One for each kernel. With no -k that is `usual`, or else the default.
  std::vector<Build> builds(const std::string& usual = {}) const;
  // The same on legs like `base`, whose build has only what a guest's options ask of it.
  std::vector<Leg> legs(const Leg& base = {}, const std::string& usual = {}) const;
};

// For --base, unless that is empty.
void take_back_to(const std::string& base, Leg& leg);

Coverages coverages_of(Lab& lab, const std::vector<Leg>& legs);

// The failure to write the log of `leg`, if there was one.
Outcome log_outcome(const Leg& leg);

// What is run in place of our own tests.
struct SuiteOptions {
  Strings suites = {};
  std::string program = {}, filter = "*";

  bool any() const { return !suites.empty() || !program.empty(); }
  void add_to(CLI::App& app);
  // For legs that prepare_suites() has seen. A long suite is shared among `guests`.
  Suites make(Lab& lab, const std::vector<Leg>& legs, size_t guests) const;
};

// The machine and the fabric.
struct GuestOptions {
  Leg given;
  std::optional<bool> teardown = {};
  std::string log = {}, lcov = {};
  Strings arguments = {}, parameters = {};
  MachineOptions machine = {};
  SubnetOptions subnet = {};
  unsigned timeout = 600, guests = 1;

  void add_to(CLI::App& app);
  void add_guests_option(CLI::App& app);
  // Without a kernel. Throws if an option is wrong. `usual_teardown` holds unless the user has
  // chosen.
  Leg leg(bool usual_teardown) const;
  // Empties the file of --lcov. Throws if there is no change for it.
  void begin_lcov(bool has_changes) const;
  Outcome end_lcov(const Coverages& coverages) const;
};

// Lets the guest see a program that is named by its path, wherever that lies.
void show_program(Leg& leg, const std::string& program);

// Does nothing if `file` is empty. A pipe takes only the `last` version of a report.
void write_report(const std::string& file, const std::string& text, bool last = true);
// An earlier run's report must not outlive this one, however this one ends.
void void_junit(const std::string& file, const std::string& cause);

// Takes the skipped results out, and says so.
Results without_skips(Results results);

}  // namespace rdmalab::cli
