// SPDX-License-Identifier: GPL-2.0
#include "vm/terminal.h"

#include <termios.h>
#include <unistd.h>

#include <csignal>
#include <initializer_list>

namespace rdmalab {

static termios saved_terminal;

RawTerminal::RawTerminal() {
  tcgetattr(STDIN_FILENO, &saved_terminal);
  const auto restore_and_die = [](int number) {
    tcsetattr(STDIN_FILENO, TCSADRAIN, &saved_terminal);
    signal(number, SIG_DFL);
    raise(number);
  };
  for (const int number : {SIGTERM, SIGHUP, SIGINT, SIGPIPE}) signal(number, restore_and_die);
  termios raw = saved_terminal;
  cfmakeraw(&raw);
  tcsetattr(STDIN_FILENO, TCSADRAIN, &raw);
}

RawTerminal::~RawTerminal() {
  tcsetattr(STDIN_FILENO, TCSADRAIN, &saved_terminal);
}

}  // namespace rdmalab
