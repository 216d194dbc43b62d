#include "common/api/parameters.h"

#include <algorithm>
#include <cmath>
#include <string>
#include <variant>

#include "common/base/limits.h"
#include "common/base/utf8.h"
#include "common/data/value_text.h"

namespace livegrid {
namespace {

// Covers any value but text, with its framing.
constexpr size_t kParameterOverhead = 64;
static_assert(limits::kSqlBytes + (limits::kParameters * kParameterOverhead) +
                  (128 * limits::kKiB) <
              limits::kMessageBytes);

std::string_view FaultOf(const Value& value) {
  if (const auto* number = std::get_if<double>(&value)) {
    if (!std::isfinite(*number)) return "is not a finite number";
  } else if (const auto* text = std::get_if<std::string>(&value)) {
    if (!IsUtf8(*text)) return "is not UTF-8";
  } else if (const auto* decimal = std::get_if<Decimal>(&value)) {
    if (decimal->scale > kMaxPrecision || !FitsPrecision(decimal->unscaled, kMaxPrecision)) {
      return "is over the limit of 38 digits";
    }
  }
  return {};
}

size_t TextBytes(const Value& value) {
  if (const auto* text = std::get_if<std::string>(&value)) return text->size();
  if (const auto* bytes = std::get_if<Bytes>(&value)) return bytes->bytes.size();
  return 0;
}

}  // namespace

absl::StatusOr<Value> ParseDecimalAsWritten(std::string_view text) {
  const size_t point = text.find('.');
  const size_t scale = point == std::string_view::npos ? 0 : text.size() - point - 1;
  return ParseValue(
      text, DecimalType(kMaxPrecision, static_cast<int>(std::min<size_t>(scale, kMaxPrecision))));
}

absl::Status CheckParameters(std::span<const Value> parameters) {
  if (parameters.size() > limits::kParameters) {
    return LimitExceeded("there are {} parameters, over the limit of {}", parameters.size(),
                         limits::kParameters);
  }
  for (size_t i = 0; i < parameters.size(); ++i) {
    const std::string_view fault = FaultOf(parameters[i]);
    if (!fault.empty()) return InvalidArgument("parameter ${} {}", i + 1, fault);
  }
  return absl::OkStatus();
}

absl::Status CheckStatement(std::string_view what, std::string_view text,
                            std::span<const Value> parameters) {
  size_t bytes = text.size();
  for (const Value& value : parameters) bytes += TextBytes(value);
  if (bytes > limits::kSqlBytes) {
    return LimitExceeded("the {} has {} bytes{}, over the limit of {}", what, bytes,
                         bytes > text.size() ? " with its parameters" : "", limits::kSqlBytes);
  }
  return CheckParameters(parameters);
}

}  // namespace livegrid
