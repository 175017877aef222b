// SPDX-License-Identifier: GPL-2.0
// git splits and decodes the mails. This reads their places in a thread and a series.

#include "base/codec.h"
#include "base/pattern.h"
#include "series/user_patch.h"

namespace rdmalab {
namespace {

constexpr size_t kMostMails = 5000;

// The first line of that field, among those before an empty line.
std::string header_of(const std::string& text, const std::string& field) {
  for (const std::string& line : lines(text.substr(0, text.find("\n\n")))) {
    if (strncasecmp(line.c_str(), (field + ":").c_str(), field.size() + 1) == 0)
      return " " + line.substr(field.size() + 1);
  }
  return {};
}

void read_tags(Mail& mail) {
  static const Pattern kReply("^(\\[[^]]*\\] *)*(re|aw|sv|回复|答复|回覆) *(:|：)");
  static const Pattern kTags("^((fwd?:|re:|\\[[^]]*\\]) *)*");
  static const Pattern kVersion("(patch|rfc|[^[:alnum:].])v([0-9]{1,3})[] ,]");
  static const Pattern kNumber("[[ ,]([0-9]{1,4})/([0-9]{1,4})[] ,]");
  const std::string tags = kTags.find(mail.heading).at(0);
  mail.is_reply = kReply.matches(mail.heading);
  mail.patch.subject = mail.heading.substr(tags.size());
  if (const Strings found = kVersion.find(tags); !found.empty()) mail.version = std::stoi(found[2]);
  if (const Strings found = kNumber.find(tags); !found.empty()) {
    mail.number = std::stoi(found[1]);
    mail.total = std::stoi(found[2]);
  }
}

Mail decode_mail(const std::string& name, const std::string& raw, const fs::path& scratch) {
  static const Pattern kCommit("^From ([0-9a-f]{40}) ");
  static const Pattern kAddress("[^ <\"]+@[^ >\"]+");
  const Output info = capture(plain_git("mailinfo -k --no-scissors message patch", scratch), raw);
  if (info.status != 0) throw Error("{} cannot be decoded: {}", name, trim(info.err));
  Mail mail{.name = name,
            .diff = read_file(scratch / "patch"),
            .heading = printable(trim(header_of(info.out, "Subject"))),
            .has_parent = !header_of(raw, "In-Reply-To").empty()};
  mail.patch.body = trim(read_file(scratch / "message"));
  mail.patch.author = trim(header_of(info.out, "Author"));
  mail.patch.email = trim(header_of(info.out, "Email"));
  mail.patch.date = trim(header_of(info.out, "Date"));
  if (const Strings found = kCommit.find(raw); !found.empty()) mail.patch.commit = found[1];
  // One who posts a series may have others' patches in it.
  const Strings address = kAddress.find(header_of(raw, "From"));
  mail.sender = address.empty() ? mail.patch.email : address[0];
  read_tags(mail);
  return mail;
}

}  // namespace

std::vector<Mail> split_mails(const std::string& name, const std::string& text,
                              std::optional<int> strip) {
  const std::string plain = join(lines(as_plain_text(text)), "\n") + "\n";
  const std::string from_start =
      plain.substr(std::min(plain.find_first_not_of('\n'), plain.size()));
  const std::string first = from_start.substr(0, from_start.find_first_of(" \t\n"));
  if (first != "From" && (!first.ends_with(':') || header_of(from_start, "Subject").empty()))
    return {{name, plain, strip}};

  const ScratchFolder scratch;
  const fs::path folder = scratch.path() / "mails";
  fs::create_directory(folder);
  output_of(plain_git("mailsplit -b -omails", scratch.path()), from_start);
  const std::vector<fs::path> files = files_below(folder);
  if (files.size() > kMostMails) throw Error("{}: the limit is {} mails", name, kMostMails);
  std::vector<Mail> mails;
  for (const fs::path& file : files) {
    mails.push_back(
        decode_mail(files.size() > 1 ? fmt::format("{} (mail {})", name, mails.size() + 1) : name,
                    read_file(folder / file), scratch.path()));
    mails.back().strip = strip;
  }
  return mails;
}

}  // namespace rdmalab
