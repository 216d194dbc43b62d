#include "client/cpp/live_copy.h"

#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <numeric>
#include <string>
#include <string_view>

#include "common/data/column_block.h"
#include "common/data/value_text.h"

namespace livegrid::client {
namespace {

using KeyCells = absl::InlinedVector<RowEvent::Cell, 4>;

std::vector<Column> EmptyColumns(const std::vector<ResultColumn>& specs) {
  std::vector<Column> columns;
  columns.reserve(specs.size());
  for (const ResultColumn& spec : specs) columns.emplace_back(spec.type);
  return columns;
}

std::vector<Value> ValuesAt(const std::vector<Column>& columns, size_t row) {
  std::vector<Value> values;
  values.reserve(columns.size());
  for (const Column& column : columns) values.push_back(column.view().Get(row));
  return values;
}

// Of two cells that are not NULL.
bool Less(const ColumnView& column, uint32_t a, uint32_t b) {
  if (column.type.is_text()) return column.Text(a) < column.Text(b);
  if (column.type.is_decimal()) return column.DecimalAt(a).unscaled < column.DecimalAt(b).unscaled;
  if (column.type == kDoubleType) return column.Double(a) < column.Double(b);
  return column.Int(a) < column.Int(b);
}

struct SortTerm {
  ColumnView column;
  bool descending = false;
  bool nulls_first = false;
};

bool Before(std::span<const SortTerm> terms, uint32_t a, uint32_t b) {
  for (const auto& [column, descending, nulls_first] : terms) {
    if (SameCell(column, a, column, b)) continue;
    if (column.IsNull(a) || column.IsNull(b)) return column.IsNull(a) == nulls_first;
    return Less(column, a, b) != descending;
  }
  return false;
}

}  // namespace

bool LiveCopy::RowEqual::operator()(uint32_t row, const Probe& probe) const {
  for (size_t i = 0; i < probe.cells.size(); ++i) {
    if (!SameCell(copy->key(i), row, *probe.cells[i].column, probe.cells[i].index)) return false;
  }
  return true;
}

LiveCopy::Probe LiveCopy::ProbeFor(std::span<const RowEvent::Cell> key) {
  uint64_t hash = 0;
  for (const RowEvent::Cell& cell : key) hash = HashCell(*cell.column, cell.index, hash);
  return {key, hash};
}

std::vector<Value> LiveCopy::Key(size_t row) const { return ValuesAt(keys_, row); }
std::vector<Value> LiveCopy::Row(size_t row) const { return ValuesAt(columns_, row); }

std::optional<size_t> LiveCopy::Find(std::span<const Value> key) const {
  if (key.size() != keys_.size()) return std::nullopt;
  std::vector<Column> columns = EmptyColumns(layout_.key);
  for (size_t i = 0; i < key.size(); ++i) {
    const absl::StatusOr<Value> value = ConvertValue(key[i], columns[i].type());
    if (!value.ok()) return std::nullopt;
    columns[i].AppendValue(*value);
  }
  const ColumnViews views = ViewsOf(columns);
  KeyCells cells;
  for (const ColumnView& view : views) cells.push_back({.column = &view});
  const auto found = index_.find(ProbeFor(cells));
  if (found == index_.end()) return std::nullopt;
  return *found;
}

std::optional<size_t> LiveCopy::RowOf(const RowEvent& event) const {
  KeyCells key;
  for (size_t i = 0; i < keys_.size(); ++i) key.push_back(event.key(i));
  const auto found = index_.find(ProbeFor(key));
  if (found == index_.end()) return std::nullopt;
  return *found;
}

std::vector<uint32_t> LiveCopy::Sorted(size_t count) const {
  std::vector<SortTerm> terms;
  terms.reserve(layout_.order.size() + keys_.size());
  for (const SortKey& term : layout_.order) {
    terms.push_back({column(term.column), term.descending, term.nulls_first});
  }
  for (const Column& key : keys_) terms.push_back({key.view()});
  std::vector<uint32_t> rows(size());
  std::iota(rows.begin(), rows.end(), 0);
  count = std::min(count, rows.size());
  std::ranges::partial_sort(rows, rows.begin() + static_cast<ptrdiff_t>(count),
                            [&](uint32_t a, uint32_t b) { return Before(terms, a, b); });
  rows.resize(count);
  return rows;
}

void LiveCopy::OnStarted(const ResultLayout& layout) {
  const bool same_shape = SameShape(layout_, layout);
  layout_ = layout;
  state_ = State::kLoading;
  if (!same_shape) Clear();
}

void LiveCopy::OnRow(const RowEvent& event) {
  KeyCells key;
  for (size_t i = 0; i < keys_.size(); ++i) key.push_back(event.key(i));
  const Probe probe = ProbeFor(key);
  const auto found = index_.find(probe);
  const bool held = found != index_.end();
  if (held == (event.kind() == EventKind::kAdd)) [[unlikely]] {
    Refuse(event);
  } else if (!held) {
    Add(event, probe);
  } else if (event.is_remove()) {
    Remove(*found);
  } else {
    Update(event, *found);
  }
}

void LiveCopy::OnReset(const absl::Status& /*reason*/) { Clear(); }

void LiveCopy::OnError(const absl::Status& reason) {
  state_ = State::kEnded;
  status_.Update(reason);
}

void LiveCopy::Add(const RowEvent& event, const Probe& probe) {
  for (size_t i = 0; i < keys_.size(); ++i) {
    keys_[i].Append(*probe.cells[i].column, probe.cells[i].index);
  }
  for (size_t i = 0; i < columns_.size(); ++i) {
    const RowEvent::Cell cell = event.column(i);
    columns_[i].Append(*cell.column, cell.index);
  }
  hashes_.push_back(probe.hash);
  index_.insert(static_cast<uint32_t>(hashes_.size() - 1));
}

void LiveCopy::Update(const RowEvent& event, uint32_t row) {
  for (size_t i = 0; i < columns_.size(); ++i) {
    const RowEvent::Cell cell = event.column(i);
    if (cell.column != nullptr) columns_[i].Set(row, *cell.column, cell.index);
  }
}

void LiveCopy::Remove(uint32_t row) {
  const auto last = static_cast<uint32_t>(hashes_.size() - 1);
  index_.erase(row);
  if (row != last) {
    index_.erase(last);
    hashes_[row] = hashes_[last];
    index_.insert(row);
  }
  hashes_.pop_back();
  for (Column& column : keys_) column.SwapRemove(row);
  for (Column& column : columns_) column.SwapRemove(row);
}

void LiveCopy::Refuse(const RowEvent& event) {
  if (!status_.ok()) return;
  std::string key = keys_.empty() ? "{}" : "";
  for (size_t i = 0; i < keys_.size(); ++i) {
    key += fmt::format("{}{} = {}", i == 0 ? "" : ", ", Excerpt(layout_.key[i].name),
                       QuoteValue(event.key(i).Get()));
  }
  if (event.kind() == EventKind::kAdd) {
    status_ = DataLoss("an add of a row that the copy already holds: {}", key);
  } else {
    status_ = DataLoss("{} of a row that the copy does not hold: {}",
                       event.is_remove() ? "a remove" : "an update", key);
  }
}

void LiveCopy::Clear() {
  keys_ = EmptyColumns(layout_.key);
  columns_ = EmptyColumns(layout_.columns);
  index_.clear();
  hashes_.clear();
  total_.reset();
  state_ = State::kLoading;
}

}  // namespace livegrid::client
