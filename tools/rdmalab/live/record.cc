// SPDX-License-Identifier: GPL-2.0
#include "live/record.h"

#include <arpa/inet.h>
#include <fmt/format.h>

#include "base/error.h"
#include "live/mlx5_record.h"
#include "live/record_layout.h"

namespace rdmalab {
namespace {

uint64_t little_endian(std::string_view bytes) {
  uint64_t value = 0;
  for (size_t i = bytes.size(); i-- > 0;) value = value << 8 | static_cast<unsigned char>(bytes[i]);
  return value;
}

std::string hex(std::string_view bytes, const char* separator = "") {
  return fmt::format("{:02x}",
                     fmt::join(std::vector<uint8_t>(bytes.begin(), bytes.end()), separator));
}

std::string address(std::string_view bytes) {
  std::array<char, INET6_ADDRSTRLEN> text{};
  in6_addr aligned{};
  std::memcpy(&aligned, bytes.data(), sizeof(aligned));
  if (IN6_IS_ADDR_V4MAPPED(&aligned))
    return inet_ntop(AF_INET, &aligned.s6_addr[12], text.data(), text.size());
  return inet_ntop(AF_INET6, &aligned, text.data(), text.size());
}

Json value_of(const Field& field, std::string_view record) {
  const std::string_view bytes = record.substr(field.offset, field.size);
  const uint64_t number = little_endian(bytes);
  switch (field.form) {
    case Form::kBool:
      return number != 0;
    case Form::kName:
      return name_of(number, *field.names);
    case Form::kFlags: {
      Json flags = Json::array();
      for (uint64_t bit = 1; bit != 0; bit <<= 1) {
        if ((number & bit) != 0) flags.push_back(name_of(bit, *field.names));
      }
      return flags;
    }
    case Form::kAddress:
      return address(bytes);
    case Form::kMac:
      return hex(bytes, ":");
    default:
      return number;
  }
}

// Returns where the last of them ends.
size_t add_fields(Json& object, const Layout& layout, std::string_view record) {
  for (const Field& field : layout.fields) {
    if (field.offset + field.size <= record.size()) object[field.name] = value_of(field, record);
  }
  return std::min(layout.size, record.size());
}

// Nothing for another driver's record.
std::optional<rdma_raw_hdr> header_of(std::string_view bytes) {
  if (little_endian(bytes.substr(0, 4)) != RDMA_RAW_MAGIC) return std::nullopt;
  rdma_raw_hdr header{};
  if (bytes.size() < sizeof(header))
    throw Error("a record is cut short: {} bytes are less than a header", bytes.size());
  std::memcpy(&header, bytes.data(), sizeof(header));
  const size_t length = le32toh(header.length);
  if (length > bytes.size())
    throw Error("a record is cut short: it has {} of its {} bytes", bytes.size(), length);
  if (length < sizeof(header))
    throw Error("a record is damaged: it gives its length as {}", length);
  return header;
}

// In plain words, why the decoded QP is not making progress. Null if it waits for nothing.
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

}  // namespace

Strings record_kinds() {
  Strings kinds;
  for (const auto& [number, name] : kind_names()) kinds.emplace_back(name);
  return kinds;
}

std::string kind_of(std::string_view bytes) {
  const auto header = header_of(bytes);
  if (header) return name_of(header->kind, kind_names());
  const Json other = decode_mlx5(bytes);
  return other.is_null() ? "" : other["kind"];
}

std::optional<uint32_t> id_in(std::string_view bytes) {
  const auto header = header_of(bytes);
  if (header) return le32toh(header->id);
  const Json other = decode_mlx5(bytes);
  return other.contains("id") ? std::optional(other["id"].get<uint32_t>()) : std::nullopt;
}

Json decode_record(std::string_view bytes, Json object) {
  const auto header = header_of(bytes);
  if (!header) {
    const Json other = decode_mlx5(bytes);
    object.update(other.is_null() ? Json{{"driver", "unknown"}, {"data", hex(bytes)}} : other);
    return object;
  }
  bytes = bytes.substr(0, le32toh(header->length));
  size_t known = add_fields(object, header_layout(), bytes);
  const Layout* layout = find_layout(header->driver, header->kind);
  if (layout != nullptr) known = add_fields(object, *layout, bytes);
  if (known < bytes.size()) object[layout != nullptr ? "extra" : "data"] = hex(bytes.substr(known));
  return object;
}

Json decode_object(const RawObject& raw) {
  Json object = decode_record(raw.bytes, {{"dev", raw.device}});
  if (raw.id) object["id"] = *raw.id;
  if (raw.pid) object["pid"] = *raw.pid;
  if (!raw.comm.empty()) object["comm"] = raw.comm;
  if (object.contains("state")) object["reason"] = reason_of(object);
  return object;
}

Json decode_all(const RawObjects& objects) {
  Json list = Json::array();
  for (const RawObject& raw : objects) list.push_back(decode_object(raw));
  return list;
}

}  // namespace rdmalab
