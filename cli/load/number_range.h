#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "cli/load/number_spelling.h"
#include "common/data/type.h"

namespace livegrid::cli {

// What a column's numbers ask of its type.
class NumberRange {
 public:
  // The short way, for a whole number that an INT64 holds.
  void AddWhole(int64_t number, size_t digits);
  // False for a code, and for an amount in another currency than those before it.
  bool Add(const SpelledNumber& number, bool is_json);

  bool has_mark() const { return has_mark_; }
  // +49 and +1, with no sign of an amount: no minus, fraction or currency.
  bool may_be_dialling_codes() const {
    return has_plus_ && !has_minus_ && !has_mark_ && currency_.empty();
  }
  // 1.9 and 1.10. A program pads all its fractions or none, but a person may type prices so.
  bool may_be_versions() const { return places_differ_ && has_inner_padding_ && !is_json_; }
  // Nothing if they had better stay text. A key keeps its spelling: 1.1 and 1.10 must stay apart.
  std::optional<DataType> Type(bool is_key) const;

 private:
  int64_t whole_digits_ = 0;
  int64_t scale_ = 0;
  int64_t most_digits_ = 0;
  std::optional<size_t> written_places_;  // Of the last number that has a mark.
  bool places_differ_ = false;
  bool has_padding_ = false;        // A zero at the end of a fraction.
  bool has_inner_padding_ = false;  // Other than that of 2.0, as programs write a double.
  bool has_mark_ = false;
  bool has_plus_ = false;
  bool has_minus_ = false;
  bool fits_int_ = true;
  bool fits_double_ = true;  // Each reads back with the same digits.
  bool in_double_range_ = true;
  bool may_be_code_ = false;
  bool has_usual_sign_ = false;
  bool is_json_ = false;
  std::string_view currency_;
};

}  // namespace livegrid::cli
