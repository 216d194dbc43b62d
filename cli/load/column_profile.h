#pragma once

#include <array>
#include <optional>
#include <string>

#include "cli/load/number_range.h"
#include "cli/load/spelling.h"
#include "cli/load/thousands_clue.h"

namespace livegrid::cli {

// What all the values of one field have in common, in a fixed amount of memory.
class ColumnProfile {
 public:
  // How the values fare as one kind, under each side of its convention.
  struct Fit {
    std::array<std::optional<Example>, 2> misfit;  // The first.
    std::optional<Example> ambiguous;              // One that no presumption settles, if any.
    bool presumable = false;
    uint64_t early = 0;  // How many of the first values some side reads.

    // A value that rules out the other side, if this one reads them all.
    const Example* Evidence(size_t side) const;
  };

  void Add(const Field& field, uint64_t line, const Spelling& spelling);

  bool has_values() const { return values_ > 0; }
  // Not even an empty string.
  bool is_all_null() const { return !has_values() && !has_blanks_; }
  const Example* DecimalEvidence(size_t side, const Spelling& spelling) const;
  const Example* DateEvidence(size_t side) const;

  // The type that holds every value, once `spelling` has all the file's evidence. An error is a
  // value that remains ambiguous.
  absl::StatusOr<DataType> Type(Spelling& spelling, bool is_key) const;
  // What may surprise the user about that type, or else empty. `name` is the column's.
  std::string Remark(std::string_view name, DataType type, Spelling& spelling) const;

 private:
  bool IsEarly() const;
  void AddTruth(const Field& field);
  void AddNumber(const Field& field, uint64_t line, const Spelling& spelling);
  void AddTime(const Field& field, uint64_t line, const Spelling& spelling);
  bool HasEmptyString() const;
  bool IsBool() const;
  // Why a STRING that mostly looks like something else is one, or else empty.
  std::string Excuse(Spelling& spelling) const;

  uint64_t values_ = 0;
  bool has_blanks_ = false;
  bool has_unquoted_ = false;
  std::optional<Example> empty_string_;
  Fit number_;
  std::array<NumberRange, 2> ranges_;  // For each decimal mark.
  ThousandsClue thousands_;
  Fit time_;
  bool all_truths_ = true;
  std::string_view truth_pair_;
  std::array<bool, 2> truths_seen_{};
};

}  // namespace livegrid::cli
