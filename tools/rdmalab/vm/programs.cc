// SPDX-License-Identifier: GPL-2.0
#include "vm/programs.h"

#include "base/hash.h"
#include "base/install.h"
#include "vm/root.h"
#include "workloads/table.h"

namespace rdmalab {
namespace {

constexpr size_t kKeptPortable = 8;

using Libraries = std::map<fs::path, fs::path>;

// It keeps what the programs were linked with for as long as we run.
Cache& lasting_cache() {
  static Cache cache;
  return cache;
}

fs::path foreign_system(const Architecture& arch) {
  return root_folder(lasting_cache(), arch, usual_root(arch), {});
}

// `target` is one of tools/programs.mk.
fs::path cross_compiled(const Architecture& arch, const std::string& target) {
  static std::mutex mutex;
  static std::map<std::string, std::map<std::string, fs::path>> all;
  const std::scoped_lock guard(mutex);
  auto& built = all[arch.debian];
  if (built.contains(target)) return built.at(target);

  install::require({"cross:" + arch.debian, "cross-programs:" + arch.debian});
  Strings targets = {"build/rdmalab", "build/libexec/agent", "build/libexec/observe", target};
  const std::string sysroot = "--sysroot=" + foreign_system(arch).string();
  Hash key = Hash().add(install::data("tools").native()).add(sysroot);
  // The times of installed files say nothing.
  if (!install::in_checkout()) key.add_identity(install::kRunningFile);
  Cache::update(
      lasting_cache().workspace("work/programs-" + key.hex()), [&](const Cache::BuildDir& dir) {
        for (const char* part : {"VERSION", "drivers", "include", "qemu", "tests", "tools"}) {
          if (!fs::is_symlink(dir.folder / part))
            fs::create_symlink(install::data(part), dir.folder / part);
        }
        // The user's flags are for the host's compiler.
        Command make{
            .argv = words("env -u CFLAGS -u CXXFLAGS -u MAKEFLAGS make -f tools/programs.mk"),
            .cwd = dir.folder};
        append(make.argv, {std::string("VERSION=") + RDMALAB_VERSION, "CC=" + arch.tool("gcc"),
                           "CXX=" + arch.tool("g++"), "CPPFLAGS=" + sysroot, "LDFLAGS=" + sysroot,
                           fmt::format("-j{}", cpu_count())});
        append(make.argv, targets);
        Command question = make;
        question.argv.emplace_back("--question");
        if (capture(question).status != 0)
          dir.step(fmt::format("compiling the programs of {} guests", arch.debian)).run(make);
        for (const std::string& one : targets) built[one] = dir.folder / one;
      });
  return built.at(target);
}

Libraries native_libraries(const fs::path& program) {
  const std::string needed = output_of(
      {{program}, {{"LD_TRACE_LOADED_OBJECTS", "1"}, {"LD_LIBRARY_PATH", ""}, {"LD_PRELOAD", ""}}});
  Libraries files;
  for (const std::string& line : lines(needed)) {
    if (contains(line, "not found")) {
      throw Error("{} lacks the library {}; \"make run\" installs it", program.string(),
                  words(line)[0]);
    }
    for (const std::string& word : words(line)) {
      if (word.starts_with('/')) files[word] = word;
    }
  }
  return files;
}

fs::path loader_of(const fs::path& program) {
  return trim(output_of({{"patchelf", "--print-interpreter", program}}));
}

void add_foreign_libraries(const Architecture& arch, const fs::path& file, Libraries& files) {
  for (const std::string& name : lines(output_of({{"patchelf", "--print-needed", file}}))) {
    fs::path path = fs::path("usr/lib") / arch.triplet() / name;
    if (!fs::exists(foreign_system(arch) / path)) path = path.lexically_relative("usr");
    if (!fs::exists(foreign_system(arch) / path))
      throw Error("{} needs {}, which {} lacks", file.string(), name, usual_root(arch));
    if (files.emplace("/" / path, foreign_system(arch) / path).second)
      add_foreign_libraries(arch, foreign_system(arch) / path, files);
  }
}

void copy_as_portable(const Architecture& arch, const fs::path& program, const fs::path& copy) {
  const Libraries libraries = libraries_of(arch, program);
  Strings folders;
  for (const auto& [path, library] : libraries) {
    const std::string folder = kHostInGuest + fs::canonical(library).parent_path().string();
    // libibverbs looks for its providers by name if the root has none that fit.
    if (!contains(folders, folder)) append(folders, {folder, folder + "/libibverbs"});
  }
  const fs::path loader = fs::canonical(libraries.at(loader_of(program)));
  // Unlike a RUNPATH, an RPATH holds for what the libraries need too.
  output_of({{"patchelf", "--set-interpreter", kHostInGuest + loader.string(), "--force-rpath",
              "--set-rpath", join(folders, ":"), "--output", copy, program}});
}

}  // namespace

fs::path guest_helper(const Architecture& arch, const std::string& name) {
  return arch.is_foreign() ? cross_compiled(arch, "build/libexec/" + name) : install::helper(name);
}

fs::path guest_tool(const Architecture& arch) {
  return arch.is_foreign() ? cross_compiled(arch, "build/rdmalab") : install::executable();
}

Libraries libraries_of(const Architecture& arch, const fs::path& program) {
  if (!arch.is_foreign()) return native_libraries(program);
  const fs::path loader = loader_of(program);
  Libraries files = {{loader, foreign_system(arch) / loader.relative_path()}};
  add_foreign_libraries(arch, program, files);
  return files;
}

std::map<std::string, std::string> portable_copies(Cache& cache, const Architecture& arch,
                                                   const Strings& programs) {
  Hash key;
  for (const std::string& program : programs) key.add(program).add_identity(program);
  const fs::path folder = cache.entry("portable/" + key.hex(), [&](const Cache::BuildDir& dir) {
    install::require({"root"});
    for (const fs::path program : programs)
      copy_as_portable(arch, program, dir.folder / program.filename());
    cache.prune("portable", kKeptPortable);
  });
  std::map<std::string, std::string> copies;
  for (const fs::path program : programs) copies[program] = folder / program.filename();
  return copies;
}

Strings workload_tables() {
  Strings tables = {install::data("qemu/workloads/table")};
  for (const std::string& name : split(environment(kWorkloadsVariable), ':')) {
    if (name.empty()) continue;
    if (!fs::is_regular_file(name))
      throw Error("{}: there is no file {}", kWorkloadsVariable, name);
    // In a guest, it has the table of the tool that started that.
    if (!contains(tables, fs::canonical(name).native()) && !name.ends_with("/qemu/workloads/table"))
      tables.push_back(fs::canonical(name));
  }
  return tables;
}

}  // namespace rdmalab
