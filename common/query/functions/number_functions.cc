#include <cmath>
#include <limits>
#include <numbers>

#include "common/data/number_text.h"
#include "common/query/functions/define.h"
#include "common/query/functions/sphere.h"

namespace livegrid {
namespace {

Outcome<int64_t> AbsInteger(int64_t x) {
  if (x == std::numeric_limits<int64_t>::min()) return kOverflow;
  return std::abs(x);
}
Decimal AbsDecimal(Decimal x) { return {x.unscaled < 0 ? -x.unscaled : x.unscaled, x.scale}; }
double AbsDouble(double x) { return std::abs(x); }

int64_t Itself(int64_t x) { return x; }
double FloorDouble(double x) { return std::floor(x); }
double CeilDouble(double x) { return std::ceil(x); }
double NearestDouble(double x) { return std::round(x); }
// The call rounds it to the result's scale.
Decimal NearestDecimal(Decimal x) { return x; }

Decimal FloorDecimal(Decimal x) {
  const Int128 unit = kPowersOfTen[x.scale];
  return {(x.unscaled / unit) - (x.unscaled % unit < 0 ? 1 : 0)};
}
Decimal CeilDecimal(Decimal x) { return {-FloorDecimal({-x.unscaled, x.scale}).unscaled}; }

// `digits` without the last `count` of them, rounded half away from zero.
Int128 DropDigits(Int128 digits, Int128 count) {
  return count > kMaxPrecision ? 0 : Rescale({digits, static_cast<uint8_t>(count)}, 0)->unscaled;
}

Outcome<Decimal> RoundDecimal(Decimal x, int64_t places) {
  if (places >= x.scale) return x;
  const Int128 kept = DropDigits(x.unscaled, Int128{x.scale} - places);
  if (kept == 0) return Decimal{};
  if (places >= 0) return Decimal{kept, static_cast<uint8_t>(places)};
  const std::optional<Decimal> rounded = MultiplyDecimals({kept}, {kPowersOfTen[-places]});
  if (!rounded) return kOverflow;
  return *rounded;
}

Outcome<int64_t> RoundInteger(int64_t x, int64_t places) {
  const Int128 rounded = std::get<Decimal>(RoundDecimal({x}, places)).unscaled;
  if (rounded != static_cast<int64_t>(rounded)) return kOverflow;
  return static_cast<int64_t>(rounded);
}

// It rounds the digits that are printed, so 2.675 becomes 2.68 although the double is just below.
double RoundDouble(double x, int64_t places) {
  const WrittenNumber number = ShortestDigits(x);
  if (places >= -number.exponent) return x;
  const Int128 kept = DropDigits(number.digits, -Int128{places} - number.exponent);
  if (kept == 0) return 0;
  if (places >= 0 && places <= kMaxPrecision) {
    return DecimalToDouble({kept, static_cast<uint8_t>(places)});
  }
  return std::strtod(fmt::format("{}e{}", kept, -places).c_str(), nullptr);
}

Outcome<double> Sqrt(double x) {
  if (x < 0) return Fault{"sqrt() of a negative number"};
  return std::sqrt(x);
}

Outcome<double> Pow(double base, double exponent) {
  if (base == 0 && exponent < 0) return Fault{"division by zero"};
  const double power = std::pow(base, exponent);
  if (std::isnan(power)) return Fault{"pow() of a negative number to a fractional power"};
  return power;
}

Outcome<double> Ln(double x) {
  if (x <= 0) return Fault{"ln() of a number that is not above zero"};
  return std::log(x);
}

Outcome<double> Log10(double x) {
  if (x <= 0) return Fault{"log10() of a number that is not above zero"};
  return std::log10(x);
}

double Exp(double x) { return std::exp(x); }
int64_t Sign(double x) { return int64_t{x > 0} - int64_t{x < 0}; }

double Radians(double degrees) { return degrees / 180 * std::numbers::pi; }
double Degrees(double radians) { return radians / std::numbers::pi * 180; }
double Sin(double x) { return std::sin(x); }
double Cos(double x) { return std::cos(x); }
double Tan(double x) { return std::tan(x); }
double Atan(double x) { return std::atan(x); }
double Atan2(double y, double x) { return std::atan2(y, x); }

Outcome<double> Asin(double x) {
  if (std::abs(x) > 1) return Fault{"asin() of a number beyond -1 and 1"};
  return std::asin(x);
}

Outcome<double> Acos(double x) {
  if (std::abs(x) > 1) return Fault{"acos() of a number beyond -1 and 1"};
  return std::acos(x);
}

Outcome<double> Distance(double latitude, double longitude, double to_latitude,
                         double to_longitude) {
  const sphere::Point from{latitude, longitude};
  const sphere::Point to{to_latitude, to_longitude};
  if (!from.valid() || !to.valid()) {
    return Fault{"a latitude beyond 90 degrees or a longitude beyond 180"};
  }
  return sphere::Distance(from, to);
}

}  // namespace

std::vector<Function> NumberFunctions() {
  using enum Function::Scale;
  using enum Function::Interval;
  return {
      Define<AbsInteger>({.name = "abs", .interval = kKept}),
      Define<AbsDecimal>({.name = "abs", .interval = kKept}),
      Define<AbsDouble>({.name = "abs", .interval = kKept}),
      Define<Sign>({"sign"}),
      Define<Itself>({"floor"}),
      Define<FloorDecimal>({.name = "floor", .scale = kZero}),
      Define<FloorDouble>({"floor"}),
      Define<Itself>({"ceil"}),
      Define<CeilDecimal>({.name = "ceil", .scale = kZero}),
      Define<CeilDouble>({"ceil"}),
      Define<Itself>({"round"}),
      Define<NearestDecimal>({.name = "round", .scale = kZero}),
      Define<NearestDouble>({"round"}),
      Define<RoundInteger>({"round"}),
      Define<RoundDecimal>({.name = "round", .scale = kAtMostLast}),
      Define<RoundDouble>({"round"}),
      Define<Sqrt>({"sqrt"}),
      Define<Pow>({"pow"}),
      Define<Pow>({"power"}),
      Define<Ln>({"ln"}),
      Define<Log10>({"log10"}),
      Define<Exp>({"exp"}),
      Define<Radians>({"radians"}),
      Define<Degrees>({"degrees"}),
      Define<Sin>({"sin"}),
      Define<Cos>({"cos"}),
      Define<Tan>({"tan"}),
      Define<Asin>({"asin"}),
      Define<Acos>({"acos"}),
      Define<Atan>({"atan"}),
      Define<Atan2>({"atan2"}),
      Define<Distance>({"distance_m"}),
  };
}

}  // namespace livegrid
