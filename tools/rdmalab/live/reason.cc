// SPDX-License-Identifier: GPL-2.0
#include "live/record.h"

namespace rdmalab {

Json reason_of(const Json& qp) {
  const auto number = [&](const char* field) { return qp.value(field, 0U); };
  const auto flag = [&](const char* field, const char* name) {
    return qp.contains(field) && std::count(qp[field].begin(), qp[field].end(), name) > 0;
  };
  const auto waits = [&](const char* name) { return flag("req_wait", name); };
  const std::string state = qp.value("state", "");
  const bool failed = state == "ERR" || state == "SQE";
  const bool queued = number("sq_count") > 0;
  const bool unanswered = qp.value("type", "") == "RC" && number("req_psn") != number("comp_psn");
  // The counters start when the QP can send, and a limit of 7 is never counted down.
  const auto used_up = [&](const char* left, const char* limit) {
    return failed && unanswered && number(left) == 0 && number(limit) > 0;
  };

  // A cause comes before its effects: a silent peer also fills the window.
  const std::initializer_list<std::pair<bool, const char*>> reasons = {
      {flag("flags", "terminated"), "failed: terminated after a protocol error"},
      {used_up("rnr_retry_left", "rnr_retry"), "failed: the peer posted no receive"},
      {used_up("retry_left", "retry_cnt"), "failed: the peer stayed silent"},
      {failed, "in the error state"},
      {state == "RESET" || state == "INIT", "not connected"},
      {state == "RTR", "not ready to send"},
      {state == "SQD", "draining its send queue"},
      {queued && waits("rnr-timer"), "waiting for a receive at the peer"},
      {queued && (waits("resent") || waits("retry") ||
                  (unanswered && number("retry_left") < number("retry_cnt"))),
       "retransmitting to a silent peer"},
      {queued && waits("skb"), "network stack full"},
      {queued && waits("ack"), "window full"},
      {queued && waits("rd-atomic"), "too many reads in flight"},
      {(queued && waits("fence")) || flag("flags", "tx-fenced"), "waiting for earlier reads"},
      {queued && unanswered, "waiting for an acknowledgement"},
      {flag("flags", "tx-busy"), "waiting for room in the TCP window"},
      {number("orq_count") > 0, "waiting for a read response"},
      {queued, "sending"}};
  const auto* first = std::ranges::find(reasons, true, &std::pair<bool, const char*>::first);
  return first != reasons.end() ? Json(first->second) : Json();
}

}  // namespace rdmalab
