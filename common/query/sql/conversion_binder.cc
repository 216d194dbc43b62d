#include "common/query/sql/conversion_binder.h"

#include <algorithm>
#include <utility>

#include "common/data/value_text.h"
#include "common/query/functions/function.h"
#include "common/query/sql/comparison_binder.h"
#include "common/query/sql/interval_binder.h"

namespace livegrid::sql {
namespace {

DataType WiderNumber(DataType a, DataType b) {
  if (a == kDoubleType || b == kDoubleType) return kDoubleType;
  if (a == kInt64Type && b == kInt64Type) return kInt64Type;
  return DecimalType(kMaxPrecision, std::max(a.scale, b.scale));
}

// NULL and string literals go along with the other values, if there are any.
DataType CommonType(std::span<Bound* const> values) {
  std::optional<DataType> common;
  DataType otherwise = kInt64Type;
  for (const Bound* value : values) {
    if (value->is_string_literal()) {
      otherwise = kStringType;
    } else if (!common && !value->is_bare_null()) {
      common = Widened(value->type);
    } else if (common && common->is_numeric() && value->type.is_numeric()) {
      common = WiderNumber(*common, value->type);
    }
  }
  return common.value_or(otherwise);
}

}  // namespace

absl::StatusOr<Bound> BindCast(ProgramBuilder& program, const Bound& value, DataType type,
                               Place place) {
  const auto convert = [&](DataType to) {
    return program.Call(FunctionNamed("CAST"), to, {&value, 1}, place);
  };
  const DataType from = value.type;
  if (value.is_bare_null()) return Bound{.type = type, .constant = Constant{}, .place = place};
  if (from == type) {
    Bound same = value;
    if (same.constant) same.constant->is_literal = false;
    same.is_interval = false;
    return same;
  }
  if (value.is_string_literal() && type == kTimestampType) return Coerce(program, value, type);
  if (from == kStringType || type == kStringType) return convert(type);
  if (from.is_numeric() && type == kBoolType) {
    return ComparisonBinder(program, place)
        .Compare(Opcode::kNotEqual, value, Bound::OfLiteral(int64_t{0}, place));
  }
  if (type == kInt64Type && (from.is_numeric() || from == kBoolType)) return convert(type);
  if (from.is_numeric() && type.is_numeric()) {
    return program.Apply(Opcode::kCast, type, value, place);
  }
  if (from == kBoolType && type.is_numeric()) {
    LG_ASSIGN_OR_RETURN(const Bound bit, convert(kInt64Type));
    return program.Cast(bit, type);
  }
  const bool counts_time =
      from == kTimestampType ? type.is_numeric() : from.is_numeric() && type == kTimestampType;
  return program.context().source.At(
      place, InvalidArgument("cannot cast {} to {}", KindName(from), TypeName(type)),
      counts_time ? "name the unit, with to_timestamp(), epoch_ms(), epoch_us() or epoch_ns()"
                  : "");
}

bool Fits(const Bound& value, TypeKind kind) {
  if (value.type.kind == kind || value.is_bare_null()) return true;
  if (value.is_string_literal()) return kind == TypeKind::kTimestamp || kind == TypeKind::kBytes;
  if (!value.type.is_numeric()) return false;
  if (kind == TypeKind::kDecimal) return value.type == kInt64Type;
  if (kind != TypeKind::kInt64) return kind == TypeKind::kDouble;
  // A sum of INT64 is a DECIMAL without a fraction, and a parameter from JSON may be a DOUBLE.
  return (value.type.is_decimal() && value.type.scale == 0) ||
         (value.is_literal() && ConvertValue(value.constant->value, kInt64Type).ok());
}

absl::StatusOr<Bound> Coerce(ProgramBuilder& program, Bound value, DataType type) {
  if (value.type.kind == type.kind && value.type.scale == type.scale) return value;
  if (!value.is_bare_null() && !value.is_string_literal()) return program.Cast(value, type);
  absl::StatusOr<Value> read = ConvertValue(std::move(value.constant->value), type);
  if (!read.ok()) return program.context().source.At(value.place, read.status());
  return Bound{.type = type, .constant = Constant{*std::move(read)}, .place = value.place};
}

absl::StatusOr<DataType> Unify(ProgramBuilder& program, std::span<Bound* const> values,
                               std::string_view user) {
  LG_ASSIGN_OR_RETURN(const bool intervals, AgreeOnIntervals(program.context().source, values));
  const DataType type = CommonType(values);
  for (Bound* value : values) {
    if (!AreComparable(value->type, type) && !Fits(*value, type.kind)) {
      return program.context().source.At(
          value->place, InvalidArgument("{} needs values of one type, not {} and {}", user,
                                        KindName(type), KindName(value->type)));
    }
    LG_ASSIGN_OR_RETURN(*value, Coerce(program, std::move(*value), type));
    value->is_interval = intervals;
  }
  return type;
}

}  // namespace livegrid::sql
