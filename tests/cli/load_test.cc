#include <simdjson.h>

#include <cstdlib>
#include <filesystem>
#include <random>

#include "cli/load/flat_json.h"
#include "cli/load/loader.h"
#include "cli/output/csv_text.h"
#include "common/data/value_text.h"
#include "tests/cli/files.h"
#include "tests/cli/records.h"

namespace livegrid::cli {
namespace {

using test::Unwrap;
using testing::ElementsAre;
using testing::HasSubstr;

std::string RandomText(std::mt19937& random, const Lines& pieces, size_t most) {
  std::string text;
  for (size_t i = random() % (most + 1); i > 0; --i) text += pieces[random() % pieces.size()];
  return text;
}

TEST(ByteSearch, FindsWhatTheStandardLibraryFinds) {
  // The neighbours of what is sought, with and without the top bit, are where a borrow would show.
  const Lines pieces = {",",    "\n",   "+",    "-", "\t",    "\v",
                        "\xac", "\x8a", "\xff", "é", "12345", {'\0'}};
  std::mt19937 random(1);
  for (int round = 0; round < 20'000; ++round) {
    const std::string owner = RandomText(random, pieces, 12);
    const std::string_view text = owner;
    ASSERT_EQ(FindEither(text.begin(), text.end(), ',', '\n') - text.begin(),
              std::min(text.find_first_of(",\n"), text.size()));
    ASSERT_EQ(FindEither(text.begin(), text.end(), '\xac', '\v') - text.begin(),
              std::min(text.find_first_of("\xac\v"), text.size()));
    ASSERT_EQ(IsAsciiOrUtf8(text), IsUtf8(text));
  }
}

TEST(ParsedField, ReadsPlainlyOnlyWhatItWouldReadAnyway) {
  const Lines pieces = {"0",
                        "1",
                        "5",
                        "9",
                        "000",
                        "999",
                        "4321",
                        ".",
                        ".",
                        "-",
                        "+",
                        " ",
                        "e",
                        "/",
                        ":",
                        "é",
                        "\xff",
                        "9007199254740992",
                        "9007199254740993",
                        "922337203685477580"};
  const std::vector<DataType> types = {
      kInt64Type,        kDoubleType,        kStringType,         kBytesType,
      kBoolType,         kTimestampType,     DecimalType(1, 0),   DecimalType(4, 4),
      DecimalType(6, 2), DecimalType(38, 0), DecimalType(38, 25), DecimalType(38, 38)};
  std::mt19937 random(1);
  size_t plain = 0;
  for (int round = 0; round < 20'000; ++round) {
    const std::string text = RandomText(random, pieces, 6);
    const Field field{text,
                      text.empty() && round % 2 == 0 ? Field::Kind::kNull : Field::Kind::kCsv};
    for (const DataType type : types) {
      ParsedField parsed;
      Spelling spelling({.decimal = DecimalMark::kPoint});
      if (!parsed.ReadPlain(field, type, spelling)) continue;
      Column column(type);
      parsed.AppendTo(column);
      ASSERT_TRUE(parsed.Read(field, {"c", type}, spelling, 1).ok())
          << text << " as " << TypeName(type);
      parsed.AppendTo(column);
      ASSERT_TRUE(SameCell(column.view(), 0, column.view(), 1)) << text << " as " << TypeName(type);
      plain += type.is_numeric() ? 1 : 0;
    }
  }
  EXPECT_GT(plain, 10'000);
}

TEST(CsvReader, ReadsEachDialectInPiecesOfAnySize) {
  ExpectRead({
      {"", {}},
      {"a,b", {}},
      {"a,b\n1,2", {"2 a=<1> b=<2>"}},
      {"a,b\n,\"\"\n1,\n", {"2 a=NULL b=<>", "3 a=<1> b=NULL"}},
      {"\xef\xbb\xbf\"a\",b\r\n1,\"2\"\r\n3,4\r\n", {"2 a=<1> b=<2>", "3 a=<3> b=<4>"}},
      {"a,b\r1,2\r\"3\r\",4\r", {"2 a=<1> b=<2>", "3 a=<3\r> b=<4>"}},
      {"a,b\n1,x\ry\n", {"2 a=<1> b=<x\ry>"}},
      {"\n\na,b\n\n  \n,\n1,2\n\n", {"7 a=<1> b=<2>"}},
      {"a,b\n\"x\n\"\"y\"\"\",5\" nail\n3,4\n", {"2 a=<x\n\"y\"> b=<5\" nail>", "4 a=<3> b=<4>"}},
      {"a;\"b,c,d\"\n1,5;2\n", {"2 a=<1,5> b,c,d=<2>"}},
      {"a\tb\n1,2\t3\n", {"2 a=<1,2> b=<3>"}},
      {"sep=;\r\na,b;c\r\n1;2\r\n", {"3 a,b=<1> c=<2>"}},
      {"a, b\nx , \"y, z\"\n", {"2 a=<x> b=<y, z>"}},
      {"a,b \n x, y \n", {"2 a=< x> b=< y >"}},
      {"a,b\n\"'=1+1\",'=2\n\"'tis\",\"'-5\"\n", {"2 a=<=1+1> b=<'=2>", "3 a=<'tis> b=<'-5>"}},
  });
}

TEST(CsvReader, ReportsABadLineAndGoesOn) {
  ExpectRead({
      {"a,b\n1\n1,2,3\n5,6\n",
       {"2 error: the line has 1 field and the header has 2", "3 error: the line has 3 fields...",
        "4 a=<5> b=<6>"}},
      {"a,b\n1,\"x\n3,4\n",
       {"2 error: field 2 opens a quote that is not closed...", "3 a=<3> b=<4>"}},
      {"a,b\n1,\"x\n3,\"y\"\n", {"2 error: field 2 opens a quote...", "3 a=<3> b=<y>"}},
      {"a,b\n\"x\"y,2\n3,4\n", {"2 error: field 1 has text after...", "3 a=<3> b=<4>"}},
      {"\"a,b\n1,2\n", {"stop: line 1: field 1 opens a quote..."}},
  });
}

TEST(JsonReader, KeepsDigitsAndFlattensObjects) {
  ExpectRead({
      {R"({"a":18446744073709551617, "b":0.10000000000000000001 ,"c":null,"d":true})",
       {"1 a=<18446744073709551617> b=<0.10000000000000000001> c=NULL d=<true>"}},
      {"\xef\xbb\xbf{\"a\":\"\\u00e9\\n\"}\r\n\r\n {\"b\":\"\"}\r\n", {"1 a=<é\n>", "3 b=<>"}},
      {R"({"o":{"p":1,"q":{"r":2}},"s":[1, {"t":"]"}, []] ,"u":[]})",
       {R"(1 o_p=<1> o_q_r=<2> s=<[1,{"t":"]"},[]]> u=<[]>)"}},
  });
}

TEST(JsonReader, ReportsABadLineAndGoesOn) {
  for (const std::string bad : {R"({"a":1)",
                                R"({"a":1}{"a":2})",
                                R"({"a":1},)",
                                R"({"a":1}})",
                                R"({"a":tru})",
                                R"({"a":1x})",
                                R"({"a":NaN})",
                                R"({"a":[1,,2]})",
                                R"({"a":[nul]})",
                                R"({"a" 1})",
                                R"({"a":1,})",
                                R"({"a":"\q"})",
                                R"({"a":{"b":1})",
                                R"({"a":[1})",
                                R"({"a":})",
                                "{\"a\":\"\xff\"}",
                                "[1]",
                                "7",
                                "{",
                                "text"}) {
    ExpectRead({{"{}\n" + bad + "\n{\"a\":1}", {"1", "2 error: the line is not ...", "3 a=<1>"}}});
  }
  const std::string deep = "{\"a\":" + std::string(5000, '[') + std::string(5000, ']') + "}";
  EXPECT_THAT(Read(deep), ElementsAre(HasSubstr("limit of 64 levels")));
}

// An object of awkward members, which is sometimes damaged.
std::string RandomJsonLine(std::mt19937& random) {
  const Lines values = {
      "0",       "-12",     "007",   "1.50",         "1.",
      ".5",      "-",       "1e3",   "true",         "false",
      "null",    "nul",     R"("")", R"("a, b: }")", R"("more than eight bytes é")",
      R"("\"")", R"("\n")", "[]",    R"({"x":1})"};
  const Lines damage = {"\"", "\\", ",",    ":",    "}",    "{",    " ",
                        "1",  "x",  "\x01", "\x7f", "\xff", "\xc3", {'\0'}};
  std::string line = "{";
  for (size_t left = 1 + (random() % 3); left > 0; --left) {
    const std::string gap(random() % 2, ' ');
    line +=
        fmt::format(R"({0}"{1}"{0}:{0}{2}{0}{3})", gap, RandomText(random, {"a", "é", "name"}, 3),
                    values[random() % values.size()], left > 1 ? ',' : '}');
  }
  if (random() % 2 == 0) {
    const size_t at = 1 + (random() % line.size());
    const size_t removed = random() % 2;
    line.replace(at, removed, RandomText(random, damage, 1));
  }
  return line;
}

