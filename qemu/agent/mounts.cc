// SPDX-License-Identifier: GPL-2.0
#include <sys/mount.h>

#include <algorithm>
#include <cstring>

#include "agent/requests.h"

namespace rdmalab::agent {
namespace {

constexpr std::string_view k9p = "trans=virtio,version=9p2000.L,msize=512000";
constexpr std::string_view kFuse =
    "rootmode=40000,user_id=0,group_id=0,allow_other,default_permissions";
constexpr std::array kOwnFolders = {"/tmp", "/run", "/dev/shm"};

// The host's files as they are, and the root that is being put together from them.
constexpr const char* kHost = "/host";
constexpr const char* kRoot = "/new";
constexpr const char* kLayers = "/layers";

fs::path below(const char* top, const fs::path& path) {
  return top / path.relative_path();
}

void mount_at(const fs::path& target, const std::string& type, const std::string& source,
              unsigned long flags = 0, const std::string& options = {}) {
  fs::create_directories(target);
  check(mount(source.c_str(), target.c_str(), type.c_str(), flags, options.c_str()),
        "cannot mount " + target.string());
}

void mount_share(const protocol::MountHost& view, size_t index, const fs::path& target) {
  const unsigned long flags = index == 0 ? MS_RDONLY | MS_NOATIME : 0;
  const std::string tag = protocol::share_tag(index);
  if (view.type == "9p") {
    return mount_at(target, "9p", tag, flags,
                    std::string(k9p) + ",access=any,cache=" + (index == 0 ? "loose" : "mmap"));
  }
  Fd device(open("/dev/fuse", O_RDWR | O_CLOEXEC), "/dev/fuse");
  mount_at(target, "fuse", tag, flags, std::string(kFuse) + ",fd=" + std::to_string(device.get()));
  relay_fuse(std::move(device), Port(static_cast<int>(protocol::kFirstSharePort + index)));
}

void bind(const fs::path& source, const fs::path& target) {
  if (fs::is_directory(source)) return mount_at(target, "", source, MS_BIND);
  fs::create_directories(target.parent_path());
  if (!fs::exists(target)) write_file(target, "");
  check(mount(source.c_str(), target.c_str(), "", MS_BIND, ""), "cannot mount " + target.string());
}

bool is_within(const fs::path& path, const fs::path& folder) {
  return std::ranges::mismatch(folder, path).in1 == folder.end();
}

// Shows `source` at `target`, with what is written there kept in memory.
void lay_over(const fs::path& source, const fs::path& target) {
  static unsigned count = 0;
  const fs::path layers = kLayers / fs::path(std::to_string(count++));
  // By way of a plain name, since the options cannot take every one.
  bind(source, layers / "lower");
  fs::create_directory(layers / "upper", source);
  fs::create_directory(layers / "work");
  const std::string in = layers.string() + "/";
  mount_at(
      target, "overlay", "overlay", 0,
      "redirect_dir=on,lowerdir=" + in + "lower,upperdir=" + in + "upper,workdir=" + in + "work");
}

void show(const protocol::MountHost& view, const fs::path& path) {
  const auto has_it = [&](const fs::path& own) { return is_within(path, own); };
  const bool is_own = std::ranges::find(kOwnFolders, path) != kOwnFolders.end();
  if (view.root.empty() && std::ranges::none_of(kOwnFolders, has_it)) return;
  const fs::path source = below(kHost, path);
  (is_own || (view.overlay && fs::is_directory(source)) ? lay_over : bind)(source,
                                                                           below(kRoot, path));
}

// In this order a folder is mounted before those within it. Writable wins.
void show_shares(const protocol::MountHost& view) {
  std::map<fs::path, size_t> shares;
  for (const fs::path path : view.visible) {
    const auto covers = [&](const fs::path& folder) { return is_within(path, folder); };
    if (std::ranges::none_of(view.writable, covers)) shares[path] = 0;
  }
  for (size_t i = 0; i < view.writable.size(); ++i) shares[view.writable[i]] = i + 1;
  for (const auto& [path, index] : shares) {
    if (index == 0) {
      show(view, path);
    } else {
      mount_share(view, index, below(kRoot, path));
    }
  }
}

void add_own_name(const std::string& address, bool is_layered) {
  const fs::path hosts = below(kRoot, "/etc/hosts");
  const bool exists = fs::is_regular_file(fs::symlink_status(hosts));
  if (!exists && (!is_layered || !fs::is_directory(hosts.parent_path()))) return;
  const std::string text = address + " " + protocol::kHostName + "\n" +
                           (exists ? read_file(hosts) : "127.0.0.1 localhost\n");
  if (is_layered) fs::remove(hosts);
  write_file(is_layered ? hosts : below(kLayers, "hosts"), text);
  if (!is_layered) bind(below(kLayers, "hosts"), hosts);
}

// There can be thousands, and an emulated CPU takes long to parse a path.
void make_links(const fs::path& folder, const std::string& links) {
  const Fd top(open(folder.c_str(), O_PATH | O_CLOEXEC), folder);
  for (size_t at = 0; at < links.size();) {
    const char* name = &links[at];
    const char* target = name + strlen(name) + 1;
    at += strlen(name) + strlen(target) + 2;
    if (symlinkat(target, top.get(), name) == 0) continue;
    fs::create_directories((folder / name).parent_path());
    check(symlinkat(target, top.get(), name), name);
  }
}

}  // namespace

void mount_kernel_filesystems() {
  mount_at("/proc", "proc", "proc");
  mount_at("/sys", "sysfs", "sysfs");
  mount_at("/sys/kernel/debug", "debugfs", "debugfs");
  mount_at("/sys/kernel/tracing", "tracefs", "tracefs");
  mount_at("/dev", "devtmpfs", "devtmpfs");
  mount_at("/dev/pts", "devpts", "devpts");
  mount_at("/dev/shm", "tmpfs", "tmpfs");
  mount_at("/run", "tmpfs", "tmpfs", 0, "mode=755");
  fs::create_symlink("/proc/self/fd", "/dev/fd");
  fs::create_symlink("fd/0", "/dev/stdin");
  fs::create_symlink("fd/1", "/dev/stdout");
  fs::create_symlink("fd/2", "/dev/stderr");
}

void mount_host(const protocol::MountHost& view, const std::string& links) {
  mount_share(view, 0, kHost);
  mount_at(kLayers, "tmpfs", "tmpfs");
  const fs::path root = below(kHost, view.root);
  const fs::path lib = fs::is_symlink(root / "lib") ? "usr/lib" : "lib";
  // The root need not have the folders to mount on. A layer makes every lookup below it slower.
  std::vector<fs::path> layered = {""};
  if (view.root.empty() && !view.overlay) {
    bind(root, kRoot);
    layered = {lib};
    if (view.binds.contains("/boot/config-" + view.release)) layered.emplace_back("boot");
  }
  for (const fs::path& folder : layered) lay_over(root / folder, kRoot / folder);

  add_own_name(view.address, layered[0].empty());
  mount_at("/sys/kernel/config", "configfs", "configfs");
  for (const char* folder : {"/proc", "/sys", "/dev", "/run"}) {
    mount_at(below(kRoot, folder), "", folder, MS_BIND | MS_REC);
  }
  // Out of sight, these would keep the namespaces alive for ever.
  std::error_code none;
  for (const auto& netns : fs::directory_iterator("/run/netns", none))
    umount2(netns.path().c_str(), MNT_DETACH);
  mount_at(below(kRoot, "/tmp"), "tmpfs", "tmpfs");
  show_shares(view);
  const fs::path modules = kRoot / lib / "modules" / view.release;
  mount_at(modules, "tmpfs", "tmpfs", 0, "mode=755");
  make_links(modules, links);
  for (const auto& [place, source] : view.binds)
    bind(below(kHost, source), place.starts_with('/') ? below(kRoot, place) : modules / place);
  for (const fs::path& folder : layered) {
    if (!view.overlay) mount_at(kRoot / folder, "", "", MS_REMOUNT | MS_BIND | MS_RDONLY);
  }

  // Kernel threads share this root, so the kernel finds modprobe.
  check(chdir(kRoot), "chdir");
  check(mount(".", "/", "", MS_MOVE, ""), "cannot move the root");
  check(chroot("."), "chroot");
}

}  // namespace rdmalab::agent
