// SPDX-License-Identifier: GPL-2.0
// Which files of a --source folder count.
#pragma once

#include <map>
#include <memory>

#include "base/files.h"

namespace rdmalab {

// Contents, by their paths in a kernel tree.
using EditedFiles = std::map<std::string, std::string>;

// Whether it is named as an editor's or patch's copy of another file is.
bool is_backup(const fs::path& file);

// The sources in a user's folder that is laid out as a kernel tree is.
std::shared_ptr<const EditedFiles> read_edited_files(const fs::path& folder);

}  // namespace rdmalab
