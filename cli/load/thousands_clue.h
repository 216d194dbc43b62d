#pragma once

#include <algorithm>
#include <optional>

#include "cli/load/convention.h"
#include "cli/load/record_reader.h"

namespace livegrid::cli {

// Looks in one column of numbers for 1.200 beside 950. That speaks against a decimal point: whoever
// pads a fraction with zeros would have written 950.000.
class ThousandsClue {
 public:
  void Add(const Field& field, uint64_t line) {
    AddIfWhole(field);
    if (padded_ || field.kind == Field::Kind::kJsonOther) return;
    const std::string_view text = field.text;
    const size_t point = text.find('.');
    if (point != std::string_view::npos && text.size() > point + 3 && text[point + 3] == '0') {
      padded_ = Example{std::string(text), line};
    }
  }

  // The half that is cheap enough for every row.
  void AddIfWhole(const Field& field) {
    if (has_whole_ || field.kind == Field::Kind::kJsonOther) return;
    has_whole_ = std::ranges::any_of(field.text, [](char c) { return c >= '1' && c <= '9'; }) &&
                 field.text.find('.') == std::string_view::npos;
  }

  // The padded value, once there is a whole one too.
  std::optional<Example> found() const { return has_whole_ ? padded_ : std::nullopt; }

 private:
  bool has_whole_ = false;
  std::optional<Example> padded_;
};

}  // namespace livegrid::cli
