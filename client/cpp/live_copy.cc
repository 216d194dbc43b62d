#include "client/cpp/live_copy.h"

#include <algorithm>
#include <numeric>
#include <string>
#include <string_view>

#include "common/data/column_block.h"
#include "common/data/value_text.h"

namespace livegrid::client {
namespace {

// Of two cells that are not NULL.
bool Less(const ColumnView& a, const ColumnView& b) {
  if (a.type.is_text()) return a.Text(0) < b.Text(0);
  if (a.type.is_decimal()) return a.DecimalAt(0).unscaled < b.DecimalAt(0).unscaled;
  if (a.type == kDoubleType) return a.Double(0) < b.Double(0);
  return a.Int(0) < b.Int(0);
}

struct SortTerm {
  StoredColumn column;
  bool descending = false;
  bool nulls_first = false;
};

bool Before(std::span<const SortTerm> terms, uint32_t a, uint32_t b) {
  for (const auto& [column, descending, nulls_first] : terms) {
    const ColumnView x = column.At(a);
    const ColumnView y = column.At(b);
    if (SameCell(x, 0, y, 0)) continue;
    if (x.IsNull(0) || y.IsNull(0)) return x.IsNull(0) == nulls_first;
    return Less(x, y) != descending;
  }
  return false;
}

std::vector<Value> ValuesAt(const RowStore& rows, size_t row, size_t first, size_t count) {
  std::vector<Value> values;
  values.reserve(count);
  for (size_t i = 0; i < count; ++i) values.push_back(rows.column(first + i).Get(row));
  return values;
}

}  // namespace

std::vector<Value> LiveCopy::Key(size_t row) const {
  return ValuesAt(rows_, row, 0, layout_.key.size());
}

std::vector<Value> LiveCopy::Row(size_t row) const {
  return ValuesAt(rows_, row, layout_.key.size(), layout_.columns.size());
}

std::optional<size_t> LiveCopy::Find(std::span<const Value> key) const {
  if (key.size() != layout_.key.size()) return std::nullopt;
  std::vector<Column> columns;
  columns.reserve(key.size());
  for (size_t i = 0; i < key.size(); ++i) {
    const absl::StatusOr<Value> value = ConvertValue(key[i], layout_.key[i].type);
    if (!value.ok()) return std::nullopt;
    columns.emplace_back(layout_.key[i].type).AppendValue(*value);
  }
  return rows_.Find(ViewsOf(columns));
}

std::vector<uint32_t> LiveCopy::Sorted(size_t count) const {
  std::vector<SortTerm> terms;
  terms.reserve(layout_.order.size() + layout_.key.size());
  for (const SortKey& term : layout_.order) {
    terms.push_back({column(term.column), term.descending, term.nulls_first});
  }
  for (size_t i = 0; i < layout_.key.size(); ++i) terms.push_back({key(i)});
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
  if (!rows_.Apply(event)) [[unlikely]] {
    Refuse(event);
  }
}

void LiveCopy::Prefetch(const RowEvent& event, int step) const { rows_.Prefetch(event, step); }

void LiveCopy::OnReset(const absl::Status& /*reason*/) { Clear(); }

void LiveCopy::OnError(const absl::Status& reason) {
  state_ = State::kEnded;
  status_.Update(reason);
}

void LiveCopy::Refuse(const RowEvent& event) {
  if (!status_.ok()) return;
  std::string key = layout_.key.empty() ? "{}" : "";
  for (size_t i = 0; i < layout_.key.size(); ++i) {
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
  rows_ = RowStore(layout_);
  total_.reset();
  state_ = State::kLoading;
}

}  // namespace livegrid::client
