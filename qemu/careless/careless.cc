// SPDX-License-Identifier: GPL-2.0
// Preloaded, this makes a program careless. It tells lab_disturb of each request to the RDMA stack,
// and makes that request as the answer says. It needs nothing of the C++ library.

#include <fcntl.h>
#include <linux/netlink.h>
#include <rdma/ib_user_ioctl_cmds.h>
#include <rdma/ib_user_ioctl_verbs.h>
#include <rdma/ib_user_verbs.h>
#include <rdma/rdma_user_ioctl_cmds.h>
#include <rdma/rdma_user_rxe.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdarg>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <span>
#include <tuple>

#include "disturb/lab_disturb.h"

namespace {

// A system call, and the bytes of it that are the request. Without a key it is none of ours.
struct Request {
  long number;
  std::array<long, 6> arguments;
  uint32_t key = 0;
  std::array<std::span<char>, 8> pieces = {};
  bool is_shared = false;  // the kernel may read them after the call

  long make() const {
    const auto [a, b, c, d, e, f] = arguments;
    return syscall(number, a, b, c, d, e, f);
  }

  size_t size() const {
    size_t all = 0;
    for (const std::span<char> piece : pieces) all += piece.size();
    return all;
  }

  // `offset` is below size().
  char& at(size_t offset) const {
    const std::span<char>* piece = pieces.data();
    while (offset >= piece->size()) offset -= piece++->size();
    return (*piece)[offset];
  }
};

template <typename T>
T* pointer_at(uint64_t address) {
  return reinterpret_cast<T*>(address);  // NOLINT(performance-no-int-to-ptr)
}

long address_of(const void* pointer) {
  return reinterpret_cast<long>(pointer);
}

class PathOf {
 public:
  explicit PathOf(int fd) {
    std::array<char, 64> link{};
    snprintf(link.data(), link.size(), "/proc/self/fd/%d", fd);
    std::ignore = readlink(link.data(), start_.data(), start_.size() - 1);
  }

  bool begins(const char* text) const { return strncmp(start_.data(), text, strlen(text)) == 0; }

 private:
  std::array<char, 64> start_{};
};

int socket_option(int fd, int option) {
  int value = -1;
  socklen_t size = sizeof(value);
  getsockopt(fd, SOL_SOCKET, option, &value, &size);
  return value;
}

// The program may close any descriptor that it does not know, so none is kept.
void tell_lab(unsigned long command, lab_request* request) {
  const int plan = open(LAB_DISTURB_FOLDER "plan", O_WRONLY | O_CLOEXEC);
  syscall(SYS_ioctl, plan, command, request);
  close(plan);
}

lab_step step_for(const Request& request) {
  lab_request told{};
  told.sample.key = LAB_KEY_REQUEST | request.key;
  told.sample.size = static_cast<uint32_t>(request.size());
  for (size_t i = 0; i < std::min<size_t>(told.sample.size, LAB_SAMPLE_BYTES); ++i)
    told.sample.bytes[i] = static_cast<uint8_t>(request.at(i));
  tell_lab(LAB_TELL_REQUEST, &told);
  return told.step;
}

// A request that waits for the next one, with what it had on its caller's stack.
class Delayed {
 public:
  void keep(const Request& request) {
    request_ = request;
    const bool is_ioctl = request.number == SYS_ioctl;
    long& buffer = is_ioctl ? request_.arguments[2] : request_.arguments[1];
    if (is_ioctl && request.arguments[1] == static_cast<long>(RDMA_VERBS_IOCTL)) {
      buffer = keep_method(pointer_at<ib_uverbs_ioctl_hdr>(static_cast<uint64_t>(buffer)));
    } else {
      const auto size = is_ioctl ? request.size() : static_cast<size_t>(request.arguments[2]);
      buffer = address_of(copy_of(pointer_at<char>(static_cast<uint64_t>(buffer)), size));
    }
    is_waiting_ = true;
  }

  void make() {
    if (is_waiting_.exchange(false)) request_.make();
  }

 private:
  char* copy_of(const void* bytes, size_t size) {
    char* copy = room_.data() + used_;
    size = std::min(size, room_.size() - used_);
    memcpy(copy, bytes, size);
    used_ += (size + 7) & ~size_t{7};
    return copy;
  }

  long keep_method(const ib_uverbs_ioctl_hdr* given) {
    constexpr long kDeepestStack = 64 << 10;
    auto* method = reinterpret_cast<ib_uverbs_ioctl_hdr*>(copy_of(given, given->length));
    for (ib_uverbs_attr* field = method->attrs; field < method->attrs + method->num_attrs;
         ++field) {
      if (labs(static_cast<long>(field->data) - address_of(given)) < kDeepestStack)
        field->data =
            static_cast<uint64_t>(address_of(copy_of(pointer_at<char>(field->data), field->len)));
    }
    return address_of(method);
  }

