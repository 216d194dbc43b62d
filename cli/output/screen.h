#pragma once

#include <termios.h>

#include <optional>
#include <string>
#include <vector>

#include "cli/output/styled_line.h"
#include "cli/process/output.h"

namespace livegrid::cli {

// The window of the terminal behind `fd`. It is styled unless NO_COLOR is set.
Canvas CanvasOf(int fd);
// Whether `output` is a terminal that can move its cursor.
bool CanDrawInPlace(const Output& output);

// Has the whole terminal, and its keyboard if that is standard input, until it is destroyed.
class Screen {
 public:
  explicit Screen(Output& output);
  Screen(const Screen&) = delete;
  Screen& operator=(const Screen&) = delete;
  ~Screen();

  // Writes the lines that differ from what is shown, or all of them for another canvas.
  absl::Status Show(const Canvas& canvas, std::vector<std::string> lines);
  const Canvas& canvas() const { return canvas_; }

  // Whether `q` has been typed. Never blocks.
  bool QuitTyped() const;

 private:
  Output& output_;
  std::optional<termios> keyboard_before_;
  Canvas canvas_{.width = 0};
  std::vector<std::string> shown_;
};

}  // namespace livegrid::cli
