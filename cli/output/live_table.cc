#include "cli/output/live_table.h"

#include <algorithm>
#include <numeric>

#include "cli/output/row_printer.h"
#include "common/data/value_text.h"

namespace livegrid::cli {
namespace {

constexpr auto kMarkTime = std::chrono::milliseconds(600);
constexpr size_t kGap = 2;  // Before each column.
constexpr size_t kNarrowestColumn = 8;
constexpr size_t kWidestColumn = 1000;

std::string_view MarkFor(const Value& before, const Value& after) {
  if (IsNull(before) || IsNull(after) || !TypeOf(after).is_numeric()) return style::kNotable;
  return std::is_lt(CompareValues(before, after)) ? style::kGood : style::kBad;
}

size_t TotalWidth(std::span<const size_t> widths) {
  return std::reduce(widths.begin(), widths.end(), kGap * widths.size());
}

std::string Squeezed(std::string_view text) {
  std::string line;
  for (const char c : text) {
    const bool space = c == ' ' || c == '\n' || c == '\r' || c == '\t';
    if (!space || (!line.empty() && line.back() != ' ')) line += space ? ' ' : c;
  }
  return Printable(line);
}

// Of the rows that match, a query's window holds some, and of those the screen shows some.
std::string RowCounts(uint64_t shown, uint64_t held, uint64_t matching) {
  if (shown == held) {
    return (held < matching ? WithCommas(held) + " of " : "") + Counted(matching, "row");
  }
  return fmt::format("first {} of {}{}", shown, Counted(held, "row"),
                     held < matching ? fmt::format(" ({} match)", WithCommas(matching)) : "");
}

}  // namespace

LiveTable::LiveTable(std::string_view query, std::string_view title)
    : query_(Squeezed(query)), title_(Squeezed(title)) {}

size_t LiveTable::width() const { return TotalWidth(widths_); }

void LiveTable::OnStarted(const ResultLayout& layout) {
  LiveCopy::OnStarted(layout);
  shown_ = ShownColumns(layout);
  drawn_.clear();
  widths_.clear();
  for (const ColumnSpec& column : shown_.specs()) {
    widths_.push_back(DisplayWidth(Printable(column.name)));
  }
  changed_ = true;
}

void LiveTable::OnRow(const RowEvent& event) {
  LiveCopy::OnRow(event);
  if (state() == State::kLive) ++changes_;
  changed_ = true;
}

void LiveTable::OnTotal(uint64_t rows) {
  LiveCopy::OnTotal(rows);
  changed_ = true;
}

void LiveTable::OnStale(const absl::Status& reason) {
  LiveCopy::OnStale(reason);
  stale_reason_ = Squeezed(Message(reason));
}

void LiveTable::OnReset(const absl::Status& reason) {
  LiveCopy::OnReset(reason);
  changed_ = true;
}

std::vector<StyledLine> LiveTable::Draw(const Canvas& canvas, Time now) {
  std::vector<std::pair<std::string, DrawnRow>> rows;
  for (const uint32_t row : Sorted(canvas.height - lines_above_rows())) {
    std::string key = KeyOf(row);
    DrawnRow drawn = Compare(row, key, now);
    rows.emplace_back(std::move(key), std::move(drawn));
  }
  const std::vector<size_t> widths = FittedWidths(canvas.width);

  std::vector<StyledLine> lines = {StateLine(canvas, rows.size())};
  if (!query_.empty()) lines.emplace_back(canvas).Add("  ").Add(query_, style::kCode);
  StyledLine& names = lines.emplace_back(canvas);
  for (size_t i = 0; i < widths.size(); ++i) {
    const ColumnSpec& column = shown_.specs()[i];
    const std::string name = Truncate(Printable(column.name), widths[i]);
    names.Add("  ").Add(Pad(name, widths[i], column.type.is_numeric()), style::kHeading);
  }

  drawn_.clear();
  for (auto& [key, row] : rows) {
    lines.push_back(RowLine(canvas, row, widths, now));
    drawn_.emplace(std::move(key), std::move(row));
  }
  changed_ = false;
  drawn_state_ = state();
  drawn_at_ = now;
  return lines;
}

void LiveTable::PrintAll(Output& output) const {
  if (shown_.specs().empty()) return;
  const auto printer = RowPrinter::Make(Format::kTable, shown_.specs(), output);
  for (const uint32_t row : Sorted()) printer->Print(shown_.Row(*this, row));
  printer->End();
}

std::string LiveTable::KeyOf(size_t row) const {
  std::string key;
  for (const Value& value : Key(row)) AppendValueJson(value, key.append(1, ','));
  return key;
}

LiveTable::DrawnRow LiveTable::Compare(size_t row, const std::string& key, Time now) {
  std::vector<Value> values = shown_.Row(*this, row);
  const auto found = drawn_.find(key);
  const bool is_new = found == drawn_.end();
  DrawnRow drawn = is_new ? DrawnRow{.cells = std::vector<Cell>(values.size())} : found->second;
  if (is_new && drawn_state_ == State::kLive) fades_at_ = drawn.new_until = now + kMarkTime;
  for (size_t i = 0; i < values.size(); ++i) {
    Cell& cell = drawn.cells[i];
    if (!is_new && cell.value == values[i]) continue;
    if (!is_new) {
      cell.mark = MarkFor(cell.value, values[i]);
      fades_at_ = cell.marked_until = now + kMarkTime;
    }
    cell.value = std::move(values[i]);
    cell.text = Truncate(ShownValue(cell.value), kWidestColumn);
    widths_[i] = std::max(widths_[i], DisplayWidth(cell.text));
  }
  return drawn;
}

// Text gives way first, the widest column most. Numbers keep their digits until the line ends.
std::vector<size_t> LiveTable::FittedWidths(size_t width) const {
  std::vector<size_t> widths = widths_;
  for (size_t cap = std::min(width, kWidestColumn);
       cap >= kNarrowestColumn && TotalWidth(widths) > width; --cap) {
    for (size_t i = 0; i < widths.size(); ++i) {
      if (shown_.specs()[i].type.is_text()) widths[i] = std::min(widths[i], cap);
    }
  }
  return widths;
}

StyledLine LiveTable::StateLine(const Canvas& canvas, size_t rows_shown) const {
  StyledLine line(canvas);
  const bool stale = state() == State::kStale;
  if (!status().ok()) {
    line.Add("✗ error  ", style::kBad);
  } else if (state() == State::kLive) {
    line.Add("● live  ", style::kGood);
  } else {
    line.Add(stale ? "○ stale  " : "○ loading  ", style::kNotable);
  }
  if (!title_.empty()) line.Add(title_, style::kBold).Add("  ");
  if (!status().ok()) return line.Add(Squeezed(Message(status())));
  line.Add(RowCounts(rows_shown, size(), total().value_or(size())), style::kDim);
  const std::string news = " · " + (stale ? stale_reason_ : Counted(changes_, "change"));
  if (stale || DisplayWidth(news) <= line.room()) line.Add(news, style::kDim);
  return line;
}

StyledLine LiveTable::RowLine(const Canvas& canvas, const DrawnRow& row,
                              std::span<const size_t> widths, Time now) const {
  const bool is_new = now < row.new_until;
  StyledLine line(canvas);
  line.Add(is_new ? "+" : " ", is_new ? style::kNotable : style::kPlain);
  for (size_t i = 0; i < widths.size(); ++i) {
    const Cell& cell = row.cells[i];
    std::string_view style = is_new ? style::kNotable : style::kPlain;
    if (IsNull(cell.value) || state() != State::kLive) style = style::kDim;
    if (now < cell.marked_until) style = cell.mark;
    line.Add(i == 0 ? " " : "  ");
    line.Add(Pad(Truncate(cell.text, widths[i]), widths[i], shown_.specs()[i].type.is_numeric()),
             style);
  }
  return line;
}

}  // namespace livegrid::cli
