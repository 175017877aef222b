// SPDX-License-Identifier: GPL-2.0
#include "lab/trial.h"

#include "disturbance/moment.h"

namespace rdmalab {
namespace {

const std::string kTrialFiles = LAB_DISTURB_FOLDER;
// Seconds
constexpr unsigned kMostPatience = 8, kLongestPause = 2;

// The command is "$@". The job lasts until a rival that has begun is done, or else the end of the
// trial would end the pause.
const std::string kRivalScript = "pause=" + kTrialFiles + R"(pause begun=/run/rdmalab-rival.$$
exec 3<&0
"$@" <&3 3<&- &
work=$!
kill_work() {
  all=$work
  for list in /proc/$work/task/*/children; do read -r more <$list; all="$all $more"; done
  kill -9 $all
}
{ unset LD_PRELOAD; read -r _ <$pause && : >$begun && { RIVAL; echo >$pause; }; } >/dev/null 2>&1 &
wait $work 2>/dev/null
status=$?
[ ! -e $begun ] || wait
exit $status)";

void write_plan(Channel& channel, const lab_plan& plan) {
  channel.write(kTrialFiles + "plan", {reinterpret_cast<const char*>(&plan), sizeof(plan)});
}

}  // namespace

void Trial::begin(Channel& channel) const {
  lab_plan plan{};
  plan.mode = is_survey ? LAB_SURVEY : LAB_TRIAL;
  for (size_t i = 0; i < disturbances.size(); ++i) plan.steps[i] = disturbances[i].effect().step;
  std::copy_n(focus.begin(), std::min<size_t>(focus.size(), LAB_MOST_FOCUSED), plan.focus);
  write_plan(channel, plan);
}

bool Trial::needs_library() const {
  return is_survey || std::ranges::count(disturbances, &kCarelessProgram, &Disturbance::kind) > 0;
}

void Trial::adapt(Job& job) const {
  unsigned patience = job.limit == 0 ? kMostPatience : std::clamp(job.limit / 5, 1U, kMostPatience);
  if (needs_library()) job.variables.push_back("LD_PRELOAD=" + kCarelessLibrary);
  for (const Disturbance& one : disturbances) {
    const std::string rival = one.effect().rival;
    if (rival.empty()) continue;
    const std::string script = replace_all(kRivalScript, "RIVAL", rival);
    job.argv.insert(job.argv.begin(), {"sh", "-c", script, "sh"});
    patience += kLongestPause;
  }
  if (!disturbances.empty()) job.variables.push_back(fmt::format("RDMALAB_PATIENCE={}", patience));
}

Trace Trial::end(Channel& channel) const {
  write_plan(channel, {});
  Trace trace =
      read_trace(channel.read(kTrialFiles + "trace"),
                 is_survey ? channel.read(kTrialFiles + "survey") : "", disturbances.size());
  trace.lines = channel.counts();
  return trace;
}

std::string Trial::why_unmet(const Trace& trace, const Hooks& hooks) const {
  for (size_t i = 0; i < disturbances.size(); ++i) {
    if (trace.met.at(i)) continue;
    const Disturbance& one = disturbances[i];
    const std::string start = fmt::format("it never came to --{} {}", one.kind->name, one.text());
    const std::string function = one.function();
    Strings calls;
    for (const Hook& hook : hooks) {
      if (hook.function == function && !hook.reads && !contains(calls, hook.call))
        calls.push_back(hook.call);
    }
    if (function == one.target || contains(calls, without_work(place_of(one).second)))
      return fmt::format("{}; N would have to be at most {}", start,
                         trace.count(one.effect().step.key));
    if (calls.empty())
      return fmt::format("{}; no hooked file has {}(), and --hook adds files", start, function);
    return fmt::format("{}; the calls in {}() are {}", start, function, join(calls, ", "));
  }
  return {};
}

}  // namespace rdmalab
