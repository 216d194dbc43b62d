#include "lvc-node/store/row_source.h"

namespace livegrid::node {

RowSource::RowSource(const Schema& schema, std::span<const ColumnIndex> columns,
                     std::span<const ColumnView> values)
    : columns_(schema.columns.size()) {
  for (size_t i = 0; i < columns.size(); ++i) columns_[columns[i]] = values[i];
  Finish(schema);
}

RowSource::RowSource(const Schema& schema, std::span<const ColumnView> values)
    : columns_(values.begin(), values.end()) {
  columns_.resize(schema.columns.size());
  Finish(schema);
}

void RowSource::Finish(const Schema& schema) {
  hashes_.resize(columns_[schema.key.front()].size);
  for (const ColumnIndex column : schema.key) HashCells(columns_[column], 0, hashes_);
  for (size_t i = kFirstUserColumn; i < columns_.size(); ++i) {
    const auto column = static_cast<ColumnIndex>(i);
    if (Has(i) && !schema.IsKey(column)) values_.push_back(column);
    needs_checks_ |= schema.columns[i].not_null && (!Has(i) || columns_[i].nulls != nullptr);
    needs_checks_ |= columns_[i].heap_size != 0;
  }
}

ColumnViews RowSource::Select(std::span<const ColumnIndex> columns) const {
  ColumnViews views;
  for (const ColumnIndex column : columns) views.push_back(columns_[column]);
  return views;
}

}  // namespace livegrid::node
