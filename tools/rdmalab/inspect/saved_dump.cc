// SPDX-License-Identifier: GPL-2.0
#include "inspect/saved_dump.h"

#include <rdma/rdma_raw_dump.h>

#include <set>
#include <sstream>

#include "inspect/record.h"
#include "report/json.h"
#include "util/error.h"

namespace rdmalab {
namespace {

constexpr const char* kAdvice = "save the output of \"rdma res show qp -r -j\"";
// Some versions of iproute2 put each device's objects in a list of their own.
constexpr int kDeepestList = 2;

RawObject object_in(const nlohmann::json& entry) {
  if (!entry.is_object() || !entry.contains("ifname") || !entry["ifname"].is_string())
    throw Error("this JSON is not from rdma; {}", kAdvice);
  if (!entry.contains("data")) throw Error("this dump was made without -r; {}", kAdvice);
  const auto is_byte = [](const nlohmann::json& value) {
    return value.is_number_unsigned() && value.get<uint64_t>() <= UINT8_MAX;
  };
  const nlohmann::json& data = entry["data"];
  if (!data.is_array() || !std::all_of(data.begin(), data.end(), is_byte))
    throw Error("an object's \"data\" is not a list of bytes");

  RawObject object{printable(entry["ifname"].get<std::string>()), {}};
  for (const nlohmann::json& byte : data) object.bytes += static_cast<char>(byte.get<uint8_t>());
  return object;
}

void collect(const nlohmann::json& value, int depth, std::vector<RawObject>& objects) {
  if (!value.is_array() || depth == kDeepestList) return objects.push_back(object_in(value));
  for (const nlohmann::json& item : value) collect(item, depth + 1, objects);
}

// Unless a link is named, iproute2 asks for QPs once for the device and once for each port.
void add_once(std::vector<RawObject>& some, std::vector<RawObject>& objects) {
  std::set<std::pair<std::string, std::string>> seen;
  for (RawObject& object : some) {
    const std::string header = object.bytes.substr(0, sizeof(rdma_raw_hdr));
    if (!is_our_record(header) || seen.emplace(object.device, header).second)
      objects.push_back(std::move(object));
  }
}

}  // namespace

std::vector<RawObject> parse_saved_dump(const std::string& file, std::string_view text) {
  std::istringstream stream(without_bom(text));
  if ((stream >> std::ws).eof()) throw Error("{} is empty; {}", file, kAdvice);
  if (stream.peek() != '[' && stream.peek() != '{')
    throw Error("{} is not JSON; {}", file, kAdvice);

  std::vector<RawObject> objects;
  try {
    while (!(stream >> std::ws).eof()) {
      nlohmann::json document;
      stream >> document;
      std::vector<RawObject> some;
      collect(document, 0, some);
      add_once(some, objects);
    }
  } catch (const nlohmann::json::exception& error) {
    const std::string cause = printable(std::string_view(error.what()).substr(0, 200));
    throw Error("{} is {}: {}", file, stream.eof() ? "cut short" : "not valid JSON",
                cause.substr(cause.find(']') + 2));
  } catch (const Error& error) {
    throw Error("{}: {}", file, error.what());
  }
  return objects;
}

}  // namespace rdmalab
