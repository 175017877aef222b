// SPDX-License-Identifier: GPL-2.0
#include "backport/stop.h"

#include <nlohmann/json.hpp>

namespace rdmalab {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FileDiff, text, hunks, paths, strip, is_text)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(UserPatch, name, files, reverse, subject, body, author, email,
                                   date, commit)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Pick, source, patch, upstream)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Merge, tree, files, unmarked)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(BackportSettings, upstream, vulns, sign_off, build,
                                                keep_abi, allow_unbuilt)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Stop, branch, origin, reached, settings, picks, conflict, files)

// Unlike JSON, CBOR takes a diff in any encoding.
void Stop::write(const fs::path& file) const {
  std::string bytes;
  nlohmann::json::to_cbor(*this, bytes);
  write_file(file, bytes);
}

std::optional<Stop> Stop::read(const fs::path& file) {
  if (!fs::exists(file)) return {};
  try {
    return nlohmann::json::from_cbor(read_file(file)).get<Stop>();
  } catch (const nlohmann::json::exception&) {
    return {};
  }
}

}  // namespace rdmalab
