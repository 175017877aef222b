// SPDX-License-Identifier: GPL-2.0
#include "kernel/image.h"

#include <cstring>

#include "util/error.h"
#include "util/process.h"

namespace rdmalab {
namespace {

// Offsets in the x86 boot protocol's setup header.
constexpr size_t kSetupSectors = 0x1f1;
constexpr size_t kMagic = 0x202;
constexpr size_t kPayloadOffset = 0x248;
constexpr size_t kPayloadLength = 0x24c;
constexpr size_t kSector = 512;

uint32_t word_at(const std::string& data, size_t offset) {
  uint32_t word = 0;
  std::memcpy(&word, data.data() + offset, sizeof(word));
  return word;
}

const char* decompressor_for(std::string_view data) {
  if (data.starts_with("\xfd"
                       "7zXZ"))
    return "xz";
  if (data.starts_with("\x28\xb5\x2f\xfd")) return "zstd";
  if (data.starts_with("\x1f\x8b")) return "gzip";
  return nullptr;
}

}  // namespace

std::string extract_vmlinux(const std::string& bzimage) {
  if (bzimage.size() < 2 * kSector || bzimage.compare(kMagic, 4, "HdrS") != 0) {
    throw Error("the kernel image is not an x86 bzImage");
  }
  const size_t start = (static_cast<unsigned char>(bzimage[kSetupSectors]) + 1U) * kSector +
                       word_at(bzimage, kPayloadOffset);
  const size_t length = word_at(bzimage, kPayloadLength);
  if (length < 8 || start + length > bzimage.size()) throw Error("the kernel image is cut short");

  std::string_view payload = std::string_view(bzimage).substr(start, length);
  const char* program = decompressor_for(payload);
  if (program == nullptr) throw Error("the kernel image is not compressed with xz, zstd or gzip");
  // Kbuild appends the unpacked size, which only gzip's own format includes.
  if (std::string_view(program) != "gzip") payload.remove_suffix(4);
  return output_of({{program, "-dc"}}, payload);
}

std::string read_module(const fs::path& path) {
  std::string data = read_file(path);
  const char* program = decompressor_for(data);
  return program != nullptr ? output_of({{program, "-dc"}}, data) : data;
}

}  // namespace rdmalab
