// SPDX-License-Identifier: GPL-2.0
#include "base/install.h"

#include <glob.h>

#include "base/step.h"

namespace rdmalab::install {
namespace {

// A checkout has build/rdmalab, an installation bin/rdmalab.
fs::path top() {
  return executable().parent_path().parent_path();
}

fs::path existing(fs::path path) {
  if (!fs::exists(path)) {
    throw Error("{} is missing; run \"make{}\" again", path.string(),
                in_checkout() ? "" : " install");
  }
  return path;
}

bool is_installed(const std::string& sign) {
  if (!sign.starts_with('/')) return !find_program(sign).empty();
  glob_t matches{};
  const bool found = glob(sign.c_str(), 0, nullptr, &matches) == 0;
  globfree(&matches);
  return found;
}

}  // namespace

bool in_checkout() {
  return fs::exists(top() / "tools/modules/stage.sh");
}

fs::path executable() {
  return fs::read_symlink(kRunningFile);
}

fs::path data(const fs::path& name) {
  return existing((in_checkout() ? top() : top() / "share/rdmalab") / name);
}

std::vector<Strings> table(const fs::path& name) {
  std::vector<Strings> rows;
  for (const std::string& line : lines(read_file(data(name)))) {
    if (!line.empty() && !line.starts_with('#')) rows.push_back(words(line));
  }
  return rows;
}

Strings names_in(const fs::path& name) {
  Strings names;
  for (const Strings& row : table(name)) names.push_back(row.at(0));
  return names;
}

fs::path helper(const std::string& name) {
  if (!in_checkout()) return existing(top() / "libexec/rdmalab" / name);
  const fs::path target = "build/libexec/" + name;
  if (!fs::exists(top() / target)) {
    Step("building " + target.string(), top() / "build" / (name + ".log"))
        .run({{"flock", top() / "build", "make", "-C", top(), fmt::format("-j{}", cpu_count()),
               target}});
  }
  return top() / target;
}

std::vector<Need> needs(const Strings& groups) {
  std::vector<Need> all;
  for (const Strings& row : table("tools/packages")) {
    const Strings own = split(row[0], ',');
    if (std::ranges::find_first_of(own, groups) != own.end())
      all.push_back({row.at(1), row.at(2), row.size() > 3 ? row[3] : ""});
  }
  return all;
}

std::vector<Need> missing(const Strings& groups) {
  std::vector<Need> all = needs(groups);
  std::erase_if(all, [](const Need& need) { return need.sign.empty() || is_installed(need.sign); });
  return all;
}

std::string advice(const Strings& groups) {
  const std::vector<Need> all = missing(groups);
  Strings fedora = each(all, &Need::fedora);
  std::erase(fedora, "-");
  const char* sudo = geteuid() == 0 ? "" : "sudo ";
  std::string text =
      fmt::format("On Debian or Ubuntu, run:\n  {}apt-get install --no-install-recommends {}", sudo,
                  join(each(all, &Need::debian), " "));
  if (find_program("apt-get").empty() && !fedora.empty())
    text += fmt::format("\nOn Fedora, run:\n  {}dnf install {}", sudo, join(fedora, " "));
  return text;
}

void require(const Strings& groups) {
  if (!missing(groups).empty())
    throw Error("this needs packages that are not installed. {}", advice(groups));
}

}  // namespace rdmalab::install
