// SPDX-License-Identifier: GPL-2.0
// What the tool and the guest agent say to each other over a virtio serial port.
#pragma once

#include <variant>

#include "base/text.h"

namespace rdmalab::protocol {

// Requests. Each gets one Done or Failed.

struct LoadModule {  // its bytes are the data
  std::string name, parameters;
};

// Makes the link unless `kind` is empty, moves it to a new namespace unless `netns` is, brings it
// up, and gives it addresses such as "192.0.2.1/24". It is done when the link has a carrier.
struct AddLink {
  std::string name, kind = {}, netns = {};
  Strings addresses = {};
};

struct RenameLink {
  std::string from, to;
};

// As "rdma link add". It is done when the device can be used.
struct AddDevice {
  std::string name, driver, link;
};

// Starts a subnet manager that keeps its files in `folder`. It is done when every port is active.
struct StartManager {
  std::string folder;
  Strings arguments;
};

// Sets the time, and reseeds the random generator with the data.
struct Wake {
  int64_t nanoseconds;
};

// Makes the host's files the root of the guest.
struct MountHost {
  std::string release, module_tree;
  Strings writable;
  Strings visible;  // even below /tmp, which is otherwise the guest's own
};

struct ReadFile {
  std::string path;
};

struct WriteFile {
  std::string path;
};

// Prints on the console. The answer's value is the kernel's taint.
struct Mark {
  std::string text;
};

// The answer's value is the status, as a shell gives it.
struct Run {
  std::string folder;
  bool terminal;
  Strings variables, arguments;
};

// To a running command. Input comes one message at a time, each answered by InputTaken.

struct Input {
  bool end;
};

struct Resize {
  uint16_t rows, columns;

  bool operator==(const Resize&) const = default;
};

// From the agent

struct Done {
  int64_t value = 0;
};

struct Failed {
  std::string cause;
};

struct Printed {
  bool is_error;
};

struct InputTaken {
  size_t bytes;
};

struct Message {
  std::variant<LoadModule, AddLink, RenameLink, AddDevice, StartManager, Wake, MountHost, ReadFile,
               WriteFile, Mark, Run, Input, Resize, Done, Failed, Printed, InputTaken>
      body;
  // Bulk bytes travel beside the body, since an emulated CPU takes long to parse them.
  std::string data = {};
};

inline constexpr std::string_view kHostShare = "host";
inline constexpr std::string_view kWritableShare = "rw";  // and its number

std::string encode(const Message& message);
// Takes the first message off `stream`, if all of it has arrived.
std::optional<Message> decode(std::string& stream);

}  // namespace rdmalab::protocol
