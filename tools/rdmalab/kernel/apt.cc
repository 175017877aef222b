// SPDX-License-Identifier: GPL-2.0
#include "kernel/apt.h"

#include "base/install.h"
#include "base/pattern.h"

namespace rdmalab {
namespace {

constexpr const char* kStableRelease = "trixie";

// Empty if the user has named none.
std::string given_mirror() {
  static const Pattern kUrl("^[a-z+]+:[^][:space:]#[]+$");
  std::string url = environment("RDMALAB_MIRROR");
  if (!url.empty() && !kUrl.matches(url))
    throw Error("RDMALAB_MIRROR={}: set it to the URL of a Debian mirror, or not at all", url);
  return url;
}

}  // namespace

bool has_apt() {
  return install::missing({"apt"}).empty();
}

std::string own_release() {
  static const Pattern kCodename("VERSION_CODENAME=([a-z]+)");
  const std::string system = fs::exists("/etc/os-release") ? read_file("/etc/os-release") : "";
  const Strings found = kCodename.find(system);
  return contains(lines(system), "ID=debian") && !found.empty() ? found[1] : "";
}

std::string nearest_release() {
  return own_release().empty() ? kStableRelease : own_release();
}

std::string suites_of(const std::string& codename) {
  return fmt::format("{0} {0}-security {0}-updates", codename);
}

std::vector<Package> parse_packages(const std::string& text) {
  std::vector<Package> packages;
  for (const std::string& line : lines(text)) {
    const std::string value = trim(line.substr(line.find(':') + 1));
    if (line.starts_with("Package:")) packages.push_back({value, ""});
    if (packages.empty()) continue;
    if (line.starts_with("Version:")) packages.back().version = value;
    if (!line.starts_with("Depends:")) continue;
    for (const std::string& dependency : split(value, ','))
      packages.back().depends.push_back(words(dependency).at(0));
  }
  return packages;
}

Apt::Apt(Step& step, const fs::path& parent) : step_(step), scratch_(parent) {
  if (!has_apt()) {
    throw Error(
        "this takes Debian's archive, and so Debian's tools. A kernel tree and the host's own root "
        "need neither. {}",
        install::advice({"apt"}));
  }
  fs::create_directories(folder_ / "lists/partial");
  // The machine's hooks are meant for its own lists, and for root.
  settings_ = fmt::format(
      "Dir::State::Lists \"{0}/lists\";\nDir::Cache \"{0}\";\nAcquire::Retries \"3\";\n"
      "Acquire::Languages \"none\";\nAPT::Sandbox::User \"root\";\n"
      "#clear APT::Update::Pre-Invoke;\n#clear APT::Update::Post-Invoke;\n"
      "#clear APT::Update::Post-Invoke-Success;\n",
      folder_.string());
  write_file(folder_ / "apt.conf", settings_);
}

Apt::Apt(Step& step, const fs::path& parent, const std::string& suites, const Architecture& arch)
    : Apt(step, parent) {
  // What is to run with the libraries of another system must be that system's.
  const bool is_own =
      own_release().empty()
          ? suites.empty()
          : given_mirror().empty() && (suites.empty() || suites == suites_of(own_release()));
  if (is_own && !arch.is_foreign()) {
    step_.run({command("apt-get", {"update"})});
  } else {
    use_suites(words(suites.empty() ? suites_of(nearest_release()) : suites), arch);
  }
}

void Apt::use_suites(const Strings& suites, const Architecture& arch) {
  std::string list;
  for (const std::string& suite : suites) {
    list += fmt::format("deb [signed-by={} arch={}] {} {} main\n", kDebianKeyring, arch.debian,
                        mirror(step_, folder_, suite), suite);
  }
  install::require({"mirror"});
  write_file(folder_ / "sources.list", list);
  write_file(folder_ / "apt.conf",
             settings_ + fmt::format("Dir::Etc::SourceList \"{0}/sources.list\";\n"
                                     "Dir::Etc::SourceParts \"/dev/null\";\n"
                                     "Dir::State::status \"/dev/null\";\n"
                                     "APT::Architecture \"{1}\";\nAPT::Architectures \"{1}\";\n",
                                     folder_.string(), arch.debian));
  try {
    step_.run({command("apt-get", {"update", "--error-on=any"})});
  } catch (const Error&) {
    if (suites.size() == 1 || search("^apt$").empty()) throw;
  }
}

std::multimap<std::string, Package> Apt::by_suite(const std::string& pattern) const {
  std::multimap<std::string, Package> found;
  Strings madison = {"madison"};
  for (const Package& package : search(pattern)) madison.push_back(package.name);
  // NAME | VERSION | MIRROR SUITE/main ARCHITECTURE Packages
  for (const std::string& line : lines(capture({command("apt-cache", madison)}).out)) {
    if (const Strings word = words(line); word.size() == 8)
      found.emplace(word[5].substr(0, word[5].find('/')), Package{word[0], word[2]});
  }
  return found;
}

Strings Apt::command(const std::string& program, const Strings& arguments) const {
  Strings argv = {program, "-c", folder_ / "apt.conf"};
  append(argv, arguments);
  return argv;
}

std::string Apt::mirror(Step& step, const fs::path& parent, const std::string& suite) {
  // Lines of "LABEL URL"
  static const Strings kKnown = [&] {
    if (!given_mirror().empty()) return Strings{"Debian " + given_mirror()};
    const Apt own(step, parent);
    step.run({own.command("apt-get", {"update"})});
    return lines(
        output_of({own.command("apt-get", {"indextargets", "--format", "$(LABEL) $(REPO_URI)"})}));
  }();
  const auto labelled = [](const std::string& label) {
    for (const std::string& line : kKnown) {
      if (const Strings word = words(line); word.size() == 2 && word[0] == label)
        return word[1].substr(0, word[1].find_last_not_of('/') + 1);
    }
    return std::string();
  };
  std::string main = labelled("Debian"), security = labelled("Debian-Security");
  if (main.empty()) {
    throw Error(
        "apt knows no Debian archive here, which it takes to fetch {}; set RDMALAB_MIRROR "
        "to the URL of one",
        suite);
  }
  if (!suite.ends_with("-security")) return main;
  return security.empty() ? main + "-security" : security;
}

std::vector<Package> Apt::search(const std::string& pattern) const {
  return parse_packages(capture({command("apt-cache", {"show", pattern})}).out);
}

void Apt::unpack(const std::vector<Package>& packages, const fs::path& root) {
  if (packages.empty()) return;
  const fs::path downloads = folder_ / "downloads";
  fs::create_directories(downloads);
  Strings download = {"download"};
  for (const Package& package : packages) download.push_back(package.name + "=" + package.version);
  step_.run({.argv = command("apt-get", download), .cwd = downloads});
  for (const fs::path& file : files_below(downloads))
    step_.run({{"dpkg-deb", "-x", downloads / file, root}});
  fs::remove_all(downloads);
}

bool Apt::unpack_newest(const std::string& name, const std::string& version, const fs::path& root) {
  std::vector<Package> offered = search(version.empty() ? name : name + "=" + version);
  std::erase_if(offered, [&](const Package& package) { return package.name != name; });
  sort_newest_first(offered);
  if (!offered.empty()) unpack({offered[0]}, root);
  return !offered.empty();
}

std::vector<Package> Apt::lacking_for(const std::string& name) const {
  const Strings trial = words(
      "install -s --no-install-recommends -o Dir::State::status=/var/lib/dpkg/status " + name);
  std::vector<Package> lacking;
  // "Inst NAME (VERSION ...", with "[VERSION]" before that if it is installed
  for (const std::string& line : lines(output_of({command("apt-get", trial), {{"LC_ALL", "C"}}}))) {
    const Strings word = words(line);
    if (word.size() > 2 && word[0] == "Inst" && word[1] != name && word[2].starts_with('('))
      lacking.push_back({word[1], word[2].substr(1)});
  }
  return lacking;
}

void sort_newest_first(std::vector<Package>& packages) {
  std::ranges::stable_sort(packages, [](const Package& one, const Package& other) {
    return capture({{"dpkg", "--compare-versions", one.version, "gt", other.version}}).status == 0;
  });
}

void check_package_name(const std::string& name) {
  if (name.empty() || isalnum(name[0]) == 0 ||
      name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789+-.") != std::string::npos)
    throw Error("\"{}\" is not the name of a Debian package", name);
}

fs::path unpacked_package(Cache& cache, const Architecture& arch, const std::string& name) {
  check_package_name(name);
  // An entry must not outlast the release whose libraries it needs.
  const std::string entry = fmt::format("programs/{}_{}_{}", nearest_release(), arch.debian, name);
  return cache.entry(entry, [&](const Cache::BuildDir& dir) {
    Step step = dir.step("fetching " + name);
    Apt apt(step, dir.folder, "", arch);
    if (!apt.unpack_newest(name, "", dir.folder)) throw Error("apt offers no package {}", name);
    if (!arch.is_foreign()) apt.unpack(apt.lacking_for(name), dir.folder);
  });
}

}  // namespace rdmalab
