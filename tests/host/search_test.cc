// SPDX-License-Identifier: GPL-2.0
// The search: what it tries next, what it takes for a witness, and what it then reports.

#include <csignal>

#include "experiment/search.h"
#include "host/patches.h"

namespace rdmalab {
namespace {

using LabSearch = WithFolder;
using SlowSearch = WithFolder;

const Disturbance kFirstCall = {&kFailure, "make:kzalloc", 1};

// It has changed line 11 of make(), whose counter is the first.
SideCode code_with(const Hooks& hooks) {
  return {hooks, {{{"a.c", "make", 10, 1, {}, {{11, 0}}}}, 2}};
}

const Hooks kHooks = {{"a.c", "make", kEntry, 10},
                      {"a.c", "make", "kzalloc", 11},
                      {"a.c", "make", "kfree", 60},
                      {"a.c", "user", "make", 80},
                      {"a.c", "other", "kzalloc", 90}};

Sighting sighting_of(const Trace& trace) {
  Sighting seen;
  seen.add({.name = "w", .verdict = Verdict::kPassed, .trace = std::make_shared<Trace>(trace)}, {});
  return seen;
}

// One that has seen make() called once, with so many allocations.
Scout surveyed_scout(uint32_t calls) {
  Scout scout({code_with(kHooks), code_with(kHooks)}, {"roce"}, {}, 1);
  const Errand survey = scout.next_errand().value();
  const Trace trace{
      {{LAB_KEY_PLACE | kHooks[0].number(), 1}, {LAB_KEY_CALL | kHooks[1].number(), calls}}};
  scout.learn(survey, survey.ideas.at(0), sighting_of(trace), true);
  return scout;
}

TEST(Search, PlacesAreThoseOfBothSidesByTheirNearness) {
  Hooks after = kHooks;
  std::erase_if(after, [](const Hook& hook) { return hook.call == kEntry; });
  std::vector<Spot> spots = spots_of(code_with(kHooks), code_with(after));
  std::ranges::sort(spots, std::greater(), &Spot::nearness);
  Strings places;
  for (const Spot& spot : spots) places.push_back(spot.hook.place());

  EXPECT_THAT(places,
              testing::ElementsAre("make:kzalloc", "make:kfree", "user:make", "other:kzalloc"));
}

TEST(Search, PlaceAheadOfAReplacedCallOpensItsWindow) {
  const Hooks before = {{"a.c", "make", kEntry, 2}, {"a.c", "make", "old", 11}};

  const std::vector<Spot> spots = spots_of(code_with(before), code_with({before[0]}));

  ASSERT_EQ(spots.size(), 1U);
  EXPECT_EQ(spots[0].nearness, 1);
}

TEST(Search, PlacesThatShareTheDataOfTheChangeAreKnown) {
  SideCode code = code_with(kHooks);
  code.hooks.push_back({"a.c", "other", "kfree", 91});
  code.uses = {
      {"count", "make", 11}, {"count", "other", 91}, {"size", "make", 60}, {"size", "user", 80}};

  std::map<std::string, double> sharing;
  for (const Spot& spot : spots_of(code, code)) sharing[spot.hook.place()] = spot.sharing;

  EXPECT_GT(sharing.at("other:kfree"), sharing.at("other:kzalloc"));
  EXPECT_GT(sharing.at("other:kzalloc"), 0);
  EXPECT_EQ(sharing.at("user:make"), 0);
}

TEST(Search, DataUnderALockOfTheChangeIsRacedAheadOfThatLock) {
  SideCode code = code_with({{"a.c", "other", "mutex_lock", 90},
                             {"a.c", "other", "list_add", 91},
                             {"a.c", "other", "mutex_unlock", 92},
                             {"a.c", "other", "list_del", 93}});
  code.uses = {{"list", "make", 11}, {"list", "other", 91}, {"list", "other", 93}};
  const auto best_places = [&] {
    Strings places;
    for (const Spot& spot : spots_of(code, code)) {
      if (spot.sharing > 0.5) places.push_back(spot.hook.call);
    }
    return places;
  };

  EXPECT_THAT(best_places(), testing::UnorderedElementsAre("list_add", "list_del"));
  code.hooks.push_back({"a.c", "make", "mutex_lock", 10});
  EXPECT_THAT(best_places(), testing::UnorderedElementsAre("mutex_lock", "list_del"));
}

TEST(Search, FabricThatMeetsNoHookIsSurveyedLast) {
  Scout scout({code_with(kHooks), code_with(kHooks)}, {"roce", "roce", "roce", "ib"}, {}, 1);
  std::vector<size_t> order;

  for (size_t i = 0; i < 3; ++i) {
    const Errand survey = {kBefore, scout.next_errand().value().ideas};
    order.push_back(survey.subject);
    scout.learn(survey, survey.ideas.at(0), sighting_of({}), true);
  }

  EXPECT_THAT(order, testing::ElementsAre(0, 1, 3));
}

TEST(Search, SurveyTellsAChangedLineFromItsFunctionAndItsCallers) {
  Hooks hooks = kHooks;
  hooks[0].line = 2;
  hooks.push_back({"a.c", "user", kEntry, 79});
  const SideCode code = code_with(hooks);

  std::map<uint32_t, uint32_t> closeness;
  for (const auto& [key, value] : focus_of(code, spots_of(code, code)))
    closeness[key & LAB_KEY_NUMBER] = value;

  EXPECT_EQ(closeness, (std::map<uint32_t, uint32_t>{{hooks[0].number(), kInChange},
                                                     {hooks[1].number(), kAtChange},
                                                     {hooks.back().number(), kAboveChange}}));
}

TEST(Search, FunctionThatRunsOnlyOnceIsDisturbedOnlyInNewGuests) {
  Scout scout = surveyed_scout(8);
  Errand errand = scout.next_errand().value();
  const Idea idea = scout.next_idea(errand).value();
  Sighting missed;
  missed.add({.name = "w", .verdict = Verdict::kSkipped, .trace = std::make_shared<Trace>()}, {});

  scout.learn(errand, idea, missed, false);

  EXPECT_FALSE(scout.next_idea(errand));
}

TEST(Search, SubjectThatCameToTheChangeByChanceGivesWay) {
  Agenda agenda({{&kFailure, 1}}, 1);
  agenda.add({0, {kFirstCall}, 1.5});
  agenda.add({1, {kFirstCall}, 1});

  for (unsigned i = 0; i < 3; ++i) agenda.note_miss({0});

  EXPECT_EQ(agenda.take().value().subject, 1U);
}

TEST(Search, TrialStandsOnlyForSubjectsOfItsManner) {
  Agenda agenda({{&kFailure, 1}}, 1);
  agenda.note_manner(2, "handler");
  agenda.add({0, {kFirstCall}, 4});
  agenda.add({1, {kFirstCall}, 2});
  agenda.add({2, {kFirstCall}, 1});

  agenda.take();

  EXPECT_EQ(agenda.take().value().subject, 2U);
}

TEST(Search, HangBesideOneRivalLeavesTheOthersTheirTurn) {
  Agenda agenda({{&kRemoval, 1}}, 1);
  agenda.add({0, {{&kRemoval, "f:g", 2, "peer"}}, 4});
  agenda.add({0, {{&kRemoval, "f:g", 1, "device"}}, 2});
  agenda.add({0, {{&kRemoval, "h:g", 1, "device"}}, 1});

  agenda.note_hang({0, {{&kRemoval, "f:g", 1, "peer"}}}, 0.1);

  EXPECT_EQ(agenda.take().value().disturbances[0].text(), "f:g:1:device");
}

// Of the first 60 removals.
unsigned peers_taken(double weight, double favour) {
  Agenda agenda({{&kRemoval, 1}}, 1);
  for (unsigned place = 0; place < 100; ++place) {
    agenda.add({0, {{&kRemoval, fmt::format("f{}:g", place), 1, "peer"}}, weight});
    agenda.add({0, {{&kRemoval, fmt::format("f{}:h", place), 1, "device"}}, 1});
  }
  agenda.favour_rival({0, {{&kRemoval, "f:g", 1, "peer"}}}, favour);
  unsigned peers = 0;
  for (unsigned i = 0; i < 60; ++i)
    peers += agenda.take().value().disturbances[0].action == "peer" ? 1U : 0U;
  return peers;
}

TEST(Search, RivalWithAHintOrALeadGetsMoreTrialsButNotAll) {
  EXPECT_NEAR(peers_taken(1, 1), 30, 4);
  EXPECT_NEAR(peers_taken(2, 1), 42, 4);
  EXPECT_NEAR(peers_taken(1, 2), 42, 4);
}

TEST(Search, FailureOfBothSidesIsTriedInAnotherSubject) {
  Scout scout({code_with(kHooks), code_with(kHooks)}, {"roce", "roce"}, {}, 1);
  for (const uint32_t calls : {1U, 2U}) {
    const Errand survey = {kBefore, {Idea{calls - 1}}};
    scout.learn(survey, survey.ideas[0],
                sighting_of({{{LAB_KEY_CALL | kHooks.back().number(), calls}}}), true);
  }

  scout.try_elsewhere({0, {{&kFailure, "other:kzalloc", 1}}});

  const Errand next = scout.next_errand().value();
  EXPECT_EQ(next.subject, 1U);
  EXPECT_TRUE(next.is_second_chance);
}

TEST(Search, FailureOfBothSidesAtALaterCallLeavesTheFirstToTry) {
  Scout scout = surveyed_scout(5);

  scout.try_elsewhere({0, {{&kFailure, "make:kzalloc", 4}}});

  const Errand next = scout.next_errand().value();
  EXPECT_TRUE(next.is_second_chance);
  EXPECT_EQ(next.ideas.at(0).disturbances.at(0).text(), "make:kzalloc:1");
}

TEST(Search, DiffAndMessageHintAtTheKind) {
  const auto favourite = [](const Strings& text, const std::string& function = "a_send",
                            const Strings& message = {}) {
    const TimeShares shares = shares_for(text, {function}, message);
    return std::ranges::max_element(shares, {}, [](const auto& one) { return one.second; })
        ->first->name;
  };

  EXPECT_EQ(favourite({"mutex_lock(&a->m);", "mutex_unlock(&a->m);"}), "pause");
  EXPECT_EQ(favourite({"goto out;"}), "fail");
  EXPECT_EQ(favourite({"if (be32_to_cpu(h->n) > n)"}), "tamper");
  EXPECT_EQ(favourite({"list_del(&a->node);"}), "pause");
  EXPECT_EQ(favourite({"list_del(&a->node);"}, "a_destroy_port"), "remove");
  for (const auto& [message, kind] : {std::pair{"Unwind when the mapping fails", "fail"},
                                      {"Two tasks deadlock", "pause"},
                                      {"An oops after rmmod", "remove"},
                                      {"A malformed reply overruns it", "tamper"},
                                      {"Userspace can pass any number", "misuse"}})
    EXPECT_EQ(favourite({"a->n = n;"}, "a_send", {message}), kind) << message;
}

TEST(Search, KindsShareTheTimeAndASeedGivesOneOrder) {
  const auto order = [](unsigned seed) {
    Agenda agenda({{&kFailure, 3}, {&kRace, 1}}, seed);
    for (unsigned nth = 1; nth <= 200; ++nth) {
      agenda.add({0, {{&kFailure, fmt::format("f{}:g", nth), 1}}});
      agenda.add({0, {{&kRace, fmt::format("f{}:g", nth), 1, "alone"}}});
    }
    Strings taken;
    while (taken.size() < 200) {
      const Idea idea = agenda.take().value();
      agenda.spend(idea, 1);
      append(taken, options_for(idea.disturbances));
    }
    return taken;
  };

  EXPECT_NEAR(static_cast<double>(std::ranges::count(order(1), "--fail")), 75, 4);
  EXPECT_EQ(order(1), order(1));
  EXPECT_NE(order(1), order(2));
}

TEST(Search, KindWithPoorIdeasGetsLittleTime) {
  Agenda agenda({{&kFailure, 1}, {&kRace, 1}}, 1);
  for (unsigned nth = 1; nth <= 500; ++nth) {
    agenda.add({0, {{&kFailure, fmt::format("f{}:g", nth), 1}}, 1});
    agenda.add({0, {{&kRace, fmt::format("f{}:g", nth), 1, "alone"}}, 0.05});
  }
  unsigned races = 0;
  for (unsigned i = 0; i < 200; ++i) {
    const Idea idea = agenda.take().value();
    agenda.spend(idea, 1);
    races += idea.fails_a_call() ? 0U : 1U;
  }

  EXPECT_NEAR(races, 8, 4);
}

TEST(Search, AgendaKeepsOnlyTheHeaviest) {
  Agenda agenda({{&kFailure, 1}}, 1);
  for (unsigned nth = 1; nth <= 2 * Agenda::kMostIdeas; ++nth)
    agenda.add({0, {{&kFailure, "f:g", nth}}, nth == 15'000 ? 2.0 : 1.0});

  EXPECT_EQ(agenda.size(), Agenda::kMostIdeas);
  EXPECT_EQ(agenda.take().value().disturbances[0].nth, 15'000U);
}

TEST(Search, OnlyFaultsLeaksAndUnexcusedWrongDataAreWitnesses) {
  const auto titles = [](const std::string& output, const Outcome& outcome,
                         const Disturbance& one) {
    Sighting seen;
    seen.add({"w", Verdict::kFailed, output, outcome}, {one});
    return seen.titles;
  };
  const std::string wrong = "wrong data in a send: 3 bytes came of 4";

  EXPECT_EQ(titles("ibv_create_cq: Cannot allocate memory", {.status = 1}, kFirstCall), Titles());
  EXPECT_EQ(titles("", {.timed_out = true}, kFirstCall), Titles());
  EXPECT_EQ(titles("", kernel_fault("BUG", {"oops in f"}), kFirstCall), Titles{"oops in f"});
  EXPECT_EQ(titles(wrong, {.status = 1}, kFirstCall), Titles{"wrong data in a send"});
  EXPECT_EQ(titles(wrong, {.status = 1}, {&kBrokenPeer, "rc-send", 1, "20=ff"}), Titles());
}

TEST(Search, HurriedGuestThatEndsWithoutAWordIsSuspected) {
  const auto titles = [](const Outcome& outcome) {
    Sighting seen;
    seen.add({"w", Verdict::kFailed, "", outcome}, {kFirstCall});
    seen.suspect();
    return seen.titles;
  };

  EXPECT_EQ(titles({.stopped = true}), Titles{kNoReport});
  EXPECT_EQ(titles({.timed_out = true}), Titles{kNoAnswer});
  EXPECT_EQ(titles({.status = 1}), Titles());
}

TEST(Search, SidesThatFailInDifferentWaysProveNothing) {
  EXPECT_EQ(only_in({"a", "memory leak in f"}, {"memory leak in f"}), Titles{"a"});
  EXPECT_EQ(only_in({"a", "WARNING in f"}, {"WARNING in f"}), Titles());
  EXPECT_EQ(only_in({"a"}, {"a"}), Titles());
  EXPECT_EQ(only_in({"a"}, {"b"}), Titles());
}

TEST(Search, SideThatMissesTheDisturbanceHasNotSurvivedIt) {
  Sighting seen;
  seen.add({.name = "w", .verdict = Verdict::kSkipped, .trace = std::make_shared<Trace>()},
           {kFirstCall});

  EXPECT_FALSE(seen.has_survived({}));
  EXPECT_TRUE(sighting_of({}).has_survived({"w"}));
  EXPECT_FALSE(sighting_of({}).has_survived({"another test"}));
}

TEST(Search, LeakOfASharedGuestIsTracedToItsTrial) {
  Scout scout = surveyed_scout(8);
  std::vector<Idea> done;
  for (unsigned nth = 1; nth <= 8; ++nth) done.push_back({0, {{&kFailure, "make:kzalloc", nth}}});
  Errand errand{kBefore, {done[0]}, true};
  errand.ideas.clear();
  const auto titles = [&] {
    const auto leaks = [](const Idea& idea) { return idea.disturbances.at(0).nth == 3; };
    return std::ranges::any_of(done, leaks) ? Titles{"memory leak in make"} : Titles();
  };

  size_t guests = 1;
  for (; !scout.blame(errand, done, titles(), false); ++guests) {
    errand = scout.next_errand().value();
    ASSERT_FALSE(errand.wanted.empty());
    done = {errand.ideas.begin(), errand.ideas.end()};
    errand.ideas.clear();
  }

  EXPECT_EQ(done.at(0).disturbances.at(0).nth, 3U);
  EXPECT_LE(guests, 7U);
}

TEST(Search, TrialThatReachesTheFixIsMadeOnTheOtherSideAtOnce) {
  Scout scout = surveyed_scout(50);
  const Idea idea{0, {{&kFailure, "make:kzalloc", 37}}};

  scout.learn({kAfter, {idea}}, idea, sighting_of({.lines = {1, 1}}), true);

  const Errand next = scout.next_errand().value();
  EXPECT_EQ(next.side, kBefore);
  EXPECT_EQ(next.ideas.at(0).disturbances, idea.disturbances);
}

TEST(Search, TitleOfBothSidesDoesNotHideTheFaultOfALead) {
  Scout scout = surveyed_scout(50);
  const Titles leak = {"memory leak in make"};
  const Idea idea{0, {{&kFailure, "make:kzalloc", 37}}};
  for (int i = 0; i < 3; ++i) {
    scout.settle({0, {kFirstCall}}, leak);
    Errand errand{kBefore, {{0, {kFirstCall}}}};
    scout.blame(errand, {scout.next_idea(errand).value()}, leak, true);
  }

  scout.learn({kBefore, {idea}}, idea, sighting_of({.lines = {1, 1}}), true);

  EXPECT_EQ(scout.next_errand().value().side, kAfter);
  Errand again = scout.next_errand().value();
  EXPECT_EQ(scout.next_idea(again).value().disturbances, idea.disturbances);
  EXPECT_TRUE(scout.blame(again, {idea}, leak, true));
}

TEST(Search, FieldThatReachesTheFixIsAlteredInEachPacket) {
  Scout scout({code_with(kHooks), code_with(kHooks)}, {"iwarp"}, {}, 1);
  const Errand survey = scout.next_errand().value();
  scout.learn(survey, survey.ideas[0], sighting_of({{{LAB_KEY_PACKET | LAB_PACKET_TCP, 5}}}), true);
  const Idea idea{0, {{&kBrokenPeer, "tcp", 3, "0=0000"}}};

  scout.learn({kAfter, {idea}}, idea, sighting_of({.lines = {1, 1}}), true);

  scout.next_errand();
  const Errand walk = scout.next_errand().value();
  ASSERT_EQ(walk.ideas.size(), 5U);
  EXPECT_EQ(walk.ideas.back().disturbances.at(0).text(), "tcp:5:0=0000");
}

TEST(Search, AlteredFieldThatFailsAtTimesIsVariedOnce) {
  Scout scout({code_with(kHooks), code_with(kHooks)}, {"roce"}, {}, 1);
  const Idea rare{0, {parse_disturbance(kBrokenPeer, "rc-send:1:20=ffff")}};
  const auto varied = [&] {
    scout.settle(rare, {"KASAN"});
    scout.seek_steadier(rare, {"KASAN"});
    Strings all;
    for (std::optional<Errand> next; (next = scout.next_errand()) && !next->wanted.empty();)
      all.push_back(next->ideas.at(0).disturbances.at(0).text());
    return all;
  };

  EXPECT_THAT(varied(), testing::IsSupersetOf({"rc-send:2:20=ffff", "rc-send:1:20=ff7f"}));
  EXPECT_THAT(varied(), testing::IsEmpty());
  EXPECT_TRUE(scout.blame({kBefore, {rare}}, {rare}, {"KASAN"}, true));
  EXPECT_TRUE(rare.leaves_room_for_chance());
  EXPECT_FALSE(
      (Idea{0, {parse_disturbance(kBrokenPeer, "rc-send:1:drop")}}).leaves_room_for_chance());
}

TEST(Search, HangWaitsItsTurnIfTheOtherSideSeemsToHangToo) {
  Scout scout = surveyed_scout(8);
  const auto next_after = [&](const Disturbance& one) {
    Errand errand{kBefore, {{0, {one}}}, true};
    const Idea idea = scout.next_idea(errand).value();
    EXPECT_FALSE(scout.blame(errand, {idea}, {kNoAnswer}, true));
    return scout.next_errand().value();
  };

  const Errand doubt = next_after({&kBrokenPeer, "rc-send", 1, "drop"});
  EXPECT_EQ(doubt.doubt, Errand::kUnscreened);

  scout.spend(doubt, doubt.ideas.at(0), 0, 0);
  scout.postpone(doubt);

  EXPECT_EQ(scout.next_errand().value().doubt, Errand::kNone);
  EXPECT_EQ(next_after(kFirstCall).ideas.at(0).disturbances.at(0), kFirstCall);
}

TEST(Search, HangOfBothSidesIsTriedAgainAtTheLastPassage) {
  const auto next_after = [](unsigned nth) {
    Scout scout({code_with(kHooks), code_with(kHooks)}, {"roce"}, {}, 1);
    const Errand survey = scout.next_errand().value();
    scout.learn(survey, survey.ideas[0],
                sighting_of({{{LAB_KEY_PLACE | number_of_place("make:kzalloc"), 4}}}), true);
    scout.postpone({kBefore, {{0, {{&kRemoval, "make:kzalloc", nth, "link"}}}}});
    return scout.next_errand().value();
  };

  EXPECT_EQ(next_after(1).ideas.at(0).disturbances.at(0).text(), "make:kzalloc:4:link");
  EXPECT_TRUE(next_after(1).is_second_chance);
  EXPECT_FALSE(next_after(4).is_second_chance);
}

TEST(Search, ProofRepeatsARunThatMissesItsPlace) {
  const auto verdict_after = [](unsigned misses) {
    TrialSubject subject;
    subject.suite.names = {"w"};
    subject.suite.run = [&, runs = 0U](Session& session) mutable {
      session.report({.name = "w",
                      .verdict = runs++ < misses ? Verdict::kSkipped : Verdict::kPassed,
                      .trace = std::make_shared<Trace>()});
    };
    Lab no_guests({});
    const ModuleSet set;
    const std::atomic<bool> is_interrupted = false;
    Results results;
    Session session{no_guests, {}, set, {}, [&](const Result& one) { results.push_back(one); }};
    trial_suite(subject, {{}, {}, {"w"}, "before"}, is_interrupted).run(session);
    return results.at(0).verdict;
  };

  EXPECT_EQ(verdict_after(9), Verdict::kPassed);
  EXPECT_EQ(verdict_after(10), Verdict::kSkipped);
}

// The side fails so often in the first three rounds, and so often in any twenty after them.
TestProof judged(Side side, unsigned of_three, unsigned of_twenty) {
  const auto prove = [&](unsigned rounds) {
    TestProof test{"w", {{rounds}, {rounds}}};
    test.steps[side].failures = rounds == 3 ? of_three : of_twenty;
    test.finding = judge(test.steps[kBefore], test.steps[kAfter]);
    return KernelProof{.tests = {test}};
  };
  return judge_quarry(side, 3, prove).tests.at(0);
}

TEST(Search, RareFaultOfAfterGetsTwentyRuns) {
  EXPECT_EQ(judged(kAfter, 3, 0).finding, Finding::kRegression);
  EXPECT_EQ(judged(kAfter, 2, 5).finding, Finding::kRegression);
  EXPECT_EQ(judged(kAfter, 0, 5).finding, Finding::kRegression);
  EXPECT_EQ(judged(kAfter, 1, 4).finding, Finding::kFlaky);
  EXPECT_EQ(judged(kAfter, 0, 0).finding, Finding::kNotReproduced);
}

TEST(Search, FaultOfBeforeThatThreeRunsMissGetsTwentyMore) {
  EXPECT_EQ(judged(kBefore, 0, 5).finding, Finding::kProven);
  EXPECT_EQ(judged(kBefore, 0, 4).finding, Finding::kFlaky);
  EXPECT_EQ(judged(kBefore, 0, 0).finding, Finding::kNotReproduced);
}

TEST(Search, NoLaterProofHidesAFaultThatOnlyAfterHasRepeated) {
  EXPECT_TRUE(ends_search(judged(kAfter, 1, 1)));
  EXPECT_TRUE(ends_search(judged(kAfter, 1, 0)));
  EXPECT_EQ(judged(kAfter, 1, 0).finding, Finding::kFlaky);
  EXPECT_TRUE(ends_search(judged(kBefore, 3, 0)));
  EXPECT_FALSE(ends_search(judged(kBefore, 1, 0)));
}

TEST_F(LabSearch, OptionsThatContradictItAreRefused) {
  const std::string patch = install::data("examples/rxe-cq-leak.patch");

  EXPECT_THAT(lab({"prove", "--patch", patch, "--no-teardown"}),
              FailsSaying(kExitLabError, "needs teardown"));
  EXPECT_THAT(lab({"prove", "--patch", patch, "--seed", "3", "--", "true"}),
              FailsSaying(kExitLabError, "--seed goes with --search"));
  EXPECT_THAT(lab({"prove", "--search", "5"}), FailsSaying(kExitLabError, "name what to prove"));
}

Output replayed(const Json& replay) {
  const auto argv = replay.get<Strings>();
  EXPECT_THAT(Strings(argv.begin(), argv.begin() + 2), testing::ElementsAre("rdmalab", "run"));
  return lab({argv.begin() + 1, argv.end()});
}

// The README opens with it.
TEST_F(LabSearch, ProvesAFixFromThePatchAloneAndItsReplayShowsTheLeak) {
  const Output output = lab({"prove", "--patch", install::data("examples/rxe-cq-leak.patch"),
                             "--json", "--repeat", "1", "--report", folder / "report"});

  ASSERT_THAT(output, ExitsWith(0));
  const Json kernel = Json::parse(output.out)["kernels"][0];
  EXPECT_EQ(kernel["search"]["fault_title"], "memory leak in rxe_queue_init");
  EXPECT_EQ(kernel["coverage"][0]["missed"], Json::array());
  EXPECT_THAT(read_file(folder / "report"), HasSubstr(shell_text(kernel["replay"].get<Strings>())));
  EXPECT_THAT(replayed(kernel["replay"]), FailsSaying(kExitKernelFault, "memory leak: 1 object"));
}

TEST_F(SlowSearch, FaultOfBothSidesIsReportedApartAndProvesNothing) {
  const fs::path patch =
      write("p.diff", replacing(kRxeFile, "cq->is_user = uresp;", "cq->is_user = !!uresp;"));

  const Output output =
      lab({"prove", "--patch", patch, "--search", "90", "--json", "--", "workload", "rc"});

  ASSERT_THAT(output, ExitsWith(kExitFailed));
  const Json kernel = Json::parse(output.out)["kernels"][0];
  EXPECT_EQ(kernel["outcome"], "not-reproduced");
  EXPECT_EQ(kernel["replay"], nullptr);
  const Json& others = kernel["other_faults"];
  const auto leak = std::ranges::find(others, Json("memory leak in rxe_queue_init"),
                                      [](const Json& one) { return one["fault_title"]; });
  ASSERT_NE(leak, others.end());
  EXPECT_THAT(replayed((*leak)["replay"]), ExitsWith(kExitKernelFault));
}

TEST_F(SlowSearch, FaultThatOnlyThePatchDrawsIsARegression) {
  const std::string failure = "\t\tpr_warn(\"unable to create cq\\n\");\n";
  const fs::path patch =
      write("p.diff", replacing(kRxeFile, failure, failure + "\t\tWARN_ON(1);\n"));

  const Output output = lab({"prove", "--patch", patch, "--filter", "*.rc", "--fabric", "roce"});

  EXPECT_THAT(output, ExitsWith(kExitFailed));
  EXPECT_THAT(output.out, HasSubstr("It draws a new fault: WARNING in rxe_cq_from_init."));
  EXPECT_THAT(output.out, HasSubstr("rdmalab run --patch "));
  EXPECT_THAT(output.out, HasSubstr("Outcome: regression"));
}

TEST_F(SlowSearch, FaultThatThePatchDrawsOnlySometimesIsARegressionToo) {
  const std::string failure = "\t\tpr_warn(\"unable to create cq\\n\");\n";
  const std::string toss = "\t\tWARN_ON(hweight64(ktime_get_ns()) & 1);\n";
  const fs::path patch = write("p.diff", replacing(kRxeFile, failure, failure + toss));

  const Output output = lab({"prove", "--patch", patch, "--filter", "Workload.rc/roce"});

  EXPECT_THAT(output.out, HasSubstr("It draws a new fault: WARNING in rxe_cq_from_init."));
  EXPECT_THAT(output.out, HasSubstr("Outcome: regression"));
}

TEST_F(SlowSearch, FixOfAHeaderAloneIsProven) {
  const std::string header = "drivers/infiniband/sw/rxe/rxe_verbs.h", fixed = source_text(header);
  const std::string count = "\tatomic64_inc(&rxe->stats_counters[index]);\n";
  const std::string broken =
      replace_all(fixed, count, count + "\tWARN_ON(index == RXE_CNT_DUP_REQ);\n");

  const Output output = lab({"prove", "--revert", write("p.diff", diff_of(header, broken, fixed)),
                             "--filter", "Workload.rc/roce"});

  EXPECT_THAT(output, ExitsWith(0));
  EXPECT_THAT(output.out, HasSubstr(" --tamper "));
}

TEST_F(SlowSearch, PatchThatHidesABugByBreakingTheWorkIsARegression) {
  const fs::path patch = write(
      "p.diff", replacing(kRxeFile, "\tif (err)\n\t\treturn err;\n\n\tcq->is_user",
                          "\tif (err || uresp) {\n\t\trxe_queue_cleanup(cq->queue);\n\t\treturn "
                          "-EINVAL;\n\t}\n\n\tcq->is_user"));

  const Output output =
      lab({"prove", "--patch", patch, "--filter", "Workload.rc/roce", "--repeat", "1"});

  EXPECT_THAT(output.out, HasSubstr("Nothing is disturbed, during the workload rc"));
  EXPECT_THAT(output.out, HasSubstr("Outcome: regression"));
}

TEST_F(SlowSearch, DifferenceThatNoChangedLineHasMadeIsNoProof) {
  const fs::path patch =
      write("p.diff", replacing(kRxeFile, "unable to create cq", "unable to make a marked cq"));

  const Output output = lab({"prove", "--patch", patch, "--search", "10", "--", "sh", "-c",
                             "grep -q 'a marked cq' $(modinfo -n rdma_rxe)"});

  EXPECT_THAT(output, FailsSaying(kExitFailed, "no changed line has run on either side"));
  EXPECT_THAT(output.out, HasSubstr("Outcome: not-reproduced"));
}

TEST_F(SlowSearch, CtrlCPrintsWhatItHas) {
  const fs::path patch =
      write("p.diff", replacing(kRxeFile, "cq->is_user = uresp;", "cq->is_user = !!uresp;"));
  Fd reader;
  const Fd writer = connect_pair(reader), out = memory_file();
  Command command = tool_command({"prove", "--patch", patch});
  command.out = out.get();
  command.err = writer.get();
  Process search(command);
  read_until(reader.get(), "trials so far");

  kill(search.pid(), SIGINT);

  EXPECT_EQ(search.wait(), 128 + SIGINT);
  EXPECT_THAT(read_from_start(out), HasSubstr("The search was interrupted after"));
}

}  // namespace
}  // namespace rdmalab
