// SPDX-License-Identifier: GPL-2.0
// A message is a Frame, its body in MessagePack, and its data. Unlike JSON's text, MessagePack
// carries the paths and arguments that are not UTF-8.

#include "agent/protocol.h"

#include <unistd.h>

#include <cstring>
#include <nlohmann/json.hpp>

namespace rdmalab::protocol {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LoadModule, name, parameters)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(AddLink, name, kind, netns, addresses, patience)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RenameLink, from, to)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(AddDevice, name, driver, link)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(StartManager, folder, arguments)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Wake, nanoseconds)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(MountHost, release, root, overlay, writable, visible, binds,
                                   type, address)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ReadFile, path)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(WriteFile, path)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TearDown, modules, others, validate_slabs, may_lack_peer)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ReadLog, follow, from_start, blocked_tasks, capture, sync)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Run, folder, terminal, variables, arguments, marks, limit)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Input, end)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CloseOutput, is_error)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Resize, rows, columns)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Done, value)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Failed, cause)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Printed, is_error)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(InputTaken, bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Captured, lost)

namespace {

using Body = decltype(Message::body);

struct Frame {
  uint32_t type, body_size, data_size;
};

template <size_t kType = 0>
Body body_of(size_t type, const nlohmann::json& fields) {
  if constexpr (kType == std::variant_size_v<Body>) {
    throw std::runtime_error("a message of an unknown type");
  } else {
    if (type != kType) return body_of<kType + 1>(type, fields);
    return fields.get<std::variant_alternative_t<kType, Body>>();
  }
}

}  // namespace

// Each begins with its size.
size_t read_fuse_message(int fd, char* buffer, size_t room) {
  uint32_t size = sizeof(size);
  for (size_t done = 0; done < size;) {
    const ssize_t part = read(fd, buffer + done, size - done);
    if (part < 0 && errno == EINTR) continue;
    if (part <= 0) return 0;
    done += static_cast<size_t>(part);
    if (done == sizeof(size)) std::memcpy(&size, buffer, sizeof(size));
    if (size > room) return 0;
  }
  return size;
}

std::string encode(const Message& message) {
  std::string body;
  nlohmann::json::to_msgpack(
      std::visit([](const auto& fields) { return nlohmann::json(fields); }, message.body), body);
  const Frame frame{static_cast<uint32_t>(message.body.index()), static_cast<uint32_t>(body.size()),
                    static_cast<uint32_t>(message.data.size())};
  return std::string(reinterpret_cast<const char*>(&frame), sizeof(frame)) + body + message.data;
}

std::optional<Message> decode(std::string& stream) {
  Frame frame{};
  if (stream.size() < sizeof(frame)) return std::nullopt;
  std::memcpy(&frame, stream.data(), sizeof(frame));
  const size_t data = sizeof(frame) + frame.body_size;
  if (stream.size() < data + frame.data_size) return std::nullopt;
  Message message{body_of(frame.type, nlohmann::json::from_msgpack(
                                          stream.substr(sizeof(frame), frame.body_size))),
                  stream.substr(data, frame.data_size)};
  stream.erase(0, data + frame.data_size);
  return message;
}

}  // namespace rdmalab::protocol
