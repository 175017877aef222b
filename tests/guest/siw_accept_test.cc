// SPDX-License-Identifier: GPL-2.0
#include <linux/sockios.h>
#include <sys/ioctl.h>

#include "guest/matchers.h"
#include "lib/cm.h"
#include "lib/tcp.h"

namespace rdmalab::test {
namespace {

using namespace std::string_literals;

// RFC 5044: revision 1, with no markers, CRC or private data.
const std::string kMpaRequest = "MPA ID Req Frame\0\1\0\0"s;

const std::string kFirstSend =
    "\0\x18"            // length
    "\x41\x43\0\0\0\0"  // the last segment of an untagged Send
    "\0\0\0\0"          // queue
    "\0\0\0\1"          // message number
    "\0\0\0\0"          // offset
    "early!"
    "\0\0"        // padding
    "\0\0\0\0"s;  // CRC

bool all_is_acknowledged(const Fd& stream) {
  int waiting = 0;
  checked(ioctl(stream.get(), SIOCOUTQ, &waiting), "SIOCOUTQ");
  return waiting == 0;
}

using SiwAccept = OnFabric;
RUN_ON_FABRICS(SiwAccept, "iwarp");

// A real peer hits the gap after the reply only by chance. One that does not wait for the reply
// leaves the socket in the same state every time.
TEST_P(SiwAccept, ReadsASendThatCameBeforeTheQpHadTheSocket) {
  Listener server;
  const Fd peer = tcp_connect(server.where());
  write_all(peer.get(), kMpaRequest, "request");
  const auto passive = server.next_request();
  write_all(peer.get(), kFirstSend, "send");
  ASSERT_TRUE(eventually([&] { return all_is_acknowledged(peer); }));

  rdma_conn_param parameters = passive->make_qp();
  Resources& own = passive->resources();
  own.post_receive(passive->qp());
  checked(rdma_accept(passive->get(), &parameters), "rdma_accept");

  const uint32_t length = own.complete().byte_len;
  EXPECT_EQ(own.buffer().substr(0, length), "early!");
}

}  // namespace
}  // namespace rdmalab::test
