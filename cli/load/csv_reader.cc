#include "cli/load/csv_reader.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <array>
#include <span>

#include "cli/load/byte_search.h"
#include "cli/load/csv_header.h"
#include "cli/load/file_format.h"
#include "cli/load/number_spelling.h"
#include "cli/load/typed_text.h"
#include "cli/output/csv_text.h"
#include "cli/output/terminal_text.h"
#include "cli/process/input.h"
#include "common/data/schema.h"

namespace livegrid::cli {
namespace {

constexpr size_t kNowhere = std::string_view::npos;
constexpr std::array<std::string_view, 6> kTotalWords = {"total", "totals", "grand total",
                                                         "sum",   "summe",  "gesamt"};

bool IsNull(const Field& field) { return field.kind == Field::Kind::kNull; }

bool IsBlank(const Field& field) { return TrimSpaces(field.text).empty(); }

// What Markdown and psql draw below a header: |---|:-:| and ----+----.
bool IsRule(const Record& record) {
  const auto is_drawn = [](const Field& field) {
    return !field.quoted && field.text.find_first_not_of("-+: ") == kNowhere;
  };
  const auto is_long = [](const Field& field) { return field.text.find("---") != kNowhere; };
  return std::ranges::all_of(record.fields, is_drawn) &&
         std::ranges::any_of(record.fields, is_long);
}

// The word that starts a row of totals, in which only numbers follow.
std::optional<std::string_view> TotalWord(const Record& record) {
  const auto first = std::ranges::find_if_not(record.fields, IsBlank);
  if (first == record.fields.end()) return std::nullopt;
  std::string_view word = TrimSpaces(first->text);
  if (word.ends_with(':')) word.remove_suffix(1);
  const auto is_it = [&](std::string_view known) {
    return known.size() == word.size() && SameName(known, word);
  };
  if (std::ranges::none_of(kTotalWords, is_it)) return std::nullopt;
  const std::span others(first + 1, record.fields.end());
  const auto is_sum = [](const Field& field) { return IsBlank(field) || IsNumber(field.text); };
  if (std::ranges::all_of(others, IsBlank) || !std::ranges::all_of(others, is_sum)) {
    return std::nullopt;
  }
  return word;
}

}  // namespace

absl::StatusOr<RecordReader::Step> CsvReader::Read(std::string_view text, Record& record) {
  if (header_.empty()) return ReadHeader(text, record);
  Step step = Split(text, record);
  if (step == Step::kRecord && record.error.ok()) {
    step = Judge({text.begin() + record_bytes_, text.end()}, record);
  }
  if (step != Step::kNeedMore) Consume(record_bytes_, 1 + quoted_lines_);
  return step;
}

absl::Status CsvReader::CanSkipLine() const {
  if (!header_.empty() && !has_quotes_) return absl::OkStatus();
  return LimitExceeded("the line is over the limit of {} bytes; is a quote left open?",
                       limits::kLoadLineBytes);
}

absl::StatusOr<RecordReader::Step> CsvReader::ReadHeader(std::string_view text, Record& record) {
  if (separator_ == 0) return SkipToHeader(text);
  if (options().header.empty()) {
    const bool pads_values = std::exchange(padded_, true);
    const Step step = Split(text, record);
    padded_ = pads_values;
    if (step == Step::kNeedMore) return step;
    LG_RETURN_IF_ERROR(record.error);
    Consume(record_bytes_, 1 + quoted_lines_);
    for (const Field& field : record.fields) header_.emplace_back(TrimSpaces(field.text));
  } else {
    header_ = options().header;
  }
  for (const auto& [name, new_name] : options().renames) {
    if (std::ranges::find(header_, name) == header_.end()) return NoSuchField(name, "--rename");
  }
  record.names.assign(header_.begin(), header_.end());
  Rename(record);
  record.is_header = true;
  record.separator = separator_;
  return Step::kRecord;
}

RecordReader::Step CsvReader::SkipToHeader(std::string_view text) {
  const std::optional<CsvLayout> layout = FindHeader(text, ended(), options());
  if (!layout) return Step::kNeedMore;
  separator_ = layout->separator;
  padded_ = layout->padded || options().trim;
  set_line_end(layout->line_end);
  if (!layout->title.empty() && options().note) {
    options().note(
        fmt::format("the header is line {}, below '{}'; --skip {} would make that the header",
                    layout->lines + 1, Excerpt(layout->title, 40), layout->title_line - 1));
  }
  Consume(layout->bytes, layout->lines);
  return Step::kSkipped;
}

RecordReader::Step CsvReader::Split(std::string_view text, Record& record) {
  record.fields.clear();
  if (has_quotes_) unescaped_.clear();
  quoted_lines_ = 0;
  has_quotes_ = false;
  for (size_t at = 0;; ++at) {
    while (padded_ && at < text.size() && text[at] == ' ') ++at;
    const bool quoted = at < text.size() && text[at] == '"';
    const Scan scan = quoted ? ScanQuoted(text, at, record) : ScanPlain(text, at, record);
    if (scan == Scan::kNeedMore) return Step::kNeedMore;
    if (scan == Scan::kMalformed) {
      at = std::min(text.find(line_end()), text.size());
      if (at == text.size() && !ended()) return Step::kNeedMore;
      quoted_lines_ = 0;
    }
    if (at == text.size() || text[at] == line_end()) {
      record_bytes_ = std::min(at + 1, text.size());
      return Step::kRecord;
    }
  }
}

[[gnu::always_inline]] inline CsvReader::Scan CsvReader::ScanPlain(std::string_view text,
                                                                   size_t& at,
                                                                   Record& record) const {
  const char last = line_end();
  const char* const begin = text.data() + at;
  const char* const end = FindEither(begin, text.end(), separator_, last);
  if (end == text.end() && !ended()) return Scan::kNeedMore;
  at = end - text.data();

  std::string_view value(begin, end);
  if (end == text.end() || *end == last) {
    while (value.ends_with('\r')) value.remove_suffix(1);
  }
  if (padded_) value = TrimSpaces(value);
  record.fields.emplace_back(value, value.empty() ? Field::Kind::kNull : Field::Kind::kCsv);
  return Scan::kDone;
}

CsvReader::Scan CsvReader::ScanQuoted(std::string_view text, size_t& at, Record& record) {
  has_quotes_ = true;
  bool escaped = false;
  size_t close = text.find('"', at + 1);
  while (close != kNowhere && close + 1 < text.size() && text[close + 1] == '"') {
    escaped = true;
    close = text.find('"', close + 2);
  }
  size_t after = close == kNowhere ? text.size() : close + 1;
  while (after < text.size() && text[after] != line_end() &&
         (text[after] == ' ' || text[after] == '\r')) {
    ++after;
  }
  if (after == text.size() && !ended()) return Scan::kNeedMore;

  if (close == kNowhere ||
      (after < text.size() && text[after] != separator_ && text[after] != line_end())) {
    const std::string_view rest = text.substr(at, text.find_first_of("\r\n", at) - at);
    if (at + rest.size() == text.size() && !ended()) return Scan::kNeedMore;
    // Most programs that write tabs do not quote, so this is text that starts with a quotation.
    if (separator_ == '\t' && close < at + rest.size()) return ScanPlain(text, at, record);
    record.error = InvalidArgument(
        "field {} {}: {}", record.fields.size() + 1,
        close >= at + rest.size() ? "opens a quote that is not closed"
                                  : "has text after its closing quote (write \"\" for a quote)",
        Excerpt(rest));
    return Scan::kMalformed;
  }
  const std::string_view value = text.substr(at + 1, close - at - 1);
  quoted_lines_ += std::ranges::count(value, line_end());
  record.fields.emplace_back(WithoutFormulaGuard(escaped ? Unescape(value) : value),
                             Field::Kind::kCsv, /*quoted=*/true);
  at = after;
  return Scan::kDone;
}

std::string_view CsvReader::Unescape(std::string_view quoted) {
  std::string& text = unescaped_.emplace_back();
  for (size_t i = 0; i < quoted.size(); i += quoted[i] == '"' ? 2 : 1) text += quoted[i];
  return text;
}

inline RecordReader::Step CsvReader::Judge(std::string_view rest, Record& record) {
  const std::vector<Field>& fields = record.fields;
  if (std::all_of(fields.begin(), fields.end(), [](auto& field) { return IsNull(field); })) {
    return Step::kSkipped;
  }
  if (fields.size() == 1 && !has_quotes_ && fields.front().text == kCodeFence) {
    return Step::kSkipped;
  }
  if (fields.size() != header_.size() && !has_quotes_ && std::ranges::all_of(fields, IsBlank)) {
    return Step::kSkipped;
  }
  if (fields.size() > 1 && fields.back().text == header_.back() && RepeatsHeader(record)) {
    return Step::kSkipped;
  }
  if (row_width_ == 0) {
    if (separator_ == '|' && IsRule(record)) return Step::kSkipped;
    if (!LearnRowWidth(rest, record)) return Step::kNeedMore;
  }
  if (fields.size() != header_.size() || row_width_ != header_.size()) {
    FitToHeader(record);
    if (!record.error.ok()) return Step::kRecord;
  }
  const bool may_be_last = rest.empty() || !absl::ascii_isalnum(rest.front());
  return may_be_last && options().totals != Totals::kKeep ? JudgeTotals(rest, record)
                                                          : Step::kRecord;
}

// One row proves nothing: a stray separator in a value also pushes an empty last field out.
bool CsvReader::LearnRowWidth(std::string_view rest, const Record& first_row) {
  const size_t width = first_row.fields.size();
  const bool has_extra = width == header_.size() + 1 && IsNull(first_row.fields.back());
  const bool lacks_unnamed = width + 1 == header_.size() && header_.back().empty();
  bool is_habit = false;
  if (has_extra || lacks_unnamed) {
    const std::optional<RowShape> next = ShapeOfNextRow(rest, ended(), separator_);
    if (!next) return false;
    is_habit = next->fields == width && (lacks_unnamed || next->ends_in_separator);
  }
  row_width_ = is_habit ? width : header_.size();
  return true;
}

void CsvReader::FitToHeader(Record& record) const {
  std::vector<Field>& fields = record.fields;
  if (row_width_ == header_.size()) {
    const bool may_be_one_value = header_.size() == 1 && separator_ == ',';
    record.error = InvalidArgument(
        "the line has {} and the header has {}{}", Counted(fields.size(), "field"), header_.size(),
        may_be_one_value ? " (--separator ';' takes a comma as part of the value)" : "");
  } else if (fields.size() != row_width_) {
    record.error = InvalidArgument("the line has {} and the first rows have {}",
                                   Counted(fields.size(), "field"), row_width_);
  } else if (row_width_ > header_.size() && !IsNull(fields.back())) {
    record.error = InvalidArgument("field {} holds '{}' and the header has only {}", row_width_,
                                   Excerpt(fields.back().text), header_.size());
  } else {
    fields.resize(header_.size());
  }
}

RecordReader::Step CsvReader::JudgeTotals(std::string_view rest, Record& record) const {
  const std::optional<std::string_view> word = TotalWord(record);
  if (!word || rest.find_first_not_of(" \t\r\n,;|`") != kNowhere) return Step::kRecord;
  if (!ended()) return Step::kNeedMore;
  if (options().totals == Totals::kSkip) return Step::kSkipped;
  record.error = InvalidArgument(
      "'{}' looks like a row of totals; --totals skip leaves it out, and --totals keep loads it",
      *word);
  return Step::kRecord;
}

// As in files that were joined end to end, each of which may have its byte order mark.
bool CsvReader::RepeatsHeader(const Record& record) const {
  const auto name = [](const Field& field) {
    std::string_view text = field.text;
    if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
    return text;
  };
  return std::ranges::equal(record.fields, header_, {}, name);
}

}  // namespace livegrid::cli
