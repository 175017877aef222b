// SPDX-License-Identifier: GPL-2.0
#include "cli/options.h"

namespace rdmalab::cli {
namespace {

struct BuildCommand {
  SetOptions set;
  std::string output = "rdmalab-modules";
  bool json = false;

  void add_to(CLI::App& app) {
    set.add_set_options(app);
    option(app, "-o,--output", "DIR", output, "Where; by default rdmalab-modules");
    json_flag(app, json);
  }

  int run() const {
    Build build = set.builds()[0];
    build.for_hardware = true;
    Builder builder({build});
    fs::create_directories(output);
    const ModuleSet built = builder.module_set(build);
    Strings files;
    for (const fs::path& file : files_below(built.shipped())) {
      files.push_back(output / file);
      write_file(files.back(), read_file(built.shipped() / file));
    }
    Json body = {
        {"kernel", built.kernel.name}, {"release", built.kernel.release}, {"modules", files}};
    // The modules fit no other kernel than this.
    if (built.own_kernel) {
      body["image"] = files.emplace_back(fs::path(output) / ("vmlinuz-" + built.kernel.release));
      write_file(files.back(), read_file(built.kernel.image));
      fs::create_directories(fs::path(output) / "lib/modules");
      fs::copy(built.kernel.modules,
               files.emplace_back(fs::path(output) / "lib/modules" / built.kernel.release),
               fs::copy_options::recursive | fs::copy_options::overwrite_existing);
    }
    print(json, body, indent(join(files, "\n"), ""));
    return 0;
  }
};

}  // namespace

const Subcommand kBuild = {"build", "Write the .ko files of the module set",
                           action_of<BuildCommand>};

}  // namespace rdmalab::cli
