// SPDX-License-Identifier: GPL-2.0
// The manual against the tool.

#include <regex>

#include "host/tool.h"

namespace rdmalab {
namespace {

TEST(Manual, CoversEveryCommandAndOption) {
  const std::string manual = read_file(install::data("Documentation/command-line.rst"));
  const auto complete = [](const Strings& typed) {
    Strings argv = {
        "bash", "-c",
        R"(. "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _rdmalab; echo "${COMPREPLY[@]}")",
        install::data("tools/package/completion.bash"), tool()};
    append(argv, typed);
    return words(output_of({argv}));
  };

  EXPECT_THAT(complete({"run", "-k", "6.12"}), testing::UnorderedElementsAre("6.12", "6.12-debug"));
  EXPECT_THAT(complete({"backport", "--d"}), testing::ElementsAre("--dry-run"));
  ASSERT_THAT(complete({""}), testing::Contains("verify"));
  for (const std::string& command : complete({""})) {
    EXPECT_TRUE(contains(manual, "rdmalab " + command)) << command;
    const Strings options = complete({command, "--"});
    EXPECT_THAT(options, testing::Contains("--help")) << command;
    for (const std::string& option : options)
      EXPECT_TRUE(std::regex_search(manual, std::regex("``" + option + "[ `]")))
          << command << " " << option;
  }
}

TEST(Manual, NamesEachPartOfTheTests) {
  const std::string manual = read_file(install::data("Documentation/testing.rst"));

  for (const std::string& part : install::names_in("tests/parts"))
    EXPECT_TRUE(contains(manual, "``" + part + "``")) << part;
}

TEST(Manual, HasNoLinkThatLeadsNowhere) {
  const fs::path top = install::data("");
  const std::regex link(R"([<(]([\w/-]+\.(rst|md))(#[\w-]+)?[>)])");
  std::vector<fs::path> pages = {"README.md", "CHANGELOG.md"};
  for (const fs::path& page : files_below(top / "Documentation"))
    pages.push_back("Documentation" / page);
  size_t links = 0;
  for (const fs::path& page : pages) {
    const std::string text = read_file(top / page);
    for (std::sregex_iterator found(text.begin(), text.end(), link);
         found != std::sregex_iterator(); ++found, ++links)
      EXPECT_TRUE(fs::exists((top / page).parent_path() / (*found)[1].str()))
          << page << ": " << (*found)[1];
  }
  EXPECT_GT(links, 20U);
}

// Releases, counts and the widths of columns may differ.
std::string in_outline(const std::string& line) {
  return std::regex_replace(replace_all(join(words(line), " "), "arm64", "amd64"),
                            std::regex("[0-9]+"), "0");
}

TEST(LabManual, WalkThroughPrintsWhatItShows) {
  const std::string text =
      text_between(read_file(install::data("README.md")), "## A first run", "\n## ");
  size_t commands = 0;
  for (size_t at = 0; (at = text.find("```console\n$ ", at + 1)) != std::string::npos; ++commands) {
    const Strings block =
        lines(replace_all(text_between(text.substr(at), "$ ", "```"), "\\\n", ""));
    const Output output = capture({{"sh", "-c", block[0]}, {{"MAKEFLAGS", ""}}, install::data("")});

    ASSERT_THAT(output, ExitsWith(0)) << block[0];
    Strings printed = lines(output.out);
    std::ranges::transform(printed, printed.begin(), in_outline);
    for (size_t i = 1; i < block.size(); ++i)
      EXPECT_TRUE(block[i] == "..." || contains(printed, in_outline(block[i])))
          << block[i] << "\nis not in\n"
          << output.out;
  }
  EXPECT_EQ(commands, 3U);
}

}  // namespace
}  // namespace rdmalab
