// SPDX-License-Identifier: GPL-2.0
#include "modules/hooks.h"

#include "base/hash.h"
#include "base/json.h"
#include "base/pattern.h"
#include "disturb/lab_disturb.h"
#include "modules/outline.h"
#include "modules/relations.h"

namespace rdmalab {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Hook, file, function, call, line, reads)

namespace {

// As drivers/disturb/trial.h has them.
constexpr const char* kHookDeclarations =
    R"(struct lab_frame { void *context; unsigned int depth, exit; };
void lab_enter(struct lab_frame *frame, unsigned int entry, unsigned int exit);
void lab_at(struct lab_frame *frame, unsigned int place);
void lab_leave(struct lab_frame *frame);
void lab_read(unsigned int place, unsigned long long value, unsigned long long bound);
#define LAB_ENTER(entry, exit) struct lab_frame lab_frame __attribute__((__cleanup__(lab_leave))); lab_enter(&lab_frame, entry, exit)
#define LAB_READ(place, call) ({ __auto_type lab_value = call; lab_read(place, lab_value, lab_value); lab_value; })
#define LAB_OPERAND(place, one, other) if (!__builtin_constant_p(one)) lab_read(place, (unsigned long)one, (unsigned long)other)
#define LAB_COMPARE(place, left, sign, right) ({ __auto_type lab_left = ((void)0, left); __auto_type lab_right = ((void)0, right); LAB_OPERAND(place, lab_left, lab_right); LAB_OPERAND(place, lab_right, lab_left); lab_left sign lab_right; })
)";

// A device can refuse these, and a GID or a P_Key can go at any time. Each has a macro of its name.
// A look-up is really made, so that it leaves its results as it does when it fails by itself.
constexpr std::string_view kDeviceMacros = R"(_Bool lab_call_fails(void);
#define LAB_POST(post, queue, work, bad) ({ __auto_type lab_work = work; void *lab_bad = bad; _Bool lab_fails = lab_call_fails(); if (lab_fails && lab_bad) *(const void **)lab_bad = lab_work; lab_fails ? -ENOMEM : post(queue, lab_work, lab_bad); })
#define LAB_ib_post_send(...) LAB_POST(ib_post_send, __VA_ARGS__)
#define LAB_ib_post_recv(...) LAB_POST(ib_post_recv, __VA_ARGS__)
#define LAB_ib_post_srq_recv(...) LAB_POST(ib_post_srq_recv, __VA_ARGS__)
#define LAB_ib_dma_map_sg(...) (lab_call_fails() ? 0 : ib_dma_map_sg(__VA_ARGS__))
#define LAB_ib_dma_mapping_error(...) (lab_call_fails() ? -ENOMEM : ib_dma_mapping_error(__VA_ARGS__))
#define LAB_ib_modify_qp(...) (lab_call_fails() ? -EIO : ib_modify_qp(__VA_ARGS__))
#define LAB_LOOK_UP(call, undo) ({ int lab_error = call; if (!lab_error && lab_call_fails()) { undo; lab_error = -EINVAL; } lab_error; })
#define LAB_ib_query_port(...) LAB_LOOK_UP(ib_query_port(__VA_ARGS__), )
#define LAB_rdma_query_gid(...) LAB_LOOK_UP(rdma_query_gid(__VA_ARGS__), )
#define LAB_ib_find_cached_pkey(...) LAB_LOOK_UP(ib_find_cached_pkey(__VA_ARGS__), )
#define LAB_ib_init_ah_attr_from_wc(device, port, wc, grh, found) LAB_LOOK_UP(ib_init_ah_attr_from_wc(device, port, wc, grh, found), rdma_destroy_ah_attr(found))
#define LAB_ib_init_ah_attr_from_path(device, port, path, found, gid) LAB_LOOK_UP(ib_init_ah_attr_from_path(device, port, path, found, gid), rdma_destroy_ah_attr(found))
)";

// It looks like a call, and would say nothing of a statement.
bool is_only_syntax(const std::string& name) {
  static const Strings kWords = words(
      "if for while switch return sizeof typeof asm volatile likely unlikely IS_ERR IS_ENABLED "
      "WARN_ON WARN_ON_ONCE LAB_COUNT");
  return contains(kWords, name);
}

bool converts_from_wire(const std::string& name) {
  static const Pattern kConverter(
      "^([bl]e(16|32|64)_to_cpup?|get_unaligned_[bl]e(16|32|64)|ntoh[ls])$");
  return kConverter.matches(name);
}

}  // namespace

uint32_t number_of_place(const std::string& place) {
  return static_cast<uint32_t>(std::stoull(Hash().add(place).hex(), nullptr, 16)) & LAB_KEY_NUMBER;
}

bool is_failed_by_hook(const std::string& call) {
  return contains(kDeviceMacros, "#define LAB_" + call + "(");
}

uint32_t Hook::number() const {
  return number_of_place(reads ? fmt::format("{}:{}", place(), line) : place());
}

std::string with_hooks(const std::string& file, const std::string& text, const Strings& changed,
                       Hooks& hooks) {
  // Counters come with lines of their own, after which the numbers begin again.
  const size_t restart = text.find("\n#line 1\n");
  const auto extra = static_cast<unsigned>(
      restart == std::string::npos ? 0 : lines(text.substr(0, restart)).size() + 1);
  const Outline outline = outline_of(text);
  const std::vector<Relation> relations = relations_in(text);
  std::multimap<size_t, std::string> insertions;
  for (const Outline::Function& function : outline.functions) {
    const auto add = [&](const std::string& call, unsigned line, bool reads = false) {
      hooks.push_back({file, function.name, call, line - extra, reads});
      return hooks.back().number();
    };
    const auto& [first, start] = *function.lines.begin();
    const uint32_t entry = add(kEntry, first), exit = add(kExit, function.lines.rbegin()->first);
    insertions.emplace(outline.places.at(start.place_before).offset,
                       fmt::format("LAB_ENTER({}, {}); ", entry, exit));
    std::set<size_t> named;
    for (const Outline::Call& call : function.calls) {
      const auto [offset, form] = outline.places.at(call.place);
      if (is_only_syntax(call.name) || !named.insert(call.place).second) continue;
      insertions.emplace(offset, insertion(form, fmt::format("lab_at(&lab_frame, {})",
                                                             add(call.name, call.line))));
    }
    std::vector<Relation> own =
        contains(changed, function.name) ? relations : std::vector<Relation>();
    std::erase_if(own,
                  [&](const Relation& one) { return !function.lines.contains(one.sign.line); });
    // At one offset, these must open before a conversion does, and go on after it has ended.
    for (const Relation& one : own)
      insertions.emplace(one.offset,
                         fmt::format("LAB_COMPARE({}, ", add(kComparison, one.sign.line, true)));
    for (const Outline::Call& call : function.calls) {
      if (is_failed_by_hook(call.name)) insertions.emplace(call.offset, "LAB_");
      if (!converts_from_wire(call.name)) continue;
      insertions.emplace(call.offset,
                         fmt::format("LAB_READ({}, ", add(call.name, call.line, true)));
      insertions.emplace(call.end, ")");
    }
    for (const Relation& one : own)
      insertions.insert({{one.sign.offset, ", "}, {one.sign.end(), ", "}, {one.end, ")"}});
  }
  return with_insertions(text, fmt::format("{}{}", kHookDeclarations, kDeviceMacros), insertions);
}

std::string hooks_text(const Hooks& hooks) {
  return nlohmann::json(hooks).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

Hooks hooks_from(const std::string& text) {
  return nlohmann::json::parse(text);
}

}  // namespace rdmalab
