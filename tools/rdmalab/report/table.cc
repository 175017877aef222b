// SPDX-License-Identifier: GPL-2.0
#include "report/table.h"

#include <fmt/core.h>

#include "base/codec.h"

namespace rdmalab {

namespace {

std::string cell(const std::string& text) {
  return replace_all(replace_all(printable(text), "\n", " "), "\t", " ");
}

}  // namespace

void Columns::measure(const Strings& row) {
  widths_.resize(std::max(widths_.size(), row.size()));
  for (size_t i = 0; i < row.size(); ++i) widths_[i] = std::max(widths_[i], cell(row[i]).size());
}

std::string Columns::format(const Strings& row) const {
  std::string line;
  for (size_t i = 0; i < row.size(); ++i)
    line += fmt::format("{:{}}", cell(row[i]), widths_.at(i) + 2);
  return line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
}

std::string format_table(const std::vector<Strings>& rows) {
  Columns columns;
  for (const Strings& row : rows) columns.measure(row);
  std::string text;
  for (const Strings& row : rows) text += columns.format(row);
  return text;
}

std::string format_bytes(uintmax_t bytes) {
  if (bytes < 1 << 20) return fmt::format("{} KiB", bytes >> 10);
  if (bytes < 1 << 30) return fmt::format("{} MiB", bytes >> 20);
  return fmt::format("{:.1f} GiB", static_cast<double>(bytes) / (1 << 30));
}

}  // namespace rdmalab
