// SPDX-License-Identifier: GPL-2.0
#include "guest/terminal.h"

#include <termios.h>
#include <unistd.h>

#include <csignal>
#include <initializer_list>

namespace rdmalab {
namespace {

termios saved;

void restore() {
  tcsetattr(STDIN_FILENO, TCSADRAIN, &saved);
}

void restore_and_die(int number) {
  restore();
  signal(number, SIG_DFL);
  raise(number);
}

}  // namespace

RawTerminal::RawTerminal() {
  tcgetattr(STDIN_FILENO, &saved);
  for (const int number : {SIGTERM, SIGHUP, SIGINT, SIGPIPE}) signal(number, restore_and_die);
  termios raw = saved;
  cfmakeraw(&raw);
  tcsetattr(STDIN_FILENO, TCSADRAIN, &raw);
}

RawTerminal::~RawTerminal() {
  restore();
}

}  // namespace rdmalab