TEST(JsonReader, ReadsAFlatLineAsTheFullParserDoes) {
  std::mt19937 random(1);
  size_t flat = 0;
  for (int round = 0; round < 20'000; ++round) {
    const std::string line = RandomJsonLine(random);
    Record quick{.line = 1};
    if (!ReadFlatJson(line, quick)) continue;
    ++flat;
    // A tab leaves the line to the full parser.
    FileParser parser({});
    parser.Feed("{\t" + line.substr(1) + "\n");
    const Record& full = *parser.Next();
    ASSERT_EQ(Describe(quick), Describe(full)) << line;
    ASSERT_TRUE(std::ranges::equal(quick.fields, full.fields, {}, &Field::kind, &Field::kind))
        << line;
  }
  EXPECT_GT(flat, 3000);
}

TEST(RecordReader, SkipsALineOverTheLimit) {
  const std::string huge(limits::kLoadLineBytes + limits::kMiB, 'x');
  EXPECT_THAT(Read("a\n" + huge + "\ny\n", limits::kMiB),
              ElementsAre(HasSubstr("2 error: the line is over the limit"), "3 a=<y>"));
  EXPECT_THAT(Read("a\n\"" + huge + "\ny\"\n", limits::kMiB),
              ElementsAre(HasSubstr("stop: line 2: the line is over the limit")));
}

