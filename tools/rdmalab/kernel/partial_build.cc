// SPDX-License-Identifier: GPL-2.0
// Builds a few of a configuration's thousands of modules. The configuration stays as it is, so the
// image is the same whichever they are, and one more costs only its own files.

#include "kernel/partial_build.h"

#include "base/cache.h"
#include "base/install.h"
#include "base/pattern.h"

namespace rdmalab {
namespace {

// No symbol leads to these: the kernel asks for the first two by name, and only we use the last.
constexpr const char* kAlwaysWanted = "CONFIG_CRYPTO_CRC32 CONFIG_CRYPTO_CRC32C CONFIG_KUNIT";
// Its Makefile names some modules through variables.
constexpr const char* kCoreModules = "drivers/infiniband/core/%";

// The lines of the files below `tree` that match, each after its path and a colon.
Strings grep_tree(const fs::path& tree, const Strings& names, const std::string& expression) {
  Strings argv = {"grep", "-rsE", "--exclude-dir=.*?", "--exclude-dir=tools", "-f", "-"};
  for (const std::string& name : names) argv.push_back("--include=" + name);
  return lines(capture({.argv = argv, .env = {{"LC_ALL", "C"}}, .cwd = tree}, expression).out);
}

Strings objects_of_options(const fs::path& tree, const Strings& options) {
  Strings objects;
  for (const std::string& line :
       grep_tree(tree, {"Makefile", "Kbuild"},
                 fmt::format(R"(^\s*obj-\$\(({})\))", join(options, "|")))) {
    const fs::path folder = fs::path(line.substr(0, line.find(':'))).parent_path();
    for (const std::string& word : words(line.substr(line.find('=') + 1))) {
      if (word.ends_with(".o")) objects.push_back((folder / word).lexically_normal());
    }
  }
  return objects;
}

// Those that the modules use, and that nothing which is built exports.
Strings unresolved_symbols(const fs::path& objects) {
  Strings nm = {"nm", "--undefined-only"};
  for (const fs::path& module : built_modules(objects)) nm.push_back(module);
  std::set<std::string> symbols;
  for (const std::string& line : lines(output_of({nm}))) {
    if (const Strings word = words(line); word.size() == 2 && word[0] == "U")
      symbols.insert(word[1]);
  }
  for (const std::string& line : lines(read_file(objects / "Module.symvers")))
    symbols.erase(words(line).at(1));
  return {symbols.begin(), symbols.end()};
}

Strings exporting_objects(const fs::path& tree, Strings symbols) {
  static const Pattern kOfTracepoint("^(__tracepoint_|__traceiter_|__SC[KT]__tp_func_)(.*)");
  for (std::string& symbol : symbols) {
    if (const Strings found = kOfTracepoint.find(symbol); !found.empty()) symbol = found[2];
  }
  Strings objects;
  for (const std::string& line : grep_tree(
           tree, {"*.c", "*.S"}, fmt::format(R"(^\s*EXPORT_\w+\s*\(({})\b)", join(symbols, "|"))))
    objects.push_back(fs::path(line.substr(0, line.find(':'))).replace_extension(".o"));
  return objects;
}

}  // namespace

void compile_partly(Step& step, KernelBuild build, const fs::path& tree, const Config& options,
                    const Strings& objects) {
  const fs::path rules = "scripts/Makefile.lib";
  fs::remove(build.source / rules);
  write_file(build.source / rules,
             read_file(install::data("tools/modules/only.mk")) + read_file(tree / rules));

  std::set<std::string> wanted = {kCoreModules};
  const auto add = [&](const Strings& more) {
    const size_t before = wanted.size();
    for (const std::string& path : more) {
      if (kbuild_can_use(replace_all(path, "%", ""))) wanted.insert(path);
    }
    return wanted.size() > before;
  };
  const fs::path list = build.objects / ".wanted";
  if (fs::exists(list)) add(lines(read_file(list)));
  Strings names = words(kAlwaysWanted);
  for (const auto& [name, value] : options) {
    if (value != "n") names.push_back(name);
  }
  add(objects_of_options(tree, names));
  add(objects);

  for (;;) {
    build.only.assign(wanted.begin(), wanted.end());
    compile_kernel(step, build);
    const Strings symbols = unresolved_symbols(build.objects);
    if (symbols.empty()) return write_file(list, join(build.only, "\n"));
    if (!add(exporting_objects(tree, symbols))) {
      throw Error("the modules of {} use symbols that nothing in its configuration exports: {}",
                  tree.string(), join(symbols, " "));
    }
  }
}

}  // namespace rdmalab
