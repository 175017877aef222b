// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "disturbance/disturbance.h"
#include "fabric/fabric.h"
#include "modules/build.h"
#include "modules/parameters.h"

namespace rdmalab {

// A second guest, with a private link to the first, and like it in all else.
struct Peer {
  std::string kernel = {};
  std::optional<bool> stock = {};
  int capture = -1;  // a file for the link's frames, if any
};

// What is booted: a build, a machine and a fabric.
struct Leg {
  Build build;
  Machine machine = {};
  std::string fabric = {};  // empty leaves it to the suite, or else to the default
  Subnet subnet = {};
  std::optional<Peer> peer = {};
  bool cold = false;  // not from a snapshot
  bool once = false;  // it is booted only once, so a snapshot of a new edit would be wasted
  bool teardown = false;
  bool poisoned = false;  // freed memory and red zones are checked, as far as the kernel can
  Strings suspects =
      {};  // more modules whose leaks are faults, besides its changed and users' ones
  Disturbances disturbances = {};  // of each test; the build must be hooked
  std::vector<Parameter> parameters = {};
  std::string label = {};  // such as "before", among legs of one kernel
  std::string root = {};   // as vm/root.h names it
  bool overlay = false;    // the root can be written

  // What is added once it runs
  Strings devices = {};   // descriptions for rdmasim
  Strings packages = {};  // of Debian; installed in a root of Debian's, and otherwise unpacked
  Strings unpacked = {};  // more of them, which are never installed
  Strings visible = {};   // host paths to show even below /tmp
  std::vector<Strings> setup = {};  // commands that must succeed

  const Architecture& arch() const { return build.arch(); }
  Build build_of_peer() const {
    Build other = build;
    if (!peer->kernel.empty()) other.kernel.name = peer->kernel;
    other.series.stock = peer->stock.value_or(build.series.stock);
    if (!peer->kernel.empty() || other.series.stock != build.series.stock)
      other.counted_against.reset();
    return other;
  }
};

// What counts as stock beside `leg`. For a tree it is the revision `base`.
inline Leg stock_beside(Leg leg, const std::string& base = {}) {
  leg.build.kernel.revision = base;
  leg.build.series.stock = true;
  leg.build.series.omit.clear();
  return leg;
}

}  // namespace rdmalab
