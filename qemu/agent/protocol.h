// SPDX-License-Identifier: GPL-2.0
// What the tool and the guest agent say to each other over a virtio serial port.
#pragma once

#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace rdmalab::protocol {

// A request gets one kDone or kFailed. The comments list the fields.
enum class Type : uint8_t {
  // Requests
  kLoadModule,  // name, parameters, bytes
  kAddLink,  // name, kind ("dummy", or "" for one that exists), namespace, address with prefix...
  kRenameLink,    // name, new name
  kStartManager,  // folder, arguments...
  kAddDevice,     // name, driver, link
  kWake,          // the time in nanoseconds, random bytes
  kMountHost,     // release, module tree, count of writable folders, those, visible folders...
  kReadFile,      // path
  kWriteFile,     // path, content
  kMark,          // text for the console; the answer is the kernel's taint
  kRun,  // folder, "tty" or "", count of variables, those, arguments...; the answer is the status
  // To a running command
  kInput,   // bytes; none for the end. One at a time, each answered by kInputTaken.
  kResize,  // rows, columns
  // From the agent
  kDone,    // result
  kFailed,  // cause
  kOutput,  // bytes
  kErrorOutput,
  kInputTaken,
};

struct Message {
  Type type;
  std::vector<std::string> fields = {};
};

inline constexpr std::string_view kHostShare = "host";
inline constexpr std::string_view kWritableShare = "rw";  // and its number

inline void put_length(std::string& data, size_t length) {
  const auto word = static_cast<uint32_t>(length);
  data.append(reinterpret_cast<const char*>(&word), sizeof(word));
}

inline uint32_t get_length(std::string_view data) {
  uint32_t word = 0;
  std::memcpy(&word, data.data(), sizeof(word));
  return word;
}

inline std::string encode(const Message& message) {
  size_t length = 1;
  for (const std::string& field : message.fields) length += sizeof(uint32_t) + field.size();
  std::string data;
  put_length(data, length);
  data += static_cast<char>(message.type);
  for (const std::string& field : message.fields) {
    put_length(data, field.size());
    data += field;
  }
  return data;
}

// Takes the first message off `stream`, if all of it has arrived.
inline std::optional<Message> decode(std::string& stream) {
  constexpr size_t kWord = sizeof(uint32_t);
  if (stream.size() <= kWord || stream.size() < kWord + get_length(stream)) return std::nullopt;
  const size_t total = kWord + get_length(stream);
  Message message{static_cast<Type>(stream[kWord])};
  for (size_t at = kWord + 1; at + kWord <= total;) {
    const size_t length = get_length(std::string_view(stream).substr(at));
    message.fields.push_back(stream.substr(at + kWord, length));
    at += kWord + length;
  }
  stream.erase(0, total);
  return message;
}

}  // namespace rdmalab::protocol
