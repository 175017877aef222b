// SPDX-License-Identifier: GPL-2.0
// A list of the files in a folder, by which damage to them is found.
#pragma once

#include "base/files.h"

namespace rdmalab {

std::string make_manifest(const fs::path& folder);
// Whether the files are as listed. Of those that have not changed since the time `checked`, only
// the size is compared.
bool matches_manifest(const fs::path& folder, std::string_view manifest, const timespec& checked);

}  // namespace rdmalab
