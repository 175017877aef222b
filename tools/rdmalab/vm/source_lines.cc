// SPDX-License-Identifier: GPL-2.0
#include "vm/source_lines.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>

#include <memory>

#include "base/pattern.h"

namespace rdmalab {
namespace {

// A place in a kernel's report, such as "cma_add_one+0x1f/0x2a0 [rdma_cm]".
struct Frame {
  std::string function;
  uint64_t offset = 0;
  std::string module = {};
};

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

void leave_headers(Dwfl_Module* file, Dwarf_Addr address, const char*& source, int& line) {
  Dwarf_Addr bias = 0;
  Dwarf_Die* unit = dwfl_module_addrdie(file, address, &bias);
  Dwarf_Files* names = nullptr;
  if (unit == nullptr || dwarf_getsrcfiles(unit, &names, nullptr) != 0) return;
  // From the function inwards, up to the first call that a header makes
  Dwarf_Die scope;
  for (int end = dwarf_child(unit, &scope); end == 0;) {
    if (dwarf_haspc(&scope, address - bias) != 1) {
      end = dwarf_siblingof(&scope, &scope);
      continue;
    }
    Dwarf_Attribute attribute;
    Dwarf_Word index = 0, number = 0;
    if (dwarf_formudata(dwarf_attr(&scope, DW_AT_call_file, &attribute), &index) == 0 &&
        dwarf_formudata(dwarf_attr(&scope, DW_AT_call_line, &attribute), &number) == 0) {
      const char* caller = dwarf_filesrc(names, index, nullptr, nullptr);
      if (caller == nullptr || contains(caller, "include/")) return;
      source = caller;
      line = static_cast<int>(number);
    }
    end = dwarf_child(&scope, &scope);
  }
}

// Empty if the file has no line for it, or several functions of that name.
std::string place_of(Dwfl_Module* file, const std::string& function, uint64_t offset,
                     bool of_caller) {
  std::vector<Dwarf_Addr> starts;
  for (int i = dwfl_module_getsymtab(file) - 1; i > 0; --i) {
    GElf_Sym symbol{};
    GElf_Addr start = 0;
    const char* name = dwfl_module_getsym_info(file, i, &symbol, &start, nullptr, nullptr, nullptr);
    if (name != nullptr && function == name) starts.push_back(start);
  }
  Dwfl_Line* entry = starts.size() == 1 ? dwfl_module_getsrc(file, starts[0] + offset) : nullptr;
  int line = 0;
  const char* source = dwfl_lineinfo(entry, nullptr, &line, nullptr, nullptr, nullptr);
  if (of_caller && source != nullptr && contains(source, "include/"))
    leave_headers(file, starts[0] + offset, source, line);
  return source != nullptr ? fmt::format(" at {}:{}", fs::path(source).filename().string(), line)
                           : "";
}

}  // namespace

std::string with_module_symbols(const std::string& report, const std::string& kallsyms) {
  if (report.empty()) return {};
  // Each is an address, a type, a name, and for a module's its name in brackets.
  std::map<uint64_t, Strings> symbols;
  for (const std::string& line : lines(kallsyms)) {
    if (line.ends_with(']')) symbols[strtoull(line.c_str(), nullptr, 16)] = words(line);
  }
  std::string result;
  for (std::string line : lines(report)) {
    const size_t last = line.rfind(' ') + 1;
    const uint64_t address = strtoull(&line[last], nullptr, 16);
    const auto next = symbols.upper_bound(address);
    if (line.compare(last, 2, "0x") == 0 && next != symbols.begin() && next != symbols.end()) {
      const auto& [start, symbol] = *std::prev(next);
      if (contains("tT", symbol.at(1))) {
        line.replace(last, std::string::npos,
                     fmt::format("{}+{:#x}/{:#x} {}", symbol[2], address - start,
                                 next->first - start, symbol.back()));
      }
    }
    result += line + "\n";
  }
  return result;
}

std::string with_source_lines(const std::string& report, const DebugFiles& files, bool of_callers) {
  // The standard search for debug information would also ask servers.
  static const Dwfl_Callbacks kOffline = {nullptr, [](auto...) { return -1; },
                                          dwfl_offline_section_address, nullptr};
  std::map<std::string, std::pair<std::shared_ptr<Dwfl>, Dwfl_Module*>> opened;
  static const Pattern kWarned(R"(WARNING: (.* )?([^ ]*/)?([^ /]+:[0-9]+) (at )?[^ ]+\+0x)");
  std::string result, warned;
  for (const std::string& line : lines(report)) {
    result += line;
    const std::optional<Frame> frame = parse_frame(line);
    // The compiler gives a warning's trap the line of whatever code is near. The report knows
    // better.
    if (const Strings found = frame ? kWarned.find(line) : Strings(); !found.empty()) {
      warned = found[3];
      result += "\n";
      continue;
    }
    if (!warned.empty() && (contains(line, "RIP: ") || contains(line, "pc : "))) {
      result += fmt::format(" at {}\n", std::exchange(warned, ""));
      continue;
    }
    // The kernel marks with "?" what merely lay on the stack.
    if (frame && files.contains(frame->module) && !contains(line, " ? ")) {
      auto& [session, file] = opened[frame->module];
      if (!session) {
        session.reset(dwfl_begin(&kOffline), dwfl_end);
        file = dwfl_report_offline(session.get(), "", files.at(frame->module).c_str(), -1);
        dwfl_report_end(session.get(), nullptr, nullptr);
      }
      // Other than the instruction pointer, a frame is the address after its call.
      const bool exact =
          contains(line, "RIP: ") || contains(line, "pc : ") || contains(line, "WARNING: ");
      result += place_of(file, frame->function,
                         frame->offset - (exact || frame->offset == 0 ? 0 : 1), of_callers);
    }
    result += "\n";
  }
  return result;
}

}  // namespace rdmalab
