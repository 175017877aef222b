// SPDX-License-Identifier: GPL-2.0
#include "modules/stage.h"

#include "base/pattern.h"

namespace rdmalab {
namespace {

void stage_file(const Sources& sources, const fs::path& path) {
  if (is_staged(path) || sources.overlay.changed.contains(path)) return;
  if (fs::is_regular_file(sources.original(path)))
    put_file(sources.overlay.folder / path, read_file(sources.original(path)));
}

// Without its subfolders, which may be most of the kernel.
void stage_folder(const Sources& sources, const fs::path& folder) {
  std::set<std::string> names;
  std::error_code added_by_a_patch;
  for (const auto& entry : fs::directory_iterator(sources.whole() / folder, added_by_a_patch))
    names.insert(entry.path().filename());
  for (const std::string& name : names) {
    if (!name.starts_with('.') && !is_build_product(name, names))
      stage_file(sources, folder / name);
  }
}

// What is not staged is found in the whole source.
std::string outside_the_tree(const std::string& makefile, const fs::path& folder) {
  static const Pattern kInclude(R"(-I *\$\(srctree\)/([^ ]*))");
  std::string text;
  for (std::string line : lines(replace_all(makefile, "$(srctree)/$(src)", "$(src)"))) {
    for (Strings found; !(found = kInclude.find(line)).empty();)
      line =
          replace_all(line, found[0], fmt::format("-I$(STAGED_TOP)/{0} -I$(WHOLE)/{0}", found[1]));
    text += replace_all(line, "include $(srctree)/", "include $(WHOLE)/") + "\n";
  }
  // Its last line may end in a backslash.
  return text + fmt::format(
                    "\nccflags-y += $(patsubst -I$(src)/%,-idirafter $(WHOLE)/{0}/%,"
                    "$(filter -I$(src)/%,$(subst -I ,-I,$(ccflags-y) $(subdir-ccflags-y))))\n"
                    "ccflags-y += -idirafter $(WHOLE)/{0}\n",
                    folder.string());
}

// Kbuild does not notice a header that has come in front of the one that it compiled with.
void drop_shadowed_objects(const fs::path& overlay, const fs::path& stage) {
  bool outer = false, all = false;
  for (const fs::path& file : files_below(overlay)) {
    if (file.extension() != ".h" || is_staged(file) || fs::exists(stage / file)) continue;
    (is_within(file, "include") ? all : outer) = true;
  }
  if ((!outer && !all) || !is_folder(stage)) return;
  for (const fs::path& file : files_below(stage)) {
    const bool is_outer = !is_within(file, "lab") && !is_staged(file.parent_path() / "Makefile");
    if (file.extension() == ".o" && (all || is_outer)) fs::remove(stage / file);
  }
}

}  // namespace

std::string stage_modules(Sources& sources, const Paths& modules, const Paths& headers,
                          bool whole_stack, const fs::path& work) {
  const fs::path& top = sources.overlay.folder;
  std::map<fs::path, Strings> wanted;
  std::set<fs::path> folders;
  for (const std::string& path : modules) {
    const auto module = sources.find_module(path);
    if (!module) continue;
    wanted[module->folder].push_back(fs::path(path).lexically_relative(module->folder) += ".o");
    if (is_staged(module->folder / "Makefile")) continue;
    folders.insert(module->folder);
    for (const fs::path object : module->objects) folders.insert(object.parent_path());
  }
  for (const fs::path& folder : folders) stage_folder(sources, folder);
  for (const std::string& header : headers) stage_file(sources, header);
  // The staged include/uapi comes before the kernel's include, whose header wraps the one there.
  for (const std::string& path : sources.overlay.changed) {
    if (is_within(path, "include/uapi")) stage_file(sources, replace_all(path, "/uapi/", "/"));
  }

  Strings own;
  std::string others;
  for (const auto& [folder, objects] : wanted) {
    const fs::path name = sources.makefile(folder);
    if (is_staged(name)) own.push_back(folder.filename());
    if (is_staged(name) && whole_stack) continue;
    std::string text = read_file(top / name);
    if (!is_staged(name)) {
      text = outside_the_tree(text, folder);
      // A source in a subfolder may have headers below that, in a folder without objects.
      for (const fs::path& below : folders) {
        if (below != folder && is_within(below, folder))
          text += fmt::format("ccflags-y += -idirafter $(WHOLE)/{}\n", below.string());
      }
      others += fmt::format("obj-m += {}/\n", folder.string());
    }
    write_file(top / name, fmt::format("{}\nobj-m := $(filter {},$(obj-m))\nobj-y :=\n", text,
                                       join(objects, " ")));
  }
  if (!others.empty()) {
    // Its own path may be one that Kbuild cannot use.
    fs::remove(work / "whole");
    fs::create_directory_symlink(sources.whole(), work / "whole");
    write_file(top / "reached.mk",
               fmt::format("export WHOLE := {}\n{}{}", (work / "whole").string(),
                           sources.layer_options(), others));
  }
  drop_shadowed_objects(top, work / "stage");
  return whole_stack ? "core rxe siw" : join(own, " ");
}

void add_file_flags(Sources& sources, const std::map<std::string, std::string>& flags) {
  for (const auto& [path, more] : flags) {
    const fs::path folder = sources.owners_of(path).at(0).folder;
    const fs::path makefile = sources.overlay.folder / sources.makefile(folder);
    const std::string object = fs::path(path).lexically_relative(folder).replace_extension(".o");
    write_file(makefile, fmt::format("{}\nCFLAGS_{} += {}\n", read_file(makefile), object, more));
  }
}

}  // namespace rdmalab
