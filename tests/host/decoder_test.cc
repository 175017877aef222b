// SPDX-License-Identifier: GPL-2.0
// "rdmalab res" on a machine without RDMA.

#include <rdma/rdma_raw_dump.h>

#include <random>

#include "base/codec.h"
#include "host/tool.h"
#include "live/record_layout.h"
#include "live/saved_dump.h"
#include "report/object_view.h"

namespace rdmalab {
namespace {

using testing::ContainsRegex;

struct Sample {
  unsigned driver, kind;
};

std::vector<Sample> every_layout() {
  std::vector<Sample> all;
  for (const unsigned driver : {RDMA_RAW_DRIVER_RXE, RDMA_RAW_DRIVER_SIW}) {
    for (const auto& [kind, name] : kind_names())
      all.push_back({driver, static_cast<unsigned>(kind)});
  }
  return all;
}

std::string random_record(Sample sample, std::mt19937& random, size_t extra = 0) {
  std::string bytes(find_layout(sample.driver, sample.kind)->size + extra, '\0');
  for (char& byte : bytes) byte = static_cast<char>(random());
  const rdma_raw_hdr header{RDMA_RAW_MAGIC,
                            static_cast<uint16_t>(extra > 0 ? 2 : 1),
                            static_cast<uint8_t>(sample.driver),
                            static_cast<uint8_t>(sample.kind),
                            7,
                            static_cast<uint32_t>(bytes.size())};
  std::memcpy(bytes.data(), &header, sizeof(header));
  return bytes;
}

Json as_iproute2(const std::string& bytes) {
  return Json::array({{{"ifindex", 0},
                       {"ifname", "dev0"},
                       {"data", std::vector<uint8_t>(bytes.begin(), bytes.end())}}});
}

TEST(Decoder, EveryByteButTheReservedOnesIsInOneField) {
  std::mt19937 random(1);
  for (const Sample sample : every_layout()) {
    const std::string record = random_record(sample, random);
    const Json before = Json::array({decode_record(record)});
    size_t unread = 0;
    for (size_t at = sizeof(rdma_raw_hdr); at < record.size(); ++at) {
      std::string changed = record;
      changed[at] = record[at] != 0 ? '\0' : '\1';
      size_t differing = 0;
      const Json after = decode_record(changed);
      for (const auto& field : after.items())
        differing += field.value() != before[0][field.key()] ? 1 : 0;

      ASSERT_LE(differing, 1U);
      ASSERT_TRUE(differing == 0 || unread == 0) << "a gap before byte " << at << " of " << before;
      unread += 1 - differing;
    }
    EXPECT_LT(unread, 8U) << before;
  }
}

TEST(Decoder, NewerRecordKeepsItsFieldsAndShowsTheRest) {
  std::mt19937 random(2);
  for (const Sample sample : every_layout()) {
    std::string record = random_record(sample, random, 8);
    record.replace(record.size() - 8, 8, "\x01\x23\x45\x67\x89\xab\xcd\xef");

    const Json object = decode_record(record);

    EXPECT_EQ(object["extra"], "0123456789abcdef");
    EXPECT_EQ(object.size(), 5 + find_layout(sample.driver, sample.kind)->fields.size());
  }
}

TEST(Decoder, RecordOrFileCutAnywhereIsRefused) {
  std::mt19937 random(3);
  const std::string record = random_record({RDMA_RAW_DRIVER_RXE, RDMA_RAW_KIND_QP}, random);
  const std::string file = as_iproute2(record).dump();

  for (size_t size = 4; size < record.size(); ++size)
    EXPECT_THAT(error_of([&] { decode_record(record.substr(0, size)); }), HasSubstr("cut short"));
  for (size_t size = 1; size < file.size(); ++size)
    EXPECT_THAT(error_of([&] { parse_saved_dump("f", file.substr(0, size)); }),
                HasSubstr("f is cut short"));
}

TEST(Decoder, SavedRecordsComeBackWholeInAnyStyle) {
  std::mt19937 random(4);
  for (const Sample sample : every_layout()) {
    const std::string record = random_record(sample, random);
    const Json saved = as_iproute2(record);
    for (const std::string& text :
         {saved.dump(), "\xef\xbb\xbf" + replace_all(saved.dump(4), "\n", "\r\n"),
          "[]\n" + saved.dump() + "\n", Json::array({saved}).dump()}) {
      const RawObjects objects = parse_saved_dump("f", as_plain_text(text));

      ASSERT_EQ(objects.size(), 1U);
      EXPECT_EQ(objects[0].bytes, record);
    }
  }
}

TEST(Decoder, ChangesNameTheFieldsAndWhatCameAndWent) {
  const auto cq = [](int id, int count) {
    return Json{{"dev", "d"}, {"kind", "cq"}, {"id", id}, {"count", count}};
  };
  Strings seen;

  for (const Json& change :
       changes_between({cq(1, 0), cq(2, 0), cq(3, 0)}, {cq(2, 0), cq(3, 4), cq(10, 0)}))
    seen.push_back(describe_change(change));

  EXPECT_THAT(seen, testing::ElementsAre("d cq 3: count 0 -> 4", "d cq 10: new", "d cq 1: gone"));
}

TEST(ResCommand, PrintsAnotherDriversDataAsHex) {
  EXPECT_THAT(lab({"res", "qp", "--from", "-"}, R"([{"ifname":"mlx5_0","data":[0,4,255,16]}])").out,
              ContainsRegex("mlx5_0 +unknown +0004ff10"));
}

TEST(ResCommand, IdLeavesOutRecordsThatDoNotSayTheirs) {
  const Output output =
      lab({"res", "cq", "--id", "999", "--from", "-"}, R"([{"ifname":"hw0","data":[1,2,3,4]}])");

  EXPECT_THAT(output, FailsSaying(kExitLabError, "do not say their id"));
  EXPECT_EQ(output.out, "");
}

rdma_raw_rxe_qp ready_qp() {
  rdma_raw_rxe_qp record{};
  record.qp.hdr = {RDMA_RAW_MAGIC, 1, RDMA_RAW_DRIVER_RXE, RDMA_RAW_KIND_QP, 1, sizeof(record)};
  record.qp.type = 2;
  record.qp.state = 3;
  record.qp.port = 1;
  record.retry_cnt = record.retry_left = record.rnr_retry = record.rnr_retry_left = 6;
  return record;
}

std::string bytes_of(const rdma_raw_rxe_qp& record) {
  return {reinterpret_cast<const char*>(&record), sizeof(record)};
}

TEST(ResCommand, KeepsTheQp1OfEachPortAndDropsOnlyRepeats) {
  rdma_raw_rxe_qp record = ready_qp();
  Json saved = Json::array();
  for (const int port : {1, 2, 1, 2}) {
    record.qp.port = static_cast<uint8_t>(port);
    saved.push_back(as_iproute2(bytes_of(record))[0]);
  }
  const std::string table = lab({"res", "--from", "-"}, saved.dump()).out;

  EXPECT_EQ(lines(table).size(), 3U);
  EXPECT_THAT(table, ContainsRegex("driver +port .*\ndev0 +1 +rxe +1 .*\ndev0 +1 +rxe +2 "));
}

TEST(Decoder, GivesOneReasonWhyAQpIsStuck) {
  rdma_raw_rxe_qp qp = ready_qp();
  const auto reason = [&] { return decode_object({"dev0", bytes_of(qp)})["reason"]; };

  EXPECT_EQ(reason(), nullptr);
  qp.qp.sq.count = qp.req_psn = 1;
  EXPECT_EQ(reason(), "waiting for an acknowledgement");
  qp.req_wait = RDMA_RAW_RXE_WAIT_ACK;
  EXPECT_EQ(reason(), "window full");
  qp.retry_left = 5;
  EXPECT_EQ(reason(), "retransmitting to a silent peer");
  qp.req_wait |= RDMA_RAW_RXE_WAIT_RNR_TIMER;
  EXPECT_EQ(reason(), "waiting for a receive at the peer");
  qp.qp.state = 6;
  EXPECT_EQ(reason(), "in the error state");
  qp.retry_left = 0;
  EXPECT_EQ(reason(), "failed: the peer stayed silent");
}

using ResMemory = WithFolder;

// The limit is on the program's data, so it holds whatever else the machine is doing.
TEST_F(ResMemory, ThreeTimesTheFileIsEnoughAndTooLittleIsAnError) {
  rdma_raw_rxe_qp record = ready_qp();
  std::string text = "[";
  for (; text.size() < 6 << 20; ++record.qp.hdr.id)
    text += as_iproute2(bytes_of(record))[0].dump() + ",";
  text.back() = ']';
  // What the libraries take differs between systems.
  size_t idle = 0;
  while (capture({{"prlimit", fmt::format("--data={}", idle += 1 << 20), tool(), "--version"}})
             .status != 0)
    ASSERT_LT(idle, 100U << 20);
  const auto within = [&](size_t bytes, const char* form) {
    return capture({{"prlimit", fmt::format("--data={}", idle + bytes), tool(), "res", form,
                     "--from", write("dump", text)}});
  };

  for (const char* form : {"qp", "--json"}) {
    const Output output = within(3 * text.size(), form);
    EXPECT_THAT(output, ExitsWith(0));
    EXPECT_TRUE(contains(output.out, fmt::format(" {}", record.qp.hdr.id - 1)));
  }
  EXPECT_THAT(within(text.size() / 2, "--json"), FailsSaying(kExitLabError, "out of memory"));
}

TEST(ResCommand, NamesWhatIsWrongWithForeignInput) {
  const std::map<std::string, std::string> inputs = {
      {"", "is empty"},
      {"link rxe0/1 lqpn 1", "is not JSON"},
      {R"({"name":"x"})", "not from rdma"},
      {R"([{"ifname":"rxe0","lqpn":1}])", "without -r"},
      {R"([{"ifname":"rxe0","data":[256]}])", "not a list of bytes"},
      {R"([{"ifname":"rxe0","data":[82,68,77,80]}])", "cut short"},
      {"[,]", "not valid JSON"},
      {std::string(100'000, '['), "cut short"}};
  for (const auto& [text, cause] : inputs)
    EXPECT_THAT(lab({"res", "--from", "-"}, text), FailsSaying(kExitLabError, cause));
  EXPECT_THAT(lab({"res", "pd"}), FailsSaying(kExitLabError, "qp, cq, mr, srq"));
}

// iproute2 saved these from real guests, and every later version must read them.
TEST(ResCommand, ReadsTheDumpsOfFormatOne) {
  const fs::path saved = install::data("tests/host/dumps/format-1.json");

  EXPECT_THAT(lab({"res", "qp", "--from", saved}).out,
              ContainsRegex("rxe0 +[0-9]+ +rxe +RC +RTS +3 .*siw0 +[0-9]+ +siw +RC +RTS .* 7174 "));
  EXPECT_THAT(lab({"res", "mr", "--dev", "siw0", "--from", saved}).out,
              ContainsRegex("user +yes +0x[0-9a-f]+ +64 .*local-write,remote-write,remote-read"));
  EXPECT_THAT(lab({"res", "cq", "--from", saved}).out,
              ContainsRegex("rxe0 +[0-9]+ +rxe +0 +63 +2 +any"));
}

}  // namespace
}  // namespace rdmalab
