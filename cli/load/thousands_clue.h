#pragma once

#include <optional>

#include "cli/load/convention.h"
#include "cli/load/record_reader.h"

namespace livegrid::cli {

// Looks in one column of numbers for 1.200 beside 950. That speaks against a decimal point: whoever
// pads a fraction with zeros would have written 950.000.
class ThousandsClue {
 public:
  void Add(const Field& field, uint64_t line) {
    const std::string_view text = field.text;
    if (field.kind == Field::Kind::kJsonOther) return;
    const size_t point = text.find('.');
    if (point == std::string_view::npos) {
      has_whole_ = has_whole_ || text.find_first_of("123456789") != std::string_view::npos;
    } else if (!padded_ && text.size() > point + 3 && text[point + 3] == '0') {
      padded_ = Example{std::string(text), line};
    }
  }

  // The padded value, once there is a whole one too.
  std::optional<Example> found() const { return has_whole_ ? padded_ : std::nullopt; }

 private:
  bool has_whole_ = false;
  std::optional<Example> padded_;
};

}  // namespace livegrid::cli
