// SPDX-License-Identifier: GPL-2.0
#include "fabric/records.h"

#include <charconv>
#include <map>
#include <tuple>

#include "base/codec.h"
#include "base/error.h"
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

  // Up to a blank or a comment.
  std::string word() {
    skip_blanks();
    std::string text(rest_.substr(0, rest_.find_first_of(" \t#")));
    rest_.remove_prefix(text.size());
    return text;
  }

  bool has_next(std::string_view text) const { return Cursor(*this).take(text); }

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

  // What follows that text, or else all of the comment.
  Strings last_words() const { return words(rest_.substr(rest_.rfind('"') + 1)); }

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
  return id.size() == 18 && id[1] == '-' ? parse_guid(id.substr(2)) : 0;
}

// ibsim's "Dump" has a line for every port, which begins with the port's GUID.
bool is_dumped_port(Cursor line) {
  const std::string guid = line.word();
  return !guid.empty() && guid.find_first_not_of("0123456789abcdef") == std::string::npos &&
         line.has_next("[");
}

// What ibsim prints as it starts and ends, around a dump.
bool is_ibsims_greeting(Cursor line, std::string_view text) {
  return line.take("parsing:") || line.take("Network simulator") || line.take("Max") ||
         line.take("Exiting") || (contains(text, ": parsed ") && text.ends_with(" lines"));
}

class Parser {
 public:
  void read(size_t number, std::string_view text) {
    number_ = number;
    Cursor line(text);
    line.take("sim>");
    // The last three are the headings of "ibnetdiscover --grouping".
    if (line.at_end() || line.take("vendid") || line.take("devid") || line.take("Chassis") ||
        line.take("Non-Chassis") || line.take("Hostname:")) {
      return;
    }
    // The second is the progress of "ibnetdiscover -s".
    if (is_ibsims_greeting(line, text) || (contains(text, " -> ") && contains(text, "} portnum ")))
      return;
    if (line.take("ibwarn:") ||
        (contains(text, ".c:") && contains(text, "; ") && !contains(text, "#")))
      return note("passing over ibnetdiscover's warnings; the fabric may lack what it missed");
    if (line.take("do ") || line.take("do\t") || line.take("pdebug"))
      return note("passing over ibsim's commands");
    if (line.take("include") || line.take("module") || line.take("@"))
      throw Error("the lab lacks ibsim's includes, modules and aliases; save what its Dump prints");
    if (is_dumped_port(line)) return read_dumped_port(line);
    read_statement(line);
    line.expect_end();
  }

  std::vector<NodeRecord> records;
  std::map<std::string, size_t> notes;  // each with the first line that it is for

 private:
  void note(const std::string& text) { notes.emplace(text, number_); }

  void read_statement(Cursor& line) {
    for (const char* key : {"width", "speed", "extspeed"}) {
      if (!line.take(key)) continue;
      line.expect("=");
      return read_kind_mask(key[0], line.word(), usual_kind_);
    }
    if (line.take("sysimgguid")) {
      next_.system_guid = assigned_guid(line);
    } else if (line.take("switchguid") || line.take("caguid") || line.take("rtguid")) {
      next_.guid = assigned_guid(line);
    } else if (line.take("hcaguids")) {
      next_.guid = assigned_guid(line);
      note("only the next node gets its GUID from this line");
    } else if (line.take("Switch")) {
      read_node(line, true);
    } else if (line.take("Ca") || line.take("Hca") || line.take("Rt") || line.take("Router")) {
      read_node(line, false);
    } else if (line.has_next("[")) {
      read_port(line);
    } else {
      line.fail("a line of ibnetdiscover's usual output, such as 'Switch', 'Ca' or '[1]'");
    }
  }

  static uint64_t assigned_guid(Cursor& line) {
    line.expect("=");
    const auto guid = line.number<uint64_t>("a GUID", 16);
    line.guid_in_brackets();
    return guid;
  }

  void read_node(Cursor& line, bool is_switch) {
    NodeRecord node = std::exchange(next_, {});
    node.line = number_;
    node.is_switch = is_switch;
    node.port_count = line.number<unsigned>("the count of ports");
    if (node.port_count < 1 || node.port_count > SIMIB_MAX_PORTS)
      throw Error("a node has 1 to {} ports, not {}", SIMIB_MAX_PORTS, node.port_count);
    node.id = line.quoted("the node's name in quotes");
    if (line.take("nodeguid")) node.guid = line.number<uint64_t>("a GUID", 16);
    if (line.take("sysimgguid")) node.system_guid = line.number<uint64_t>("a GUID", 16);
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

  PortRecord& add_port(Cursor& line) {
    if (records.empty()) throw Error("a port comes before any 'Switch' or 'Ca' line");
    PortRecord port{.line = number_, .peer_port = 1, .kind = usual_kind_};
    std::tie(port.number, port.guid) = line.port();
    if (port.number < 1 || port.number > records.back().port_count)
      throw Error("\"{}\" has no port {}", printable(records.back().id), port.number);
    port.peer = line.quoted("the name of the node at the other end, in quotes");
    if (line.has_next("[")) std::tie(port.peer_port, port.peer_guid) = line.port();
    return records.back().ports.emplace_back(port);
  }

  void read_port(Cursor& line) {
    PortRecord& port = add_port(line);
    while (line.has_next("w=") || line.has_next("s=") || line.has_next("e=")) {
      const std::string option = line.word();
      read_kind_mask(option[0], option.substr(2), port.kind);
    }
    for (const std::string& word : line.at_end() ? line.last_words() : Strings()) {
      if (read_kind_word(word, port.kind) || !contains(word, "x") || word[0] < '1' || word[0] > '9')
        continue;
      note(fmt::format("\"{}\" is no width and speed that the lab knows; taking {}",
                       printable(word.substr(0, kLongestQuote)), port.kind.name()));
    }
  }

  void read_dumped_port(Cursor& line) {
    const uint64_t guid = parse_guid(line.word());
    // A switch's own port, and one that is down, have no cable.
    if (Cursor rest = line; rest.port().first == 0 || !rest.has_next("\"")) return;
    PortRecord& port = add_port(line);
    port.guid = guid;
    for (const std::string& word : line.last_words()) read_kind_word(word, port.kind);
  }

  size_t number_ = 0;
  NodeRecord next_;
  CableKind usual_kind_;
  unsigned switches_ = 0, adapters_ = 0;
};

}  // namespace

uint64_t parse_guid(std::string_view text) {
  if (text.starts_with("0x")) text.remove_prefix(2);
  uint64_t guid = 0;
  return std::from_chars(text.begin(), text.end(), guid, 16).ptr == text.end() ? guid : 0;
}

std::vector<NodeRecord> parse_records(const std::string& file, std::string_view text,
                                      Strings& notes) {
  Parser parser;
  size_t number = 0;
  for (const std::string& line : split(as_plain_text(std::string(text)), '\n')) {
    try {
      parser.read(++number, line);
    } catch (const Error& error) {
      throw Error("{}:{}: {}", file, number, error.what());
    }
  }
  if (parser.records.empty())
    throw Error("{} describes no node; save the output of ibnetdiscover in it", file);
  for (const auto& [note, line] : parser.notes)
    notes.push_back(fmt::format("{}:{}: {}", file, line, note));
  return std::move(parser.records);
}

}  // namespace rdmalab
