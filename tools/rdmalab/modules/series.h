// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "util/files.h"
#include "util/text.h"

namespace rdmalab {

// One of our patches, as its file describes it.
struct Patch {
  std::string name;
  std::string series;
  fs::path file = {};
  std::string subject = {};
  std::string message = {};
  std::string feature = {};
  Strings needs = {};        // patches that it builds on
  Strings adds = {};         // our files that come with it
  std::string present = {};  // a file, and text that it has only with the patch
  std::string mends = {};    // the same for its fault, if only some kernels have that
  bool is_shim = false;
  std::string test = {};  // a filter for tests that fail without it
};

Patch parse_patch(const std::string& name, const std::string& series, const std::string& text);

bool is_present(const Patch& patch, const fs::path& tree);
// True if the tree lacks the fault that the patch mends.
bool is_needless(const Patch& patch, const fs::path& tree);

// The features and then the extras, in the order of applying.
const std::vector<Patch>& all_patches();
const Patch& find_patch(const std::string& name);
Strings feature_names();

// The patches of those features and all that they need, in order. By default the five features.
std::vector<Patch> patches_for(const Strings& features, bool with_shim);
// `name` and every patch that needs it.
Strings with_dependents(const std::string& name);

}  // namespace rdmalab