TEST(CsvReader, AgreesWithCsvSpectrum) {
  const char* const data = std::getenv("LIVEGRID_TEST_DATA");
  const auto folder =
      std::filesystem::path(data != nullptr ? data : "../shared/data") / "csv-spectrum";
  if (!std::filesystem::exists(folder)) {
    ASSERT_STRNE(std::getenv("CI"), "true") << folder << " is missing";
    GTEST_SKIP() << folder << " is missing";
  }
  size_t files = 0;
  for (const auto& file : std::filesystem::directory_iterator(folder / "csvs")) {
    simdjson::dom::parser parser;
    Lines expected;
    const std::string answer = folder / "json" / file.path().filename().replace_extension("json");
    for (const simdjson::dom::object row : parser.load(answer)) {
      std::string& line = expected.emplace_back();
      for (const auto [name, value] : row) {
        line += fmt::format(" {}=<{}>", name, value.get_string().value());
      }
    }
    Lines lines = Read(Unwrap(ReadWholeFile(file.path(), limits::kMiB)), 5);
    for (std::string& line : lines) line.erase(0, line.find(' '));
    EXPECT_EQ(lines, expected) << file.path();
    ++files;
  }
  EXPECT_EQ(files, 11);
}

TEST(CsvReader, ReadsBackWhateverTextWasPrinted) {
  constexpr std::string_view kAlphabet = "=+-@'\",;|\t\r\n 1x";
  std::mt19937 random(1);
  for (int round = 0; round < 3000; ++round) {
    std::string text;
    for (size_t i = random() % 5; i > 0; --i) text += kAlphabet[random() % kAlphabet.size()];
    std::string file = "a,b\n";
    AppendCsvLine(std::vector<Value>{text, text}, file);
    ASSERT_THAT(Read(file), ElementsAre(fmt::format("2 a=<{0}> b=<{0}>", text))) << file;
  }
}

struct Loaded {
  Lines operations;  // "LINE kind name=value ..."
  std::string errors;
  size_t largest_batch = 0;
};

void DescribeBatch(const LineBatch& sent, const Schema& schema, Lines& out) {
  const WriteBatch batch = Unwrap(WriteBatch::Decode(sent.bytes));
  std::vector<size_t> next(batch.groups().size());
  for (size_t i = 0; i < batch.operations().size(); ++i) {
    const Operation operation = batch.operations()[i];
    const RowGroup& group = batch.groups()[operation.group];
    const size_t row = next[operation.group]++;
    const Lines kinds = {"add", "update", "upsert", "remove"};
    out.push_back(fmt::format("{} {}", sent.lines[i], kinds[Raw(operation.kind)]));
    for (size_t j = 0; j < group.columns.size(); ++j) {
      out.back() += fmt::format(" {}={}", schema.columns[group.columns[j]].name,
                                QuoteValue(group.rows[j].Get(row)));
    }
  }
}

