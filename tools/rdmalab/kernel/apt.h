// SPDX-License-Identifier: GPL-2.0
// Debian's archive.
#pragma once

#include "base/cache.h"
#include "kernel/architecture.h"

namespace rdmalab {

struct Package {
  std::string name;
  std::string version;
  Strings depends = {};
};

// Reads the output of "apt-cache show".
std::vector<Package> parse_packages(const std::string& text);

inline constexpr const char* kDebianKeyring = "/usr/share/keyrings/debian-archive-keyring.gpg";

// Whether the machine has the tools to use the archive.
bool has_apt();
// The codename of the machine's Debian. Empty if it runs something else.
std::string own_release();
// That, or else one whose libraries are new enough for what most machines compile.
std::string nearest_release();
// A release with its updates, as Apt takes them.
std::string suites_of(const std::string& codename);

// Debian's archive, through package lists of our own: they are fresh, and need no root.
class Apt {
 public:
  // The lists are in a scratch folder in `parent`. They have those of the words of `suites` that
  // the mirror has, and it is an error if that is none. No word at all means the machine's own.
  Apt(Step& step, const fs::path& parent, const std::string& suites, const Architecture& arch);

  // The archive that has `suite`: RDMALAB_MIRROR, or else the Debian of the machine's apt.
  static std::string mirror(Step& step, const fs::path& parent, const std::string& suite);

  // As search(), by suites, and without what the packages depend on.
  std::multimap<std::string, Package> by_suite(const std::string& pattern) const;
  // Every version of the packages whose names match `pattern`, a regular expression.
  std::vector<Package> search(const std::string& pattern) const;
  // What the package depends on, and this machine has not installed.
  std::vector<Package> lacking_for(const std::string& name) const;
  // Of `version`, if that is not empty. Returns whether there is such a package.
  bool unpack_newest(const std::string& name, const std::string& version, const fs::path& root);
  void unpack(const std::vector<Package>& packages, const fs::path& root);

 private:
  // Without lists.
  Apt(Step& step, const fs::path& parent);
  void use_suites(const Strings& suites, const Architecture& arch);
  Strings command(const std::string& program, const Strings& arguments) const;

  Step& step_;
  ScratchFolder scratch_;
  fs::path folder_ = scratch_.path();
  std::string settings_;
};

// In the order of Debian's versions.
void sort_newest_first(std::vector<Package>& packages);

void check_package_name(const std::string& name);
// The files of a package in the cache, with what this machine lacks for it. No script of theirs
// runs, so they start no service here.
fs::path unpacked_package(Cache& cache, const Architecture& arch, const std::string& name);

}  // namespace rdmalab
