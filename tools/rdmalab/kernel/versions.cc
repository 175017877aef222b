// SPDX-License-Identifier: GPL-2.0
#include "kernel/versions.h"

#include "base/install.h"
#include "base/pattern.h"

namespace rdmalab {
namespace {

constexpr const char* kCodenames = "bullseye bookworm trixie forky duke";
constexpr const char* kSmallKernel = "small base";
constexpr std::string_view kSourcePackage = "linux-source-";

std::string all_suites() {
  std::string suites;
  for (const std::string& codename : words(kCodenames))
    suites += fmt::format("{} {}-backports ", suites_of(codename), codename);
  return suites + "sid";
}

// The tools that come with the headers of a later release need that one's C library.
bool has_usable_headers(const std::string& suite) {
  return contains(Strings{kImagesRelease, own_release()}, suite.substr(0, suite.find('-')));
}

bool is_version(const std::string& name) {
  static const Pattern kVersion(R"(^[0-9]+\.[0-9]+([.~-][0-9a-z.+~-]{1,40})?$)");
  return kVersion.matches(name);
}

Strings check_version(Cache& /*cache*/, const KernelName& /*kernel*/) {
  return {};
}

// What is cached needs no mirror, which may have dropped that version long ago.
Kernel obtain_version(Cache& cache, const KernelName& kernel) {
  const bool may_be_finished = kernel.additions.options.empty();
  for (const char* fragments : {may_be_finished ? "" : kSmallKernel, kSmallKernel}) {
    if (auto cached = cached_kernel(cache, {kernel.name, "", "", fragments, ""}, kernel))
      return *cached;
  }
  DebianKernel spec = choose_version(available_kernels(cache, *kernel.arch), kernel.name);
  if (!may_be_finished) spec.fragments = kSmallKernel;
  progress(
      fmt::format("{} is {} of {}, {}", kernel.name, spec.version, spec.suite,
                  spec.fragments.empty() ? "with Debian's own image" : "which is built small"));
  if (!spec.fragments.empty()) install::require({"kernel"});
  spec.name = kernel.name;
  return obtain_debian_kernel(cache, spec, kernel);
}

}  // namespace

const KernelSource kDebianVersion = {is_version, check_version, obtain_version};

std::vector<DebianKernel> available_kernels(Cache& cache, const Architecture& arch) {
  std::multimap<std::string, Package> offered;
  Cache::update(cache.workspace("work/mirror"), [&](const Cache::BuildDir& dir) {
    Step step = dir.step("asking the mirror for its kernels");
    offered = Apt(step, dir.folder, all_suites(), arch).by_suite("^linux-(source|headers)-[0-9]");
  });
  std::map<std::string, DebianKernel> kernels;
  std::vector<Package> sources;
  for (const auto& entry : offered) {
    const std::string& suite = entry.first;
    const Package& source = entry.second;
    if (!source.name.starts_with(kSourcePackage)) continue;
    const std::string series = source.name.substr(kSourcePackage.size());
    const bool finished =
        has_usable_headers(suite) && std::ranges::any_of(offered, [&](const auto& other) {
          return other.first == suite && other.second.version == source.version &&
                 is_generic_headers(other.second.name, series, arch);
        });
    if (!kernels.contains(source.version)) sources.push_back(source);
    if (kernels.contains(source.version) && !finished) continue;
    kernels[source.version] = {source.version,
                               series,
                               suite,
                               finished ? "" : kSmallKernel,
                               finished ? "Debian's image" : "built small from the source",
                               source.version};
  }
  sort_newest_first(sources);
  std::vector<DebianKernel> all;
  for (const Package& source : sources) all.push_back(kernels.at(source.version));
  return all;
}

DebianKernel choose_version(const std::vector<DebianKernel>& available, const std::string& name) {
  Strings related;
  for (const DebianKernel& spec : available) {
    const std::string& version = spec.version;
    if (version == name || (version.starts_with(name) && isdigit(version[name.size()]) == 0))
      return spec;
    if (name.starts_with(spec.series + ".")) related.push_back(version);
  }
  if (related.empty()) related = each(available, &DebianKernel::version);
  throw Error("-k {}: there is no such folder, and the mirror has no such version. It has {}", name,
              join(related, ", "));
}

}  // namespace rdmalab
