// SPDX-License-Identifier: GPL-2.0
// What is done to a guest while it works. Each kind has a file, and a row in disturbance.cc.
#pragma once

#include <functional>

#include "disturbance/trace.h"
#include "modules/hooks.h"

namespace rdmalab {

struct DisturbanceKind;

// What a disturbance comes to.
struct Effect {
  lab_step step;
  std::string sentence;
  std::string rival = {};     // for a shell, while the step pauses; lab/trial.cc has its script
  bool excuses_data = false;  // a sound kernel may deliver wrong data then
  bool marks_guest = false;   // no other trial can follow
  bool needs_infiniband = false;
};

// As text it is TARGET:NTH, and then :ACTION if its kind has several.
struct Disturbance {
  const DisturbanceKind* kind;
  std::string target;
  unsigned nth;
  std::string action = {};

  std::string text() const;
  // That of its place. For a packet or a request it is the whole target.
  std::string function() const { return target.substr(0, target.find(':')); }
  Effect effect() const;
  bool operator==(const Disturbance&) const = default;
};

using Disturbances = std::vector<Disturbance>;

// A hook that both sides of a change have.
struct Spot {
  Hook hook;
  double nearness;      // to the change, up to 1
  double emphasis = 1;  // less in a function that has only a small part of the change
  double sharing = 0;   // of the data that the change names, with which it may race; up to 1
};

// Spots in the changed functions and in their callers are at least so near, and those within two
// lines of a change so.
inline constexpr double kNear = 0.3, kBesideChange = 0.85;

// All that is known of a workload, when it comes to choosing its disturbances.
struct Survey {
  const Trace& trace;
  const std::vector<Spot>& spots;
  bool is_on_infiniband = false;
  Strings modules = {};        // the changed ones
  Strings changed_text = {};   // the changed lines of both sides
  Strings function_text = {};  // all code of the changed functions
};

// Whether any of those lines matches.
bool mentions(const Strings& text, const std::string& pattern);

// A weight of 1 is a good guess. It says only which of a kind to try first.
using Propose = std::function<void(const Disturbance&, double weight)>;

struct DisturbanceKind {
  std::string name;  // of its option
  std::string form, help;
  std::string hint;   // a pattern for the lines of a fix that it is likely to prove
  std::string story;  // and one for the words of its commit message
  // Throws if the target or the action is unknown.
  Effect (*effect)(const Disturbance&);
  void (*propose)(const Survey&, const Propose&);
};

extern const DisturbanceKind kFailure, kRace, kRemoval, kBrokenPeer, kCarelessProgram;
const std::vector<const DisturbanceKind*>& disturbance_kinds();

Disturbance parse_disturbance(const DisturbanceKind& kind, const std::string& text);
// Why one trial cannot have them all. Empty if it can.
std::string conflict_among(const Disturbances& all);
// Those by which an old bug may still show, after a change that renumbers calls or moves a bound.
Disturbances neighbours_of(const Disturbance& one);
// As options of the command line.
Strings options_for(const Disturbances& all);
// As "the third ... fails, and the ...".
std::string sentence_of(const Disturbances& all);
// Such as "third" or "21st".
std::string ordinal(unsigned number);

}  // namespace rdmalab
