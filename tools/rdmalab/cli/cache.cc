// SPDX-License-Identifier: GPL-2.0
// "kernels" and "clean", which show and empty the cache.

#include "cli/options.h"
#include "kernel/versions.h"
#include "report/table.h"

namespace rdmalab::cli {
namespace {

int list_kernels(const KernelName& name, bool json) {
  Cache cache;
  std::vector<Strings> table = {{"kernel", "cached as", "size", "what it is"}};
  Json list = Json::array();
  for (const DebianKernel& spec : debian_kernels()) {
    const std::optional<Kernel> kernel = cached_kernel(cache, spec, name);
    const uintmax_t bytes = kernel ? disk_usage(kernel->image.parent_path()) : 0;
    table.push_back({spec.name, kernel ? kernel->release : "-", kernel ? format_bytes(bytes) : "-",
                     spec.summary});
    list.push_back({{"name", spec.name},
                    {"summary", spec.summary},
                    {"cached", kernel.has_value()},
                    {"release", kernel ? Json(kernel->release) : Json()},
                    {"headers", kernel ? Json(kernel->headers) : Json()},
                    {"source", kernel ? Json(kernel->source) : Json()},
                    {"bytes", bytes}});
  }
  const uintmax_t total = disk_usage(cache.root());
  print(json, {{"kernels", list}, {"cache", cache.root()}, {"cache_bytes", total}},
        fmt::format("{}\nThe cache is {}, and holds {}.\n", format_table(table),
                    cache.root().string(), format_bytes(total)));
  return 0;
}

int list_available(const KernelName& name, bool json) {
  Cache cache;
  std::vector<Strings> table = {{"kernel", "suite", "what it is"}};
  Json list = Json::array();
  for (const DebianKernel& spec : available_kernels(cache, *name.arch)) {
    table.push_back({spec.name, spec.suite, spec.summary});
    list.push_back({{"name", spec.name},
                    {"series", spec.series},
                    {"suite", spec.suite},
                    {"compiled", !spec.fragments.empty()}});
  }
  print(json, {{"available", list}},
        format_table(table) + "\n-k takes the newest version that begins as you say.\n");
  return 0;
}

struct Kernels {
  KernelName name;
  bool available = false, json = false;

  void add_to(CLI::App& app) {
    app.add_flag("--available", available, "List the versions that Debian's mirror has");
    add_arch_option(app, name);
    json_flag(app, json);
  }

  int run() const { return available ? list_available(name, json) : list_kernels(name, json); }
};

struct Clean {
  void add_to(CLI::App& /*app*/) {}

  static int run() {
    Cache cache;
    fmt::print("Removed {} from {}.\n", format_bytes(cache.clear()), cache.root().string());
    return 0;
  }
};

}  // namespace

const Subcommand kKernels = {"kernels", "List the kernels and the cache", action_of<Kernels>};
const Subcommand kClean = {"clean", "Empty the cache", action_of<Clean>};

}  // namespace rdmalab::cli
