// SPDX-License-Identifier: GPL-2.0
// git splits and decodes the mails. This finds the patch in each, and its place in a thread.

#include "series/mail.h"

#include <ctime>

#include "base/codec.h"
#include "base/git.h"
#include "base/pattern.h"

namespace rdmalab {
namespace {

constexpr size_t kMostMails = 5000;

// That field with its continuation lines, among those before an empty line.
std::string header_of(const std::string& text, const std::string& field) {
  std::string value;
  for (const std::string& line : lines(text.substr(0, text.find("\n\n")))) {
    if (!value.empty() && line.find_first_of(" \t") != 0) break;
    if (!value.empty()) {
      value += "\n" + line;
    } else if (strncasecmp(line.c_str(), (field + ":").c_str(), field.size() + 1) == 0) {
      value = " " + line.substr(field.size() + 1);
    }
  }
  return trim(value);
}

// The last comes first.
Strings message_ids_in(const std::string& field) {
  Strings ids;
  for (const std::string& part : split(field, '<')) {
    if (contains(part, ">")) ids.insert(ids.begin(), part.substr(0, part.find('>')));
  }
  return ids;
}

int64_t time_of_mail(const std::string& date) {
  std::tm time{};
  const std::string day = date.substr(date.find(',') + 1);
  if (strptime(day.c_str(), " %d %b %Y %T %z", &time) == nullptr) return 0;
  const int64_t zone = time.tm_gmtoff;
  return timegm(&time) - zone;
}

// Its author, date and subject take the place of those that `mail` has.
void decode_into(Mail& mail, const std::string& raw) {
  const ScratchFolder scratch;
  const Git git = Git::outside(scratch.path());
  const std::string mailinfo = "mailinfo -k --no-scissors --quoted-cr=strip";
  Output info = git.attempt(words(mailinfo + " message patch"), raw);
  if (info.status != 0) {
    mail.damage = printable(replace_all(lines(info.err + "\n").at(0), "error: ", ""));
    // Only to learn whether it has a patch. If so, it is refused.
    info = git.attempt(words(mailinfo + " -n message patch"), raw);
  }
  mail.diff = info.status == 0 ? read_file(scratch.path() / "patch") : raw;
  mail.patch.body = info.status == 0 ? read_file(scratch.path() / "message") : "";
  const auto take = [&](const char* field, std::string& value) {
    const std::string found = printable(header_of(info.out, field));
    if (!found.empty()) value = found;
  };
  take("Subject", mail.heading);
  take("Author", mail.patch.author);
  take("Email", mail.patch.email);
  take("Date", mail.patch.date);
}

Strings raw_mails_of(const std::string& name, const std::string& text) {
  const ScratchFolder folder;
  // Nothing tells mboxrd from the other kinds of mbox, and those escape "From " too.
  const std::string format = text.starts_with("From ") ? " --mboxrd" : "";
  Git::outside(folder.path()).run(words("mailsplit -b -o." + format), text);
  const std::vector<fs::path> files = files_below(folder.path());
  if (files.size() > kMostMails) throw Error("{}: the limit is {} mails", name, kMostMails);
  Strings mails;
  for (const fs::path& file : files) mails.push_back(read_file(folder.path() / file));
  return mails;
}

std::string commit_of_mail(const std::string& raw) {
  static const Pattern kCommit("^From [0-9a-f]{40} ");
  return kCommit.matches(raw.substr(0, 46)) ? raw.substr(5, 40) : "";
}

// What is above scissors, a forwarded patch or the rule of a stable review is no part of the patch.
// But the message of a patch may quote another mail, or a log between scissors.
void cut_preamble(Mail& mail) {
  static const Pattern kReview("^[[:space:]]*[-0-9][^ \n]* [^\n]*review patch\\."),
      kRule("^[-=]{4,} *$"), kColour("\x1b\\[[0-9;]*m"), kDiff("^(diff --git |\\+\\+\\+ |@@ -)");
  static const Pattern kScissors("^[- ]*(-- *(>8|8<)|(>8|8<) *--)([- <>8]|cut here)*$");
  static const Pattern kHeader("^[[:space:]]*(From|Subject|Date): ");
  static const Pattern kForward(
      "^From: [^\n]*\n([a-z-]+: [^\n]*\n)*Subject: \\[[^\n]*\\] ([^\n]+)");
  std::string body = replace_all(mail.patch.body, "\u00a0", " ");
  for (Strings code; !(code = kColour.find(body)).empty();) body = replace_all(body, code[0], "");
  const Subject outer = parse_subject(mail.heading);
  const bool is_review = kReview.matches(body), is_reply = outer.is_reply;
  const std::string text = body + mail.diff;
  size_t at = 0, start = text.starts_with(">From: ") ? 1 : 0;
  for (const std::string& line : split(text, '\n')) {
    if (kDiff.matches(line)) break;
    const Strings head = kForward.find(is_reply || at >= body.size() ? "" : text.substr(at, 2000));
    if (!head.empty() && (!outer.is_patch || contains(outer.title, head[2]))) start = at;
    at = std::min(at + line.size() + 1, text.size());
    if (is_review && start == 0 && kRule.matches(line)) {
      mail.is_stable_review = true;
      start = at;
    } else if (kScissors.matches(line) && (is_reply || kHeader.matches(text.substr(at, 80)))) {
      mail.has_scissors = true;
      start = at;
    }
  }
  if (start != 0) decode_into(mail, "MIME-Version: 1.0\n\n" + text.substr(start));
}

// The output of git format-patch that is attached to `mail` or pasted into it, or else the mail.
Mails enclosed_in(const Mail& mail) {
  static const Pattern kStart("(^|\n)>?(From [0-9a-f]{40} Mon Sep 17 00:00:00 2001\nFrom: )");
  const std::string text = mail.patch.body + mail.diff;
  const Strings found = kStart.find(text);
  if (found.empty()) return {mail};
  const size_t start = text.find(found[2]);
  Mails parts = {mail};
  parts[0].diff = mail.diff.substr(0, start - std::min(start, mail.patch.body.size()));
  for (const std::string& raw : raw_mails_of(mail.name, text.substr(start))) {
    decode_into(parts.emplace_back(mail), raw);
    parts.back().patch.commit = commit_of_mail(raw);
  }
  std::erase_if(parts, [](const Mail& part) { return !part.has_diff(); });
  return parts.empty() ? Mails{mail} : parts;
}

// The body may have a subject of its own, whose tags are often those of the author's own branch.
void settle_subject(Mail& mail, const std::string& outer_heading, bool is_only_patch) {
  const Subject outer = parse_subject(outer_heading), inner = parse_subject(mail.heading);
  const bool is_posted_so = outer.is_patch && !outer.is_reply && outer.number != 0 && is_only_patch;
  mail.subject = is_posted_so ? outer : inner;
  mail.subject.title = mail.patch.subject = inner.title;
  mail.subject.version = std::max(outer.version, inner.version);
  mail.subject.is_patch |= mail.heading != outer_heading;
  if (is_posted_so && !outer_heading.empty()) mail.heading = outer_heading;
  mail.is_stable_review |= contains(outer.tags, "AUTOSEL");
}

// The notes of AUTOSEL, above the diffstat, quote parts of the diff as Markdown does.
void cut_quoted_hunks(Mail& mail) {
  static const Pattern kDiffstat("\n [0-9]+ files? changed[^\n]*\n\ndiff --git ");
  const Strings found = kDiffstat.find(mail.diff);
  const size_t start = found.empty() ? 0 : mail.diff.find(found[0]);
  if (contains(std::string_view(mail.diff).substr(0, start), "```")) mail.diff.erase(0, start);
}

Mails decode_mail(const std::string& name, const std::string& raw) {
  Mail mail{.name = name, .above = message_ids_in(header_of(raw, "In-Reply-To"))};
  append(mail.above, message_ids_in(header_of(raw, "References")));
  mail.id = join(message_ids_in(header_of(raw, "Message-ID")), " ");
  mail.sent = time_of_mail(header_of(raw, "Date"));
  mail.patch.commit = commit_of_mail(raw);
  // The headers alone come first, since lines of the body may override them.
  const std::string from = header_of(raw, "From"), subject = header_of(raw, "Subject");
  decode_into(mail, fmt::format("From: {}\nSubject: {}\n\n", from, subject));
  mail.sender = mail.patch.email;
  const std::string heading = mail.heading;
  decode_into(mail, raw);

  Mails parts = mail.has_diff() ? enclosed_in(mail) : Mails{mail};
  for (Mail& part : parts) {
    if (part.has_diff()) cut_preamble(part);
    settle_subject(part, heading, parts.size() == 1);
    if (part.is_stable_review) cut_quoted_hunks(part);
    part.patch.body = trim(part.patch.body);
  }
  return parts;
}

}  // namespace

bool Mail::has_diff() const {
  // A hunk alone, or one whose lines have run together, is a damaged diff unless it is quoted.
  // "@@@" shows a merge.
  const bool names_a_file = contains(diff, "+++ ");
  return std::ranges::any_of(lines(diff), [&](const std::string& line) {
    return line.starts_with("diff --git ") || line.starts_with("@@ -") ||
           (names_a_file && contains(line, "@@ -") && line[0] != '>' && line[0] != '@');
  });
}

std::string Mail::label() const {
  return heading.empty() ? name : fmt::format("{}, \"{}\"", name, heading);
}

Mails split_mails(const std::string& name, const std::string& text, std::optional<int> strip) {
  const std::string plain = join(lines(as_plain_text(text)), "\n") + "\n";
  const std::string from_start =
      plain.substr(std::min(plain.find_first_not_of('\n'), plain.size()));
  const std::string first = from_start.substr(0, from_start.find_first_of(" \t\n"));
  if (first != "From" && (!first.ends_with(':') || header_of(from_start, "Subject").empty()))
    return {{name, plain, strip}};

  const Strings raw = raw_mails_of(name, from_start);
  Mails mails;
  for (size_t i = 0; i < raw.size(); ++i) {
    append(mails,
           decode_mail(raw.size() > 1 ? fmt::format("{} (mail {})", name, i + 1) : name, raw[i]));
  }
  for (Mail& mail : mails) mail.strip = strip;
  return mails;
}

}  // namespace rdmalab
