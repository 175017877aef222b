// SPDX-License-Identifier: GPL-2.0
// Which mails of a thread are the patches. An mbox may also hold patches that have nothing to do
// with each other, and those must all stay, which is why b4 does not serve here.

#include "series/user_patch.h"

namespace rdmalab {
namespace {

// The patches that were sent together, by their numbers.
using Posting = std::map<int64_t, Mail>;

const Mail& first_of(const Posting& posting) {
  return posting.begin()->second;
}

bool has_diff(const Mail& mail) {
  return contains("\n" + mail.diff, "\n+++ ") || contains("\n" + mail.diff, "\ndiff --git ");
}

bool share_a_file(const Mail& one, const Mail& other) {
  return std::ranges::any_of(lines(one.diff), [&](const std::string& line) {
    return line.starts_with("+++ b/") && contains(other.diff, line + "\n");
  });
}

Strings missing_from(const Posting& posting) {
  Strings numbers;
  const int64_t total = first_of(posting).total;
  for (int64_t number = 1; number <= total; ++number) {
    if (!posting.contains(number)) numbers.push_back(fmt::format("{}/{}", number, total));
  }
  return numbers;
}

bool are_revisions(const Posting& one, const Posting& other) {
  if (first_of(one).version == first_of(other).version) return false;
  for (const auto& [number, mail] : one) {
    for (const auto& [its_number, its] : other) {
      if (!mail.heading.empty() && !its.heading.empty() &&
          (mail.patch.subject == its.patch.subject ||
           (mail.sender == its.sender && share_a_file(mail, its))))
        return true;
    }
  }
  return false;
}

std::pair<bool, int64_t> rank_of(const Posting& posting) {
  return {missing_from(posting).empty(), first_of(posting).version};
}

std::string label_of(const Mail& mail) {
  return mail.heading.empty() ? mail.name : fmt::format("{}, \"{}\"", mail.name, mail.heading);
}

void add_to_postings(std::vector<Posting>& postings, const Mail& mail, Strings& notes) {
  Posting* open = nullptr;
  for (Posting& posting : postings) {
    if (first_of(posting).version != mail.version || first_of(posting).total != mail.total)
      continue;
    const auto twin = posting.find(mail.number);
    if (twin == posting.end()) {
      open = &posting;
    } else if (!mail.heading.empty() && twin->second.patch.subject == mail.patch.subject &&
               share_a_file(twin->second, mail) &&
               (mail.total > 1 || mail.diff == twin->second.diff ||
                mail.heading != twin->second.heading)) {
      notes.push_back(label_of(std::exchange(twin->second, mail)) + ": it was sent again");
      return;
    }
  }
  (open != nullptr ? *open : postings.emplace_back()).emplace(mail.number, mail);
}

}  // namespace

std::vector<Mail> newest_revision(const std::vector<Mail>& mails, Strings& notes) {
  Strings authors;
  for (const Mail& mail : mails) {
    if (!mail.is_reply && !mail.has_parent) authors.push_back(mail.sender);
  }
  const auto is_reply = [&](const Mail& mail) {
    return mail.is_reply ||
           (mail.has_parent && !authors.empty() && !contains(authors, mail.sender));
  };

  std::vector<Posting> postings;
  for (const Mail& mail : mails) {
    // One who saves a single reply means its diff.
    if (is_reply(mail) && (mails.size() > 1 || !has_diff(mail))) {
      if (has_diff(mail)) notes.push_back(label_of(mail) + ": the diff is in a reply");
    } else if (mail.number == 0 && !mail.is_reply) {
      notes.push_back(label_of(mail) + ": it is a cover letter");
    } else if (has_diff(mail) || contains(mail.diff, "@@ -")) {
      add_to_postings(postings, mail, notes);
    } else if (mails.size() > 1 || !mail.heading.empty()) {
      notes.push_back(label_of(mail) + ": it has no diff");
    }
  }

  std::vector<Mail> taken;
  for (const Posting& posting : postings) {
    const auto better = std::ranges::find_if(postings, [&](const Posting& other) {
      return rank_of(other) > rank_of(posting) && are_revisions(other, posting);
    });
    const Strings missing = missing_from(posting);
    for (const auto& [number, mail] : posting) {
      if (better == postings.end()) {
        taken.push_back(mail);
      } else {
        notes.push_back(label_of(mail) + (missing.empty()
                                              ? ": there is a newer revision"
                                              : ": its revision lacks " + join(missing, ", ")));
      }
    }
    if (better == postings.end() && !missing.empty() && mails.size() > 1) {
      notes.push_back(fmt::format("{} of the series of {}: there is no such mail",
                                  join(missing, ", "), label_of(first_of(posting))));
    }
  }
  return taken;
}

}  // namespace rdmalab
