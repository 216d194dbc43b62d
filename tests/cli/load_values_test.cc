// How values may be written, and the types that --create finds for them.
#include <gmock/gmock.h>

#include "cli/load/survey.h"
#include "common/data/value_text.h"
#include "tests/cli/records.h"

namespace livegrid::cli {
namespace {

using testing::HasSubstr;
using testing::StartsWith;
using Cases = std::vector<std::pair<std::string, std::string>>;

std::string Meaning(std::string_view text, DataType type, Spelling& spelling) {
  const absl::StatusOr<Value> value = spelling.Read({text, Field::Kind::kCsv}, type, 1);
  if (!value.ok()) return fmt::format("error: {}", Message(value.status()));
  std::string meaning;
  AppendValueText(*value, meaning);
  return meaning;
}

std::string Meaning(std::string_view text, DataType type, const SpellingOptions& options = {}) {
  Spelling spelling(options);
  return Meaning(text, type, spelling);
}

TEST(Spelling, ReadsNumbersThatHaveOneMeaning) {
  const Cases cases = {
      {"1,234.5", "1234.5"},
      {"1.234,5", "1234.5"},
      {"1 234,5", "1234.5"},
      {"1'234.5", "1234.5"},
      {"1\u202f234", "1234"},
      {"1,234,567", "1234567"},
      {"1.234.567", "1234567"},
      {"12,34,567", "1234567"},
      {"0,125", "0.125"},
      {"1234,567", "1234.567"},
      {"1,2345", "1.2345"},
      {"1,234E+03", "1234"},
      {"(17.75)", "-17.75"},
      {"17.75-", "-17.75"},
      {"\u22124", "-4"},
      {"-$5", "-5"},
      {"$-5", "-5"},
      {" $-   ", "0"},
      {" -   € ", "0"},
      {"($1,000.50)", "-1000.5"},
      {"12,50\u00a0€", "12.5"},
      {"１２．５", "12.5"},
      {" +.5 ", "0.5"},
  };
  for (const auto& [text, meaning] : cases) EXPECT_EQ(Meaning(text, kDoubleType), meaning) << text;
  for (const char* text : {"1,2,3", "1,23.4", "12 34", "1.2.3", "--5", "(-5)", "5%", "10²", "5 kg",
                           "$", "1e", "5,", "inf", "0x10", "1,234 567"}) {
    EXPECT_THAT(Meaning(text, kDoubleType), HasSubstr("is not a valid DOUBLE")) << text;
  }
}

TEST(Spelling, ReadsTimesThatHaveOneMeaning) {
  for (const char* text : {"31/01/2024", "1/31/2024", "31.1.2024", "31-01-2024", "2024/1/31",
                           "20240131", "31 Jan 2024", "31-JAN-2024", "31st January, 2024",
                           "Jan. 31, 2024", "Wednesday, January 31, 2024", "31JAN2024"}) {
    EXPECT_EQ(Meaning(text, kTimestampType), "2024-01-31T00:00:00Z") << text;
  }
  for (const char* text :
       {"1/31/2024 9:30 PM", "31.01.2024, 21:30:00", "2024-01-31 21:30:00 UTC",
        "Wed, 31 Jan 2024 21:30:00 GMT", "31/Jan/2024:16:30:00 -0500", "2024-02-01 3:00 GMT+5:30",
        "Wed Jan 31 21:30:00 UTC 2024", "20240131T213000Z", "2024-01-31 21:30:00,000 +0000 UTC"}) {
    EXPECT_EQ(Meaning(text, kTimestampType), "2024-01-31T21:30:00Z") << text;
  }
  EXPECT_EQ(Meaning("2/2/2024 12:05 am", kTimestampType), "2024-02-02T00:05:00Z");
  EXPECT_EQ(Meaning("2/2/2024 12pm", kTimestampType), "2024-02-02T12:00:00Z");
  for (const char* text : {"30/02/2024", "31/01-2024", "Jan 2024", "1/31", "1/31/2024 25:00",
                           "1/31/2024 13:00 PM", "1/31/2024 9:30 CST", "1/31/2024 9"}) {
    EXPECT_THAT(Meaning(text, kTimestampType), HasSubstr("is not a valid TIMESTAMP")) << text;
  }
}

TEST(Spelling, NamesTheFlagForAValueWithTwoMeanings) {
  EXPECT_EQ(Meaning("1,234", kDoubleType),
            "error: '1,234' is ambiguous: --decimal point reads it as 1234, and --decimal comma as "
            "1.234");
  EXPECT_EQ(Meaning("1,234", kDoubleType, {.decimal = DecimalMark::kComma}), "1.234");
  EXPECT_EQ(Meaning("1.234", kInt64Type, {.decimal = DecimalMark::kComma}), "1234");
  EXPECT_THAT(
      Meaning("01/02/2024", kTimestampType),
      HasSubstr("--date-order dmy reads it as 2024-02-01, and --date-order mdy as 2024-01"));
  EXPECT_THAT(Meaning("31/01/24", kTimestampType), HasSubstr("--date-order"));
  for (const auto& [order, day] : {std::pair(DateOrder::kDayFirst, "1970-02-01"),
                                   std::pair(DateOrder::kMonthFirst, "1970-01-02")}) {
    EXPECT_THAT(Meaning("01/02/70", kTimestampType, {.date_order = order}), StartsWith(day));
  }
  EXPECT_THAT(Meaning("01/02/03", kTimestampType, {.date_order = DateOrder::kYearFirst}),
              StartsWith("2001-02-03"));
  EXPECT_THAT(Meaning("NA", kInt64Type), HasSubstr("--null 'NA'"));
}

TEST(Spelling, PresumesNoDecimalPointInAWholeNumber) {
  Spelling spelling;
  spelling.decimal().AllowPresumption();
  EXPECT_EQ(Meaning("1.000", kDoubleType, spelling), "1");
  EXPECT_THAT(Meaning("1.000", kInt64Type, spelling), HasSubstr("is ambiguous: --decimal"));
  EXPECT_EQ(Meaning("1.000", kInt64Type, {.decimal = DecimalMark::kPoint}), "1");
}

TEST(Spelling, HoldsAFileToWhatItHasShown) {
  Spelling spelling;
  EXPECT_EQ(Meaning("2,5", kDoubleType, spelling), "2.5");
  EXPECT_EQ(Meaning("1.234", kDoubleType, spelling), "1234");
  EXPECT_THAT(Meaning("2.5", kDoubleType, spelling),
              HasSubstr("'2.5' has a decimal point, but '2,5' on line 1 has a decimal comma"));
  EXPECT_THAT(Meaning("1/31/2024", kTimestampType, spelling), StartsWith("2024-01-31"));
  EXPECT_THAT(Meaning("1/2/2024", kTimestampType, spelling), StartsWith("2024-01-02"));
  EXPECT_THAT(Meaning("31/1/2024", kTimestampType, spelling), HasSubstr("has the day first, but"));
}

TEST(Spelling, ReadsANumberAsATimeOnlyWithItsUnit) {
  EXPECT_THAT(Meaning("1706693400", kTimestampType), HasSubstr("--epoch"));
  for (const auto& [epoch, text] : {std::pair(Epoch::kSeconds, "1706693400.25"),
                                    std::pair(Epoch::kMilliseconds, "1706693400250"),
                                    std::pair(Epoch::kMicroseconds, "1706693400250000"),
                                    std::pair(Epoch::kNanoseconds, "1706693400250000000"),
                                    std::pair(Epoch::kExcel, "45322.3958362269")}) {
    EXPECT_EQ(Meaning(text, kTimestampType, {.epoch = epoch}), "2024-01-31T09:30:00.250Z");
  }
  EXPECT_THAT(Meaning("1706693400250", kTimestampType, {.epoch = Epoch::kSeconds}),
              HasSubstr("overflow"));
}

// "name TYPE, ...", or the error.
std::string Columns(const std::string& text, Survey::Options options = {}) {
  Spelling spelling;
  Survey survey(std::move(options), spelling);
  FileParser parser({});
  parser.Feed(text);
  parser.End();
  absl::Status status;
  while (const Record* record = parser.Next()) status.Update(survey.Add(*record));
  const absl::StatusOr<Survey::Result> result = status.ok() ? survey.Finish() : status;
  if (!result.ok()) return std::string(Message(result.status()));
  Lines columns;
  for (const ColumnSpec& column : result->columns) {
    columns.push_back(column.name + " " + TypeName(column.type));
  }
  return fmt::format("{}", fmt::join(columns, ", "));
}

TEST(Survey, FindsTheTypeThatHoldsEveryValue) {
  const std::vector<std::pair<Lines, std::string>> cases = {
      {{"1", "", "-9223372036854775808", "1e+05"}, "INT64"},
      {{"0", "1"}, "INT64"},
      {{"20240131"}, "INT64"},
      {{"(4)", "1,234,567"}, "INT64"},
      {{"1", "2.5", "3e5", "0.30000000000000004", "1e-300"}, "DOUBLE"},
      {{"$1.50", "$2"}, "DOUBLE"},
      {{"1.234"}, "DOUBLE"},
      {{"9007199254740993", "0.5"}, "DECIMAL(38,1)"},
      {{"0.12345678901234567891"}, "DECIMAL(38,20)"},
      {{"TRUE"}, "BOOL"},
      {{"Yes", "no"}, "BOOL"},
      {{"2024-01-31", "2024-01-31T09:30:00+01:00", "01/02/2024", "13/02/2024"}, "TIMESTAMP"},
      {{"01.02.2024"}, "TIMESTAMP"},
      {{""}, "STRING"},
      {{"1", "x"}, "STRING"},
      {{"1", R"("")"}, "STRING"},
      {{R"("1")", R"("")"}, "INT64"},
      {{"98765", "01234"}, "STRING"},
      {{"400612", "3950e5"}, "STRING"},
      {{"+4915112345678"}, "STRING"},
      {{"+49", "+1", "33"}, "STRING"},
      {{"+5", "-3", "0"}, "INT64"},
      {{"+5", "+0.25"}, "DOUBLE"},
      {{"1.10", "2.50"}, "DOUBLE"},
      {{"007", "8"}, "STRING"},
      {{"123 456 789"}, "STRING"},
      {{"192.168.100.200"}, "STRING"},
      {{"1.100.200"}, "STRING"},
      {{"89490200001234567890"}, "STRING"},
      {{"(1)", "(2)"}, "STRING"},
      {{"$1", "€1"}, "STRING"},
      {{"1.5", "1e999"}, "STRING"},
      {{"NO"}, "STRING"},
      {{"yes", "F"}, "STRING"},
      {{"1.2.24"}, "STRING"},
      {{"2024-01-31", "9999-12-31"}, "STRING"},
      {{"31/01/2024", "01/31/2024"}, "STRING"},
  };
  for (const auto& [values, type] : cases) {
    const std::string text = fmt::format("k\tv\nx\t{}\n", fmt::join(values, "\nx\t"));
    EXPECT_EQ(Columns(text), "k STRING, v " + type) << text;
  }
}

TEST(Survey, BelievesJsonAboutWhatIsText) {
  EXPECT_EQ(Columns(R"([{"a":"1","b":1,"c":18446744073709551615,"d":"2024-01-31","e":null,"f":1},
                        {"b":2e-3,"e":{"x":true},"f":"1","g":[1],"h":null,"i":"true"}])"),
            "a STRING, b DOUBLE, c DECIMAL(38,0), d TIMESTAMP, f STRING, e_x BOOL, g STRING, "
            "h STRING, i STRING");
}

TEST(Survey, SettlesAValueByAnyColumnOrSaysThatItCannot) {
  EXPECT_EQ(Columns("a;b\n1.200;2,5\n"), "a INT64, b DOUBLE");
  EXPECT_EQ(Columns("a;b\n1.200;2.5\n"), "a DOUBLE, b DOUBLE");
  EXPECT_EQ(Columns("a,b\n\"1,2\",2.5\n"), "a STRING, b DOUBLE");
  EXPECT_THAT(Columns("a;b;c\n1.200;2,5;x\n1;x;x\n"),
              StartsWith("column \"a\": line 2: '1.200' is ambiguous: --decimal"));
  EXPECT_THAT(Columns("a\tb\n1.200\t1,200\n"), HasSubstr("'1,200' is ambiguous"));
  EXPECT_THAT(Columns("a\n02/02/2024\n01/02/2024\n"), HasSubstr("line 3: '01/02/2024' is ambig"));
}

TEST(Survey, SuspectsThousandsWherePaddedFractionsStandAmongWholeNumbers) {
  EXPECT_THAT(Columns("a\n1.234\n950\n1.200\n"), HasSubstr("line 4: '1.200' is ambiguous"));
  EXPECT_EQ(Columns("a\n1.234\n950\n"), "a DOUBLE");
  EXPECT_EQ(Columns("a\n1.200\n0\n"), "a DOUBLE");
  EXPECT_EQ(Columns("a,b\n1.200,1\n950,0.5\n"), "a DOUBLE, b DOUBLE");
}

TEST(Survey, TellsOfADecimalCommaThatNoSemicolonsAnnounce) {
  Lines notes;
  const Note note = [&](const std::string& text) { notes.push_back(text); };
  EXPECT_EQ(Columns("a;b\n38,40;1.234\n", {.note = note}), "a DOUBLE, b INT64");
  EXPECT_EQ(Columns("a,b\n\"38,40\",1.234\n", {.note = note}), "a DOUBLE, b INT64");
  EXPECT_THAT(notes, testing::ElementsAre(HasSubstr("'38,40' on line 2 has a decimal comma; --")));
}

TEST(Survey, KeepsKeysApartAndPassesOverWhatTheLoadWillNotRead) {
  EXPECT_EQ(Columns("a,b\n1.1,1.1\n1.10,1.10\n", {.key = {"a"}}), "a STRING, b DOUBLE");
  EXPECT_EQ(Columns("op,a,b\nadd,1,2\nadd,,kg\nremove,1,junk\nadd,x\n",
                    {.key = {"A"}, .encoding = {.op_column = "op"}}),
            "a INT64, b INT64");
  EXPECT_EQ(Columns(",a b,\n0,x,\n"), "column_1 INT64, a b STRING");
}

TEST(Survey, KeepsTheZerosOfAKey) {
  EXPECT_EQ(Columns("a\n1.10\n2.50\n", {.key = {"a"}}), "a DECIMAL(38,2)");
  EXPECT_EQ(Columns("a\n1.1\n2.25\n", {.key = {"a"}}), "a DOUBLE");
}

TEST(Survey, TellsOfWhatMayBeCodesButNotOfPrices) {
  Lines notes;
  const Note note = [&](const std::string& text) { notes.push_back(text); };
  EXPECT_EQ(Columns("v,fixed,shortest,cc\n1.9,1.10,2.0,+49\n1.10,2.50,1.25,+1\n", {.note = note}),
            "v DOUBLE, fixed DOUBLE, shortest DOUBLE, cc STRING");
  EXPECT_THAT(notes,
              testing::ElementsAre(HasSubstr("--type v=STRING"), HasSubstr("--type cc=INT64")));
}

TEST(Survey, TakesTheTypesThatItIsGiven) {
  const auto with = [](ColumnSpec given) {
    return Survey::Options{.encoding = {.types = {given}}};
  };
  EXPECT_EQ(Columns("a;b\n2,5;1.5\n", with({"A", kStringType})), "a STRING, b DOUBLE");
  EXPECT_EQ(Columns("a\nx\n1.5\n", with({"a", DecimalType(4, 2)})), "a DECIMAL(4,2)");
  EXPECT_EQ(Columns("a\n01/02/2024\n", with({"a", kTimestampType})), "a TIMESTAMP");
  EXPECT_THAT(Columns("a\n1\n", with({"b", kStringType})), HasSubstr("\"b\", which --type names"));
  EXPECT_THAT(Columns("a\n1706693400\n", with({"a", kTimestampType})), HasSubstr("--epoch"));
}

TEST(Survey, MakesNoTableThatNoRowWouldEnter) {
  EXPECT_THAT(Columns(R"({"e":"trade","E":1})"), HasSubstr("line 1: column \"E\" is given twice"));
  EXPECT_THAT(Columns("op,a\nnew,1\n", {.key = {"a"}, .encoding = {.op_column = "op"}}),
              HasSubstr("line 2: column \"op\": 'new' is not add"));
  EXPECT_EQ(Columns("a,b\n,1\n", {.key = {"a"}}), "line 2: key column \"a\" cannot be NULL");
  EXPECT_EQ(Columns("{\"e\":\"x\",\"E\":1}\n{\"E\":2}"), "e INT64");
}

TEST(Survey, RefusesNamesThatMakeNoTable) {
  EXPECT_EQ(Columns("a,b\n1,2\n", {.key = {"c"}}),
            "line 1: key column \"c\" is not among the fields: a, b");
  EXPECT_THAT(Columns("a,A\n1,2\n"), HasSubstr("column \"A\" is given twice"));
  EXPECT_THAT(Columns("a\n1,2\n"), HasSubstr("no other line fits it; is --skip"));
  EXPECT_THAT(Columns(""), HasSubstr("no fields"));
  EXPECT_THAT(Columns("1,Ann,true\n2,Bob,false\n", {.trusts_header = false}),
              StartsWith("line 1: '1' looks like a value, not a name; --header"));
  EXPECT_EQ(Columns("land,2023\nx,1\n", {.trusts_header = false}), "land STRING, 2023 INT64");
}

}  // namespace
}  // namespace livegrid::cli
