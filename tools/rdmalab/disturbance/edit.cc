// SPDX-License-Identifier: GPL-2.0
#include "disturbance/edit.h"

#include "base/error.h"
#include "base/pattern.h"

namespace rdmalab {
namespace {

uint32_t number_in(const SampleNames& names, const std::string& name, const std::string& noun) {
  for (const auto& [number, known] : names) {
    if (known == name) return number;
  }
  const auto number = name.starts_with("0x") ? parse_integer(name.substr(2), 16) : std::nullopt;
  if (number && *number >= 0 && *number <= LAB_KEY_NUMBER) return static_cast<uint32_t>(*number);
  throw Error("no {} has that name; there are {}", noun,
              join(each(names, &SampleNames::value_type::second), ", "));
}

}  // namespace

void add_names(SampleNames& names, uint32_t first, const std::string& prefix,
               const std::string& list) {
  for (const std::string& word : words(list)) {
    if (word != "-") names[first] = prefix + word;
    ++first;
  }
}

std::string name_in(const SampleNames& names, uint32_t number) {
  return names.contains(number) ? names.at(number) : fmt::format("{:#x}", number);
}

Effect edit_effect(const Disturbance& one, uint32_t key, const SampleNames& names,
                   const std::string& noun) {
  static const Pattern kCut("^cut=([0-9]{1,6})$"), kAlter("^([0-9]{1,6})=(([0-9a-f]{2}){1,8})$");
  static const std::map<std::string, std::pair<lab_action, std::string>> kPlain = {
      {"drop", {LAB_DROP, "is left out"}},
      {"repeat", {LAB_REPEAT, "comes twice"}},
      {"delay", {LAB_DELAY, "comes after the next"}}};
  lab_step step{};
  step.key = key | number_in(names, one.target, noun);
  std::string what;
  if (kPlain.contains(one.action)) {
    std::tie(step.action, what) = kPlain.at(one.action);
  } else if (const Strings cut = kCut.find(one.action); !cut.empty()) {
    step.action = LAB_CUT;
    step.length = static_cast<uint32_t>(std::stoul(cut[1]));
    what = fmt::format("ends after {} bytes", step.length);
  } else if (const Strings alter = kAlter.find(one.action); !alter.empty()) {
    step.action = LAB_ALTER;
    step.offset = static_cast<uint32_t>(std::stoul(alter[1]));
    for (; 2 * size_t{step.length} < alter[2].size(); ++step.length)
      step.bytes[step.length] = static_cast<uint8_t>(
          std::stoul(alter[2].substr(2 * size_t{step.length}, 2), nullptr, 16));
    what = fmt::format("has the bytes {} at offset {}", alter[2], step.offset);
  } else {
    throw Error("it must end in drop, repeat, delay, cut=SIZE, or OFFSET=HEX with up to 8 bytes");
  }
  return {.step = step,
          .sentence = fmt::format("the {} {} {} {}", ordinal(one.nth), one.target, noun, what),
          .excuses_data = true};
}

std::string encoded_number(uint64_t value, size_t width, bool is_big_endian) {
  std::string bytes;
  for (size_t i = 0; i < width; ++i) bytes += static_cast<char>(value >> 8 * i);
  if (is_big_endian) std::ranges::reverse(bytes);
  return bytes;
}

std::string alteration(const NumberField& field, uint64_t value) {
  std::string action = fmt::format("{}=", field.offset);
  for (const char byte : encoded_number(value, field.width, field.is_big_endian))
    action += fmt::format("{:02x}", static_cast<uint8_t>(byte));
  return action;
}

Strings boundaries_of(const std::string& bytes, const NumberField& field) {
  const auto [offset, width, is_big_endian] = field;
  uint64_t now = 0;
  for (size_t i = 0; i < width; ++i)
    now = now << 8 | static_cast<uint8_t>(bytes.at(offset + (is_big_endian ? i : width - 1 - i)));
  const uint64_t most = ~uint64_t{0} >> (64 - 8 * width);
  Strings actions;
  for (const uint64_t value :
       {most, uint64_t{0}, most >> 1, now + 1, now - 1, uint64_t{1}, 2 * now}) {
    const std::string action = alteration(field, value);
    if ((value & most) != now && !contains(actions, action)) actions.push_back(action);
  }
  return actions;
}

}  // namespace rdmalab
