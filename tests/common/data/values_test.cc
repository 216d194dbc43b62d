#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <ctime>
#include <limits>
#include <random>
#include <vector>

#include "common/data/decimal.h"
#include "common/data/value_text.h"
#include "tests/support/status_matchers.h"

namespace livegrid::test {
namespace {

using testing::HasSubstr;

constexpr DataType kMoney = DecimalType(12, 2);
constexpr int64_t kLeapDay = int64_t{1'709'210'096} * 1'000'000'000;  // 2024-02-29T12:34:56Z
constexpr int64_t kMinInt = std::numeric_limits<int64_t>::min();
constexpr int64_t kMaxInt = std::numeric_limits<int64_t>::max();
constexpr Int128 kLargest = kPowersOfTen[38] - 1;

std::string Text(const Value& value) {
  std::string text;
  AppendValueText(value, text);
  return text;
}

std::string Json(const Value& value) {
  std::string text;
  AppendValueJson(value, text);
  return text;
}

struct Spelling {
  std::string_view text;
  DataType type;
  Value value;
};

TEST(ValueText, PrintsWhatItReads) {
  const std::vector<Spelling> cases = {
      {"true", kBoolType, true},
      {"false", kBoolType, false},
      {"-9223372036854775808", kInt64Type, kMinInt},
      {"9223372036854775807", kInt64Type, kMaxInt},
      {"0", kDoubleType, 0.0},
      {"0.1", kDoubleType, 0.1},
      {"100000", kDoubleType, 1e5},
      {"0.00000001", kDoubleType, 1e-8},
      {"1e+16", kDoubleType, 1e16},
      {"5e-324", kDoubleType, std::numeric_limits<double>::denorm_min()},
      {"-1.7976931348623157e+308", kDoubleType, std::numeric_limits<double>::lowest()},
      {"0.00", kMoney, Decimal{0, 2}},
      {"-0.05", kMoney, Decimal{-5, 2}},
      {"9999999999.99", kMoney, Decimal{999'999'999'999, 2}},
      {"99999999999999999999999999999999999999", DecimalType(38, 0), Decimal{kLargest, 0}},
      {"-0.99999999999999999999999999999999999999", DecimalType(38, 38), Decimal{-kLargest, 38}},
      {" Zürich ", kStringType, std::string(" Zürich ")},
      {"/wE=", kBytesType, Bytes{"\xff\x01"}},
      {"", kBytesType, Bytes{}},
      {"2024-02-29T12:34:56Z", kTimestampType, Timestamp{kLeapDay}},
      {"2024-02-29T12:34:56.500Z", kTimestampType, Timestamp{kLeapDay + 500'000'000}},
      {"2024-02-29T12:34:56.000010Z", kTimestampType, Timestamp{kLeapDay + 10'000}},
      {"1969-12-31T23:59:59.999999999Z", kTimestampType, Timestamp{-1}},
      {"1677-09-21T00:12:43.145224192Z", kTimestampType, Timestamp{kMinInt}},
      {"2262-04-11T23:47:16.854775807Z", kTimestampType, Timestamp{kMaxInt}},
  };
  for (const auto& [text, type, value] : cases) {
    EXPECT_TRUE(Unwrap(ParseValue(text, type)) == value) << text;
    EXPECT_EQ(Text(value), text);
  }
}

TEST(ValueText, ReadsOtherSpellings) {
  const std::vector<Spelling> cases = {
      {" YES\t", kBoolType, true},
      {"T", kBoolType, true},
      {"0", kBoolType, false},
      {"No", kBoolType, false},
      {" +12 ", kInt64Type, int64_t{12}},
      {"12.0", kInt64Type, int64_t{12}},
      {"1e3", kInt64Type, int64_t{1000}},
      {"1200e-2", kInt64Type, int64_t{12}},
      {"0e99999999999999999999", kInt64Type, int64_t{0}},
      {"9007199254740993.0", kInt64Type, int64_t{9'007'199'254'740'993}},
      {"+.5", kDoubleType, 0.5},
      {"1e-999", kDoubleType, 0.0},
      {"1.5E2", kMoney, Decimal{15'000, 2}},
      {"007.", kMoney, Decimal{700, 2}},
      {"1.2500000000000000000000000000000000000000000000", kMoney, Decimal{125, 2}},
      {"2024-02-29 12:34:56", kTimestampType, Timestamp{kLeapDay}},
      {"2024-02-29T14:04:56+01:30", kTimestampType, Timestamp{kLeapDay}},
      {"2024-02-29 07:34:56 -0500", kTimestampType, Timestamp{kLeapDay}},
      {"2024-03-01T00:34:56+12", kTimestampType, Timestamp{kLeapDay}},
      {"2024-02-29t12:34:56.0000000010z", kTimestampType, Timestamp{kLeapDay + 1}},
      {"1970-01-01T00:01", kTimestampType, Timestamp{60'000'000'000}},
      {"1970-01-02", kTimestampType, Timestamp{86'400'000'000'000}},
  };
  for (const auto& [text, type, value] : cases) {
    EXPECT_TRUE(Unwrap(ParseValue(text, type)) == value) << text;
  }
  EXPECT_FALSE(std::signbit(std::get<double>(Unwrap(ParseValue("-0.0", kDoubleType)))));
}

TEST(ValueText, RefusesWithTheCauseAndTheText) {
  struct Refused {
    DataType type;
    std::string_view cause;
    std::vector<std::string> texts;
  };
  const std::vector<Refused> cases = {
      {kBoolType, "not a valid BOOL", {"", "2", "maybe"}},
      {kInt64Type, "not a valid INT64", {"", "-", ".", "1 2", "0x10", "1e", "+-1", "1.2.3"}},
      {kInt64Type, "decimal places", {"1.5", "1e-1"}},
      {kInt64Type, "overflow", {"9223372036854775808", "-9223372036854775809", "1e400"}},
      {kDoubleType, "not a valid DOUBLE", {"", "nan", "inf", "-Infinity", "1,5", "+-1", "++1"}},
      {kDoubleType, "overflow", {"1e309", "-1e999"}},
      {kMoney, "decimal places", {"0.001", "1." + std::string(50, '1')}},
      {kMoney, "overflow", {"10000000000", "-1e10", std::string(50, '9')}},
      {kBytesType, "base64", {"a", "????"}},
      {kTimestampType,
       "not a valid TIMESTAMP",
       {"", "1700000000", "2023-02-29", "2024-13-01", "2024-04-31", "2024-01-00", "2024-1-1",
        "2024-01-01T24:00", "2024-01-01T10", "2024-01-01T10:00:60", "2024-01-01T10:00:00.",
        "2024-01-01T10:00:00.0000000001", "2024-01-01T10:00+24:00", "2024-01-01T10:00Zx"}},
      {kTimestampType,
       "overflow",
       {"1677-09-21T00:12:43.145224191Z", "2262-04-11T23:47:16.854775808Z", "9999-12-31"}},
  };
  for (const auto& [type, cause, texts] : cases) {
    for (const std::string& text : texts) {
      EXPECT_THAT(ErrorOf(ParseValue(text, type)), AllOf(HasSubstr(cause), HasSubstr(text)));
    }
  }
  EXPECT_THAT(ErrorOf(ParseValue("a\xff", kStringType)), HasSubstr(R"('a\xff' is not UTF-8)"));
}

TEST(ValueText, AgreesWithTheCLibraryOnRandomValues) {
  std::mt19937_64 random(1);
  for (int i = 0; i < 20'000; ++i) {
    const auto real = std::bit_cast<double>(random());
    if (std::isfinite(real)) {
      ASSERT_EQ(std::strtod(Text(real).c_str(), nullptr), real);
    }

    const Int128 digits = ((Int128{1} << 62) * (random() >> 1)) + (random() >> 2);
    const Decimal decimal{digits >> (random() % 126), static_cast<uint8_t>(random() % 39)};
    ASSERT_EQ(DecimalToDouble(decimal), std::strtod(Text(decimal).c_str(), nullptr));
    ASSERT_TRUE(Unwrap(ParseValue(Text(decimal), TypeOf(decimal))) == Value(decimal));

    const std::time_t seconds = static_cast<int64_t>(random()) / 1'000'000'000;
    std::tm fields{};
    std::string expected(32, '\0');
    expected.resize(std::strftime(expected.data(), 32, "%FT%TZ", gmtime_r(&seconds, &fields)));
    const Value time = Timestamp{seconds * 1'000'000'000};
    ASSERT_EQ(Text(time), expected);
    ASSERT_TRUE(Unwrap(ParseValue(expected, kTimestampType)) == time);
  }
}

TEST(ValueText, PrintsShortDoublesAndTheirNeighboursAsTheStandardLibraryDoes) {
  std::mt19937_64 random(1);
  for (int i = 0; i < 30'000; ++i) {
    const auto bound = static_cast<int64_t>(kPowersOfTen[1 + (random() % 15)]);
    const int64_t digits =
        i % 8 == 0 ? bound - 1 : 1 + (static_cast<int64_t>(random() >> 1) % bound);
    const double real =
        static_cast<double>(digits) / static_cast<double>(kPowersOfTen[random() % 8]);
    for (const double value : {real, -real, std::nextafter(real, 0), std::nextafter(real, 1e99)}) {
      std::array<char, 64> text{};
      std::to_chars(text.begin(), text.end(), value, std::chars_format::fixed);
      ASSERT_EQ(Text(value), text.data());
    }
  }
}

TEST(ValueText, ConvertsOnlyWhatLosesNoDigit) {
  const auto convert = [](const Value& value, DataType type) {
    const absl::StatusOr<Value> converted = ConvertValue(value, type);
    return converted.ok() ? QuoteValue(*converted) : ErrorOf(converted);
  };
  EXPECT_EQ(convert(Null(), kMoney), "NULL");
  EXPECT_EQ(convert(int64_t{5}, kMoney), "5.00");
  EXPECT_EQ(convert(0.1, kMoney), "0.10");
  EXPECT_EQ(convert(Decimal{5000, 3}, kInt64Type), "5");
  EXPECT_EQ(convert(0x1p62, kInt64Type), "4611686018427387904");
  EXPECT_EQ(convert(kMaxInt, kDoubleType), "9.223372036854776e+18");
  EXPECT_EQ(convert(std::string("ab"), kBytesType), "x'6162'");
  EXPECT_EQ(convert(std::string("2024-01-31"), kTimestampType), "'2024-01-31T00:00:00Z'");
  EXPECT_EQ(convert(0.125, kMoney), "0.125 has more decimal places than DECIMAL(12,2) holds");
  EXPECT_THAT(convert(2.5, kInt64Type), HasSubstr("decimal places"));
  EXPECT_THAT(convert(0x1p63, kInt64Type), HasSubstr("overflow"));
  EXPECT_THAT(convert(Decimal{kPowersOfTen[12], 2}, kMoney), HasSubstr("overflow"));
  EXPECT_EQ(convert(std::string("5"), kInt64Type), "'5' is of type STRING, not INT64");
  EXPECT_EQ(convert(int64_t{1}, kBoolType), "1 is of type INT64, not BOOL");
}

TEST(ValueText, JsonHasEveryDigitAndNoControlCharacter) {
  EXPECT_EQ(Json(Null()), "null");
  EXPECT_EQ(Json(kMaxInt), "9223372036854775807");
  EXPECT_EQ(Json(Decimal{-150, 2}), "-1.50");
  EXPECT_EQ(Json(Bytes{"\xff\x01"}), R"("/wE=")");
  EXPECT_EQ(Json(Timestamp{0}), R"("1970-01-01T00:00:00Z")");
  EXPECT_EQ(Json(std::string("a\"b\\c\n\x1b[0m\x7f\xc2\x9b£")),
            R"("a\"b\\c\n\u001b[0m\u007f\u009b£")");
  EXPECT_EQ(Json(std::string(1, '\0')), R"("\u0000")");
}

TEST(ValueText, QuotesFitInAMessage) {
  EXPECT_EQ(QuoteValue(std::string("it's\n")), R"('it''s\x0a')");
  EXPECT_EQ(QuoteValue(std::string(5000, 'a')), "'" + std::string(196, 'a') + "...");
  EXPECT_EQ(QuoteValue(Bytes{std::string(5000, 'a')}).size(), 200);
}

TEST(ValueOrder, AscendsWithNullLast) {
  const std::vector<std::vector<Value>> ladders = {
      {false, true, Null()},
      {kMinInt, int64_t{0}, kMaxInt, Null()},
      {-1e300, 0.0, 1e-300},
      {Decimal{-kLargest, 0}, Decimal{-kLargest, 38}, Decimal{1, 38}, Decimal{15, 1},
       Decimal{151, 2}, Decimal{kLargest, 0}},
      {std::string(), std::string("Z"), std::string("a"), std::string("é"), Null()},
      {Bytes{"\x7f"}, Bytes{"\x80"}},
      {Timestamp{-1}, Timestamp{1}},
  };
  for (const std::vector<Value>& ladder : ladders) {
    for (size_t i = 0; i < ladder.size(); ++i) {
      for (size_t j = 0; j < ladder.size(); ++j) {
        EXPECT_TRUE(CompareValues(ladder[i], ladder[j]) == (i <=> j))
            << QuoteValue(ladder[i]) << " and " << QuoteValue(ladder[j]);
      }
    }
  }
  EXPECT_TRUE(std::is_eq(CompareDecimals({15, 1}, {1500, 3})));
}

std::string Shown(std::optional<Decimal> result) { return result ? Text(*result) : "overflow"; }

TEST(DecimalArithmetic, IsExactToTheLastOf38Digits) {
  EXPECT_EQ(Shown(AddDecimals({1, 1}, {25, 2})), "0.35");
  EXPECT_EQ(Shown(AddDecimals({kLargest, 0}, {-1, 0})), std::string(37, '9') + "8");
  EXPECT_EQ(Shown(AddDecimals({kLargest, 0}, {1, 0})), "overflow");
  EXPECT_EQ(Shown(AddDecimals({-kLargest, 0}, {-kLargest, 0})), "overflow");
  EXPECT_EQ(Shown(AddDecimals({2, 0}, {-kLargest, 38})), "overflow");
  // 1.8 alone needs more than 128 bits at this scale.
  EXPECT_EQ(Shown(AddDecimals({18, 1}, {-kLargest, 38})), "0.8" + std::string(36, '0') + "1");

  EXPECT_EQ(Shown(MultiplyDecimals({-15, 1}, {25, 2})), "-0.375");
  EXPECT_EQ(Shown(MultiplyDecimals({kPowersOfTen[19] - 1, 0}, {kPowersOfTen[19] + 1, 0})),
            std::string(38, '9'));
  EXPECT_EQ(Shown(MultiplyDecimals({kPowersOfTen[19], 0}, {kPowersOfTen[19], 0})), "overflow");
  EXPECT_EQ(Shown(MultiplyDecimals({kLargest, 0}, {kLargest, 0})), "overflow");
  EXPECT_EQ(Shown(MultiplyDecimals({1, 20}, {1, 19})), "overflow");

  EXPECT_EQ(Shown(DecimalRemainder({-75, 1}, {2, 0})), "-1.5");
  EXPECT_EQ(Shown(DecimalRemainder({7, 0}, {-225, 2})), "0.25");
  EXPECT_EQ(Shown(DecimalRemainder({5, 10}, {kLargest, 0})), "0.0000000005");
  // From Python: (10**38 - 1) * 10**37 % (7 * 10**37 + 3).
  EXPECT_EQ(Shown(DecimalRemainder({-kLargest, 0}, {(7 * kPowersOfTen[37]) + 3, 37})),
            "-3.7142857142857142857142857142857142861");
}

TEST(DecimalArithmetic, RoundsHalfAwayFromZero) {
  EXPECT_EQ(Shown(Rescale({125, 2}, 1)), "1.3");
  EXPECT_EQ(Shown(Rescale({-125, 2}, 1)), "-1.3");
  EXPECT_EQ(Shown(Rescale({1249, 3}, 1)), "1.2");
  EXPECT_EQ(Shown(Rescale({kLargest, 38}, 0)), "1");
  EXPECT_EQ(Shown(Rescale({1, 0}, 38)), "overflow");
  EXPECT_EQ(Shown(DecimalFromDouble(1.005, 2)), "1.01");  // The double itself is below 1.005.
  EXPECT_EQ(Shown(DecimalFromDouble(-2.5, 0)), "-3");
  EXPECT_EQ(Shown(DecimalFromDouble(1e-300, 2)), "0.00");
  EXPECT_EQ(Shown(DecimalFromDouble(1e37, 0)), "1" + std::string(37, '0'));
  EXPECT_EQ(Shown(DecimalFromDouble(1e38, 0)), "overflow");
  EXPECT_EQ(Shown(DecimalFromDouble(1e300, 0)), "overflow");
}

}  // namespace
}  // namespace livegrid::test
