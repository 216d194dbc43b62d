#pragma once

#include <algorithm>
#include <span>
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
    const auto selected =
        std::span(layout.columns).first(layout.columns.size() - layout.unselected);
    for (size_t i = 0; i < layout.key.size(); ++i) {
      const ResultColumn& key = layout.key[i];
      // A column that has taken the key's name hides it: no two may have the same.
      const auto shows_key = [&](const ResultColumn& column) {
        return column.field == key.field || SameName(column.name, key.name);
      };
      if (std::ranges::any_of(selected, shows_key)) continue;
      unselected_keys_.push_back(i);
      specs_.push_back({key.name, key.type});
    }
    for (const ResultColumn& column : selected) specs_.push_back({column.name, column.type});
  }

  const std::vector<ColumnSpec>& specs() const { return specs_; }

  // Of specs()[i].
  client::StoredColumn ColumnOf(const client::LiveCopy& copy, size_t i) const {
    const size_t keys = unselected_keys_.size();
    return i < keys ? copy.key(unselected_keys_[i]) : copy.column(i - keys);
  }

  std::vector<Value> Row(const client::LiveCopy& copy, size_t row) const {
    std::vector<Value> values;
    values.reserve(specs_.size());
    for (size_t i = 0; i < specs_.size(); ++i) values.push_back(ColumnOf(copy, i).Get(row));
    return values;
  }

 private:
  std::vector<size_t> unselected_keys_;
  std::vector<ColumnSpec> specs_;
};

}  // namespace livegrid::cli
