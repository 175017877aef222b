// SPDX-License-Identifier: GPL-2.0
// A command is a struct of its own options, with add_to() for the parser and run() for the status.
#pragma once

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "base/json.h"
#include "base/text.h"

namespace rdmalab::cli {

// Runs a command whose options have been parsed. It gets the words after "--".
using Action = std::function<int(const Strings&)>;

template <typename Options>
Action action_of(CLI::App& app) {
  const auto options = std::make_shared<Options>();
  options->add_to(app);
  return [options]([[maybe_unused]] const Strings& command) {
    if constexpr (requires { options->command; }) options->command = command;
    return options->run();
  };
}

// An option with a value. One with a list for its values can be repeated.
CLI::Option* option(CLI::App& app, const char* name, const char* type, auto& value,
                    const std::string& help) {
  return app.add_option(name, value, help)->type_name(type)->allow_extra_args(false);
}

inline void json_flag(CLI::App& app, bool& json) {
  app.add_flag("--json", json, "Print JSON");
}

// A command with no other option.
template <int (*kWork)(bool json)>
struct JsonOnly {
  bool json = false;

  void add_to(CLI::App& app) { json_flag(app, json); }
  int run() const { return kWork(json); }
};

// Prints the document with the members of `body`, or else `text`.
void print(bool json, const Json& body, const std::string& text);

struct Subcommand {
  const char* name;
  const char* summary;
  Action (*declare)(CLI::App& app);
};

extern const Subcommand kVerify, kRun, kShell, kTest, kBench, kKernels, kBuild, kClean, kBackport,
    kProve, kAbi, kLoad, kUnload, kClients, kRes;

}  // namespace rdmalab::cli
