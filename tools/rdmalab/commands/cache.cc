// SPDX-License-Identifier: GPL-2.0
// The commands that show, fill and empty the cache.

#include "commands/commands.h"
#include "commands/lab.h"
#include "report/json.h"
#include "report/table.h"
#include "util/error.h"

namespace rdmalab::commands {

int kernels(const Options& options) {
  Cache cache;
  std::vector<Strings> table = {{"kernel", "cached as", "size", "what it is"}};
  Json list = Json::array();
  for (const KernelSpec& spec : known_kernels()) {
    const std::optional<Kernel> kernel = cached_kernel(cache, spec);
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
  if (options.json) {
    fmt::print("{}",
               json_document({{"kernels", list}, {"cache", cache.root()}, {"cache_bytes", total}}));
  } else {
    fmt::print("{}\nThe cache is {}, and holds {}.\n", format_table(table), cache.root().string(),
               format_bytes(total));
  }
  return 0;
}

int build(const Options& options) {
  Lab lab(options);
  const fs::path output = options.output;
  fs::create_directories(output);
  const ModuleSet set = lab.module_set(options.kernel(), options.stock);

  Json files = Json::array();
  for (const fs::path& file : files_below(set.shipped())) {
    write_file(output / file, read_file(set.shipped() / file));
    files.push_back(output / file);
    if (!options.json) fmt::print("{}\n", (output / file).string());
  }
  if (options.json) {
    fmt::print("{}", json_document({{"kernel", set.kernel.name},
                                    {"release", set.kernel.release},
                                    {"modules", files}}));
  }
  return 0;
}

int clean(const Options& /*options*/) {
  Cache cache;
  fmt::print("Removed {} from {}.\n", format_bytes(cache.clear()), cache.root().string());
  return 0;
}

}  // namespace rdmalab::commands
