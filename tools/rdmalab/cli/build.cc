// SPDX-License-Identifier: GPL-2.0
#include "cli/options.h"

namespace rdmalab::cli {
namespace {

struct Build {
  SetOptions set;
  std::string output = "rdmalab-modules";
  bool json = false;

  void add_to(CLI::App& app) {
    set.add_set_options(app);
    option(app, "-o,--output", "DIR", output, "Where; by default rdmalab-modules");
    json_flag(app, json);
  }

  int run() const {
    const Leg leg = set.legs()[0];
    Lab lab({leg}, {});
    fs::create_directories(output);
    const ModuleSet built = lab.module_set(leg);
    Strings files;
    for (const fs::path& file : files_below(built.shipped())) {
      files.push_back(output / file);
      write_file(files.back(), read_file(built.shipped() / file));
    }
    print(json,
          {{"kernel", built.kernel.name}, {"release", built.kernel.release}, {"modules", files}},
          indent(join(files, "\n"), ""));
    return 0;
  }
};

}  // namespace

const Subcommand kBuild = {"build", "Write the .ko files of the module set", action_of<Build>};

}  // namespace rdmalab::cli
