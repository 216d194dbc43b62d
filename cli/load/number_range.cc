#include "cli/load/number_range.h"

#include <algorithm>
#include <limits>

#include "common/data/number_text.h"
#include "common/data/value_text.h"

namespace livegrid::cli {
namespace {

constexpr int64_t kExactDigits = std::numeric_limits<double>::digits10;
constexpr int64_t kSafeExponent = 300;
// Programs print a double with up to so many digits, though the last of them say nothing.
constexpr int64_t kPrintedDigits = 19;

bool IsInDoubleRange(std::string_view text, const WrittenNumber& written) {
  if (std::abs(written.whole_digits()) < kSafeExponent) return true;
  return ParseValue(text, kDoubleType).value_or(Value(0.0)) != Value(0.0);
}

bool IsExactDouble(std::string_view text, const WrittenNumber& written) {
  if (written.length <= kExactDigits) return true;
  const absl::StatusOr<Value> value = ParseValue(text, kDoubleType);
  if (!value.ok()) return false;
  const WrittenNumber shortest = ShortestDigits(std::get<double>(*value));
  return shortest.length == written.length && shortest.digits == written.digits;
}

}  // namespace

void NumberRange::AddWhole(int64_t number, size_t digits) {
  constexpr int64_t kLargestExact = int64_t{1} << 53;
  whole_digits_ = std::max<int64_t>(whole_digits_, digits);
  fits_double_ = fits_double_ && std::abs(number) <= kLargestExact;
  has_usual_sign_ = true;
  has_minus_ = has_minus_ || number < 0;
}

bool NumberRange::Add(const SpelledNumber& number, bool is_json) {
  if (currency_.empty()) currency_ = number.currency;
  if (number.is_code || (!number.currency.empty() && number.currency != currency_)) return false;
  const std::string_view text = number.plain;
  const std::optional<WrittenNumber> written = ScanNumber(text);
  if (!written) return false;

  whole_digits_ = std::max(whole_digits_, written->whole_digits());
  scale_ = std::max(scale_, -written->exponent);
  most_digits_ = std::max(most_digits_, written->length);
  has_mark_ = has_mark_ || number.has_mark;
  fits_int_ = fits_int_ && !has_mark_ && ParseValue(text, kInt64Type).ok();
  in_double_range_ = in_double_range_ && IsInDoubleRange(text, *written);
  fits_double_ = fits_double_ && IsExactDouble(text, *written);
  may_be_code_ = may_be_code_ || (number.may_be_code && !is_json);
  has_usual_sign_ = has_usual_sign_ || !number.accounting_sign;
  has_plus_ = has_plus_ || number.has_plus;
  has_minus_ = has_minus_ || text.starts_with('-');
  is_json_ = is_json_ || is_json;
  if (number.has_mark && text.find_first_of("eE") == std::string_view::npos) {
    const size_t places = text.size() - text.find('.');
    places_differ_ = places_differ_ || written_places_.value_or(places) != places;
    written_places_ = places;
    has_padding_ = has_padding_ || text.ends_with('0');
    has_inner_padding_ = has_inner_padding_ || (text.ends_with('0') && !text.ends_with(".0"));
  }
  return true;
}

std::optional<DataType> NumberRange::Type(bool is_key) const {
  if (!has_usual_sign_ || (may_be_code_ && !has_mark_) || may_be_dialling_codes()) {
    return std::nullopt;
  }
  if (is_key && !is_json_ && has_padding_) {
    const int64_t places = static_cast<int64_t>(written_places_.value_or(1)) - 1;
    const int64_t scale = std::max(scale_, places);
    if (places_differ_ || whole_digits_ + scale > kMaxPrecision) return std::nullopt;
    return DecimalType(kMaxPrecision, static_cast<int>(scale));
  }
  if (fits_int_) return kInt64Type;
  const bool is_whole = !has_mark_ && scale_ == 0;
  if (is_whole && !is_json_) return std::nullopt;  // So many digits name a thing, and count none.
  if (!is_whole && fits_double_ && in_double_range_) return kDoubleType;
  if (whole_digits_ + scale_ <= kMaxPrecision) {
    return DecimalType(kMaxPrecision, static_cast<int>(scale_));
  }
  if (in_double_range_ && most_digits_ <= kPrintedDigits) return kDoubleType;
  return std::nullopt;
}

}  // namespace livegrid::cli