Loaded Load(std::string_view text, const EncodeOptions& options = {},
            const WriteOutcome& answer = {}) {
  auto schema = std::make_shared<Schema>(Schema{.name = "t", .key = {1}, .partition_by = {1}});
  schema->columns.insert(schema->columns.end(), {{"id", kInt64Type, true},
                                                 {"name", kStringType},
                                                 {"price", DecimalType(30, 2)},
                                                 {"blob", kBytesType}});
  const test::Files files;
  Input input = Unwrap(Input::Open(files.Write("input", text)));
  Loaded loaded;
  LoadReport report("t", "f", input.size(), /*show_progress=*/false);
  const auto send = [&](const LineBatch& batch) {
    DescribeBatch(batch, *schema, loaded.operations);
    loaded.largest_batch = std::max(loaded.largest_batch, batch.bytes.size());
    report.Answered(batch.lines, answer);
    return absl::OkStatus();
  };
  Loader loader(input, {}, BatchEncoder(schema, options, Spelling()), {}, report, {send});
  testing::internal::CaptureStderr();
  const absl::Status status = loader.Run();
  loaded.errors = testing::internal::GetCapturedStderr().append(Message(status));
  return loaded;
}

TEST(Loader, WritesOnlyTheColumnsThatALineGives) {
  EXPECT_THAT(
      Load("Price,ID,name\n1.5,1,\"\"\n\"\",2,\n").operations,
      ElementsAre("2 upsert id=1 name='' price=1.50", "3 upsert id=2 name=NULL price=NULL"));
  EXPECT_THAT(Load(R"({"id":9007199254740993,"price":12345678901234567890123.45})"
                   "\n"
                   R"({"name":null,"id":"2"})"
                   "\n"
                   R"({"id":3,"name":1.10,"blob":"AQI="})")
                  .operations,
              ElementsAre("1 upsert id=9007199254740993 price=12345678901234567890123.45",
                          "2 upsert id=2 name=NULL", "3 upsert id=3 name='1.10' blob=x'0102'"));
}

TEST(Loader, TakesOperationsFromAColumnAndARemoveUsesOnlyItsKey) {
  const Loaded loaded =
      Load("op,id,price\nADD,1,2\nupdate,1,3\nremove,1,junk\ndrop,1,2\n", {.op_column = "Op"});
  EXPECT_THAT(loaded.operations,
              ElementsAre("2 add id=1 price=2.00", "3 update id=1 price=3.00", "4 remove id=1"));
  EXPECT_EQ(loaded.errors,
            "error: f: line 5: column \"Op\": 'drop' is not add, update, upsert or remove; "
            "--op WORD=OPERATION says which a word means\n");
  EXPECT_THAT(Load(R"({"op":"remove","id":1,"other":2})", {.op_column = "op"}).operations,
              ElementsAre("1 remove id=1"));
}

TEST(Loader, TakesAFeedsOwnWordsBeforeTheUsualOnes) {
  const EncodeOptions options = {
      .op_column = "op",
      .op_words = {{"deleted", OperationKind::kRemove}, {"update", OperationKind::kUpsert}}};
  EXPECT_THAT(Load("op,id,price\nDELETED,1,junk\nupdate,2,3\nadd,3,4\n", options).operations,
              ElementsAre("2 remove id=1", "3 upsert id=2 price=3.00", "4 add id=3 price=4.00"));
}

TEST(Loader, TellsNamesApartThatDifferOnlyInCase) {
  const std::string line = R"({"id":1,"NAME":"b","name":"a","x":1,"X":2})";
  EXPECT_THAT(Load(line).errors, HasSubstr("try --rename name=name_2 --rename X=X_2"));
  EXPECT_THAT(Load(line, {.unknown = UnknownFields::kIgnore}).operations,
              ElementsAre("1 upsert id=1 name='a'"));
}

