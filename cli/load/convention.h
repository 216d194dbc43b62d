#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "common/base/status.h"

namespace livegrid::cli {

// A value and its place, to quote in a message.
struct Example {
  std::string text;
  uint64_t line = 0;

  std::string Quoted() const { return fmt::format("'{}' on line {}", Excerpt(text), line); }
};

// What a text means under each side of a convention, in the words of ParseValue.
struct Readings {
  std::array<std::optional<std::string>, 2> plain;
  std::optional<size_t> usual;  // The side to presume if the file shows none.

  bool any() const { return plain[0] || plain[1]; }
  bool ambiguous() const { return plain[0] && plain[1] && *plain[0] != *plain[1]; }
};

// One of two ways to write something, such as the decimal mark, which a whole file keeps to. A flag
// settles it, or else the first value that only one side can read.
class Convention {
 public:
  struct Terms {
    std::string_view flag;
    std::array<std::string_view, 2> words;   // That the flag takes.
    std::array<std::string_view, 2> traits;  // "a decimal comma".
  };

  explicit Convention(const Terms& terms) : terms_(terms) {}

  // Settled or presumed.
  std::optional<size_t> side() const { return side_; }
  bool settled() const { return settled_; }
  // What gave the side, and the flag that overrules it.
  const std::string& source() const { return source_; }

  void SettleByFlag(size_t side);
  void Settle(size_t side, const Example& evidence);
  void Learn(const Readings& readings, std::string_view text, uint64_t line);
  // Allow it only once the file has been searched for evidence. A presumption that was made stands.
  void AllowPresumption(bool allowed = true) { may_presume_ = allowed; }

  // The meaning of `text`, which has some reading. An error names the flag.
  absl::StatusOr<std::string> Choose(Readings readings, std::string_view text, uint64_t line);
  // Whether Choose has failed since the last call for want of evidence.
  bool TakeDoubt() { return std::exchange(doubted_, false); }

 private:
  const Terms& terms_;
  std::optional<size_t> side_;
  bool settled_ = false;
  bool may_presume_ = false;
  std::string source_;
  bool doubted_ = false;
};

}  // namespace livegrid::cli
