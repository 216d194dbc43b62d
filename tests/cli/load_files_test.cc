// Packing, encodings, titles and layouts: all that lies between a file's bytes and its fields.
#include <gmock/gmock.h>

#include "tests/cli/records.h"

namespace livegrid::cli {
namespace {

using std::string_literals::operator""s;
using testing::ElementsAre;
using testing::HasSubstr;

// printf 'a,b\n1,2\n' | gzip -n
std::string Packed() {
  return "\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\x03\x4b\xd4\x49\xe2\x32\xd4\x31\xe2\x02\x00\x7b\x07\x97\x0a\x08\x00\x00\x00"s;
}

std::string Utf16(std::u16string_view text, bool little_endian) {
  std::string bytes;
  for (const char16_t unit : text) {
    const char low = static_cast<char>(unit);
    const char high = static_cast<char>(unit >> 8);
    bytes += little_endian ? std::string{low, high} : std::string{high, low};
  }
  return bytes;
}

TEST(FileParser, UnpacksGzipAndDropsALineThatDamageCutsShort) {
  const std::string packed = Packed();
  ExpectRead({
      {packed, {"2 a=<1> b=<2>"}},
      {packed + packed + "\0\0"s, {"2 a=<1> b=<2>", "4 a=<1> b=<2>"}},
  });
  ExpectRead({{packed.substr(0, packed.size() - 11), {"stop: the gzip data is cut short"}},
              {packed + "junk", {"2 a=<1> b=<2>", "stop: the gzip data is damaged..."}}},
             {.skip = 0});
}

TEST(FileParser, UnpacksXz) {
  // printf 'a,b\n1,2\n' | xz -0
  const std::string packed =
      "\xfd\x37\x7a\x58\x5a\x00\x00\x04\xe6\xd6\xb4\x46\x02\x00\x21\x01\x0c\x00\x00\x00\x8f\x98"
      "\x41\x9c\x01\x00\x07\x61\x2c\x62\x0a\x31\x2c\x32\x0a\x00\xbe\x9c\xbd\x49\xb5\x12\x2a\xfe"
      "\x00\x01\x20\x08\xbb\x19\xd9\xbb\x1f\xb6\xf3\x7d\x01\x00\x00\x00\x00\x04\x59\x5a"s;
  ExpectRead({{packed + "\0\0\0\0"s + packed, {"2 a=<1> b=<2>", "4 a=<1> b=<2>"}}});
  ExpectRead(
      {{packed.substr(0, packed.size() - 1), {"2 a=<1> b=<2>", "stop: the xz data is cut short"}},
       {packed + "more than a header", {"2 a=<1> b=<2>", "stop: the xz data is damaged"}}},
      {.skip = 0});
}

TEST(FileParser, RenamesEachFieldOnceAndByItsExactName) {
  ExpectRead({{"a,b,A\n1,2,3\n4,5,6\n", {"2 b=<1> a=<2> A=<3>", "3 b=<4> a=<5> A=<6>"}},
              {"{\"A\":1,\"a\":2}\n{\"b\":[]}", {"1 A=<1> b=<2>", "2 a=<[]>"}},
              {"a,c\n1,2\n", {"stop: line 1: there is no field \"b\", which --rename names"}}},
             {.renames = {{"a", "b"}, {"b", "a"}}});
  FileParser parser({.renames = {{"No.", "id"}}, .columns = {"id"}, .key = {"id"}});
  parser.Feed("Report\nNo.\n");
  const Record* header = parser.Next();
  ASSERT_NE(header, nullptr);
  EXPECT_THAT(header->names, ElementsAre("id"));
}

TEST(FileParser, ReadsUtf16WithOrWithoutItsMark) {
  for (const bool little_endian : {true, false}) {
    ExpectRead({
        {Utf16(u"\ufeffa\tb\r\né\t𝄞\r\n", little_endian), {"2 a=<é> b=<𝄞>"}},
        {Utf16(u"[{\"a\":\"語\"}]", little_endian), {"1 a=<語>"}},
        {Utf16(u"{\"a\":1}\n{\"a\":\"\xd800\"}\n", little_endian),
         {"1 a=<1>", "stop: byte 29 is not UTF-16..."}},
    });
  }
}

TEST(FileParser, TakesOnlyWesternLookingTextForWindows1252) {
  ExpectRead({
      {"a\nZo\xeb \x80\n\x84Gru\xdf\x93", {"2 a=<Zoë €>", "3 a=<„Gruß“>"}},
      {"{\"a\":\"\xe9\"}", {"1 a=<é>"}},
      // These stay as they are, for the loader to refuse.
      {"a\né\nZo\xeb", {"2 a=<é>", "3 a=<Zo\xeb>"}},
      {"\xef\xbb\xbfx\nZo\xeb", {"2 x=<Zo\xeb>"}},
      {"a\n\xcc\xee\xf1\xea\xe2\xe0\n\xe8", {"2 a=<\xcc\xee\xf1\xea\xe2\xe0>", "3 a=<\xe8>"}},
  });
  ExpectRead({{"a\n\xcc\xee\xf1\xea\xe2\xe0", {"2 a=<Москва>"}}}, {.encoding = "windows-1251"});
  ExpectRead({{"a\n\x93\xfa\x96\x7b", {"2 a=<日本>"}}}, {.encoding = "shift_jis"});
  ExpectRead({{"a\nZo\xeb", {"2 a=<Zo\xeb>"}}}, {.encoding = "utf-8"});
}

TEST(FileParser, NamesWhatCannotBeRead) {
  ExpectRead({
      {"\x28\xb5\x2f\xfd\0\0"s, {"stop: the input is compressed with zstd..."}},
      {"PK\x03\x04", {"stop: the input is a ZIP archive or a spreadsheet..."}},
      {"ab\0\0\0\x01\n"s, {"stop: the input has NUL bytes..."}},
  });
}

TEST(CsvHeader, IsFoundBelowATitleWithOrWithoutTheTablesNames) {
  for (const ReadOptions& options : {ReadOptions(), {.columns = {"a", "b"}, .key = {"a"}}}) {
    ExpectRead(
        {
            {"Report\na,b\nx,y\n", {"3 a=<x> b=<y>"}},
            {"Report,\n,\na,b\nx,y\n", {"4 a=<x> b=<y>"}},
            {"Sales, by region, 2024\r\n\r\na;b\r\n1,5;2,5\r\n", {"4 a=<1,5> b=<2,5>"}},
            {"# from: x, y, z\n# on: 2024-01-31\na,b\n1,2\n", {"4 a=<1> b=<2>"}},
            {"a,2024-01-31,\na,b,c\n1,2,3\n", {"3 a=<1> b=<2> c=<3>"}},
            {"Keys,,Values,\na,b,c,d\n1,2,3,4\n", {"3 a=<1> b=<2> c=<3> d=<4>"}},
            {"```csv\na\n1\n```\n", {"3 a=<1>"}},
        },
        options);
  }
}

TEST(CsvHeader, IsNotTakenForATitle) {
  ExpectRead({
      {"a\n1,5\n2,5\n", {"2 error: the line has 2 fields...", "3 error: the line has 2 fields..."}},
      {"a,b\nx,y,z\nu,v,w\n", {"2 error: the line has 3...", "3 error: the line has 3..."}},
      {"#,a\nx,y\nu,v\n", {"2 #=<x> a=<y>", "3 #=<u> a=<v>"}},
      {",a\nx,y\nu,v\n", {"2 =<x> a=<y>", "3 =<u> a=<v>"}},
      {"a,,c\n\nx,y,z\nu,v,w\n", {"3 a=<x> =<y> c=<z>", "4 a=<u> =<v> c=<w>"}},
  });
}

TEST(CsvHeader, MayHaveAnotherSeparatorInItsNames) {
  for (const ReadOptions& options :
       {ReadOptions(), {.skip = 0}, {.columns = {"a", "b, c", "d, e, f", "g;h;i"}, .key = {"a"}}}) {
    ExpectRead(
        {
            {"a;b, c\nx;1,50\ny;2,50\n", {"2 a=<x> b, c=<1,50>", "3 a=<y> b, c=<2,50>"}},
            {"a\td, e, f\nx\t1\n", {"2 a=<x> d, e, f=<1>"}},
            {"a,g;h;i\nx,1;2\ny,3\n", {"2 a=<x> g;h;i=<1;2>", "3 a=<y> g;h;i=<3>"}},
        },
        options);
  }
}

TEST(CsvHeader, OfOneColumnIsNoTitleOfValuesWithCommas) {
  const std::string text = "name\nSmith, John\nDoe, Jane\n";
  const std::string error =
      " error: the line has 2 fields and the header has 1 (--separator ';'...";
  ExpectRead({{text, {"2" + error, "3" + error}}, {"Report\na, b\n1, x\n", {"3 a=<1> b=<x>"}}});
  ExpectRead({{text, {"2 name=<Smith, John>", "3 name=<Doe, Jane>"}}}, {.separator = ';'});
}

TEST(CsvReader, TakesALastSeparatorThatOnlyTheRowsOrOnlyTheHeaderHave) {
  ExpectRead({
      {"a,b\r\n1,,\r\n\r\n2,\"x\ny\",\r\na,b\r\n3,4\r\n5,6,7",
       {"2 a=<1> b=NULL", "4 a=<2> b=<x\ny>",
        "7 error: the line has 2 fields and the first rows have 3",
        "8 error: field 3 holds '7' and the header has only 2"}},
      {"a,b,\n1,2\n3,4", {"2 a=<1> b=<2> =NULL", "3 a=<3> b=<4> =NULL"}},
      // These are lines with a separator too many or too few.
      {"a,b\nx,y,\nz,\n", {"2 error: the line has 3 fields...", "3 a=<z> b=NULL"}},
      {"a,b,\n1,\n3,4,\n", {"2 error: the line has 2 fields...", "3 a=<3> b=<4> =NULL"}},
  });
}

TEST(CsvReader, SkipsTheRuleBelowAHeaderWithBars) {
  ExpectRead({
      {"a | b\n--- | :-:\n1 | 2\n--- | ---\n", {"3 a=<1> b=<2>", "4 a=<---> b=<--->"}},
      {" a | b \n---+---\n 1 | 2\n", {"3 a=<1> b=<2>"}},
  });
}

TEST(CsvHeader, IsWhereTheOptionsSay) {
  ExpectRead({{"a,b\n\"x\nc,d\n1,2\n", {"4 c=<1> d=<2>"}}}, {.skip = 2});
  ExpectRead({{"1,5;2,5\n3;4\n", {"1 a=<1,5> b=<2,5>", "2 a=<3> b=<4>"}}}, {.header = {"a", "b"}});
  ExpectRead({{"a,b:c\n1,2:3\n", {"2 a,b=<1,2> c=<3>"}}}, {.separator = ':'});
}

TEST(CsvHeader, IsKnownAtOnceByTheTablesNames) {
  FileParser parser({.columns = {"unit_price", "id"}, .key = {"id"}});
  parser.Feed("Report\nID,Unit Price\n");
  const Record* header = parser.Next();
  ASSERT_NE(header, nullptr);
  EXPECT_THAT(header->names, ElementsAre("ID", "Unit Price"));
}

TEST(CsvReader, SkipsRepeatedHeadersAndTakesTabsWithBareQuotes) {
  ExpectRead({
      {"a,b\n1,2\n\xef\xbb\xbf"
       "a,b\n3,4\n",
       {"2 a=<1> b=<2>", "4 a=<3> b=<4>"}},
      {"a\tb\n\"Weird\" Al\t\"x\ty\"\n", {"2 a=<\"Weird\" Al> b=<x\ty>"}},
  });
  ExpectRead({{"a,b,c\n x ,\" y \",NA\n", {"2 a=<x> b=< y > c=NULL"}}},
             {.nulls = {"NA"}, .trim = true});
}

TEST(CsvReader, SuspectsOnlyTheLastLineOfBeingTotals) {
  const std::string text = "a,b\nTotal,1\nx,2\nTotal,3\n,\n";
  const Lines rows = {"2 a=<Total> b=<1>", "3 a=<x> b=<2>"};
  ExpectRead({{text, rows}}, {.totals = Totals::kSkip});
  ExpectRead({{text, {rows[0], rows[1], "4 a=<Total> b=<3>"}}}, {.totals = Totals::kKeep});
  ExpectRead({{text, {rows[0], rows[1], "4 error: 'Total' looks like a row of totals..."}},
              {"a,b\nTotal,Paris\n", {"2 a=<Total> b=<Paris>"}}},
             {.totals = Totals::kError});
}

TEST(JsonReader, ReadsArraysAndObjectsThatSpanLines) {
  ExpectRead({
      {"[]", {}},
      {R"([{"a":"]}\\"},{"a":"\"{"}][{"a":[{}]}])", {"1 a=<]}\\>", "1 a=<\"{>", "1 a=<[{}]>"}},
      {"// note\r\n[\r\n {\r\n  \"a\": 1\r\n },\r\n // none\r\n {\"a\": 2},\r\n]\r\n",
       {"3 a=<1>", "7 a=<2>"}},
      {"{\n \"a\": {\n  \"b\": 1\n }\n}\n{\n \"a\": 2\n}", {"1 a_b=<1>", "6 a=<2>"}},
      {"```json\n{\"a\":1}\n```\n", {"2 a=<1>"}},
      {"{\"a\":1}\r{\"a\":2}\r", {"1 a=<1>", "2 a=<2>"}},
  });
}

TEST(JsonReader, GoesOnAfterABadElementAndNoticesACutArray) {
  ExpectRead({
      {"[{\"a\":1},\nnull,\n\"x,y\",\n{\"a\":x},\n{\"a\":2,\n{\"a\":3}]",
       {"1 a=<1>", "2 error: the value is not a JSON object: null",
        "3 error: the value is not a JSON object: \"x,y\"", "4 error: the value is not valid...",
        "5 error: the value is not valid...", "6 a=<3>"}},
      {"[{\"a\":1},", {"1 a=<1>", "stop: the array is cut short..."}},
      {"{\"a\":1,\n{\"a\":2}\n", {"1 error: the value is not valid...", "2 a=<2>"}},
  });
  const std::string huge(limits::kLoadLineBytes + limits::kMiB, 'x');
  EXPECT_THAT(Read("[{\"a\":\"" + huge + "\"}]", limits::kMiB),
              ElementsAre(HasSubstr("stop: line 1: the object is over the limit")));
}

}  // namespace
}  // namespace livegrid::cli
