// The files that a user gives the program: CSV, TSV, JSON and scripts.
#include <lzma.h>
#include <zlib.h>

#include "cli/load/batch_encoder.h"
#include "cli/load/file_parser.h"
#include "cli/load/parsed_field.h"
#include "cli/load/survey.h"
#include "common/data/value_text.h"
#include "common/query/sql.h"
#include "tests/fuzz/checks.h"
#include "tests/fuzz/samples.h"
#include "tests/fuzz/target.h"

namespace livegrid::fuzz {
namespace {

// All that comes of reading a file.
struct Loaded {
  Inputs records;
  absl::Status error;
  std::string batch;

  bool operator==(const Loaded&) const = default;
};

std::string Describe(const cli::Record& record) {
  std::string text = fmt::format("{} {}", record.line, Message(record.error));
  if (!record.error.ok()) return text;
  text += Joined({record.names.begin(), record.names.end()});
  if (record.is_header) return text;
  Require(record.fields.size() == record.names.size(), "the fields do not fit their names");
  for (const cli::Field& field : record.fields) {
    text += fmt::format("{}{}{}", kCut, Raw(field.kind), field.text);
  }
  return text;
}

absl::Status Parse(std::string_view bytes, size_t step, const cli::ReadOptions& options,
                   absl::FunctionRef<absl::Status(const cli::Record&)> take) {
  constexpr size_t kMostRecords = 10'000;  // A few bytes of gzip hold millions.
  cli::FileParser parser(options);
  for (size_t at = 0, records = 0; !parser.done(); at += step) {
    at < bytes.size() ? parser.Feed(std::string(bytes.substr(at, step))) : parser.End();
    while (const cli::Record* record = parser.Next()) {
      if (++records > kMostRecords) return LimitExceeded("enough");
      LG_RETURN_IF_ERROR(take(*record));
    }
  }
  return parser.status();
}

Loaded Load(std::string_view path, std::string_view text, size_t step) {
  const cli::EncodeOptions options = {.op_column = text.starts_with("op") ? "op" : "",
                                      .unknown = cli::UnknownFields::kIgnore};
  const cli::ReadOptions reading = {.path = std::string(path),
                                    .totals = cli::Totals::kError,
                                    .columns = cli::ColumnNames(SampleTable()),
                                    .key = cli::KeyNames(SampleTable())};
  cli::BatchEncoder encoder(SampleMap()->catalogue.tables.front(), options, cli::Spelling());
  Loaded loaded;
  loaded.error = Parse(text, step, reading, [&](const cli::Record& record) {
    loaded.records.push_back(Describe(record));
    if (record.is_header) return encoder.SetHeader(record);
    if (record.error.ok() && !encoder.full()) loaded.records.back() += Message(encoder.Add(record));
    return absl::OkStatus();
  });
  if (!encoder.empty()) {
    loaded.batch = Must(WriteBatch::Decode(encoder.Take().bytes)).bytes().view();
  }
  return loaded;
}

bool RunFile(std::string_view path, std::string_view text) {
  const Loaded whole = Load(path, text, text.size() + 1);
  for (const size_t step : {1, 7}) {
    Require(Load(path, text, step) == whole, "it matters where a file is cut");
  }
  return whole.error.ok() && !whole.batch.empty();
}

bool RunCsv(std::string_view text) { return RunFile("a.csv", text); }
bool RunJson(std::string_view text) { return RunFile("a.jsonl", text); }
bool RunAny(std::string_view bytes) { return RunFile("-", bytes); }

Inputs CsvFiles() {
  return {
      "id,s,n,ts\n1,\"a,\"\"b\"\"\nc\",2.50,2024-01-31\n\n2,,-1e2,\n3,\"'=1\",0,\n",
      "\xef\xbb\xbfid\td\tb\ty\r\n1\t1.5\ttrue\t3q2+7w==\r\n", "id; w\r 1; 0.5\r",
      "op,id,i\nupsert,1,2\nremove,1,\n",
      "sep=;\nReport;;;\n# by us\n\nID;S;N;TS\n1;Zo\xeb;1.234,5 \x80;31.01.2024 9:30\nTotal;;5;\n"};
}

Inputs JsonFiles() {
  return {R"({"id":1,"s":"a","n":2.50,"b":true,"i":null})"
          "\n"
          R"({"id": 2, "s": "\u00e9\n", "d": 1e-3, "x": {"y": [1, {"z": 2}]}})",
          "// all\n[\n {\"id\": 1,\n  \"s\": \"]\\\"\"},\n null, {\"id\": 2, \"x\": [{}]},\n]\n",
          "{\n \"id\": 1\n}\n{\n \"id\": 2, \"ts\": \"Jan 31, 2024 9:30 PM\"\n}"};
}

std::string Gzipped(std::string text) {
  z_stream z{};
  deflateInit2(&z, Z_DEFAULT_COMPRESSION, Z_DEFLATED, MAX_WBITS + 16, 1, Z_DEFAULT_STRATEGY);
  std::string packed(deflateBound(&z, text.size()), '\0');
  z.next_in = reinterpret_cast<Bytef*>(text.data());
  z.avail_in = text.size();
  z.next_out = reinterpret_cast<Bytef*>(packed.data());
  z.avail_out = packed.size();
  deflate(&z, Z_FINISH);
  packed.resize(z.total_out);
  deflateEnd(&z);
  return packed;
}

std::string PackedWithXz(std::string_view text) {
  std::string packed(lzma_stream_buffer_bound(text.size()), '\0');
  size_t size = 0;
  const lzma_ret result = lzma_easy_buffer_encode(
      0, LZMA_CHECK_CRC32, nullptr, reinterpret_cast<const uint8_t*>(text.data()), text.size(),
      reinterpret_cast<uint8_t*>(packed.data()), &size, packed.size());
  Require(result == LZMA_OK, "liblzma cannot pack");
  packed.resize(size);
  return packed;
}

Inputs PackedFiles() {
  std::string wide = "\xff\xfe";
  for (const char c : std::string_view("id,s\r\n1,\xe9\r\n")) wide += {c, '\0'};
  return {wide, Gzipped(wide), Gzipped("id,s\n1,a\n") + Gzipped("2,b\n"), Gzipped(R"([{"id":1}])"),
          PackedWithXz("id,s\n" + std::string(100, '\n') + "1,a\n")};
}

// The types that --create finds hold every value of the file.
bool RunCreate(std::string_view bytes) {
  cli::Spelling spelling;
  cli::Survey survey({}, spelling);
  const size_t step = bytes.size() + 1;
  if (!Parse(bytes, step, {}, [&](auto& record) { return survey.Add(record); }).ok()) return false;
  const absl::StatusOr<cli::Survey::Result> found = survey.Finish();
  if (!found.ok()) return false;
  Schema table;
  table.columns.insert(table.columns.end(), found->columns.begin(), found->columns.end());
  Must(Parse(bytes, step, {}, [&](const cli::Record& record) {
    if (record.is_header || !record.error.ok()) return absl::OkStatus();
    if (!cli::CheckDistinct(Inputs(record.names.begin(), record.names.end())).ok()) {
      return absl::OkStatus();  // The load refuses it.
    }
    for (size_t i = 0; i < record.fields.size(); ++i) {
      const ColumnIndex place = table.FindColumn(record.names[i]).value_or(kVersionColumn);
      const ColumnSpec& column = table.columns[place];
      if (place == kVersionColumn || column.type == kStringType) continue;
      LG_RETURN_IF_ERROR(cli::ParsedField().Read(record.fields[i], column, spelling, record.line));
    }
    return absl::OkStatus();
  }));
  return true;
}

Inputs NewTables() {
  Inputs files = JsonFiles();
  files.emplace_back("Title\n\na;b;c;d;e\n1.200;007;01/02/2024;yes;(5)\n2,5;3e5;31/1/2024;no;$7\n");
  files.emplace_back(
      "a,b,c\n\"1,200\",0.12345678901234567891,1.2.2024\n1.5e3,-9,20240131T093000Z\n");
  return files;
}

// A text that is read without a flag means the same with every flag under which it is read.
bool RunSpelling(std::string_view text) {
  const cli::Field field{text, cli::Field::Kind::kCsv};
  bool is_read = false;
  for (const ColumnSpec& column : SampleTable().columns) {
    if (column.type.is_text()) continue;
    const absl::StatusOr<Value> value = cli::Spelling().Read(field, column.type, 1);
    is_read = is_read || value.ok();
    if (value.ok()) CheckValue(*value, column.type);
    for (const cli::SpellingOptions& options :
         {cli::SpellingOptions{cli::DecimalMark::kPoint, cli::DateOrder::kDayFirst},
          cli::SpellingOptions{cli::DecimalMark::kComma, cli::DateOrder::kMonthFirst},
          cli::SpellingOptions{.date_order = cli::DateOrder::kYearFirst}}) {
      const absl::StatusOr<Value> told = cli::Spelling(options).Read(field, column.type, 1);
      Require(!value.ok() || !told.ok() || *value == *told, "an ambiguous value is guessed at");
    }
  }
  for (const cli::Epoch epoch : {cli::Epoch::kSeconds, cli::Epoch::kExcel}) {
    const auto time = cli::Spelling({.epoch = epoch}).Read(field, kTimestampType, 1);
    if (time.ok()) CheckValue(*time, kTimestampType);
  }
  return is_read;
}

Inputs Spellings() {
  return {"(1,234.50)",
          "1\u202f234,5 €",
          "\u2212１２",
          "45322.5",
          "31/01/2024 9:30:00.5 PM GMT+1",
          "Wed Jan 31 09:30:00 UTC 2024",
          "1st Feb. 2024",
          "Y"};
}

// The short way through a plain field gives what the long way does.
bool RunField(std::string_view text) {
  const cli::Field field{text, cli::Field::Kind::kCsv};
  const cli::Spelling spelling({.decimal = cli::DecimalMark::kPoint});
  bool is_plain = false;
  for (const ColumnSpec& column : SampleTable().columns) {
    cli::ParsedField parsed;
    if (!parsed.ReadPlain(field, column.type, spelling)) continue;
    is_plain = true;
    Column cell(column.type);
    parsed.AppendTo(cell);
    Require(cell.view().Get(0) == Must(ParseValue(text, column.type)), "a plain field is misread");
  }
  return is_plain;
}

Inputs Fields() { return {"-12", "271.50", "0.123456789012345678", "9223372036854775807"}; }

// The statements are parts of the script, in order, and none splits again.
bool RunScript(std::string_view script) {
  const std::vector<ScriptStatement> statements = SplitScript(script);
  const char* end = script.data();
  for (const ScriptStatement& statement : statements) {
    const std::string_view text = statement.text;
    Require(!text.empty() && text.data() >= end, "statements overlap");
    end = text.data() + text.size();
    Require(end <= script.data() + script.size(), "a statement lies outside its script");
    Require(SplitScript(text).size() == 1, "a statement splits again");
  }
  return !statements.empty();
}

Inputs Scripts() {
  return {"SELECT ';', \"a;b\" FROM t; -- c;\n/* ; */ ;BEGIN; DELETE FROM t; COMMIT;\nSHOW 'open"};
}

}  // namespace

Target LoadTarget() {
  return {"load",
          {{"csv", RunCsv, CsvFiles},
           {"json", RunJson, JsonFiles},
           {"field", RunField, Fields},
           {"script", RunScript, Scripts},
           {"bytes", RunAny, PackedFiles},
           {"create", RunCreate, NewTables},
           {"spelling", RunSpelling, Spellings}}};
}

}  // namespace livegrid::fuzz
