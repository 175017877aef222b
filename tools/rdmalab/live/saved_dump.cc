// SPDX-License-Identifier: GPL-2.0
#include "live/saved_dump.h"

#include <set>
#include <sstream>

#include "base/codec.h"
#include "base/error.h"

namespace rdmalab {
namespace {

constexpr const char* kAdvice = "save the output of \"rdma res show qp -r -j\"";
// As for any netlink attribute.
constexpr size_t kLargestPart = UINT16_MAX;

// Takes the objects of one JSON document as the parser meets them. A tree of JSON values would
// take 16 bytes for each byte of a record.
class DumpReader : public nlohmann::json_sax<Json> {
 public:
  explicit DumpReader(RawObjects& objects) : objects_(objects) {}

  bool null() override { return other(); }
  bool boolean(bool) override { return other(); }
  bool number_integer(number_integer_t) override { return other(); }
  bool number_float(number_float_t, const string_t&) override { return other(); }
  bool binary(binary_t&) override { return other(); }
  bool number_unsigned(number_unsigned_t value) override {
    if (key_ != "data" || depth_ != 2 || value > UINT8_MAX) return other();
    if (data_->size() == kLargestPart) throw Error("a record is longer than netlink allows");
    *data_ += static_cast<char>(value);
    return true;
  }
  bool string(string_t& value) override {
    if (key_ != "ifname" || depth_ != 1) return other();
    if (value.size() > kLargestPart) throw Error("a name is longer than netlink allows");
    name_ = value;
    return true;
  }
  bool key(string_t& name) override {
    if (depth_ == 1) key_ = name;
    return true;
  }
  // Some versions of iproute2 put each device's objects in a list of their own.
  bool start_array(size_t) override {
    if (depth_ == 0) return true;
    if (key_ == "data") depth_ == 1 ? !data_.emplace().empty() : other();
    return ++depth_ > 0;
  }
  bool end_array() override { return depth_ == 0 || --depth_ > 0; }
  bool start_object(size_t) override { return (depth_ == 0 || other()) && ++depth_ > 0; }
  bool end_object() override {
    if (--depth_ == 0) add_object();
    return true;
  }
  bool parse_error(size_t, const std::string&, const Json::exception& error) override {
    const std::string cause = printable(std::string_view(error.what()).substr(0, 200));
    throw std::invalid_argument(cause.substr(cause.find(']') + 2));
  }

 private:
  // A value that is of no use to us.
  bool other() const {
    if (depth_ == 0) throw Error("this JSON is not from rdma; {}", kAdvice);
    if (key_ == "data") throw Error("an object's \"data\" is not a list of bytes");
    return true;
  }

  void add_object() {
    if (!name_) throw Error("this JSON is not from rdma; {}", kAdvice);
    if (!data_) throw Error("this dump was made without -r; {}", kAdvice);
    const RawObject& raw =
        objects_.emplace_back(RawObject{printable(*name_), *data_, id_in(*data_)});
    // Unless a link is named, iproute2 asks for QPs once for the device and once for each port.
    // Only a record with its port in it is surely the same QP again: each port has a QP1.
    if (kind_of(raw.bytes) == "qp" && raw.bytes.size() >= sizeof(rdma_raw_qp) &&
        !qps_.emplace(raw.device, raw.bytes).second)
      objects_.pop_back();
    name_ = data_ = std::nullopt;
    key_.clear();
  }

  RawObjects& objects_;
  std::set<std::pair<std::string_view, std::string_view>> qps_;
  size_t depth_ = 0;  // within an object of the dump
  std::string key_;
  std::optional<std::string> name_, data_;
};

}  // namespace

RawObjects parse_saved_dump(const std::string& file, std::string text) {
  std::istringstream stream(std::move(text));
  if ((stream >> std::ws).eof()) throw Error("{} is empty; {}", file, kAdvice);
  if (stream.peek() != '[' && stream.peek() != '{')
    throw Error("{} is not JSON; {}", file, kAdvice);

  RawObjects objects;
  try {
    while (!(stream >> std::ws).eof()) {
      DumpReader reader(objects);
      Json::sax_parse(stream, &reader, Json::input_format_t::json, false);
    }
  } catch (const std::invalid_argument& error) {
    throw Error("{} is {}: {}", file, stream.eof() ? "cut short" : "not valid JSON", error.what());
  } catch (const Error& error) {
    throw Error("{}: {}", file, error.what());
  }
  return objects;
}

}  // namespace rdmalab
