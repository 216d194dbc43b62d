#include "common/data/timestamp_text.h"

#include <array>
#include <chrono>
#include <limits>

namespace livegrid {
namespace {

constexpr int64_t kNanosPerSecond = 1'000'000'000;
constexpr int64_t kSecondsPerDay = 86'400;

// Reads a timestamp's fields in order. After a mistake ok() is false and the fields mean nothing.
class FieldReader {
 public:
  explicit FieldReader(std::string_view text) : rest_(text) {}

  bool ok() const { return ok_; }
  bool done() const { return rest_.empty(); }

  std::chrono::year_month_day Date() {
    const std::chrono::year year(Number(4, 9999));
    Check(Take('-'));
    const std::chrono::month month(Number(2, 12));
    Check(Take('-'));
    const std::chrono::year_month_day date(year, month, std::chrono::day(Number(2, 31)));
    Check(date.ok());
    return date;
  }

  int64_t NanosOfDay() {
    Check(Take('T') || Take(' ') || Take('t'));
    int64_t seconds = int64_t{3600} * Number(2, 23);
    Check(Take(':'));
    seconds += int64_t{60} * Number(2, 59);
    if (!Take(':')) return seconds * kNanosPerSecond;
    seconds += Number(2, 59);
    return (seconds * kNanosPerSecond) + (Take('.') ? Fraction() : 0);
  }

  int64_t SecondsAheadOfUtc() {
    Take(' ');
    if (done() || Take('Z') || Take('z')) return 0;
    const bool behind = Take('-');
    Check(behind || Take('+'));
    int64_t seconds = int64_t{3600} * Number(2, 23);
    if (Take(':') || !done()) seconds += int64_t{60} * Number(2, 59);
    return behind ? -seconds : seconds;
  }

 private:
  void Check(bool holds) { ok_ = ok_ && holds; }
  bool AtDigit() const { return !done() && rest_.front() >= '0' && rest_.front() <= '9'; }

  bool Take(char c) {
    if (!rest_.starts_with(c)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  int Digit() {
    Check(AtDigit());
    if (!AtDigit()) return 0;
    const int digit = rest_.front() - '0';
    rest_.remove_prefix(1);
    return digit;
  }

  int Number(int digits, int largest) {
    int number = 0;
    for (int i = 0; i < digits; ++i) number = (number * 10) + Digit();
    Check(number <= largest);
    return number;
  }

  int64_t Fraction() {
    Check(AtDigit());
    int64_t nanos = 0;
    for (int64_t unit = kNanosPerSecond / 10; AtDigit(); unit /= 10) {
      const int digit = Digit();
      Check(unit > 0 || digit == 0);
      nanos += digit * unit;
    }
    return nanos;
  }

  std::string_view rest_;
  bool ok_ = true;
};

char* WriteField(int64_t number, int digits, char after, char* out) {
  for (int i = digits - 1; i >= 0; --i, number /= 10) {
    out[i] = static_cast<char>('0' + (number % 10));
  }
  out[digits] = after;
  return out + digits + 1;
}

struct Division {
  int64_t quotient;
  int64_t remainder;  // Never negative.
};

Division DivideDown(int64_t number, int64_t divisor) {
  const int64_t remainder = number % divisor;
  if (remainder < 0) return {(number / divisor) - 1, remainder + divisor};
  return {number / divisor, remainder};
}

}  // namespace

absl::StatusOr<Timestamp> ParseTimestamp(std::string_view text) {
  FieldReader reader(text);
  const std::chrono::year_month_day date = reader.Date();
  const int64_t nanos_of_day = reader.done() ? 0 : reader.NanosOfDay();
  const int64_t ahead = reader.SecondsAheadOfUtc();
  if (!reader.ok() || !reader.done()) {
    return InvalidArgument(
        "'{}' is not a valid TIMESTAMP, such as 2024-01-31T09:30:00Z (to the nanosecond)",
        Excerpt(text));
  }
  const int64_t days = std::chrono::sys_days(date).time_since_epoch().count();
  const Int128 nanos = (Int128{(days * kSecondsPerDay) - ahead} * kNanosPerSecond) + nanos_of_day;
  if (nanos < std::numeric_limits<int64_t>::min() || nanos > std::numeric_limits<int64_t>::max()) {
    return OutOfRange("overflow: '{}' is outside the range of TIMESTAMP, 1677-09-21 to 2262-04-11",
                      Excerpt(text));
  }
  return Timestamp{static_cast<int64_t>(nanos)};
}

void AppendTimestamp(Timestamp time, std::string& out) {
  auto [seconds, fraction] = DivideDown(time.nanos, kNanosPerSecond);
  const auto [days, second] = DivideDown(seconds, kSecondsPerDay);
  const std::chrono::year_month_day date{std::chrono::sys_days(std::chrono::days(days))};
  int digits = 9;
  for (; digits > 0 && fraction % 1000 == 0; digits -= 3) fraction /= 1000;

  std::array<char, 32> text;
  char* end = WriteField(static_cast<int>(date.year()), 4, '-', text.data());
  end = WriteField(static_cast<unsigned>(date.month()), 2, '-', end);
  end = WriteField(static_cast<unsigned>(date.day()), 2, 'T', end);
  end = WriteField(second / 3600, 2, ':', end);
  end = WriteField(second / 60 % 60, 2, ':', end);
  end = WriteField(second % 60, 2, digits == 0 ? 'Z' : '.', end);
  if (digits > 0) end = WriteField(fraction, digits, 'Z', end);
  out.append(text.data(), end);
}

}  // namespace livegrid
