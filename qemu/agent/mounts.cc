// SPDX-License-Identifier: GPL-2.0
#include <sys/mount.h>

#include <algorithm>
#include <map>

#include "agent/requests.h"

namespace rdmalab::agent {
namespace {

constexpr std::string_view k9p = "trans=virtio,version=9p2000.L,msize=512000";
constexpr std::array kOwnFolders = {"/tmp", "/run", "/dev/shm"};

// The host's files as they are, and the root that is being put together from them.
constexpr const char* kHost = "/host";
constexpr const char* kRoot = "/new";

fs::path below(const char* top, const fs::path& path) {
  return top / path.relative_path();
}

void mount_at(const fs::path& target, const std::string& type, const std::string& source,
              unsigned long flags = 0, const std::string& options = {}) {
  fs::create_directories(target);
  check(mount(source.c_str(), target.c_str(), type.c_str(), flags, options.c_str()),
        "cannot mount " + target.string());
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

// The host need not have a /lib/modules to mount on, so one is laid over its /lib.
void show_modules(const protocol::MountHost& view) {
  const fs::path lib = fs::is_symlink(below(kHost, "/lib")) ? "usr/lib" : "lib";
  mount_at("/extra", "tmpfs", "tmpfs");
  fs::create_directory("/extra/modules");
  // Not a mount, from which the relative links in that tree would lead astray.
  fs::create_directory_symlink(view.module_tree, fs::path("/extra/modules") / view.release);
  mount_at(below(kRoot, lib), "overlay", "overlay", MS_RDONLY,
           "lowerdir=/extra:" + below(kHost, lib).string());
}

void show(const fs::path& path) {
  for (const fs::path own : kOwnFolders) {
    if (path == own) {
      // Both the host's files and a place to write.
      const fs::path scratch = below("/scratch", own);
      mount_at(scratch, "tmpfs", "tmpfs");
      fs::create_directory(scratch / "upper");
      fs::permissions(scratch / "upper", fs::perms::all | fs::perms::sticky_bit);
      fs::create_directory(scratch / "work");
      mount_at(below(kRoot, own), "overlay", "overlay", 0,
               "lowerdir=" + below(kHost, own).string() + ",upperdir=" +
                   (scratch / "upper").string() + ",workdir=" + (scratch / "work").string());
    } else if (is_within(path, own)) {
      bind(below(kHost, path), below(kRoot, path));
    }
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

void serve(const protocol::MountHost& view) {
  mount_at(kHost, "9p", std::string(protocol::kHostShare), MS_RDONLY | MS_NOATIME,
           std::string(k9p) + ",cache=loose,access=any");
  bind(kHost, kRoot);
  show_modules(view);
  mount_at("/sys/kernel/config", "configfs", "configfs");
  for (const char* folder : {"/proc", "/sys", "/dev", "/run"}) {
    mount_at(below(kRoot, folder), "", folder, MS_BIND | MS_REC);
  }
  mount_at(below(kRoot, "/tmp"), "tmpfs", "tmpfs");

  // In this order a folder is mounted before those within it. Writable wins.
  std::map<fs::path, std::string> shares;
  for (const fs::path path : view.visible) {
    const auto covers = [&](const fs::path& folder) { return is_within(path, folder); };
    if (std::ranges::none_of(view.writable, covers)) shares[path] = "";
  }
  for (size_t i = 0; i < view.writable.size(); ++i) {
    shares[view.writable[i]] = std::string(protocol::kWritableShare) + std::to_string(i);
  }
  for (const auto& [path, tag] : shares) {
    if (tag.empty()) {
      show(path);
    } else {
      mount_at(below(kRoot, path), "9p", tag, 0, std::string(k9p) + ",cache=mmap,access=any");
    }
  }

  // Kernel threads share this root, so the kernel finds modprobe.
  check(chdir(kRoot), "chdir");
  check(mount(".", "/", "", MS_MOVE, ""), "cannot move the root");
  check(chroot("."), "chroot");
}

}  // namespace rdmalab::agent
