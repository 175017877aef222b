// SPDX-License-Identifier: GPL-2.0
#include "series/stop.h"

namespace rdmalab {

void Stop::check_none(const Git& git) {
  if (fs::exists(file(git))) {
    throw Error("a backport has stopped at a conflict in {}; use --continue or --abort",
                git.tree().string());
  }
}

// A line for each member and patch. The picks follow an empty line.
void Stop::write(const Git& git) const {
  write_file(file(git), fmt::format("{}\n{}\n{}\n{}\n{}", origin, reached,
                                    sign_off ? "sign-off" : "plain", join(patches, "\n"), picks));
}

Stop Stop::read(const Git& git) {
  if (!fs::exists(file(git))) throw Error("no backport has stopped in {}", git.tree().string());
  const std::string text = read_file(file(git));
  const size_t gap = text.find("\n\n");
  const Strings line = lines(text.substr(0, gap));
  if (line.size() < (gap == std::string::npos ? 4 : 3))
    throw Error("{} is damaged; remove it, and reset the tree by hand", file(git).string());
  return {line[0],
          line[1],
          line[2] == "sign-off",
          {line.begin() + 3, line.end()},
          gap == std::string::npos ? "" : text.substr(gap + 2)};
}

void Stop::abort(const Git& git) {
  const Stop stop = read(git);
  fs::remove(file(git));
  // As "git am --abort", it does not throw away commits that the user has made since.
  if (git.head() != stop.reached) {
    throw Error(
        "HEAD has moved since the conflict, so nothing was rewound; the backport began at {}",
        stop.origin);
  }
  git.run({"reset", "--hard", "--quiet", stop.origin});
}

}  // namespace rdmalab
