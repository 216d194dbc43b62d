// Values to and from text, and from one type to another. An error names the value and the type; the
// caller adds the place.
#pragma once

#include <compare>
#include <string>
#include <string_view>

#include "common/base/status.h"
#include "common/data/value.h"

namespace livegrid {

// Reads a file's field as `type`: numbers with every digit, true or false, RFC 3339 times (UTC if
// no zone is given), base64 bytes. Nothing is rounded away, except into a DOUBLE.
absl::StatusOr<Value> ParseValue(std::string_view text, DataType type);

// The value as a column of `type` would store it: numbers change type if no digit is lost (or into
// a DOUBLE), and a string becomes a TIMESTAMP or its own BYTES. NULL stays NULL.
absl::StatusOr<Value> ConvertValue(Value value, DataType type);

// The inverse of ParseValue. NULL appends nothing.
void AppendValueText(const Value& value, std::string& out);
// Numbers with every digit; timestamps and bytes as strings.
void AppendValueJson(const Value& value, std::string& out);
void AppendJsonString(std::string_view text, std::string& out);
// As a SQL literal, cut short to fit in an error message.
std::string QuoteValue(const Value& value);

// Orders two values of one kind. NULL sorts last; strings compare by bytes.
std::strong_ordering CompareValues(const Value& a, const Value& b);

}  // namespace livegrid
