#include "cli/load/load_flags.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <charconv>

#include "cli/load/transcoder.h"
#include "common/query/sql/table_parser.h"

namespace livegrid::cli {
namespace {

using SetPair = std::function<absl::Status(std::string_view left, std::string_view right)>;

// A flag that may be repeated, with values like `form`: "OLD=NEW".
void DeclarePairs(FlagSet& flags, std::string name, const std::string& form, std::string help,
                  SetPair set) {
  flags.Repeated(std::move(name), form, std::move(help),
                 [form, set = std::move(set)](std::string_view text) {
                   const size_t equals = text.rfind('=');
                   if (equals == std::string_view::npos || equals + 1 == text.size()) {
                     return InvalidArgument("'{}' is not {}", Excerpt(text), form);
                   }
                   return set(text.substr(0, equals), text.substr(equals + 1));
                 });
}

absl::Status NamedTwice(std::string_view name) {
  return InvalidArgument("'{}' is named twice", Excerpt(name));
}

absl::Status AddType(std::string_view column, std::string_view text, EncodeOptions& encoding) {
  sql::TokenStream tokens{sql::Source(text)};
  const DataType type = sql::ParseType(tokens);
  if (tokens.next().kind != sql::TokenKind::kEnd) tokens.FailExpecting("the end of the type");
  LG_RETURN_IF_ERROR(tokens.status());
  const auto is_it = [&](const ColumnSpec& given) { return SameName(given.name, column); };
  if (std::ranges::any_of(encoding.types, is_it)) return NamedTwice(column);
  encoding.types.push_back({std::string(column), type});
  return absl::OkStatus();
}

absl::Status AddOperationWord(std::string_view word, std::string_view operation,
                              EncodeOptions& encoding) {
  const std::optional<OperationKind> kind = OperationNamed(operation);
  if (!kind) {
    return InvalidArgument("'{}' is not add, update, upsert or remove", Excerpt(operation));
  }
  const auto is_it = [&](const OperationWord& given) { return SameName(given.word, word); };
  if (std::ranges::any_of(encoding.op_words, is_it)) return NamedTwice(word);
  encoding.op_words.push_back({std::string(word), *kind});
  return absl::OkStatus();
}

void DeclareTableFlags(FlagSet& flags, LoadRequest& request) {
  flags.Bool("create", request.create, "make the table, with types that hold every row");
  flags.List("key", request.key, "COL",
             "with --create, the primary key (default: a new column _row, which numbers the rows)");
  DeclarePairs(
      flags, "type", "COL=TYPE", "the type of a new column (default: from its values)",
      [&request](auto column, auto type) { return AddType(column, type, request.encoding); });
  DeclarePairs(flags, "rename", "OLD=NEW", "another name for a field, which is spelled exactly so",
               [&request](auto name, auto new_name) {
                 const bool is_new = request.reading.renames.emplace(name, new_name).second;
                 return is_new ? absl::OkStatus() : NamedTwice(name);
               });
  flags.String("op-column", request.encoding.op_column, "COL",
               "the field with each line's operation: add, update, upsert or remove (default: "
               "every line is an upsert)");
  DeclarePairs(flags, "op", "WORD=OPERATION",
               "what a word in that field means, as in deleted=remove",
               [&request](auto word, auto operation) {
                 return AddOperationWord(word, operation, request.encoding);
               });
  flags.Enum("unknown", request.encoding.unknown,
             {{"error", UnknownFields::kError},
              {"ignore", UnknownFields::kIgnore},
              {"add", UnknownFields::kAdd}},
             "what to do with a field that the table lacks");
}

void DeclareValueFlags(FlagSet& flags, LoadRequest& request) {
  flags.Value("encoding", "NAME", "of the text, as `iconv -l` names it (default: from the file)",
              [&request](std::string_view name) {
                request.reading.encoding = name;
                if (Transcoder::Knows(request.reading.encoding)) return absl::OkStatus();
                return InvalidArgument("'{}' is no encoding that `iconv -l` lists", Excerpt(name));
              });
  flags.Enum("decimal", request.spelling.decimal,
             {{"point", DecimalMark::kPoint}, {"comma", DecimalMark::kComma}},
             "the decimal mark (default: from the file)");
  flags.Enum("date-order", request.spelling.date_order,
             {{"dmy", DateOrder::kDayFirst},
              {"mdy", DateOrder::kMonthFirst},
              {"ymd", DateOrder::kYearFirst}},
             "how to read 01/02/2024 and 01/02/24 (default: from the file)");
  flags.Enum("epoch", request.spelling.epoch,
             {{"s", Epoch::kSeconds},
              {"ms", Epoch::kMilliseconds},
              {"us", Epoch::kMicroseconds},
              {"ns", Epoch::kNanoseconds},
              {"excel", Epoch::kExcel}},
             "what a number in a TIMESTAMP column counts");
  flags.Repeated("null", "TEXT", "a value that means NULL, such as NA",
                 [&request](std::string_view text) {
                   request.reading.nulls.emplace_back(text);
                   return absl::OkStatus();
                 });
}

absl::Status SetSeparator(std::string_view text, ReadOptions& reading) {
  if (text == "tab" || text == "\\t") text = "\t";
  if (text.size() != 1 || !absl::ascii_isascii(text[0]) || text.find_first_of("\"\r\n ") == 0) {
    return InvalidArgument("'{}' is not tab, or one ASCII character other than a quote or a space",
                           Excerpt(text));
  }
  reading.separator = text[0];
  return absl::OkStatus();
}

absl::Status SetSkip(std::string_view text, ReadOptions& reading) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), reading.skip.emplace());
  if (error == std::errc() && end == text.end()) return absl::OkStatus();
  return InvalidArgument("'{}' is not a number of lines", Excerpt(text));
}

