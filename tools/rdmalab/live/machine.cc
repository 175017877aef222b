// SPDX-License-Identifier: GPL-2.0
#include "live/machine.h"

#include <sys/utsname.h>

#include "base/install.h"
#include "live/nldev.h"

namespace rdmalab {
namespace {

constexpr uint64_t kRnic = 4;

// What vanishes or is forbidden meanwhile is passed over.
std::vector<fs::path> entries_of(const fs::path& folder) {
  std::vector<fs::path> entries;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    entries.push_back(entry->path());
  }
  return entries;
}

std::string parameters_of(const fs::path& module) {
  Strings settings;
  for (const fs::path& parameter : entries_of(module / "parameters")) {
    const Strings value = words(kernel_attribute(parameter));
    if (value.size() == 1 && value[0] != "(null)")
      settings.push_back(parameter.filename().string() + "=" + value[0]);
  }
  return join(settings, " ");
}

fs::path file_of(const std::string& name, const std::vector<ModuleFiles>& places) {
  const std::string build_id =
      kernel_attribute("/sys/module/" + name + "/notes/.note.gnu.build-id");
  for (const ModuleFiles& files : places) {
    if (!build_id.empty() && files.contains(name) &&
        contains(read_module(files.at(name)), build_id))
      return files.at(name);
  }
  return {};
}

Strings processes_with_devices_open() {
  Strings holders;
  for (const fs::path& process : entries_of("/proc")) {
    if (!parse_integer(process.filename().string())) continue;
    for (const fs::path& fd : entries_of(process / "fd")) {
      std::error_code gone;
      const fs::path file = fs::read_symlink(fd, gone);
      if (!is_within(file, "/dev/infiniband") && !contains(file.native(), "[infinibandevent]"))
        continue;
      holders.push_back(fmt::format("the process {} ({}) has {} open", process.filename().string(),
                                    trim(kernel_attribute(process / "comm")), file.string()));
      break;
    }
  }
  return holders;
}

}  // namespace

std::string kernel_attribute(const fs::path& path) {
  try {
    return read_file(path);
  } catch (const std::system_error&) {
    return {};
  }
}

std::string running_release() {
  utsname name{};
  uname(&name);
  return name.release;
}

fs::path running_modules() {
  return "/lib/modules/" + running_release();
}

ModuleFiles stock_rdma_modules() {
  return modules_in(running_modules() / "kernel/drivers/infiniband");
}

bool is_loaded(const std::string& module) {
  return fs::exists("/sys/module/" + module + "/initstate");
}

const Strings& stack_modules() {
  static const Strings kNames = install::names_in("tools/modules/modules");
  return kNames;
}

std::vector<LoadedModule> loaded_stack() {
  std::vector<ModuleFiles> places;
  for (const fs::path& copies : entries_of(kLoadState)) places.push_back(modules_in(copies));
  for (const char* folder : {"updates", "extra"})
    places.push_back(modules_in(running_modules() / folder));
  places.push_back(stock_rdma_modules());
  std::vector<LoadedModule> loaded;
  for (const std::string& name : stack_modules()) {
    const fs::path module = "/sys/module/" + name;
    if (!is_loaded(name)) continue;
    loaded.push_back({name, trim(kernel_attribute(module / "version")), file_of(name, places),
                      parameters_of(module)});
  }
  return loaded;
}

Strings stack_holders() {
  Strings holders = processes_with_devices_open();
  Strings consumers;
  Strings unexplained;
  for (const std::string& name : stack_modules()) {
    const std::vector<fs::path> users = entries_of("/sys/module/" + name + "/holders");
    for (const fs::path& user : users) {
      const std::string other = user.filename();
      if (contains(stack_modules(), other) || contains(consumers, other)) continue;
      consumers.push_back(other);
      holders.push_back(fmt::format("the module {} uses {}", other, name));
    }
    if (parse_integer(trim(kernel_attribute("/sys/module/" + name + "/refcnt"))) >
        static_cast<int64_t>(users.size())) {
      unexplained.push_back(
          fmt::format("something else holds {}, such as a folder of it in configfs", name));
    }
  }
  return holders.empty() ? unexplained : holders;
}

std::vector<SoftLink> soft_links() {
  std::vector<SoftLink> links;
  for (const nldev::Device& device : nldev::devices()) {
    const nldev::Attributes port = nldev::port(device, 1);
    if (!port.contains(RDMA_NLDEV_ATTR_NDEV_NAME)) continue;
    links.push_back({device.name, device.node_type == kRnic ? "siw" : "rxe",
                     port.text(RDMA_NLDEV_ATTR_NDEV_NAME)});
  }
  return links;
}

}  // namespace rdmalab
