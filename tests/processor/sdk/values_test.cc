// Values, settings and functions; and that the harness converts values as a grid does.
#include "common/plugin/values.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <livegrid/harness.h>
#include <livegrid/plugin.h>

#include <chrono>
#include <cmath>
#include <limits>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "tests/processor/sdk/failure.h"

namespace livegrid::sdk {
namespace {

using testing::HasSubstr;

TEST(Decimal, IsExact) {
  EXPECT_EQ((Decimal("0.1") + Decimal("0.20")).ToString(), "0.30");
  EXPECT_EQ((Decimal("-1.5") * Decimal("0.03") - 1).ToString(), "-1.045");
  EXPECT_EQ(Decimal("-1.045").Round(2).ToString(), "-1.05");
  EXPECT_EQ(Decimal("1.044").Round(2).ToString(), "1.04");
  EXPECT_EQ(Decimal(7).Round(2).ToString(), "7.00");
  EXPECT_EQ(Decimal("12345678901234567890.123").ToDouble(), 12345678901234567890.123);
  EXPECT_EQ(Decimal::FromDouble(0.1), Decimal("0.1"));
  EXPECT_EQ(Decimal("1.0"), Decimal("1.000"));
  EXPECT_LT(Decimal("-1.01"), -1);
  EXPECT_GT(Decimal(std::string(38, '9')), Decimal("." + std::string(38, '9')));
}

TEST(Decimal, RefusesWhatItCannotHold) {
  const Decimal most(std::string(38, '9'));
  EXPECT_THAT(FailureOf([&] { most + 1; }), HasSubstr("overflow"));
  EXPECT_THAT(FailureOf([&] { most* most; }), HasSubstr("overflow"));
  EXPECT_THAT(FailureOf([&] { most.Round(1); }), HasSubstr("overflow"));
  for (const std::string& text :
       std::vector<std::string>{"", "-", ".", "1.2.3", "1e3", std::string(39, '1')}) {
    EXPECT_FALSE(Decimal::Parse(text)) << text;
  }
}

TEST(Number, ComparesAcrossTypesWithEveryDigit) {
  EXPECT_LT(Number(0x1p53), Number(int64_t{1} << 53 | 1));
  EXPECT_EQ(Number(0.1), Number(Decimal("0.10")));
  EXPECT_GT(Number(1e300), Number(INT64_MAX));
  EXPECT_GT(Number(1e-300), Number(0));
}

TEST(Settings, AreReadWholeOrNotAtAll) {
  using detail::ParseSetting;
  EXPECT_EQ(ParseSetting<int>("k", "-12"), -12);
  EXPECT_EQ(ParseSetting<double>("k", "2.5e3"), 2500);
  EXPECT_EQ(ParseSetting<bool>("k", "false"), false);
  EXPECT_EQ(ParseSetting<Duration>("k", "1.5m"), std::chrono::seconds(90));
  EXPECT_EQ(ParseSetting<Duration>("k", "250ms"), std::chrono::milliseconds(250));
  EXPECT_THAT(FailureOf([] { ParseSetting<uint8_t>("k", "256"); }), HasSubstr("from 0 to 255"));
  EXPECT_THAT(FailureOf([] { ParseSetting<int>("k", "1x"); }), HasSubstr("a whole number"));
  EXPECT_THAT(FailureOf([] { ParseSetting<double>("k", "nan"); }), HasSubstr("not a number"));
  EXPECT_THAT(FailureOf([] { ParseSetting<Duration>("k", "999999d"); }), HasSubstr("a duration"));
}

TEST(EmittedKeys, AreEqualIfTheirNumbersAreAndComeBackWhole) {
  const auto encode = [](const Record& key) {
    const std::vector<uint32_t> places = {0, 1};
    return std::string(detail::KeyBytes().Encode(300, detail::ToValues(key), places));
  };
  EXPECT_EQ(encode({1, 0.5}), encode({Decimal("1.00"), Decimal("0.50")}));
  EXPECT_EQ(encode({0, 0x1p53}), encode({-0.0, int64_t{1} << 53}));
  EXPECT_NE(encode({"a", "bc"}), encode({"ab", "c"}));
  for (const Record& key :
       Records{{-1, 1e300}, {Decimal("-1.25"), std::string(200, 'x')}, {true, ""}}) {
    const std::string bytes = encode(key);
    std::vector<LgValue> back;
    EXPECT_EQ(detail::KeyBytes::Decode(bytes, back), 300);
    EXPECT_EQ(Record(back.begin(), back.end()), key);
  }
}

TEST(Harness, ConvertsValuesAsAGridDoes) {
  const Records groups = {
      {std::nullopt, true, 0, -7, 100, INT64_MAX, INT64_MIN, UINT64_MAX, Timestamp(Duration(5))},
      {0.1, -0.0, 2.5, 99.999, 1e15, 0x1p62, 0x1p63, 1e37, 1e38, 1e-38, 1e-39, 1e300, std::nan("")},
      {Decimal("1.50"), Decimal("-99.99"), Decimal("3.000"), Decimal(std::string(38, '9'))},
      {"", "1", "héllo wörld", "\xc0\x80", "\xed\xa0\x80", "\xe2\x82", Bytes{"\xff"}},
      {"2024-02-29", "2023-02-29", "2024-01-02T03:04:05Z", "2024-01-02 03:04:05.25",
       "1969-12-31T23:59:59.123456789-01:30", "2024-01-02T24:00:00Z", "2024-01-02T03:04:05x"}};
  const std::vector<LgType> types = {{kLgBool},          {kLgInt64},          {kLgDouble},
                                     {kLgString},        {kLgBytes},          {kLgTimestamp},
                                     {kLgDecimal, 4, 2}, {kLgDecimal, 38, 0}, {kLgDecimal, 38, 38}};
  for (const Record& values : groups) {
    for (const Value& value : values) {
      for (const LgType type : types) {
        SCOPED_TRACE(testing::Message() << value << " as " << detail::NameOf(type));
        livegrid::Column real(FromAbi(type));
        std::optional<Value> expected;
        if (AppendFromAbi(value.abi(), real).ok()) {
          expected.emplace(detail::ValueAt(ToAbi(real.view()), 0));
        }
        std::optional<Value> converted;
        FailureOf([&] { converted = detail::Convert(value, type); });
        ASSERT_EQ(converted.has_value(), expected.has_value());
        if (expected) {
          EXPECT_EQ(testing::PrintToString(*converted), testing::PrintToString(*expected));
        }
      }
    }
  }
}

std::optional<double> Root(double x) {
  if (x < 0) throw Error("a negative number");
  return x == 0 ? std::nullopt : std::optional(std::sqrt(x));
}

std::string_view Tail(const std::string& text, int64_t from) {
  return std::string_view(text).substr(from);
}

struct Total {
  void Add(DecimalOf<6, 2> price, int64_t volume) { sum += price * volume; }
  void Retract(DecimalOf<6, 2> price, int64_t volume) { sum -= price * volume; }
  void Merge(const Total& other) { sum += other.sum; }
  DecimalOf<20, 2> Finish() const { return sum; }
  Decimal sum;
};

struct Letters {
  void Add(std::string_view text) { seen.insert(text.begin(), text.end()); }
  void Merge(const Letters& other) { Add(other.Save()); }
  std::string Finish() const { return Save(); }
  std::string Save() const { return {seen.begin(), seen.end()}; }
  static Letters Load(std::string_view saved) { return {{saved.begin(), saved.end()}}; }
  std::set<char> seen;
};

class Functions : public testing::Test {
 protected:
  Plugin plugin_{[](Plugin& plugin) {
    plugin.Scalar<&Root>("root");
    plugin.Scalar<&Tail>("tail");
    plugin.Scalar<[](Timestamp time) noexcept { return time + std::chrono::hours(1); }>("next");
    plugin.Scalar<[](int64_t number) { return number + 1; }>("next");
    plugin.Aggregate<Total>("total");
    plugin.Aggregate<Letters>("letters");
  }};
  Harness grid_{plugin_.abi()};
};

TEST_F(Functions, TakeTheirTypesFromCpp) {
  EXPECT_EQ(grid_.Call("ROOT", {9}), 3);
  EXPECT_TRUE(grid_.Call("root", {0}).is_null());
  EXPECT_TRUE(grid_.Call("root", {std::nullopt}).is_null());
  EXPECT_EQ(grid_.Call("tail", {"a text that is on the heap", 2}), "text that is on the heap");
  EXPECT_EQ(grid_.Call("next", {-2}), -1);
  EXPECT_EQ(grid_.Call("next", {"1970-01-01"}), Timestamp(std::chrono::hours(1)));
  EXPECT_EQ(FailureOf([&] { grid_.Call("root", {-1}); }), "a negative number");
  EXPECT_THAT(FailureOf([&] { grid_.Call("root", {1, 2}); }), HasSubstr("no such function"));
}

TEST_F(Functions, FailOnlyTheRowThatThrows) {
  const std::vector<double> numbers = {4, -1, 25, 36};
  const LgColumn column = {
      reinterpret_cast<const uint64_t*>(numbers.data()), nullptr, nullptr, {kLgDouble}};
  std::vector<uint64_t> words(4);
  std::vector<uint8_t> skipped = {0, 0, 1, 0};
  std::vector<uint32_t> failed;
  const LgReply reply = {&failed, nullptr, [](void* rows, uint32_t row, LgText) {
                           static_cast<std::vector<uint32_t>*>(rows)->push_back(row);
                         }};
  plugin_.abi()->scalars[0].run(&column, 4, words.data(), skipped.data(), &reply);
  EXPECT_THAT(failed, testing::ElementsAre(1));
  EXPECT_THAT(words, testing::ElementsAre(std::bit_cast<uint64_t>(2.0), 0, 0,
                                          std::bit_cast<uint64_t>(6.0)));
}

TEST_F(Functions, AggregateThroughSavedStates) {
  const Records rows = {{1.25, 2}, {3, 1}, {std::nullopt, 5}, {0.01, 7}, {2, 2}};
  EXPECT_EQ(grid_.Aggregate("total", rows), Decimal("9.57"));
  EXPECT_EQ(grid_.Aggregate("total", rows, {{3, 1}}), Decimal("6.57"));
  EXPECT_TRUE(grid_.Aggregate("total", rows, rows).is_null());
  EXPECT_TRUE(grid_.Aggregate("total", {}).is_null());
  EXPECT_EQ(grid_.Aggregate("letters", {{"cab"}, {"bad"}, {"z"}, {"e"}}), "abcdez");
  EXPECT_THAT(FailureOf([&] { grid_.Aggregate("letters", {{"a"}}, {{"a"}}); }),
              HasSubstr("no Retract"));
}

TEST_F(Functions, DoNotMergeAStateFromAnotherBuild) {
  const LgAggregate& total = plugin_.abi()->aggregates[0];
  detail::Reply reply;
  Total state;
  total.merge(&state, {"abc", 3}, reply.abi());
  EXPECT_THAT(FailureOf([&] { reply.Take(); }), HasSubstr("a saved state has 3 bytes"));
}

TEST(Plugin, KeepsTheCauseIfItsDefinitionThrows) {
  const Plugin plugin([](Plugin&) { throw Error("no licence"); });
  EXPECT_STREQ(plugin.abi()->failure, "no licence");
}

TEST_F(Functions, HaveAHarnessThatSaysWhatIsWrongWithATable) {
  grid_.CreateTable(R"(create table t ("a b" varchar(9) not null, c int, primary key (c));)");
  const auto creating = [&](const char* text) {
    return FailureOf([&] { grid_.CreateTable(text); });
  };
  EXPECT_THAT(creating("T (a INT PRIMARY KEY)"), HasSubstr("already exists"));
  EXPECT_THAT(creating("u (a INT)"), HasSubstr("needs a PRIMARY KEY"));
  EXPECT_THAT(creating("u (a INTT)"), HasSubstr("needs a type at \"INTT)\""));
  EXPECT_THAT(creating("u (a INT"), HasSubstr("at its end"));
  EXPECT_THAT(creating("u (a DECIMAL(4,5))"), HasSubstr("from 0 to 4"));
  EXPECT_THAT(creating("u (a INT PRIMARY KEY, b INT) PARTITION BY (b)"),
              HasSubstr("not in the key"));
  EXPECT_EQ(FailureOf([&] { grid_.Put("t", {std::nullopt, 1}); }),
            R"(column "a b" of "t": it cannot be NULL)");
  EXPECT_THAT(FailureOf([&] { grid_.Put("t", {"x"}); }), HasSubstr("needs 2 values"));
  grid_.Put("t", {"x", 1});
  EXPECT_THAT(FailureOf([&] { Expect(grid_.Read("t"), {{"x", 2}}); }),
              HasSubstr(R"(expected {{"x", 2}}, but got {{"x", 1}})"));
}

}  // namespace
}  // namespace livegrid::sdk
