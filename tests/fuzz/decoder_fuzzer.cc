// SPDX-License-Identifier: GPL-2.0
// A libFuzzer target. The input is tried as a record and as a saved dump, and only Error may come.

#include "base/error.h"
#include "live/saved_dump.h"
#include "report/object_view.h"

namespace rdmalab {
namespace {

void show(const RawObjects& raw) {
  static FILE* const kNowhere = fopen("/dev/null", "w");
  print_summary(kNowhere, raw);
  print_details(kNowhere, raw);
  print_json(kNowhere, raw, false);
  const Json objects = decode_all(raw);
  if (!changes_between(objects, objects).empty()) abort();
}

}  // namespace
}  // namespace rdmalab

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace rdmalab;
  const std::string input(reinterpret_cast<const char*>(data), size);
  for (const bool saved : {false, true}) {
    try {
      show(saved ? parse_saved_dump("input", input) : RawObjects{{"dev0", input}});
    } catch (const Error&) {
      continue;
    }
  }
  return 0;
}
