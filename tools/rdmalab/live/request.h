// SPDX-License-Identifier: GPL-2.0
// A netlink request over libmnl. The tool, the agent and the tests share it.
#pragma once

#include <libmnl/libmnl.h>
#include <rdma/rdma_netlink.h>

#include <cerrno>
#include <functional>
#include <memory>
#include <string>
#include <system_error>
#include <vector>

namespace rdmalab::netlink {

class Request {
 public:
  using Reader = std::function<void(const nlmsghdr&)>;

  Request(unsigned type, unsigned flags) {
    nlmsghdr* message = mnl_nlmsg_put_header(buffer_.data());
    message->nlmsg_type = static_cast<uint16_t>(type);
    message->nlmsg_flags = static_cast<uint16_t>(NLM_F_REQUEST | flags);
    message->nlmsg_seq = 1;
  }

  nlmsghdr* get() { return reinterpret_cast<nlmsghdr*>(buffer_.data()); }

  template <typename Header>
  Header& header() {
    return *static_cast<Header*>(mnl_nlmsg_put_extra_header(get(), sizeof(Header)));
  }

  void put(uint16_t type, uint32_t value) { mnl_attr_put_u32(get(), type, value); }
  void put(uint16_t type, const std::string& text) {
    if (!mnl_attr_put_strz_check(get(), buffer_.size(), type, text.c_str()))
      throw std::system_error(ENAMETOOLONG, std::generic_category(), text);
  }

  // Passes each reply to `read`, up to the acknowledgement or the end of a dump.
  // Returns 0 or the kernel's errno.
  int try_send(int family, const Reader& read = {}) {
    const std::unique_ptr<mnl_socket, decltype(&mnl_socket_close)> socket(
        mnl_socket_open2(family, SOCK_CLOEXEC), mnl_socket_close);
    if (!socket || mnl_socket_sendto(socket.get(), get(), get()->nlmsg_len) < 0) return errno;

    std::vector<char> reply(kLargestReply);
    for (;;) {
      auto left = static_cast<int>(mnl_socket_recvfrom(socket.get(), reply.data(), reply.size()));
      if (left < 0) return errno;
      // Not mnl_cb_run(), which drops the error that ends a dump.
      for (auto* message = reinterpret_cast<nlmsghdr*>(reply.data()); mnl_nlmsg_ok(message, left);
           message = mnl_nlmsg_next(message, &left)) {
        if (message->nlmsg_type == NLMSG_ERROR || message->nlmsg_type == NLMSG_DONE)
          return -*static_cast<const int*>(mnl_nlmsg_get_payload(message));
        if (read) read(*message);
      }
    }
  }

  void send(int family, const std::string& what, const Reader& read = {}) {
    if (const int error = try_send(family, read); error != 0)
      throw std::system_error(error, std::generic_category(), what);
  }

 private:
  static constexpr size_t kLargestReply = 32768;
  std::vector<char> buffer_ = std::vector<char>(4096);
};

// As "rdma link add".
inline void new_rdma_link(const std::string& name, const std::string& driver,
                          const std::string& netdev) {
  Request request(RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, RDMA_NLDEV_CMD_NEWLINK), NLM_F_ACK);
  request.put(RDMA_NLDEV_ATTR_DEV_NAME, name);
  request.put(RDMA_NLDEV_ATTR_LINK_TYPE, driver);
  request.put(RDMA_NLDEV_ATTR_NDEV_NAME, netdev);
  request.send(NETLINK_RDMA, "cannot add the device " + name);
}

// The request of "rdma link del".
inline Request delete_rdma_link(uint32_t index) {
  Request request(RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, RDMA_NLDEV_CMD_DELLINK), NLM_F_ACK);
  request.put(RDMA_NLDEV_ATTR_DEV_INDEX, index);
  return request;
}

}  // namespace rdmalab::netlink
