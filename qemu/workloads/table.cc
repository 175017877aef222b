// SPDX-License-Identifier: GPL-2.0
#include "workloads/table.h"

namespace rdmalab {
namespace {

constexpr size_t kLargestTable = 1 << 20;

Strings list_in(const std::string& column) {
  return column == "-" ? Strings() : split(column, ',');
}

bool is_plain_name(const std::string& name) {
  return !name.empty() && name[0] != '-' && std::ranges::all_of(name, [](unsigned char c) {
    return isalnum(c) != 0 || c == '-' || c == '_';
  });
}

// Empty if nothing is wrong with it.
std::string flaw_of(const Workload& row, const std::vector<Workload>& earlier, bool is_ours) {
  if (!is_plain_name(row.name)) return "a name has only letters, digits, \"-\" and \"_\"";
  if (contains(each(earlier, &Workload::name), row.name))
    return "another workload is named " + row.name;
  if (row.fabrics.empty()) return "it names no fabric";
  if (std::ranges::any_of(row.modules,
                          [](const Strings& one) { return one.empty() || !is_plain_name(one[0]); }))
    return "its third column is not a list of modules, with commas and no spaces";
  return row.command.empty() && !is_ours ? "it has no command" : "";
}

}  // namespace

std::vector<Workload> read_workloads(const Strings& tables) {
  std::vector<Workload> all;
  for (const std::string& table : tables) {
    size_t number = 0;
    for (const std::string& line : lines(as_plain_text(read_input(table, kLargestTable)))) {
      const Strings word = words(line);
      ++number;
      if (word.empty() || word[0].starts_with('#')) continue;
      if (word.size() < 4)
        throw Error("{}:{}: a row is NAME FABRICS MODULES PACKAGES COMMAND...", table, number);
      Workload row{word[0],
                   list_in(word[1]),
                   {},
                   list_in(word[3]),
                   {word.begin() + 4, word.end()},
                   fs::path(table).parent_path()};
      for (const std::string& module : list_in(word[2])) row.modules.push_back(split(module, ':'));
      if (const std::string flaw = flaw_of(row, all, table == tables[0]); !flaw.empty())
        throw Error("{}:{}: {}", table, number, flaw);
      all.push_back(row);
    }
  }
  return all;
}

const Workload& find_workload(const std::vector<Workload>& all, const std::string& name) {
  const auto found = std::ranges::find(all, name, &Workload::name);
  if (found != all.end()) return *found;
  throw Error("unknown workload \"{}\"; choose from {}", name,
              join(each(all, &Workload::name), ", "));
}

}  // namespace rdmalab
