// All in UTC.
#include <chrono>

#include "common/data/timestamp_text.h"
#include "common/query/functions/define.h"

namespace livegrid {
namespace {

namespace chrono = std::chrono;

constexpr int kNanoDigits = 9;

Outcome<Timestamp> FromNanos(Int128 nanos) {
  if (nanos != static_cast<int64_t>(nanos)) return kOverflow;
  return Timestamp{static_cast<int64_t>(nanos)};
}

template <typename Unit>
Outcome<Timestamp> From(Unit since_epoch) {
  return FromNanos(Int128{since_epoch.count()} * chrono::nanoseconds(Unit(1)).count());
}

// Whole units since 1970, rounded down.
template <typename Unit>
int64_t Count(Timestamp time) {
  const int64_t length = chrono::nanoseconds(Unit(1)).count();
  return (time.nanos / length) - (time.nanos % length < 0 ? 1 : 0);
}

chrono::sys_days DayOf(Timestamp time) {
  return chrono::sys_days(chrono::days(Count<chrono::days>(time)));
}
chrono::year_month_day DateOf(Timestamp time) { return DayOf(time); }
chrono::sys_days MondayOf(Timestamp time) {
  return DayOf(time) - (chrono::weekday(DayOf(time)) - chrono::Monday);
}
int64_t DaysIntoYear(chrono::sys_days day) {
  return (day - chrono::sys_days(chrono::year_month_day(day).year() / 1 / 1)).count();
}

int64_t Year(Timestamp time) { return static_cast<int>(DateOf(time).year()); }
int64_t Month(Timestamp time) { return static_cast<unsigned>(DateOf(time).month()); }
int64_t Quarter(Timestamp time) { return (Month(time) + 2) / 3; }
int64_t Day(Timestamp time) { return static_cast<unsigned>(DateOf(time).day()); }
int64_t DayOfYear(Timestamp time) { return DaysIntoYear(DayOf(time)) + 1; }
int64_t DayOfWeek(Timestamp time) { return chrono::weekday(DayOf(time)).c_encoding(); }
int64_t IsoDayOfWeek(Timestamp time) { return chrono::weekday(DayOf(time)).iso_encoding(); }
// In ISO 8601 a week belongs to the year of its Thursday.
int64_t Week(Timestamp time) { return (DaysIntoYear(MondayOf(time) + chrono::days(3)) / 7) + 1; }

template <typename Unit, typename Larger>
int64_t Within(Timestamp time) {
  return Count<Unit>(time) - (Count<Larger>(time) * Unit(Larger(1)).count());
}

double Seconds(int64_t nanos) { return DecimalToDouble({nanos, kNanoDigits}); }
double SecondsSince1970(Timestamp time) { return Seconds(time.nanos); }

template <typename Unit>
Outcome<Timestamp> Truncate(Timestamp time) {
  return From(Unit(Count<Unit>(time)));
}

Outcome<Timestamp> TruncateToWeek(Timestamp time) {
  return From(MondayOf(time).time_since_epoch());
}

template <int kMonths>
Outcome<Timestamp> TruncateToMonths(Timestamp time) {
  const auto month = static_cast<int>(((Month(time) - 1) / kMonths * kMonths) + 1);
  return From(chrono::sys_days(DateOf(time).year() / month / 1).time_since_epoch());
}

// From a Monday, so that buckets of whole weeks start on one.
Outcome<Timestamp> TimeBucket(int64_t width, Timestamp time) {
  if (width <= 0) return Fault{"time_bucket() of a width that is not above zero"};
  constexpr chrono::sys_time<chrono::nanoseconds> kOrigin =
      chrono::sys_days(chrono::year(2000) / 1 / 3);
  const Int128 past = (Int128{time.nanos} - kOrigin.time_since_epoch().count()) % width;
  return FromNanos(time.nanos - (past < 0 ? past + width : past));
}

template <typename Unit>
Outcome<Timestamp> FromCount(int64_t count) {
  return From(Unit(count));
}

Outcome<Timestamp> FromDecimalSeconds(Decimal seconds) {
  const std::optional<Decimal> nanos = Rescale(seconds, kNanoDigits);
  return nanos ? FromNanos(nanos->unscaled) : kOverflow;
}

Outcome<Timestamp> FromDoubleSeconds(double seconds) {
  const std::optional<Decimal> nanos = DecimalFromDouble(seconds, kNanoDigits);
  return nanos ? FromNanos(nanos->unscaled) : kOverflow;
}

Outcome<Timestamp> FromText(std::string_view text) {
  const absl::StatusOr<Timestamp> time = ParseTimestamp(text);
  if (!time.ok()) return Fault{"to_timestamp() of text that is not a timestamp"};
  return *time;
}

template <auto kBody>
Function Extract(std::string_view unit) {
  return Define<kBody>({.name = "extract", .unit = unit});
}

template <auto kBody>
Function DateTrunc(std::string_view unit) {
  return Define<kBody>({.name = "date_trunc", .unit = unit});
}

}  // namespace

std::vector<Function> TimeFunctions() {
  return {
      DateTrunc<TruncateToMonths<12>>("year"),
      DateTrunc<TruncateToMonths<3>>("quarter"),
      DateTrunc<TruncateToMonths<1>>("month"),
      DateTrunc<TruncateToWeek>("week"),
      DateTrunc<Truncate<chrono::days>>("day"),
      DateTrunc<Truncate<chrono::hours>>("hour"),
      DateTrunc<Truncate<chrono::minutes>>("minute"),
      DateTrunc<Truncate<chrono::seconds>>("second"),
      DateTrunc<Truncate<chrono::milliseconds>>("millisecond"),
      DateTrunc<Truncate<chrono::microseconds>>("microsecond"),
      Extract<Year>("year"),
      Extract<Quarter>("quarter"),
      Extract<Month>("month"),
      Extract<Week>("week"),
      Extract<Day>("day"),
      Extract<DayOfYear>("doy"),
      Extract<DayOfWeek>("dow"),
      Extract<IsoDayOfWeek>("isodow"),
      Extract<Within<chrono::hours, chrono::days>>("hour"),
      Extract<Within<chrono::minutes, chrono::hours>>("minute"),
      Extract<Within<chrono::seconds, chrono::minutes>>("second"),
      Extract<SecondsSince1970>("epoch"),
      Define<Seconds>(
          {.name = "extract", .interval = Function::Interval::kNeeded, .unit = "epoch"}),
      Define<TimeBucket>({.name = "time_bucket", .interval = Function::Interval::kNeeded}),
      Define<Count<chrono::milliseconds>>({"epoch_ms"}),
      Define<FromCount<chrono::milliseconds>>({"epoch_ms"}),
      Define<Count<chrono::microseconds>>({"epoch_us"}),
      Define<FromCount<chrono::microseconds>>({"epoch_us"}),
      Define<Count<chrono::nanoseconds>>({"epoch_ns"}),
      Define<FromCount<chrono::nanoseconds>>({"epoch_ns"}),
      Define<FromCount<chrono::seconds>>({"to_timestamp"}),
      Define<FromDecimalSeconds>({"to_timestamp"}),
      Define<FromDoubleSeconds>({"to_timestamp"}),
      Define<FromText>({"to_timestamp"}),
  };
}

}  // namespace livegrid
