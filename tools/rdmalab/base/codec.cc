// SPDX-License-Identifier: GPL-2.0
#include "base/codec.h"

#include <archive.h>
#include <archive_entry.h>
#include <unicode/unistr.h>

#include "base/files.h"

namespace rdmalab {
namespace {

using Archive = std::unique_ptr<archive, decltype(&archive_free)>;

size_t succeeded(la_ssize_t result, const Archive& in) {
  if (result < ARCHIVE_OK) throw Error("damaged data: {}", archive_error_string(in.get()));
  return static_cast<size_t>(result);
}

}  // namespace

std::string printable(std::string_view text) {
  icu::UnicodeString units = icu::UnicodeString::fromUTF8(text);
  for (int32_t i = 0; i < units.length(); ++i) {
    const char16_t unit = units[i];
    if ((unit < ' ' && unit != '\n' && unit != '\t') || unit >= 0xfffd) units.setCharAt(i, '?');
  }
  std::string result;
  return units.toUTF8String(result);
}

std::string decompress(std::string_view bytes, size_t limit) {
  const Archive in(archive_read_new(), archive_free);
  archive_read_support_filter_all(in.get());
  archive_read_support_format_raw(in.get());
  archive_entry* only = nullptr;
  succeeded(archive_read_open_memory(in.get(), bytes.data(), bytes.size()), in);
  succeeded(archive_read_next_header(in.get(), &only), in);
  std::string all;
  std::array<char, 65536> part{};
  while (const size_t size = succeeded(archive_read_data(in.get(), part.data(), part.size()), in)) {
    if (all.append(part.data(), size).size() > limit)
      throw Error("unpacked, it is larger than the limit of {} MiB", limit >> 20);
  }
  return all;
}

std::string make_cpio(const std::map<std::string, std::string>& files) {
  const Fd file = memory_file();
  const Archive out(archive_write_new(), archive_free);
  archive_write_set_format_cpio_newc(out.get());
  succeeded(archive_write_open_fd(out.get(), file.get()), out);
  const auto add = [&](const std::string& name, mode_t type, std::string_view content) {
    const std::unique_ptr<archive_entry, decltype(&archive_entry_free)> entry(archive_entry_new(),
                                                                              archive_entry_free);
    archive_entry_set_pathname(entry.get(), name.c_str());
    archive_entry_set_mode(entry.get(), type | 0755);
    archive_entry_set_size(entry.get(), std::ssize(content));
    succeeded(archive_write_header(out.get(), entry.get()), out);
    succeeded(archive_write_data(out.get(), content.data(), content.size()), out);
  };
  for (const auto& [name, content] : files) {
    for (size_t slash = 0; (slash = name.find('/', slash + 1)) != std::string::npos;)
      add(name.substr(0, slash), AE_IFDIR, "");
    add(name, AE_IFREG, content);
  }
  succeeded(archive_write_close(out.get()), out);
  return read_from_start(file);
}

}  // namespace rdmalab
