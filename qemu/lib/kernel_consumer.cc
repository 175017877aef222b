// SPDX-License-Identifier: GPL-2.0
#include "lib/kernel_consumer.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <infiniband/ib.h>
#include <sys/ioctl.h>

namespace rdmalab::test {
namespace {

Fd open_module(const std::string& name) {
  load_module(name);
  return open_file("/dev/" + name, O_RDWR);
}

lab_cm_addresses both(const sockaddr_storage& source, const sockaddr_storage& destination) {
  lab_cm_addresses addresses{};
  std::memcpy(addresses.source, &source, sizeof(source));
  std::memcpy(addresses.destination, &destination, sizeof(destination));
  return addresses;
}

}  // namespace

KernelClient::KernelClient(const std::string& device, Filter filter, int add_result)
    : fd_(open_module("lab_client")) {
  device.copy(setup_.device, sizeof(setup_.device) - 1);
  setup_.has_filter = filter != Filter::kNone ? 1 : 0;
  setup_.add_result = add_result;
  set_answer(filter == Filter::kAccepts);
}

void KernelClient::set_answer(bool answer) {
  setup_.answer = answer ? 1 : 0;
  checked(ioctl(fd(), LAB_CLIENT_SETUP, &setup_), "LAB_CLIENT_SETUP");
}

Errno KernelClient::enrol() {
  return Errno::of(ioctl(fd(), LAB_CLIENT_REGISTER));
}

Errno KernelClient::withdraw() {
  return Errno::of(ioctl(fd(), LAB_CLIENT_UNREGISTER));
}

lab_client_counts KernelClient::counts() const {
  lab_client_counts counts{};
  checked(ioctl(fd(), LAB_CLIENT_COUNTS, &counts), "LAB_CLIENT_COUNTS");
  return counts;
}

KernelCmId::KernelCmId(ibv_qp_type type) : fd_(open_module("lab_cm")) {
  call(LAB_CM_CREATE, type).check("rdma_create_id");
}

Errno KernelCmId::call(unsigned long command, unsigned long argument) {
  return Errno::of(ioctl(fd_.get(), command, argument));
}

Errno KernelCmId::listen(const sockaddr_storage& local) {
  const lab_cm_addresses addresses = both(local, {});
  return Errno::of(ioctl(fd_.get(), LAB_CM_LISTEN, &addresses));
}

void KernelCmId::resolve_address(const sockaddr_storage& destination,
                                 const sockaddr_storage& source) {
  const lab_cm_addresses addresses = both(source, destination);
  checked(ioctl(fd_.get(), LAB_CM_RESOLVE_ADDR, &addresses), "rdma_resolve_addr");
  expect(RDMA_CM_EVENT_ADDR_RESOLVED);
}

void KernelCmId::resolve(const sockaddr_storage& destination) {
  resolve_address(destination);
  start_route().check("rdma_resolve_route");
  expect(RDMA_CM_EVENT_ROUTE_RESOLVED);
}

lab_cm_event KernelCmId::next_event() {
  lab_cm_event event{};
  checked(ioctl(fd_.get(), LAB_CM_NEXT_EVENT, &event), "waiting for a CM event");
  return event;
}

lab_cm_event KernelCmId::expect(rdma_cm_event_type type) {
  const lab_cm_event event = next_event();
  if (event.event != type) {
    throw Error("got {} with status {} in place of {}",
                rdma_event_str(static_cast<rdma_cm_event_type>(event.event)), event.status,
                rdma_event_str(type));
  }
  return event;
}

int KernelCmId::qp_sl() const {
  return checked(ioctl(fd_.get(), LAB_CM_QP_SL), "ib_query_qp");
}

int KernelCmId::ah_sl(unsigned sl) const {
  return checked(ioctl(fd_.get(), LAB_CM_AH_SL, static_cast<unsigned long>(sl)), "rdma_query_ah");
}

int KernelCmId::port() const {
  return checked(ioctl(fd_.get(), LAB_CM_PORT), "LAB_CM_PORT");
}

std::optional<std::string> reject_data(const lab_cm_event& event) {
  if (event.has_reject_data != 0)
    return std::string(event.reject_data, event.reject_data + event.reject_data_len);
  if (event.reject_data_len != 0)
    throw Error("the helper gave NULL with a length of {}", event.reject_data_len);
  return std::nullopt;
}

sockaddr_storage ib_address(const std::string& gid) {
  sockaddr_storage storage{};
  auto* address = reinterpret_cast<sockaddr_ib*>(&storage);
  address->sib_family = AF_IB;
  address->sib_pkey = 0xffff;
  inet_pton(AF_INET6, gid.c_str(), &address->sib_addr);
  address->sib_sid = htobe64(RDMA_IB_IP_PS_TCP);
  address->sib_sid_mask = htobe64(RDMA_IB_IP_PS_MASK);
  return storage;
}

}  // namespace rdmalab::test