TEST(Loader, NamesTheLineColumnAndCauseAndAppliesTheRest) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {R"({"id":1,"name":"a","price":"abc"})", "line 1: column \"price\": 'abc' is not a valid"},
      {R"({"id":1,"price":0.001})", "line 1: column \"price\": 0.001 has more decimal places"},
      {R"({"id":9223372036854775808})", "line 1: column \"id\": overflow"},
      {R"({"id":null})", "line 1: column \"id\" cannot be NULL"},
      {R"({"name":"a"})", "line 1: key column \"id\" is not given"},
      {R"({"id":1,"ID":2})", "line 1: column \"ID\" is given twice"},
      {R"({"id":1,"blob":1234})", "line 1: column \"blob\": 1234 is not a string of base64"},
      {R"({"id":1,"nmae":"a"})", "has no column \"nmae\""},
      {R"({"id":1,"_version":1})", "only the server writes \"_version\""},
      {R"({"id":1,"name":")" + std::string(limits::kRowBytes + 1, 'x') + "\"}", "limit of 1048576"},
  };
  for (const auto& [line, error] : cases) {
    const Loaded loaded = Load(line + "\n" + R"({"id":7,"name":"b","price":1})");
    EXPECT_THAT(loaded.errors, HasSubstr(error));
    EXPECT_THAT(loaded.operations, ElementsAre("2 upsert id=7 name='b' price=1.00"));
  }
}

TEST(Loader, RefusesAHeaderThatDoesNotFitTheTable) {
  EXPECT_THAT(Load("id,extra\n1,2\n").errors, HasSubstr("has no column \"extra\""));
  EXPECT_THAT(Load("1,a\n2,b\n").errors, HasSubstr("line 1: the header must name columns"));
  EXPECT_THAT(Load("id\n1\n", {.op_column = "op"}).errors, HasSubstr("no field \"op\""));
  EXPECT_THAT(Load("id,extra\n1,2\n", {.unknown = UnknownFields::kIgnore}).operations,
              ElementsAre("2 upsert id=1"));
  const Loaded spare = Load("id,\n1,\n2,x\n");
  EXPECT_THAT(spare.operations, ElementsAre("2 upsert id=1"));
  EXPECT_THAT(spare.errors, HasSubstr("line 3: field 2 holds 'x' and has no name"));
}

TEST(Loader, MatchesNearNamesOnlyWhereNoOtherFieldOrColumnHasThem) {
  EXPECT_THAT(Load(" I D ,Na-me\u00a0\n1,a\n").operations, ElementsAre("2 upsert id=1 name='a'"));
  EXPECT_THAT(Load("id,na_me,name\n1,a,b\n", {.unknown = UnknownFields::kIgnore}).operations,
              ElementsAre("2 upsert id=1 name='b'"));
  EXPECT_THAT(Load("id,version\n1,2\n").errors, HasSubstr("has no column \"version\""));
  EXPECT_THAT(Load("_id,name\n1,a\n").errors, HasSubstr("key column \"id\" is not given"));
}

