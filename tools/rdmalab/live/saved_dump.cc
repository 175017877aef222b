// SPDX-License-Identifier: GPL-2.0
#include <sstream>
#include <unordered_set>

#include "base/codec.h"
#include "base/error.h"
#include "live/record.h"

namespace rdmalab {
namespace {

constexpr const char* kAdvice = "save the output of \"rdma res show qp -r -j\"";
// As for any netlink attribute.
constexpr size_t kLargestPart = UINT16_MAX;

// Takes a name or a record off the packed form, in which each follows its 16-bit length.
std::string_view take_part(std::string_view& packed) {
  const size_t size = static_cast<uint8_t>(packed[0]) | static_cast<uint8_t>(packed[1]) << 8;
  const std::string_view part = packed.substr(2, size);
  packed.remove_prefix(2 + size);
  return part;
}

// Packs the objects of one JSON document as the parser meets them. A tree of JSON values would
// take 16 bytes for each byte of a record.
class Packer : public nlohmann::json_sax<Json> {
 public:
  // `packed` must have room for all, because views of it are kept.
  explicit Packer(std::string& packed) : packed_(packed) {}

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
    if (--depth_ == 0) pack();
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

  void pack() {
    if (!name_) throw Error("this JSON is not from rdma; {}", kAdvice);
    if (!data_) throw Error("this dump was made without -r; {}", kAdvice);
    const size_t start = packed_.size();
    for (const std::string& part : {*name_, *data_})
      packed_ +=
          std::string{static_cast<char>(part.size()), static_cast<char>(part.size() >> 8)} + part;
    // Unless a link is named, iproute2 asks for QPs once for the device and once for each port.
    // Only a record with its port in it is surely the same QP again: each port has a QP1.
    if (kind_of(*data_) == "qp" && data_->size() >= sizeof(rdma_raw_qp) &&
        !qps_.insert(std::string_view(packed_).substr(start)).second) {
      packed_.resize(start);
    }
    name_ = data_ = std::nullopt;
    key_.clear();
  }

  std::string& packed_;
  std::unordered_set<std::string_view> qps_;
  size_t depth_ = 0;  // within an object of the dump
  std::string key_;
  std::optional<std::string> name_, data_;
};

}  // namespace

RawObjects parse_saved_dump(const std::string& file, std::string text) {
  // A byte takes at least two characters, and a name as many as it has.
  const auto packed = std::make_shared<std::string>();
  packed->reserve(text.size() + 8);
  std::istringstream stream(std::move(text));
  if ((stream >> std::ws).eof()) throw Error("{} is empty; {}", file, kAdvice);
  if (stream.peek() != '[' && stream.peek() != '{')
    throw Error("{} is not JSON; {}", file, kAdvice);

  try {
    while (!(stream >> std::ws).eof()) {
      Packer packer(*packed);
      Json::sax_parse(stream, &packer, Json::input_format_t::json, false);
    }
  } catch (const std::invalid_argument& error) {
    throw Error("{} is {}: {}", file, stream.eof() ? "cut short" : "not valid JSON", error.what());
  } catch (const Error& error) {
    throw Error("{}: {}", file, error.what());
  }
  return [packed](const RawVisitor& visit) {
    for (std::string_view rest = *packed; !rest.empty();)
      visit({printable(take_part(rest)), std::string(take_part(rest))});
  };
}

}  // namespace rdmalab