  Request request_{};
  std::atomic<bool> is_waiting_ = false;
  alignas(8) std::array<char, 64 << 10> room_{};
  size_t used_ = 0;
};

constinit Delayed delayed;

long make_altered(const Request& request, lab_step step) {
  if (step.offset + step.length > request.size()) return request.make();
  const auto exchange = [&] {
    for (size_t i = 0; i < step.length; ++i)
      std::swap(request.at(step.offset + i), reinterpret_cast<char&>(step.bytes[i]));
  };
  exchange();
  const long result = request.make();
  if (!request.is_shared) exchange();
  return result;
}

// `success` is what the call returns if it works.
long make_carelessly(Request request, size_t success) {
  if (request.key == 0) return request.make();
  const lab_step step = step_for(request);
  if (step.action == LAB_DELAY) delayed.keep(request);
  if (step.action == LAB_DELAY || step.action == LAB_DROP) return static_cast<long>(success);
  if (step.action == LAB_CUT)
    request.arguments[2] = std::min<long>(request.arguments[2], step.length);
  if (step.action == LAB_REPEAT) request.make();
  const long result = step.action == LAB_ALTER ? make_altered(request, step) : request.make();
  const int error = errno;
  tell_lab(LAB_END_REQUEST, nullptr);
  delayed.make();
  errno = error;
  return result >= 0 && step.action == LAB_CUT ? static_cast<long>(success) : result;
}

// rxe's provider writes a work request to a queue that it shares, and only then tells the kernel.
class SendQueues {
 public:
  void note_creation(int fd, const ib_uverbs_ioctl_hdr* method) {
    Queue made{fd};
    for (const auto* field = method->attrs; field < method->attrs + method->num_attrs; ++field) {
      if (field->attr_id == UVERBS_ATTR_CREATE_QP_HANDLE) made.handle = field->data;
      if (field->attr_id == UVERBS_ATTR_UHW_OUT && method->driver_id == RDMA_DRIVER_RXE)
        made.offset = pointer_at<rxe_create_qp_resp>(field->data)->sq_mi.offset;
    }
    slot(fd, made.handle) = made;
  }

  void note_mapping(int fd, uint64_t offset, void* address) {
    for (Queue& queue : queues_) {
      if (queue.fd == fd && queue.offset == offset && offset != 0 && queue.ring == nullptr)
        queue.ring = static_cast<rxe_queue_buf*>(address);
    }
  }

  // The newest one takes the place of the doorbell's own bytes.
  void describe(Request& request, int fd) {
    uint32_t handle = 0;
    const size_t at = sizeof(ib_uverbs_cmd_hdr) + offsetof(ib_uverbs_post_send, qp_handle);
    if (request.size() < at + sizeof(handle)) return;
    memcpy(&handle, &request.at(at), sizeof(handle));
    const Queue& queue = slot(fd, handle);
    if (queue.fd != fd || queue.handle != handle || queue.ring == nullptr) return;
    const size_t size = size_t{1} << queue.ring->log2_elem_size;
    const size_t index = (queue.ring->producer_index - 1) & queue.ring->index_mask;
    request.pieces[0] = {reinterpret_cast<char*>(queue.ring->data) + index * size, size};
    request.is_shared = true;
  }

 private:
  struct Queue {
    int fd = -1;
    uint64_t handle = 0, offset = 0;
    rxe_queue_buf* ring = nullptr;
  };

  // A queue whose slot another has taken is not seen.
  Queue& slot(int fd, uint64_t handle) {
    return queues_[(static_cast<uint64_t>(fd) * 61 + handle) % queues_.size()];
  }

