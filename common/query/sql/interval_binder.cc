#include "common/query/sql/interval_binder.h"

#include <algorithm>
#include <string>
#include <utility>

#include "common/data/value_text.h"
#include "common/query/sql/interval_text.h"

namespace livegrid::sql {
namespace {

absl::StatusOr<Bound> ReadInterval(Source source, std::string_view text, Place place) {
  const absl::StatusOr<std::chrono::nanoseconds> length = ParseInterval(text);
  if (!length.ok()) return source.At(place, length.status());
  return Bound{.type = kInt64Type,
               .constant = Constant{length->count()},
               .place = place,
               .is_interval = true};
}

bool NeedsNoUnit(const Bound& value) {
  return value.is_bare_null() || (value.is_literal() && value.constant->value == Value(int64_t{0}));
}

absl::StatusOr<Bound> AsInterval(Source source, Bound value) {
  if (value.is_string_literal()) return ReadInterval(source, *value.string(), value.place);
  if (value.is_interval || NeedsNoUnit(value)) return value;
  if (!value.type.is_numeric()) {
    return source.At(value.place,
                     InvalidArgument("expected an interval, not {}", KindName(value.type)));
  }
  // Nothing tells a column of seconds from one in which an interval was stored.
  return source.At(value.place, InvalidArgument("expected an interval, not a plain number"),
                   value.is_literal() ? "give it a unit, as in INTERVAL '5s' or n * INTERVAL '1s'"
                                      : "give it its unit: n * INTERVAL '1ns' if it is a stored "
                                        "interval, or n * INTERVAL '1s' if it counts seconds");
}

}  // namespace

absl::StatusOr<Bound> BindInterval(Source source, const Node& node,
                                   std::span<const Bound> operands) {
  std::string text;
  for (const Bound& operand : operands) {
    if (!text.empty()) text += ' ';
    AppendValueText(operand.constant->value, text);
  }
  return ReadInterval(source, text, node.place);
}

absl::StatusOr<Bound> AsNanoseconds(ProgramBuilder& program, Bound value) {
  LG_ASSIGN_OR_RETURN(value, AsInterval(program.context().source, std::move(value)));
  if (value.type == kInt64Type) return value;
  LG_ASSIGN_OR_RETURN(const Bound rounded, program.Cast(value, DecimalType(kMaxPrecision, 0)));
  return program.Cast(rounded, kInt64Type);
}

absl::StatusOr<bool> AgreeOnIntervals(Source source, std::span<Bound* const> values) {
  if (std::ranges::none_of(values, &Bound::is_interval)) return false;
  for (Bound* value : values) {
    if (!value->type.is_numeric() && !value->is_string_literal()) continue;
    LG_ASSIGN_OR_RETURN(*value, AsInterval(source, std::move(*value)));
  }
  return true;
}

absl::Status RefuseInterval(Source source, const Bound& value) {
  if (!value.is_interval) return absl::OkStatus();
  return source.At(value.place, InvalidArgument("an interval cannot stand here"),
                   "for a number, divide it by a unit, as in x / INTERVAL '1s'");
}

}  // namespace livegrid::sql
