#pragma once

#include <algorithm>
#include <vector>

#include "client/cpp/live_copy.h"
#include "common/data/schema.h"

namespace livegrid::cli {

// What tells a copy's rows apart and what they hold: the key columns that were not selected, then
// the selected columns.
class ShownColumns {
 public:
  ShownColumns() = default;
  explicit ShownColumns(const ResultLayout& layout) {
    for (size_t i = 0; i < layout.key.size(); ++i) {
      const ResultColumn& key = layout.key[i];
      if (std::ranges::count(layout.columns, key.field, &ResultColumn::field) > 0) continue;
      unselected_keys_.push_back(i);
      specs_.push_back({key.name, key.type});
    }
    for (const ResultColumn& column : layout.columns) specs_.push_back({column.name, column.type});
  }

  const std::vector<ColumnSpec>& specs() const { return specs_; }

  std::vector<Value> Row(const client::LiveCopy& copy, size_t row) const {
    std::vector<Value> values;
    values.reserve(specs_.size() + 1);
    for (const size_t key : unselected_keys_) values.push_back(copy.key(key).Get(row));
    for (size_t i = 0; values.size() < specs_.size(); ++i)
      values.push_back(copy.column(i).Get(row));
    return values;
  }

 private:
  std::vector<size_t> unselected_keys_;
  std::vector<ColumnSpec> specs_;
};

}  // namespace livegrid::cli
