#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "cli/output/terminal_text.h"

namespace livegrid::cli {

// Parameters of the terminal's "select graphic rendition".
namespace style {
inline constexpr std::string_view kPlain;
inline constexpr std::string_view kBold = "1";
inline constexpr std::string_view kDim = "2";
inline constexpr std::string_view kHeading = "1;4";
inline constexpr std::string_view kBad = "1;31";
inline constexpr std::string_view kGood = "1;32";
inline constexpr std::string_view kNotable = "1;33";
inline constexpr std::string_view kCode = "36";
}  // namespace style

struct Canvas {
  size_t width = 80;
  size_t height = 24;
  bool styled = false;

  bool operator==(const Canvas&) const = default;
};

// One line of a canvas. What does not fit is cut off.
class StyledLine {
 public:
  explicit StyledLine(const Canvas& canvas) : room_(canvas.width), styled_(canvas.styled) {}

  StyledLine& Add(std::string_view printable, std::string_view style = style::kPlain) {
    const std::string fitted = Truncate(printable, room_);
    room_ -= DisplayWidth(fitted);
    if (styled_ && !style.empty()) {
      text_.append("\x1b[").append(style).append("m").append(fitted).append("\x1b[m");
    } else {
      text_ += fitted;
    }
    if (fitted != printable) text_.append(std::exchange(room_, 0), ' ');
    return *this;
  }

  size_t room() const { return room_; }
  // As wide as the canvas.
  std::string padded() const { return text_ + std::string(room_, ' '); }
  std::string text() const { return text_.substr(0, text_.find_last_not_of(' ') + 1); }

 private:
  std::string text_;
  size_t room_;
  bool styled_;
};

}  // namespace livegrid::cli
