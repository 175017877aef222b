// SPDX-License-Identifier: GPL-2.0
#include "modules/mail.h"

#include "util/process.h"

namespace rdmalab {

Strings mail_bodies(const std::string& text) {
  const std::string plain = join(lines(text), "\n") + "\n";
  const std::string first = plain.substr(0, plain.find_first_of(" \t\n"));
  if (first != "From" && !first.ends_with(':')) return {plain};

  // git knows mbox, MIME, base64 and quoted-printable.
  const ScratchFolder scratch;
  const fs::path mails = scratch.path() / "mails";
  fs::create_directory(mails);
  output_of({.argv = {"git", "mailsplit", "-b", "-omails"}, .cwd = scratch.path()}, plain);
  Strings bodies;
  for (const fs::path& mail : files_below(mails)) {
    output_of({.argv = {"git", "mailinfo", "-n", "message", "patch"}, .cwd = scratch.path()},
              read_file(mails / mail));
    bodies.push_back(read_file(scratch.path() / "patch"));
  }
  return bodies;
}

}  // namespace rdmalab
