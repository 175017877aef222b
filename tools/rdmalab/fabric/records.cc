// SPDX-License-Identifier: GPL-2.0
#include <charconv>
#include <tuple>

#include "base/codec.h"
#include "base/error.h"
#include "fabric/topology.h"
#include "rdmasim/ib/limits.h"

namespace rdmalab {
namespace {

constexpr size_t kLongestDescription = 64;
constexpr size_t kLongestQuote = 40;

// What is left of a line. Blanks may come before any piece.
class Cursor {
 public:
  explicit Cursor(std::string_view line) : rest_(line) {}

  bool take(std::string_view text) {
    skip_blanks();
    const bool there = rest_.starts_with(text);
    if (there) rest_.remove_prefix(text.size());
    return there;
  }

  void expect(std::string_view text) {
    if (!take(text)) fail(fmt::format("'{}'", text));
  }

  template <typename Number>
  Number number(const char* what, int base = 10) {
    skip_blanks();
    if (base == 16) take("0x");
    Number value = 0;
    const auto [end, error] = std::from_chars(rest_.begin(), rest_.end(), value, base);
    if (error != std::errc()) fail(what);
    rest_ = {end, rest_.end()};
    return value;
  }

  std::string quoted(const char* what) {
    if (!take("\"") || !contains(rest_, "\"")) fail(what);
    std::string text(rest_.substr(0, rest_.find('"')));
    rest_.remove_prefix(text.size() + 1);
    return text;
  }

  // "[3]", then perhaps the number on a chassis's panel, and the port's GUID.
  std::pair<unsigned, uint64_t> port() {
    expect("[");
    const auto value = number<unsigned>("the number of a port");
    expect("]");
    if (take("[ext")) {
      number<unsigned>("the number of a port");
      expect("]");
    }
    return {value, guid_in_brackets()};
  }

  uint64_t guid_in_brackets() {
    if (!take("(")) return 0;
    const auto guid = number<uint64_t>("a GUID", 16);
    expect(")");
    return guid;
  }

  bool at_end() {
    skip_blanks();
    return rest_.empty() || rest_[0] == '#';
  }

  void expect_end() {
    if (!at_end()) fail("the end of the line, or '#'");
  }

  // The text in quotes in the comment.
  std::string description() const {
    const size_t first = rest_.find('"');
    const size_t last = rest_.rfind('"');
    return first == last ? "" : std::string(rest_.substr(first + 1, last - first - 1));
  }

  [[noreturn]] void fail(const std::string& wanted) const {
    throw Error("expected {}, but found {}", wanted,
                rest_.empty() ? "the end of the line"
                              : "\"" + printable(rest_.substr(0, kLongestQuote)) + "\"");
  }

 private:
  void skip_blanks() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t"), rest_.size()));
  }

  std::string_view rest_;
};

// "S-0002c90200423b10" names a node by its GUID, unless a name map was used.
uint64_t guid_in(const std::string& id) {
  uint64_t guid = 0;
  const char* end = id.data() + id.size();
  if (id.size() != 18 || id[1] != '-' || std::from_chars(&id[2], end, guid, 16).ptr != end)
    return 0;
  return guid;
}

class Parser {
 public:
  void read(size_t number, std::string_view text) {
    Cursor line(text);
    // The last three are the headings of "ibnetdiscover --grouping".
    if (line.at_end() || line.take("vendid") || line.take("devid") || line.take("Chassis") ||
        line.take("Non-Chassis") || line.take("Hostname:")) {
      return;
    }
    if (line.take("sysimgguid")) {
      next_.system_guid = assigned_guid(line);
    } else if (line.take("switchguid") || line.take("caguid") || line.take("rtguid")) {
      next_.guid = assigned_guid(line);
    } else if (line.take("Switch")) {
      read_node(number, line, true);
    } else if (line.take("Ca") || line.take("Hca") || line.take("Rt")) {
      read_node(number, line, false);
    } else if (Cursor(line).take("[")) {
      read_port(number, line);
    } else {
      line.fail("a line of ibnetdiscover's usual output, such as 'Switch', 'Ca' or '[1]'");
    }
    line.expect_end();
  }

  std::vector<NodeRecord> records;

 private:
  static uint64_t assigned_guid(Cursor& line) {
    line.expect("=");
    const auto guid = line.number<uint64_t>("a GUID", 16);
    line.guid_in_brackets();
    return guid;
  }

  void read_node(size_t number, Cursor& line, bool is_switch) {
    NodeRecord node = std::exchange(next_, {});
    node.line = number;
    node.is_switch = is_switch;
    node.port_count = line.number<unsigned>("the count of ports");
    if (node.port_count < 1 || node.port_count > SIMIB_MAX_PORTS)
      throw Error("a node has 1 to {} ports, not {}", SIMIB_MAX_PORTS, node.port_count);
    node.id = line.quoted("the node's name in quotes");
    if (node.guid == 0) node.guid = guid_in(node.id);
    const std::string description = line.description();
    node.description =
        printable(description.empty() ? node.id : description).substr(0, kLongestDescription);
    if (is_switch && ++switches_ > SIMIB_MAX_SWITCHES)
      throw Error("the limit is {} switches", SIMIB_MAX_SWITCHES);
    if (!is_switch && ++adapters_ > SIMIB_MAX_ADAPTERS)
      throw Error("the limit is {} adapters", SIMIB_MAX_ADAPTERS);
    records.push_back(node);
  }

  void read_port(size_t number, Cursor& line) {
    if (records.empty()) throw Error("a port comes before any 'Switch' or 'Ca' line");
    PortRecord port{number};
    std::tie(port.number, port.guid) = line.port();
    if (port.number < 1 || port.number > records.back().port_count)
      throw Error("\"{}\" has no port {}", printable(records.back().id), port.number);
    port.peer = line.quoted("the name of the node at the other end, in quotes");
    std::tie(port.peer_port, port.peer_guid) = line.port();
    records.back().ports.push_back(port);
  }

  NodeRecord next_;
  unsigned switches_ = 0, adapters_ = 0;
};

}  // namespace

std::vector<NodeRecord> parse_records(const std::string& file, std::string_view text) {
  Parser parser;
  size_t number = 0;
  for (const std::string& line : split(as_plain_text(text), '\n')) {
    try {
      parser.read(++number, line);
    } catch (const Error& error) {
      throw Error("{}:{}: {}", file, number, error.what());
    }
  }
  if (parser.records.empty())
    throw Error("{} describes no node; save the output of ibnetdiscover in it", file);
  return std::move(parser.records);
}

}  // namespace rdmalab
