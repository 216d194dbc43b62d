#include "common/query/sql/comparison_binder.h"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "common/data/value_text.h"
#include "common/query/sql/interval_binder.h"

namespace livegrid::sql {
namespace {

// Up to here a few vectorised equalities cost less than hashing each row's value.
constexpr ptrdiff_t kMostEqualities = 4;

std::string Mention(const Bound& bound) {
  if (bound.is_interval) return "an interval";
  if (!bound.constant) return KindName(bound.type);
  return fmt::format("the {} {}", KindName(bound.type), QuoteValue(bound.constant->value));
}

std::string_view HintFor(const Bound& a, const Bound& b) {
  if (a.type == kTimestampType && b.type.is_numeric() && !b.is_interval) {
    return "to_timestamp() reads seconds since 1970, and epoch_ms() milliseconds";
  }
  const bool may_be_quoted = b.is_string_literal() && ParseValue(*b.string(), a.type).ok();
  return may_be_quoted ? "write it without quotes" : "";
}

}  // namespace

absl::StatusOr<Bound> ComparisonBinder::Compare(Opcode opcode, Bound a, Bound b) {
  LG_RETURN_IF_ERROR(AgreeOnIntervals(source_, std::array{&a, &b}).status());
  LG_RETURN_IF_ERROR(Adapt(a, b));
  LG_RETURN_IF_ERROR(Adapt(b, a));
  LG_RETURN_IF_ERROR(CheckComparable(a, b));
  LG_ASSIGN_OR_RETURN(const Bound left, program_.Cast(a, ComparedType(a.type, b.type)));
  LG_ASSIGN_OR_RETURN(const Bound right, program_.Cast(b, ComparedType(b.type, a.type)));
  return program_.Apply(opcode, kBoolType, left, right, place_);
}

// Spelt out with AND and OR, which the query index sees through.
absl::StatusOr<Bound> ComparisonBinder::Same(const Bound& a, const Bound& b) {
  const auto apply = [&](Opcode opcode, const auto&... operands) {
    return program_.Apply(opcode, kBoolType, operands..., place_);
  };
  LG_ASSIGN_OR_RETURN(const Bound equal, Compare(Opcode::kEqual, a, b));
  LG_ASSIGN_OR_RETURN(const Bound a_is_null, apply(Opcode::kIsNull, a));
  LG_ASSIGN_OR_RETURN(const Bound b_is_null, apply(Opcode::kIsNull, b));
  LG_ASSIGN_OR_RETURN(const Bound either, apply(Opcode::kOr, a_is_null, b_is_null));
  LG_ASSIGN_OR_RETURN(const Bound neither, apply(Opcode::kNot, either));
  LG_ASSIGN_OR_RETURN(const Bound same_value, apply(Opcode::kAnd, equal, neither));
  LG_ASSIGN_OR_RETURN(const Bound both, apply(Opcode::kAnd, a_is_null, b_is_null));
  return apply(Opcode::kOr, same_value, both);
}

absl::StatusOr<Bound> ComparisonBinder::Between(const Bound& value, const Bound& low,
                                                const Bound& high) {
  LG_ASSIGN_OR_RETURN(const Bound above, Compare(Opcode::kGreaterEqual, value, low));
  LG_ASSIGN_OR_RETURN(const Bound below, Compare(Opcode::kLessEqual, value, high));
  return program_.Apply(Opcode::kAnd, kBoolType, above, below, place_);
}

absl::StatusOr<Bound> ComparisonBinder::In(const Bound& value, std::span<const Bound> items) {
  const auto is_constant = [](const Bound& item) { return item.constant.has_value(); };
  std::optional<Bound> found;
  std::vector<Bound> left_over;
  if (!value.constant && std::ranges::count_if(items, is_constant) > kMostEqualities) {
    LG_ASSIGN_OR_RETURN(found, InSet(value, items, left_over));
    items = left_over;
  }
  for (const Bound& item : items) {
    LG_ASSIGN_OR_RETURN(Bound equal, Compare(Opcode::kEqual, value, item));
    if (found) {
      LG_ASSIGN_OR_RETURN(equal, program_.Apply(Opcode::kOr, kBoolType, *found, equal, place_));
    }
    found = std::move(equal);
  }
  return found.value_or(Bound::OfLiteral(false, place_));
}

absl::StatusOr<Bound> ComparisonBinder::InSet(Bound value, std::span<const Bound> items,
                                              std::vector<Bound>& left_over) {
  const DataType type = Widened(value.type);
  std::vector<Value> members;
  bool has_null = false;
  for (Bound item : items) {
    LG_RETURN_IF_ERROR(AgreeOnIntervals(source_, std::array{&value, &item}).status());
    LG_RETURN_IF_ERROR(Adapt(item, value));
    LG_RETURN_IF_ERROR(CheckComparable(value, item));
    // A constant that cannot take the type equals none of its values and is dropped, unless it is a
    // DOUBLE that a decimal could round to.
    if (item.is_null()) {
      has_null = true;
    } else if (item.constant && item.type == type) {
      members.push_back(std::move(item.constant->value));
    } else if (!item.constant || (type.is_decimal() && item.type == kDoubleType)) {
      left_over.push_back(std::move(item));
    }
  }
  LG_ASSIGN_OR_RETURN(Bound found,
                      program_.In(value, std::make_shared<ValueSet>(type, members), place_));
  if (!has_null) return found;
  const Bound unknown{.type = kBoolType, .constant = Constant{}, .place = place_};
  return program_.Apply(Opcode::kOr, kBoolType, found, unknown, place_);
}

absl::Status ComparisonBinder::Adapt(Bound& operand, const Bound& other) const {
  if (!operand.constant || other.is_bare_null()) return absl::OkStatus();
  if (operand.is_null() && !operand.is_bare_null() && !AreComparable(operand.type, other.type)) {
    return absl::OkStatus();
  }
  // Between two constants, a DOUBLE keeps its type and the other number is read as one.
  if (other.constant && operand.type == kDoubleType) return absl::OkStatus();
  absl::StatusOr<std::optional<Value>> matched = MatchType(*operand.constant, other.type);
  if (!matched.ok()) return source_.At(operand.place, matched.status());
  if (std::optional<Value>& value = *matched; value) {
    operand.constant = Constant{*std::move(value)};
    operand.type = Widened(other.type);
  }
  return absl::OkStatus();
}

absl::Status ComparisonBinder::CheckComparable(const Bound& a, const Bound& b) const {
  if (AreComparable(a.type, b.type)) return absl::OkStatus();
  return source_.At(b.place, InvalidArgument("cannot compare {} with {}", Mention(a), Mention(b)),
                    HintFor(a, b));
}

}  // namespace livegrid::sql
