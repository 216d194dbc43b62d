#include "cli/output/screen.h"

#include <sys/ioctl.h>

#include <algorithm>
#include <array>
#include <cstdlib>

namespace livegrid::cli {
namespace {

// The alternate screen, without a cursor.
constexpr std::string_view kEnter = "\x1b[?1049h\x1b[?25l";
constexpr std::string_view kLeave = "\x1b[?25h\x1b[?1049l";
constexpr std::string_view kClear = "\x1b[2J";

std::string_view Variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

}  // namespace

Canvas CanvasOf(int fd) {
  Canvas canvas{.styled = Variable("NO_COLOR").empty()};
  winsize size{};
  if (ioctl(fd, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 && size.ws_row > 0) {
    canvas.width = size.ws_col;
    canvas.height = size.ws_row;
  }
  return canvas;
}

bool CanDrawInPlace(const Output& output) {
  return output.is_terminal() && Variable("TERM") != "dumb";
}

Screen::Screen(Output& output) : output_(output) {
  // A background job that touched the keyboard would be stopped.
  termios keyboard{};
  if (tcgetpgrp(STDIN_FILENO) == getpgrp() && tcgetattr(STDIN_FILENO, &keyboard) == 0) {
    keyboard_before_ = keyboard;
    keyboard.c_lflag &= ~static_cast<tcflag_t>(ICANON | ECHO);
    keyboard.c_cc[VMIN] = 0;
    keyboard.c_cc[VTIME] = 0;
    // Either key would hand the shell a terminal in this state.
    keyboard.c_cc[VSUSP] = _POSIX_VDISABLE;
    keyboard.c_cc[VQUIT] = _POSIX_VDISABLE;
    tcsetattr(STDIN_FILENO, TCSANOW, &keyboard);
  }
  output_.buffer() += kEnter;
}

Screen::~Screen() {
  output_.buffer() += kLeave;
  output_.Flush().IgnoreError();
  if (keyboard_before_) tcsetattr(STDIN_FILENO, TCSAFLUSH, &*keyboard_before_);
}

absl::Status Screen::Show(const Canvas& canvas, std::vector<std::string> lines) {
  std::string& out = output_.buffer();
  if (std::exchange(canvas_, canvas) != canvas) {
    out += kClear;
    shown_.assign(canvas.height, "");
  }
  lines.resize(canvas.height);
  for (size_t i = 0; i < lines.size(); ++i) {
    // Erasing comes first: after a full line it would take the last character with it.
    if (lines[i] != shown_[i]) out += fmt::format("\x1b[{};1H\x1b[K{}", i + 1, lines[i]);
  }
  shown_ = std::move(lines);
  return output_.Flush();
}

bool Screen::QuitTyped() const {
  if (!keyboard_before_) return false;
  std::array<char, 64> keys{};
  return read(STDIN_FILENO, keys.data(), keys.size()) > 0 &&
         std::ranges::any_of(keys, [](char key) { return key == 'q' || key == 'Q'; });
}

}  // namespace livegrid::cli
