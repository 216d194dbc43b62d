#include "cli/load/column_profile.h"

#include <algorithm>

#include "cli/load/typed_text.h"
#include "common/data/plain_number.h"
#include "common/data/timestamp_text.h"

namespace livegrid::cli {
namespace {

// After so many values, a kind that has failed is tried no more.
constexpr uint64_t kEarlyValues = 100;
constexpr size_t kExampleBytes = 1024;

using Fit = ColumnProfile::Fit;

Example ExampleOf(const Field& field, uint64_t line) {
  return {std::string(field.text.substr(0, kExampleBytes)), line};
}

void NoteMisfit(Fit& fit, size_t side, const Field& field, uint64_t line) {
  if (!fit.misfit[side]) fit.misfit[side] = ExampleOf(field, line);
}

void NoteAmbiguity(Fit& fit, const Readings& readings, const Field& field, uint64_t line) {
  if (!readings.ambiguous() || (fit.ambiguous && (readings.usual || !fit.presumable))) return;
  fit.ambiguous = ExampleOf(field, line);
  fit.presumable = readings.usual.has_value();
}

// The type, if the file's spelling leaves no doubt about the values.
absl::StatusOr<DataType> Unambiguous(const std::optional<Example>& doubtful, DataType type,
                                     Spelling& spelling) {
  if (!doubtful) return type;
  const auto& [text, line] = *doubtful;
  const absl::Status status = spelling.Read({text, Field::Kind::kCsv}, type, line).status();
  if (status.ok()) return type;
  return AtLine(line, status);
}

}  // namespace

const Example* Fit::Evidence(size_t side) const {
  return !misfit[side] && misfit[1 - side] ? &*misfit[1 - side] : nullptr;
}

void ColumnProfile::Add(const Field& field, uint64_t line, const Spelling& spelling) {
  if (field.kind == Field::Kind::kNull) return;
  if (field.kind == Field::Kind::kCsv && Trim(field.text).empty()) {
    has_blanks_ = true;
    if (field.quoted && !empty_string_) empty_string_ = ExampleOf(field, line);
    return;
  }
  ++values_;
  has_unquoted_ = has_unquoted_ || !field.quoted;
  if (all_truths_) AddTruth(field);
  if (IsEarly() || !number_.misfit[0] || !number_.misfit[1]) AddNumber(field, line, spelling);
  if (IsEarly() || !time_.misfit[0] || !time_.misfit[1]) AddTime(field, line, spelling);
}

bool ColumnProfile::IsEarly() const { return values_ <= kEarlyValues; }

void ColumnProfile::AddTruth(const Field& field) {
  const std::optional<Truth> truth = ReadTruth(field.text);
  all_truths_ = truth && field.kind != Field::Kind::kJsonString &&
                (truth_pair_.empty() || truth_pair_ == truth->yes);
  if (!all_truths_) return;
  truth_pair_ = truth->yes;
  truths_seen_[truth->value ? 1 : 0] = true;
}

void ColumnProfile::AddNumber(const Field& field, uint64_t line, const Spelling& spelling) {
  const bool is_json = field.kind == Field::Kind::kJsonOther;
  const bool is_text = field.kind == Field::Kind::kJsonString;  // Its writer has said so.
  thousands_.Add(field, line);
  const std::optional<PlainNumber> plain = PlainNumber::Scan(field.text);
  const std::string_view digits = field.text.substr(field.text.starts_with('-') ? 1 : 0);
  if (plain && !is_text && digits.find('.') == std::string_view::npos &&
      (digits[0] != '0' || digits.size() == 1)) {
    for (NumberRange& range : ranges_) range.AddWhole(plain->digits, digits.size());
    number_.early += IsEarly() ? 1 : 0;
    return;
  }
  size_t fitting = 0;
  for (size_t side = 0; side < 2; ++side) {
    if (number_.misfit[side] && !IsEarly()) continue;
    const DecimalMark mark = is_json ? DecimalMark::kPoint : static_cast<DecimalMark>(side);
    const auto number = is_text ? std::nullopt : ReadNumber(field.text, mark);
    if (number && ranges_[side].Add(*number, is_json)) {
      ++fitting;
    } else {
      NoteMisfit(number_, side, field, line);
    }
  }
  if (fitting == 2) NoteAmbiguity(number_, spelling.NumberReadings(field), field, line);
  number_.early += fitting > 0 && IsEarly() ? 1 : 0;
}

void ColumnProfile::AddTime(const Field& field, uint64_t line, const Spelling& spelling) {
  const std::string_view text = field.text;
  if (text.size() > 4 && text[4] == '-' && ParseTimestamp(text).ok()) {
    time_.early += IsEarly() ? 1 : 0;
    return;
  }
  // 20240131 may as well be a number or a code.
  const bool is_digits = text.find_first_not_of("0123456789 ") == std::string_view::npos;
  const Readings readings = is_digits ? Readings() : spelling.TimeReadings(text);
  for (size_t side = 0; side < 2; ++side) {
    const std::optional<std::string>& plain = readings.plain[side];
    if (!plain || !ParseTimestamp(*plain).ok()) NoteMisfit(time_, side, field, line);
  }
  NoteAmbiguity(time_, readings, field, line);
  if (IsEarly() && !is_digits &&
      (ReadTime(text, DateOrder::kDayFirst) || ReadTime(text, DateOrder::kMonthFirst))) {
    ++time_.early;
  }
}

const Example* ColumnProfile::DecimalEvidence(size_t side, const Spelling& spelling) const {
  // Without a fraction, 1.100.200 is a number only where semicolons speak for it.
  const bool is_credible = side == 0 || ranges_[side].has_mark() || spelling.has_semicolons();
  return is_credible && ranges_[side].Type(/*is_key=*/false) ? number_.Evidence(side) : nullptr;
}

const Example* ColumnProfile::DateEvidence(size_t side) const { return time_.Evidence(side); }

// A program that quotes every value writes "" for a missing one. Any other means the empty string.
bool ColumnProfile::HasEmptyString() const { return empty_string_ && has_unquoted_; }

bool ColumnProfile::IsBool() const {
  // Alone, NO may be Norway and F a grade. 0 and 1 are numbers.
  return all_truths_ && truth_pair_ != "1" && truth_pair_ != "on" &&
         (truth_pair_ == "true" || (truths_seen_[0] && truths_seen_[1]));
}

absl::StatusOr<DataType> ColumnProfile::Type(Spelling& spelling, bool is_key) const {
  if (!has_values() || HasEmptyString()) return kStringType;
  if (IsBool()) return kBoolType;
  if (const size_t mark = spelling.decimal().side().value_or(0); !number_.misfit[mark]) {
    const std::optional<DataType> type = ranges_[mark].Type(is_key);
    if (type && !spelling.decimal().settled()) {
      LG_RETURN_IF_ERROR(Unambiguous(thousands_.found(), kInt64Type, spelling).status());
    }
    if (type) return Unambiguous(number_.ambiguous, *type, spelling);
  }
  if (time_.misfit[spelling.date_order().side().value_or(0)]) return kStringType;
  return Unambiguous(time_.ambiguous, kTimestampType, spelling);
}

std::string ColumnProfile::Remark(std::string_view name, DataType type, Spelling& spelling) const {
  const size_t mark = spelling.decimal().side().value_or(0);
  const NumberRange& range = ranges_[mark];
  if (type.is_numeric() && range.may_be_versions()) {
    return fmt::format("so 1.10 is the same as 1.1; --type {}=STRING keeps them apart", name);
  }
  if (type != kStringType) return "";
  if (!number_.misfit[mark] && range.may_be_dialling_codes()) {
    return fmt::format("to keep the + before its values; --type {}=INT64 reads them as numbers",
                       name);
  }
  return Excuse(spelling);
}

std::string ColumnProfile::Excuse(Spelling& spelling) const {
  const bool is_time = time_.early > number_.early;
  const Fit& fit = is_time ? time_ : number_;
  const Convention& convention = is_time ? spelling.date_order() : spelling.decimal();
  const std::optional<Example>& misfit = fit.misfit[convention.side().value_or(0)];
  if (fit.early == 0 || 2 * fit.early < std::min(values_, kEarlyValues)) return "";
  if (!misfit) {
    if (!HasEmptyString()) return "";
    return fmt::format("because of {0}; --null '{1}' reads it as NULL", empty_string_->Quoted(),
                       Excerpt(empty_string_->text));
  }
  return fmt::format("because of {}{}", misfit->Quoted(),
                     Spelling::Advice(misfit->text, is_time ? kTimestampType : kDoubleType));
}

}  // namespace livegrid::cli
