// SPDX-License-Identifier: GPL-2.0
// What the tool and the guest agent say to each other over two virtio serial ports.
#pragma once

#include <map>
#include <variant>

#include "base/text.h"

namespace rdmalab::protocol {

// Requests. Each gets one Done or Failed.

struct LoadModule {  // its bytes are the data
  std::string name, parameters;
};

// Makes the link unless `kind` is empty, moves it to a new namespace unless `netns` is, brings it
// up, and gives it addresses such as "192.0.2.1/24". It is done when the link has a carrier, or
// after `patience` seconds if that is set. The answer's value is whether it has one.
struct AddLink {
  std::string name, kind = {}, netns = {};
  Strings addresses = {};
  unsigned patience = 0;
};

struct RenameLink {
  std::string from, to;
};

// As "rdma link add". It is done when the device can be used.
struct AddDevice {
  std::string name, driver, link;
};

// Starts a subnet manager that keeps its files in `folder`. The answer's value is its process.
struct StartManager {
  std::string folder;
  Strings arguments;
};

// Sets the time, and reseeds the random generator with the data. The answer's value is the address
// of last_log's text.
struct Wake {
  int64_t nanoseconds;
};

// Makes the host's files, or a folder of them, the root of the guest. The data has the links of
// /lib/modules/RELEASE, as names and targets that each end in a null byte.
struct MountHost {
  std::string release, root;
  bool overlay;  // it can be written, until the guest ends
  Strings writable;
  Strings visible;  // even below /tmp, which is otherwise the guest's own, and in another root
  // Paths of the host, by where they are to appear. A relative place is in /lib/modules/RELEASE.
  std::map<std::string, std::string> binds;
  std::string type;     // of the shares' file system: "9p" or "fuse"
  std::string address;  // to which the guest's name is to resolve
};

struct ReadFile {
  std::string path;
};

struct WriteFile {
  std::string path;
};

// Ends all processes, undoes the mounts that are not in the data, which is an earlier
// /proc/self/mounts, removes the RDMA devices, unloads `modules` with all that use them, and
// removes the network's interfaces and namespaces. Each step is Printed before it begins, and what
// is passed over is Printed as an error.
struct TearDown {
  Strings modules;
  Strings others = {};  // which may rightly be in use
  bool validate_slabs = false;
  bool may_lack_peer = false;  // so a process may rightly wait for I/O until its device is gone
};

// The only request of the log's port, which works while the other is busy. Records of /dev/kmsg
// come as Printed. The answer follows all that were logged before, and its value is the taint.
struct ReadLog {
  bool follow;  // go on sending after the answer
  bool from_start = false;
  bool blocked_tasks = false;  // have the kernel log those first
  std::string capture = {};    // a file to drain in the same way, as Captured
  bool sync = false;           // write the page cache to the disks first
};

// The answer's value is the status, as a shell gives it.
struct Run {
  std::string folder;
  bool terminal;
  Strings variables, arguments;
  // After output that may end a TAP test, log kPrinted and the count of bytes so far.
  bool marks = false;
  // Seconds after which it is killed and counts as ended, though it may be stuck in the kernel.
  unsigned limit = 0;
};

// To a running command. Input comes one message at a time, each answered by InputTaken.

struct Input {
  bool end;
};

struct CloseOutput {
  bool is_error;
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

struct Captured {
  int64_t lost = 0;  // packets so far, if that was looked up
};

struct Message {
  std::variant<LoadModule, AddLink, RenameLink, AddDevice, StartManager, Wake, MountHost, ReadFile,
               WriteFile, TearDown, ReadLog, Run, Input, CloseOutput, Resize, Done, Failed, Printed,
               InputTaken, Captured>
      body;
  // Bulk bytes travel beside the body, since an emulated CPU takes long to parse them.
  std::string data = {};
};

inline constexpr int kKilledAtLimit = 124;
inline constexpr const char* kHostName = "rdmalab";
inline constexpr int kRequestPort = 1, kLogPort = 2;
inline constexpr std::string_view kPrinted = "rdmalab: bytes printed: ";

// Share 0 is the host's root, and the writable folders follow. With FUSE each has a port.
inline constexpr size_t kFirstSharePort = 3;
inline constexpr size_t kLargestFuseWrite = 128 << 10;

inline std::string share_tag(size_t index) {
  return index == 0 ? "host" : "rw" + std::to_string(index - 1);
}

// Reads a request or a reply of FUSE from a stream, and returns its size. That is zero at the end
// of the stream, and for a message that has no room.
size_t read_fuse_message(int fd, char* buffer, size_t room);

std::string encode(const Message& message);
// Takes the first message off `stream`, if all of it has arrived.
std::optional<Message> decode(std::string& stream);

}  // namespace rdmalab::protocol
