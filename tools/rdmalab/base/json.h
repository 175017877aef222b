// SPDX-License-Identifier: GPL-2.0
#pragma once

#include <nlohmann/json.hpp>
#include <string>

namespace rdmalab {

using Json = nlohmann::ordered_json;

// The version of every JSON document. Fields are only ever added within one.
inline constexpr int kJsonFormat = 1;

// Bytes that are not UTF-8 are replaced.
inline std::string json_text(const Json& value, bool one_line = false) {
  return value.dump(one_line ? -1 : 2, ' ', false, Json::error_handler_t::replace);
}

// A document with the members of `body`.
inline std::string json_document(const Json& body, bool one_line = false) {
  Json document = {{"format", kJsonFormat}};
  document.update(body);
  return json_text(document, one_line) + "\n";
}

}  // namespace rdmalab