TEST(Loader, LooksAheadInAFileForWhatSettlesAValue) {
  std::string text = "id;price\n1;1.200\n";
  for (int id = 2; id < 30'000; ++id) text += fmt::format("{};7\n", id);
  const Loaded open = Load(text);
  EXPECT_THAT(open.errors, HasSubstr("line 2: column \"price\": '1.200' is ambiguous: --decimal"));
  EXPECT_EQ(open.operations.front(), "3 upsert id=2 price=7.00");
  EXPECT_EQ(Load(text + "0;2,5\n").operations.front(), "2 upsert id=1 price=1200.00");
  EXPECT_EQ(Load(text + "0;2.5\n").operations.front(), "2 upsert id=1 price=1.20");
}

TEST(Loader, PresumesADecimalPointWithoutSemicolonsUnlessTheFileShowsOtherwise) {
  EXPECT_THAT(Load("id\tprice\n1\t1.200\n").operations, ElementsAre("2 upsert id=1 price=1.20"));
  EXPECT_THAT(Load("id\tprice\n1\t1.200\n2\t2,5\n").operations,
              ElementsAre("2 upsert id=1 price=1200.00", "3 upsert id=2 price=2.50"));
  EXPECT_THAT(Load("id\tprice\n1\t1.200\n2\t1,200\n").errors, HasSubstr("'1,200' is ambiguous"));

  std::string text = "id\tprice\n";
  for (int id = 0; id < 20'000; ++id) text += "1\t1.200\n";
  const Loaded late = Load(text + "2\t2,5\n");
  EXPECT_EQ(late.operations.front(), "2 upsert id=1 price=1200.00");
  EXPECT_EQ(late.errors, "");
  EXPECT_EQ(Load(text).errors,
            "note: f: '1.200' on line 2 was read with a decimal point; --decimal says which is "
            "right\n");
}

TEST(Loader, PresumesNoDecimalPointWherePaddedFractionsStandAmongWholeNumbers) {
  for (const char* text : {"id,price\n1,1.200\n2,950\n", "id,price\n2,950\n1,1.200\n"}) {
    const Loaded loaded = Load(text);
    EXPECT_THAT(loaded.errors, HasSubstr("'1.200' is ambiguous: --decimal"));
    EXPECT_THAT(loaded.operations, ElementsAre(HasSubstr("id=2 price=950.00")));
  }
  EXPECT_EQ(Load("id,price\n1,1.200\n2,950\n3,0.5\n").operations[0], "2 upsert id=1 price=1.20");
}

TEST(Loader, NamesTheElementOfAnArrayOnOneLine) {
  EXPECT_THAT(Load(R"([{"id":1},{"id":"x"}])").errors, HasSubstr("line 1: element 2: column"));
}

TEST(Loader, FindsTheLineOfARefusal) {
  const WriteOutcome answer{.refusals = {{1, AlreadyExists("it already exists")}}};
  EXPECT_THAT(Load("id,name\n1,\"a\nb\"\nx,c\n\n2,d\n", {}, answer).errors,
              HasSubstr("error: f: line 6: it already exists\n"));
}

TEST(Loader, KeepsBatchesWithinTheLimit) {
  std::string text = "id,name\n";
  for (size_t i = 0; i < 6; ++i) text += fmt::format("{},{:x<1000000}\n", i, "");
  const Loaded loaded = Load(text);
  EXPECT_EQ(loaded.operations.size(), 6);
  EXPECT_LE(loaded.largest_batch, limits::kBatchBytes);
}

TEST(Loader, KeepsEachLinesColumnsAcrossBatchesAndManyShapes) {
  std::string text;
  Lines expected;
  for (size_t line = 1; line <= 20'000; ++line) {
    // Runs of lines have the same names, and there are more lists of names than are remembered.
    const size_t run = line / 100;
    const std::string_view column = run % 3 == 0 ? "name" : run % 3 == 1 ? "price" : "other";
    text += fmt::format(R"({{"id":{},"{}":null,"x{}":0}})", line, column, run) + '\n';
    expected.push_back(fmt::format("{0} upsert id={0}", line));
    if (column != "other") expected.back() += fmt::format(" {}=NULL", column);
  }
  EXPECT_EQ(Load(text, {.unknown = UnknownFields::kIgnore}).operations, expected);
}

// When a row with that time is due if it is read at `now`, all in milliseconds.
int64_t Due(Pacer& pacer, int64_t now, std::optional<int64_t> time = std::nullopt) {
  using std::chrono::milliseconds;
  const Pacer::Clock::time_point zero;
  const auto own = time ? std::optional(Timestamp{*time * 1'000'000}) : std::nullopt;
  return (pacer.Due(own, zero + milliseconds(now)) - zero) / milliseconds(1);
}

TEST(Pacer, SpacesRowsAndDoesNotBurstAfterAStall) {
  Pacer pacer({.rate = 8});
  EXPECT_EQ(Due(pacer, 0), 0);
  EXPECT_EQ(Due(pacer, 0), 125);
  EXPECT_EQ(Due(pacer, 60'000), 59'750);
  EXPECT_EQ(Due(pacer, 60'000), 59'875);
}

TEST(Pacer, KeepsTheGapsBetweenTheRowsOwnTimes) {
  Pacer pacer({.time_field = "at", .speed = 10});
  EXPECT_EQ(Due(pacer, 500, 100'000), 500);
  EXPECT_EQ(Due(pacer, 500, 103'500), 850);
  EXPECT_EQ(Due(pacer, 850, 7000), 850);
  EXPECT_EQ(Due(pacer, 850), 850);
  EXPECT_EQ(Due(pacer, 850, 120'000), 2500);
}

TEST(TimeField, TakesANearNameOnlyUntilAFieldHasTheVeryOne) {
  const Field one{"1", Field::Kind::kCsv};
  const Field two{"2.5", Field::Kind::kCsv};
  const Record near{.names = {"Sent At"}, .fields = {one}};
  const Record both{.names = {"Sent At", "sent_at"}, .fields = {one, two}};
  Spelling spelling({.epoch = Epoch::kSeconds});
  TimeField field("sent_at");
  EXPECT_EQ(Unwrap(field.Read(near, spelling)).nanos, 1'000'000'000);
  EXPECT_EQ(Unwrap(field.Read(both, spelling)).nanos, 2'500'000'000);
  EXPECT_THAT(test::ErrorOf(field.Read(near, spelling)),
              HasSubstr("no field \"sent_at\", which --replay-by names"));
}

}  // namespace
}  // namespace livegrid::cli
