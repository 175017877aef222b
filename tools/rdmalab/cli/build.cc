// SPDX-License-Identifier: GPL-2.0
#include "cli/options.h"

namespace rdmalab::cli {
namespace {

bool is_our_module(const fs::path& file) {
  const std::string bytes = read_file(file);
  // The second is in the version of a patched module, however that was built.
  return contains(bytes, kOurMark) || contains(bytes, std::string("+rdmalab") + '\0');
}

// "load --from" would take them for a part of the new set. What is not ours is only named.
void remove_earlier_build(const fs::path& folder, const std::vector<fs::path>& coming) {
  for (const fs::path& file : coming) {
    if (fs::exists(folder / file) && !is_our_module(folder / file))
      throw Error("{} is not from rdmalab; move it, or choose another -o",
                  (folder / file).string());
  }
  for (const fs::path& entry : std::set<fs::path>(fs::directory_iterator(folder), {})) {
    const std::string name = entry.filename();
    if (!fs::is_regular_file(entry)) continue;
    if (name.starts_with("vmlinuz-") && contains(read_file(entry), "rdmalab@rdmalab")) {
      fs::remove_all(folder / "lib/modules" / name.substr(name.find('-') + 1));
      fs::remove(entry);
    } else if (name.ends_with(".ko") && is_our_module(entry)) {
      fs::remove(entry);
    } else if (name.ends_with(".ko")) {
      progress(entry.string() + " is not from rdmalab, and stays");
    }
  }
}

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
    build.keep_from_guests();
    Builder builder({build});
    fs::create_directories(output);
    const ModuleSet built = builder.module_set(build);
    remove_earlier_build(output, files_below(built.shipped()));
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
