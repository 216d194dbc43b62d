#include "cli/load/csv_header.h"

#include <algorithm>
#include <span>
#include <vector>

#include "cli/load/file_format.h"
#include "cli/load/number_spelling.h"
#include "cli/load/time_spelling.h"
#include "cli/load/typed_text.h"
#include "common/base/limits.h"

namespace livegrid::cli {
namespace {

constexpr size_t kNowhere = std::string_view::npos;
constexpr std::string_view kSeparators = ",;\t|";  // In order of preference.
constexpr std::string_view kRarestInValuesFirst = "\t;|,";
constexpr size_t kWitnessLines = 10;  // That choose between separators.

// A line that has text.
struct Line {
  std::string_view text;
  uint64_t number = 0;
  char end = '\n';
  bool after_blank = false;
};

struct Sample {
  std::vector<Line> lines;
  char separator = 0;     // If the options or the file name it.
  bool complete = false;  // More of the file would add nothing.
};

// The line that `text` starts with. Line ends within quotes do not count.
std::string_view FirstLine(std::string_view text) {
  bool quoted = false;
  for (size_t i = 0; i < text.size(); ++i) {
    const bool opens = i == 0 || text[i - 1] == '"' || text[i - 1] == ' ' ||
                       kSeparators.find(text[i - 1]) != kNowhere;
    if (text[i] == '"' && (quoted || opens)) quoted = !quoted;
    if (!quoted && (text[i] == '\n' || text[i] == '\r')) return text.substr(0, i);
  }
  return text;
}

Sample TakeSample(std::string_view text, bool ended, const ReadOptions& options) {
  Sample sample{.separator = options.separator};
  bool after_blank = false;
  size_t at = 0;
  for (uint64_t number = 1; at < text.size() && sample.lines.size() < limits::kCsvHeadLines;
       ++number) {
    const std::string_view rest = text.substr(at);
    const bool is_skipped = number <= options.skip.value_or(0);
    const std::string_view line =
        is_skipped ? rest.substr(0, rest.find_first_of("\r\n")) : FirstLine(rest);
    if (at + line.size() > limits::kCsvHeadBytes && !sample.lines.empty()) break;
    const size_t after = rest.find_first_not_of('\r', line.size());
    if (after == kNowhere && !ended) return sample;
    const char end = after != kNowhere && rest[after] == '\n' ? '\n' : '\r';
    at += (end == '\n' ? after : line.size()) + 1;
    if (is_skipped) continue;

    if (line.size() == 5 && line.starts_with("sep=") && sample.lines.empty()) {  // Excel's way.
      if (sample.separator == 0) sample.separator = line.back();
    } else if (line.find_first_not_of(",;| \t") == kNowhere) {
      after_blank = true;
    } else {
      sample.lines.push_back({line, number, end, std::exchange(after_blank, false)});
    }
    number += std::ranges::count(line, end);
  }
  sample.complete = ended || at < text.size() || sample.lines.size() == limits::kCsvHeadLines;
  return sample;
}

// The line without what stands in quotes.
std::string Unquoted(std::string_view line) {
  std::string outside;
  bool quoted = false;
  for (const char c : line) {
    if (!quoted) outside += c;
    if (c == '"') quoted = !quoted;
  }
  return outside;
}

// Good enough to judge a line by; the reader splits exactly.
std::vector<std::string_view> Cells(std::string_view line, char separator) {
  std::vector<std::string_view> cells;
  bool quoted = false;
  for (size_t begin = 0, i = 0; i <= line.size(); ++i) {
    if (i < line.size() && (quoted || line[i] != separator)) {
      if (line[i] == '"') quoted = !quoted;
      continue;
    }
    std::string_view cell = TrimSpaces(line.substr(begin, i - begin));
    if (cell.size() > 1 && cell.starts_with('"')) cell = cell.substr(1, cell.size() - 2);
    cells.push_back(cell);
    begin = i + 1;
  }
  return cells;
}

// Whether a line has more than one kind of separator, as "Date;Amount, net" does.
bool HasRivalSeparators(std::string_view line) {
  const std::string outside = Unquoted(line);
  return std::ranges::count_if(kSeparators, [&](char c) { return outside.find(c) != kNowhere; }) >
         1;
}

// How many of the table's columns it finds in a line, or else how many lines below it splits alike.
size_t Support(char separator, const Sample& sample, size_t index, const ReadOptions& options) {
  const std::vector<std::string_view> cells = Cells(sample.lines[index].text, separator);
  if (!options.columns.empty()) {
    return std::ranges::count_if(cells, [&](std::string_view cell) {
      return FindName(options.columns, options.Renamed(cell)).has_value();
    });
  }
  const auto below = std::span(sample.lines).subspan(index + 1);
  return std::ranges::count_if(
      below.first(std::min(below.size(), kWitnessLines)),
      [&](const Line& line) { return Cells(line.text, separator).size() == cells.size(); });
}

char SeparatorOf(const Sample& sample, size_t index, const ReadOptions& options) {
  if (sample.separator != 0) return sample.separator;
  const std::string outside = Unquoted(sample.lines[index].text);
  const auto count = [&](char c) { return static_cast<size_t>(std::ranges::count(outside, c)); };
  const char commonest = std::ranges::max(kSeparators, {}, count);
  if (HasExtension(options.path, "tsv") && (count('\t') > 0 || count(commonest) == 0)) return '\t';
  // In "1,5;2,5" with two names, the commas are decimal.
  for (const char c : kRarestInValuesFirst) {
    if (count(c) > 0 && count(c) + 1 == options.header.size()) return c;
  }
  char best = commonest;
  if (!options.header.empty() || !HasRivalSeparators(sample.lines[index].text)) return best;
  size_t most = 0;
  for (const char c : kRarestInValuesFirst) {
    const size_t support = count(c) > 0 ? Support(c, sample, index, options) : 0;
    if (support <= most) continue;
    most = support;
    best = c;
  }
  return best;
}

// One stray space in a header says nothing about the values; one beside every separator does.
bool IsPadded(std::string_view header, char separator) {
  const std::string outside = Unquoted(header);
  bool padded = outside.find(separator) != kNowhere;
  for (size_t i = 0; i < outside.size(); ++i) {
    if (outside[i] != separator) continue;
    padded = padded && (outside[i + 1] == ' ' || (i > 0 && outside[i - 1] == ' '));
  }
  return padded;
}

// A line, split as if it were the header.
struct Candidate {
  Candidate(const Sample& sample, size_t index, const ReadOptions& options)
      : line(sample.lines[index]),
        separator(SeparatorOf(sample, index, options)),
        cells(Cells(line.text, separator)),
        filled(cells.size() - std::ranges::count(cells, std::string_view())),
        has_values(std::ranges::any_of(cells, LooksLikeValue)) {}

