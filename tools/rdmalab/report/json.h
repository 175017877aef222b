// SPDX-License-Identifier: GPL-2.0
#pragma once

#include <nlohmann/json.hpp>
#include <string>

namespace rdmalab {

using Json = nlohmann::ordered_json;

// The version of every JSON document. Fields are only ever added within one.
inline constexpr int kJsonFormat = 1;

// A document with the members of `body`. Bytes that are not UTF-8 are replaced.
inline std::string json_document(const Json& body, bool one_line = false) {
  Json document = {{"format", kJsonFormat}};
  document.update(body);
  return document.dump(one_line ? -1 : 2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace rdmalab
