// SPDX-License-Identifier: GPL-2.0
#include "guest/source_lines.h"

#include "util/error.h"
#include "util/process.h"

namespace rdmalab {
namespace {

struct Symbol {
  std::string section;
  uint64_t offset = 0;  // within it
};

// "objdump -t" prints address, flags, section, size and name. Names that repeat are left out.
std::map<std::string, Symbol> functions_in(const fs::path& file) {
  std::map<std::string, Symbol> functions;
  for (const std::string& line : lines(capture({{"objdump", "-t", file}}).out)) {
    const Strings word = words(line);
    if (word.size() != 6 || word[2] != "F") continue;
    const auto [at, fresh] =
        functions.emplace(word[5], Symbol{word[3], std::stoull(word[0], nullptr, 16)});
    if (!fresh) at->second = {};
  }
  return functions;
}

std::string place_of(const fs::path& file, const Symbol& symbol, uint64_t offset, bool in_module) {
  Strings argv = {"addr2line", "-s", "-e", file, fmt::format("{:x}", symbol.offset + offset)};
  // A module is not linked, so each of its sections begins at zero.
  if (in_module) append(argv, {"-j", symbol.section});
  const Strings answer = words(capture({argv}).out);
  return answer.empty() || contains(answer[0], "?") ? "" : answer[0];
}

}  // namespace

std::optional<Frame> parse_frame(std::string_view line) {
  const Strings word = words(line);
  for (size_t i = 0; i < word.size(); ++i) {
    const size_t plus = word[i].find("+0x");
    const size_t slash = word[i].find("/0x");
    if (plus == std::string::npos || slash == std::string::npos || slash < plus) continue;
    const auto offset = parse_integer(word[i].substr(plus + 3, slash - plus - 3), 16);
    if (!offset) continue;
    // An instruction pointer has its segment before it.
    const size_t start = word[i].rfind(':', plus) + 1;
    Frame frame{word[i].substr(start, plus - start), static_cast<uint64_t>(*offset)};
    if (i + 1 < word.size() && word[i + 1].starts_with('['))
      frame.module = word[i + 1].substr(1, word[i + 1].find(']') - 1);
    return frame;
  }
  return std::nullopt;
}

std::string with_source_lines(const std::string& report, const DebugFiles& files) {
  std::map<std::string, std::map<std::string, Symbol>> symbols;
  std::string result;
  for (const std::string& line : lines(report)) {
    result += line;
    const std::optional<Frame> frame = parse_frame(line);
    // The kernel marks with "?" what merely lay on the stack.
    if (frame && files.contains(frame->module) && !contains(line, " ? ")) {
      const fs::path& file = files.at(frame->module);
      if (!symbols.contains(frame->module)) symbols[frame->module] = functions_in(file);
      const Symbol& symbol = symbols[frame->module][frame->function];
      // Other than the instruction pointer, a frame is the address after its call.
      const bool exact = contains(line, "RIP: ") || contains(line, "WARNING: ");
      const uint64_t offset = frame->offset - (exact || frame->offset == 0 ? 0 : 1);
      const std::string place =
          symbol.section.empty() ? "" : place_of(file, symbol, offset, !frame->module.empty());
      if (!place.empty()) result += " at " + place;
    }
    result += "\n";
  }
  return result;
}

}  // namespace rdmalab