  Line line;
  char separator;
  std::vector<std::string_view> cells;
  size_t filled;
  bool has_values;
};

bool NamesTable(const Candidate& candidate, const ReadOptions& options) {
  size_t columns = 0;
  bool has_key = options.key.empty();
  for (const std::string_view cell : candidate.cells) {
    if (cell.empty()) continue;
    const std::string_view name = options.Renamed(cell);
    if (FindName(options.columns, name) && ++columns == 2) return true;
    has_key = has_key || FindName(options.key, name);
  }
  // One name may also start a title, as in "Date,2024-01-31".
  return columns == 1 && has_key && (!candidate.has_values || candidate.filled != 2);
}

bool IsTitleOf(const Candidate& above, const Candidate& header) {
  const std::string_view text = above.line.text;
  const bool same_width = above.cells.size() == header.cells.size();
  if (IsRemark(text) && (!same_width || (above.filled == 1 && text != "#"))) return true;
  if (header.line.after_blank && !same_width) return true;
  // What pandas writes for an index and one column.
  if (above.cells.size() == 2 && above.cells[0].empty()) return false;
  return 2 * above.filled <= header.filled || (above.has_values && above.filled < header.filled);
}

// As "name" above "Smith, John" and "Doe, Jane": a spreadsheet that writes semicolons quotes no
// comma.
bool IsColumnOfPhrases(std::span<const Candidate> lines) {
  const auto is_phrase = [](const Candidate& one) {
    return one.cells.size() == 1 || (one.separator == ',' && IsPadded(one.line.text, ',') &&
                                     !one.line.text.starts_with('"'));
  };
  return lines.size() > 1 && lines[0].cells.size() == 1 && !IsRemark(lines[0].line.text) &&
         std::ranges::none_of(lines, &Candidate::has_values) &&
         std::ranges::none_of(lines, [](const Candidate& one) { return one.line.after_blank; }) &&
         std::ranges::all_of(lines, is_phrase);
}

// The last line of names that is as wide as most lines below it, and has only titles above it.
size_t GuessHeader(const Sample& sample, const ReadOptions& options) {
  std::vector<Candidate> candidates;
  candidates.reserve(sample.lines.size());
  for (size_t i = 0; i < sample.lines.size(); ++i) candidates.emplace_back(sample, i, options);
  if (IsColumnOfPhrases(candidates)) return 0;
  size_t header = 0;
  for (size_t i = 1; i < candidates.size(); ++i) {
    const Candidate& candidate = candidates[i];
    const auto is_title = [&](const Candidate& above) { return IsTitleOf(above, candidate); };
    if (candidate.has_values || IsRemark(candidate.line.text) ||
        !std::ranges::all_of(std::span(candidates).first(i), is_title)) {
      continue;
    }
    const auto below = std::span(sample.lines).subspan(i + 1);
    const size_t fitting = std::ranges::count_if(below, [&](const Line& line) {
      return Cells(line.text, candidate.separator).size() == candidate.cells.size();
    });
    if (fitting > 0 && 2 * fitting >= below.size()) header = i;
  }
  return header;
}

std::optional<size_t> ChooseHeader(const Sample& sample, const ReadOptions& options) {
  if (!options.header.empty()) return 0;
  if (options.skip) {
    const bool needs_lines_below = sample.separator == 0 && options.columns.empty() &&
                                   HasRivalSeparators(sample.lines.front().text);
    return needs_lines_below && !sample.complete ? std::nullopt : std::optional<size_t>(0);
  }
  if (options.columns.empty()) {
    return sample.complete ? std::optional(GuessHeader(sample, options)) : std::nullopt;
  }
  for (size_t i = 0; i < sample.lines.size(); ++i) {
    if (NamesTable({sample, i, options}, options)) return i;
  }
  // The error that follows should be about the likeliest line.
  return sample.complete ? std::optional(GuessHeader(sample, options)) : std::nullopt;
}

}  // namespace

std::optional<CsvLayout> FindHeader(std::string_view text, bool ended, const ReadOptions& options) {
  const Sample sample = TakeSample(text, ended, options);
  if (sample.lines.empty()) {
    return ended ? std::optional(CsvLayout{.bytes = text.size()}) : std::nullopt;
  }
  const std::optional<size_t> chosen = ChooseHeader(sample, options);
  if (!chosen) return std::nullopt;
  const Line& header = sample.lines[*chosen];
  const char separator = SeparatorOf(sample, *chosen, options);
  return CsvLayout{.bytes = static_cast<size_t>(header.text.data() - text.data()),
                   .lines = header.number - 1,
                   .title = *chosen > 0 ? sample.lines.front().text : "",
                   .title_line = sample.lines.front().number,
                   .separator = separator,
                   .line_end = header.end,
                   .padded = IsPadded(header.text, separator)};
}

std::optional<RowShape> ShapeOfNextRow(std::string_view text, bool ended, char separator) {
  const std::string_view head = text.substr(0, limits::kCsvHeadBytes);
  const std::string_view rest = head.substr(std::min(head.find_first_not_of("\r\n"), head.size()));
  const std::string_view line = FirstLine(rest);
  if (line.size() == rest.size()) {
    if (head.size() == limits::kCsvHeadBytes) return RowShape();
    if (!ended) return std::nullopt;
  }
  if (line.empty()) return RowShape();
  return RowShape{Cells(line, separator).size(), TrimSpaces(line).ends_with(separator)};
}

bool LooksLikeValue(std::string_view cell) {
  const bool is_year = cell.size() == 4 && (cell.starts_with("19") || cell.starts_with("20"));
  return !is_year && (IsNumber(cell) || ReadTime(cell, DateOrder::kDayFirst) ||
                      ReadTime(cell, DateOrder::kMonthFirst));
}

}  // namespace livegrid::cli