void DeclareCsvFlags(FlagSet& flags, LoadRequest& request) {
  ReadOptions& reading = request.reading;
  flags.Value("separator", "CHAR", "between CSV fields, or tab (default: from the header)",
              [&reading](std::string_view text) { return SetSeparator(text, reading); });
  flags.Value("skip", "N", "the lines above the CSV header (default: from the file)",
              [&reading](std::string_view text) { return SetSkip(text, reading); });
  flags.List("header", reading.header, "NAME", "the fields of a CSV file that has no header");
  flags.Bool("trim", reading.trim, "drop the spaces around CSV values that are not quoted");
  flags.Enum("totals", request.totals,
             {{"error", Totals::kError}, {"skip", Totals::kSkip}, {"keep", Totals::kKeep}},
             "what to do with a last CSV line of totals (default: error, but keep in a pipe)");
}

void DeclarePaceFlags(FlagSet& flags, Pace& pace) {
  flags.Rate("rate", pace.rate, "send at most N rows a second");
  flags.String("replay-by", pace.time_field, "COL",
               "send the rows as far apart as their times in this field");
  flags.Rate("speed", pace.speed, "with --replay-by, N times as fast (default: 1)");
}

}  // namespace

void DeclareLoadFlags(FlagSet& flags, LoadRequest& request) {
  DeclareTableFlags(flags, request);
  DeclareValueFlags(flags, request);
  DeclareCsvFlags(flags, request);
  DeclarePaceFlags(flags, request.pace);
}

absl::Status CheckLoadFlags(const LoadRequest& request) {
  if (!request.key.empty() && !request.create) return InvalidArgument("--key needs --create");
  for (const std::string& part : request.key) {
    if (std::ranges::count_if(request.key, [&](auto& name) { return SameName(name, part); }) > 1) {
      return InvalidArgument("--key names \"{}\" twice", Excerpt(part));
    }
  }
  if (request.create && request.key.empty() && !request.encoding.op_column.empty()) {
    return InvalidArgument("--create with --op-column needs --key, by which a line finds its row");
  }
  const EncodeOptions& encoding = request.encoding;
  if (!encoding.types.empty() && !request.create && encoding.unknown != UnknownFields::kAdd) {
    return InvalidArgument("--type needs --create or --unknown add");
  }
  if (!encoding.op_words.empty() && encoding.op_column.empty()) {
    return InvalidArgument("--op needs --op-column");
  }
  const Pace& pace = request.pace;
  if (pace.speed > 0 && pace.time_field.empty()) {
    return InvalidArgument("--speed needs --replay-by");
  }
  if (pace.rate > 0 && !pace.time_field.empty()) {
    return InvalidArgument("--rate and --replay-by each set the pace; give one of them");
  }
  return absl::OkStatus();
}

}  // namespace livegrid::cli
