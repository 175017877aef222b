// SPDX-License-Identifier: GPL-2.0
#include "report/table.h"

#include <fmt/core.h>

namespace rdmalab {

std::string format_table(const std::vector<Strings>& rows) {
  const auto cell = [](const std::string& text) {
    return replace_all(replace_all(printable(text), "\n", " "), "\t", " ");
  };
  std::vector<size_t> widths;
  for (const Strings& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], cell(row[i]).size());
  }
  std::string text;
  for (const Strings& row : rows) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i)
      line += fmt::format("{:{}}", cell(row[i]), widths[i] + 2);
    text += line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
  }
  return text;
}

std::string format_bytes(uintmax_t bytes) {
  if (bytes < 1 << 20) return fmt::format("{} KiB", bytes >> 10);
  if (bytes < 1 << 30) return fmt::format("{} MiB", bytes >> 20);
  return fmt::format("{:.1f} GiB", static_cast<double>(bytes) / (1 << 30));
}

}  // namespace rdmalab