  std::array<Queue, 512> queues_{};
};

constinit SendQueues send_queues;

std::span<char> bytes_of(ib_uverbs_attr& field) {
  return {field.len > sizeof(field.data) ? pointer_at<char>(field.data)
                                         : reinterpret_cast<char*>(&field.data),
          field.len};
}

// libibverbs wraps most of the older commands in one method. Their bytes are their own and then the
// driver's. Those of another method are what it points to, and then the method itself.
void describe_method(Request& request, ib_uverbs_ioctl_hdr* method) {
  const bool is_wrapped =
      method->object_id == UVERBS_OBJECT_DEVICE && method->method_id == UVERBS_METHOD_INVOKE_WRITE;
  request.key = LAB_REQUEST_METHOD | (method->object_id & 0xffU) << 8 | (method->method_id & 0xffU);
  size_t used = 0;
  for (ib_uverbs_attr& field : std::span(method->attrs, method->num_attrs)) {
    if (!is_wrapped) {
      if (field.len > sizeof(field.data) && field.attr_id != UVERBS_ATTR_UHW_OUT &&
          used + 1 < request.pieces.size())
        request.pieces[used++] = bytes_of(field);
    } else if (field.attr_id == UVERBS_ATTR_WRITE_CMD) {
      request.key = LAB_REQUEST_VERB | static_cast<uint8_t>(field.data);
    } else if (field.attr_id == UVERBS_ATTR_CORE_IN || field.attr_id == UVERBS_ATTR_UHW_IN) {
      request.pieces[field.attr_id == UVERBS_ATTR_CORE_IN ? 0 : 1] = bytes_of(field);
    }
  }
  if (!is_wrapped) request.pieces[used] = {reinterpret_cast<char*>(method), method->length};
}

Request with_buffer(long number, int fd, const void* bytes, size_t size) {
  Request request{number, {fd, address_of(bytes), static_cast<long>(size)}};
  request.pieces[0] = {static_cast<char*>(const_cast<void*>(bytes)), size};
  return request;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" {

ssize_t write(int fd, const void* bytes, size_t size) {
  Request request = with_buffer(SYS_write, fd, bytes, size);
  const PathOf path(fd);
  if (size >= sizeof(uint32_t) && path.begins("/dev/infiniband/")) {
    const auto command = static_cast<uint8_t>(request.at(0));
    request.key = path.begins("/dev/infiniband/uverbs")    ? LAB_REQUEST_VERB | command
                  : path.begins("/dev/infiniband/rdma_cm") ? LAB_REQUEST_UCMA | command
                                                           : LAB_REQUEST_UMAD;
    if (request.key == (LAB_REQUEST_VERB | IB_USER_VERBS_CMD_POST_SEND))
      send_queues.describe(request, fd);
  } else if (path.begins("/sys/devices/") || path.begins("/sys/kernel/config/")) {
    request.key = LAB_REQUEST_SYSFS;
  }
  return make_carelessly(request, size);
}

int ioctl(int fd, unsigned long command, ...) noexcept {
  va_list rest;
  va_start(rest, command);
  char* argument = va_arg(rest, char*);
  va_end(rest);
  Request request{SYS_ioctl, {fd, static_cast<long>(command), address_of(argument)}};
  if (command == RDMA_VERBS_IOCTL) {
    describe_method(request, reinterpret_cast<ib_uverbs_ioctl_hdr*>(argument));
  } else if (_IOC_TYPE(command) == RDMA_IOCTL_MAGIC && PathOf(fd).begins("/dev/infiniband/umad")) {
    request.key = LAB_REQUEST_UMAD | _IOC_NR(command);
    request.pieces[0] = {argument, _IOC_SIZE(command)};
  }
  const long result = make_carelessly(request, 0);
  if (result == 0 &&
      request.key == (LAB_REQUEST_METHOD | UVERBS_OBJECT_QP << 8 | UVERBS_METHOD_QP_CREATE))
    send_queues.note_creation(fd, reinterpret_cast<ib_uverbs_ioctl_hdr*>(argument));
  return static_cast<int>(result);
}

void* mmap(void* wanted, size_t size, int rights, int flags, int fd, off_t offset) noexcept {
  void* address = pointer_at<void>(
      static_cast<uint64_t>(syscall(SYS_mmap, wanted, size, rights, flags, fd, offset)));
  if (fd >= 0 && address != MAP_FAILED)
    send_queues.note_mapping(fd, static_cast<uint64_t>(offset), address);
  return address;
}

void* mmap64(void* wanted, size_t size, int rights, int flags, int fd, off_t offset) noexcept {
  return mmap(wanted, size, rights, flags, fd, offset);
}

ssize_t sendto(int fd, const void* bytes, size_t size, int flags, const sockaddr* to,
               socklen_t to_size) {
  Request request = with_buffer(SYS_sendto, fd, bytes, size);
  request.arguments[3] = flags;
  request.arguments[4] = address_of(to);
  request.arguments[5] = to_size;
  if (size >= sizeof(nlmsghdr) && socket_option(fd, SO_DOMAIN) == AF_NETLINK &&
      socket_option(fd, SO_PROTOCOL) == NETLINK_RDMA) {
    request.key = LAB_REQUEST_NETLINK | static_cast<const nlmsghdr*>(bytes)->nlmsg_type;
    // It can only be the kernel, and a delay would outlive the address.
    request.arguments[4] = request.arguments[5] = 0;
  }
  return make_carelessly(request, size);
}

// RDS has its verbs in control messages. The request is the destination, and then those.
ssize_t sendmsg(int fd, const msghdr* message, int flags) {
  Request request{SYS_sendmsg, {fd, address_of(message), flags}};
  constexpr size_t kRoom = 1024;
  const size_t control_at = CMSG_ALIGN(message->msg_namelen);
  if (socket_option(fd, SO_DOMAIN) != AF_RDS || control_at + message->msg_controllen > kRoom)
    return request.make();

  alignas(cmsghdr) std::array<char, kRoom> bytes{};
  msghdr own = *message;
  std::copy_n(static_cast<char*>(own.msg_name), own.msg_namelen, bytes.data());
  std::copy_n(static_cast<char*>(own.msg_control), own.msg_controllen, bytes.data() + control_at);
  own.msg_name = bytes.data();
  own.msg_control = bytes.data() + control_at;
  const cmsghdr* control = CMSG_FIRSTHDR(&own);
  request.arguments[1] = address_of(&own);
  request.key = LAB_REQUEST_RDS | static_cast<uint8_t>(control != nullptr ? control->cmsg_type : 0);
  request.pieces[0] = {bytes.data(), control_at + own.msg_controllen};
  size_t size = 0;
  for (size_t i = 0; i < own.msg_iovlen; ++i) size += own.msg_iov[i].iov_len;
  return make_carelessly(request, size);
}

}  // extern "C"
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
