#include "common/query/sql/type_rules.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>

#include <algorithm>
#include <utility>

#include "common/data/number_text.h"
#include "common/data/value_text.h"
#include "common/query/sql/lexer.h"

namespace livegrid::sql {
namespace {

// The first of INT64, DECIMAL and DOUBLE that suits how a number is written and holds it.
DataType NumberType(std::string_view text) {
  constexpr size_t kAlwaysFitsInt64 = 18;
  if (text.find_first_of("eE") != std::string_view::npos) return kDoubleType;
  const size_t point = text.find('.');
  const bool whole = point == std::string_view::npos;
  if (whole && (text.size() <= kAlwaysFitsInt64 || ParseValue(text, kInt64Type).ok())) {
    return kInt64Type;
  }
  const auto scale = static_cast<int64_t>(whole ? 0 : text.size() - point - 1);
  const int64_t before_point = ScanNumber(text).value_or(WrittenNumber{}).whole_digits();
  if (std::max<int64_t>(before_point, 0) + scale > kMaxPrecision) return kDoubleType;
  return DecimalType(kMaxPrecision, static_cast<int>(scale));
}

absl::StatusOr<Value> ReadBytes(std::string_view literal) {
  const absl::string_view digits(literal.data() + 2, literal.size() - 3);
  if (digits.size() % 2 != 0 || !std::ranges::all_of(digits, absl::ascii_isxdigit)) {
    return InvalidArgument("{} is not pairs of hexadecimal digits", Excerpt(literal));
  }
  return Value(Bytes{absl::HexStringToBytes(digits)});
}

bool FitsDouble(int64_t number) {
  return static_cast<Int128>(static_cast<double>(number)) == number;
}

}  // namespace

absl::StatusOr<Value> ReadLiteral(const Node& node) {
  switch (node.kind) {
    case NodeKind::kTrue:
    case NodeKind::kFalse:
      return Value(node.kind == NodeKind::kTrue);
    case NodeKind::kNumber:
      return ParseValue(node.place, NumberType(node.place));
    case NodeKind::kString:
      return Value(Unquote(node.place));
    case NodeKind::kWord:
      return Value(std::string(node.place));
    case NodeKind::kBytes:
      return ReadBytes(node.place);
    default:
      return Value();
  }
}

size_t TextBytes(const Value& value) {
  if (const auto* bytes = std::get_if<Bytes>(&value)) return bytes->bytes.size();
  const auto* text = std::get_if<std::string>(&value);
  return text == nullptr ? 0 : text->size();
}

DataType Widened(DataType type) {
  return type.is_decimal() ? DecimalType(kMaxPrecision, type.scale) : type;
}

std::string KindName(DataType type) { return type.is_decimal() ? "DECIMAL" : TypeName(type); }

absl::StatusOr<DataType> ArithmeticType(Opcode opcode, DataType a, DataType b) {
  if (a == kInt64Type && b == kInt64Type) return kInt64Type;
  if (a == kDoubleType || b == kDoubleType || opcode == Opcode::kDivide) return kDoubleType;
  const int scale = opcode == Opcode::kMultiply ? a.scale + b.scale : std::max(a.scale, b.scale);
  if (scale > kMaxPrecision) {
    return OutOfRange("overflow: the product has {} decimal places, over the limit of {}", scale,
                      kMaxPrecision);
  }
  return DecimalType(kMaxPrecision, scale);
}

DataType OperandType(DataType type, TypeKind kind) {
  if (type.kind == kind) return type;
  return kind == TypeKind::kDecimal ? DecimalType(kMaxPrecision, 0) : DataType{kind};
}

bool AreComparable(DataType a, DataType b) {
  return a.kind == b.kind || (a.is_numeric() && b.is_numeric());
}

DataType ComparedType(DataType type, DataType other) {
  const bool gives_way =
      (type == kInt64Type && other.is_decimal()) || (type.is_decimal() && other == kDoubleType);
  return gives_way ? OperandType(type, other.kind) : type;
}

absl::StatusOr<std::optional<Value>> MatchType(const Constant& constant, DataType type) {
  using Result = std::optional<Value>;
  const Value& value = constant.value;
  if (IsNull(value)) return Result(value);
  const bool is_string = std::holds_alternative<std::string>(value);
  if (is_string && type == kTimestampType) {
    LG_ASSIGN_OR_RETURN(Value time, ConvertValue(value, type));
    return Result(std::move(time));
  }
  // A literal beside a DOUBLE means the nearest one. A computed INT64 is compared exactly.
  const auto* whole = std::get_if<int64_t>(&value);
  if (type == kDoubleType && whole != nullptr && !constant.is_literal && !FitsDouble(*whole)) {
    return Result();
  }
  absl::StatusOr<Value> converted = ConvertValue(value, Widened(type));
  return converted.ok() ? Result(*std::move(converted)) : Result();
}

}  // namespace livegrid::sql
