// SPDX-License-Identifier: GPL-2.0
#include "suite/outside.h"

namespace rdmalab {
namespace {

// Shorter lists are not worth the start of another guest.
constexpr size_t kFewestInShare = 4;

const std::array kNamedKinds = {&kWorkloads, &kRdmaCore, &kBlktests, &kSelftests};

// Each once.
std::vector<std::pair<const SuiteKind*, fs::path>> parse_suites(const Strings& given) {
  std::vector<std::pair<const SuiteKind*, fs::path>> all;
  for (const std::string& text : given) {
    const std::string name = text.substr(0, text.find('='));
    const auto* named = std::ranges::find(kNamedKinds, name, &SuiteKind::name);
    std::pair<const SuiteKind*, fs::path> one(&kExecutables, text);
    if (named != kNamedKinds.end())
      one = {*named, name == text ? "" : text.substr(name.size() + 1)};
    if (named == kNamedKinds.end() && !fs::exists(text)) {
      throw Error("--suite {}: no such file; name an executable, a folder of them, or {}", text,
                  join(suite_names(), ", "));
    }
    if (named != kNamedKinds.end() && name != text && !is_folder(one.second))
      throw Error("--suite {}: no such folder", text);
    if (std::ranges::find(all, one) == all.end()) all.push_back(one);
  }
  return all;
}

}  // namespace

Strings suite_names() {
  Strings names;
  for (const SuiteKind* kind : kNamedKinds) names.push_back(kind->name);
  return names;
}

void prepare_suites(const Strings& given, std::vector<Leg>& legs) {
  for (const auto& [kind, path] : parse_suites(given)) {
    for (Leg& leg : legs) kind->prepare(path, leg);
  }
}

Suites outside_suites(const Strings& given, SuiteRequest request) {
  Suites all;
  for (const auto& [kind, path] : parse_suites(given)) {
    request.path = path;
    const char* between = kind->name.empty() || path.empty() ? "" : "=";
    for (const Suite& suite : kind->suites(request))
      all.emplace_back(suite).option = "--suite " + kind->name + between + path.string();
  }
  std::set<std::string> names;
  for (const Suite& suite : all) {
    for (const std::string& name : suite.names) {
      if (!names.insert(name).second)
        throw Error("two of the suites have a test named {}; run them apart", name);
    }
  }
  return all;
}

Strings chosen_fabrics(const std::string& suite, const Strings& fabrics,
                       const SuiteRequest& request) {
  const std::string& chosen = request.legs.at(0).fabric;
  if (chosen.empty()) return fabrics;
  if (contains(fabrics, chosen)) return {chosen};
  throw Error("--suite {} runs on {}, and not on {}", suite, join(fabrics, " and "), chosen);
}

Suites dealt_out(const TestList& list, const SuiteRequest& request) {
  Suites suites;
  for (const std::string& fabric : chosen_fabrics(list.name, list.fabrics, request)) {
    const std::string ending = "/" + fabric;
    Strings tests = list.tests;
    std::erase_if(tests, [&](const std::string& test) {
      return !matches_filter(request.filter, test + ending, test);
    });
    // Neighbours take about as long as each other, so they go to different guests.
    const size_t shares = std::clamp<size_t>(tests.size() / kFewestInShare, 1, request.guests);
    for (size_t share = 0; share < std::min(shares, tests.size()); ++share) {
      Strings names;
      for (size_t i = share; i < tests.size(); i += shares) names.push_back(tests[i] + ending);
      const auto run = [=](Session& session) {
        for (const std::string& name : names) {
          const Result result = session.run(name, [&](Guest& guest) {
            return list.run(guest, name.substr(0, name.size() - ending.size()), session.timeout);
          });
          session.record(result);
          if (list.failure_ends_guest && result.verdict == Verdict::kFailed) session.conclude(name);
        }
        session.conclude(fmt::format("{}-{}{}", list.name, share + 1, ending));
      };
      suites.push_back({fabric, names, run, list.adapt});
    }
  }
  return suites;
}

}  // namespace rdmalab
