// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "commands/options.h"
#include "guest/guest.h"

namespace rdmalab {

// All that it takes to start a guest.
struct Setup {
  ModuleSet set;
  GuestOptions guest;
  Strings user_modules = {};  // .ko files
};

// "3G" or "512M" in MiB. A bare number is MiB.
uint64_t parse_memory(const std::string& text);
// Throws unless rdmasim would take these shapes.
void check_shapes(const Strings& shapes);

// The way from the command line to a guest: kernel, module set, user's modules, boot.
class Lab {
 public:
  // Refuses bad options before any long work begins.
  explicit Lab(const Options& options);

  Cache& cache() { return cache_; }
  // The one fabric that the options name or imply. Empty if they leave it open.
  const std::string& chosen_fabric() const { return options_.fabric; }
  std::chrono::seconds timeout() const { return std::chrono::seconds(options_.timeout); }

  const Kernel& kernel(const std::string& name);
  ModuleSet module_set(const std::string& name, bool stock, const Strings& omit = {});
  Setup prepare(const std::string& name, bool stock, const Strings& omit = {});
  // A guest with the user's devices and modules in it. Throws GuestFailure if they break it.
  std::unique_ptr<Guest> start(const Setup& setup);

 private:
  Options options_;
  GuestOptions guest_;
  std::vector<UserPatch> patches_;
  Cache cache_;
  std::map<std::string, Kernel> kernels_;
};

}  // namespace rdmalab
