#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "common/base/status.h"
#include "common/data/delta_frame.h"
#include "common/data/deltas.h"

namespace livegrid {

// One event of a Deltas, read through its subscription's layout. It borrows both.
class RowEvent {
 public:
  using Cell = Deltas::Cell;

  RowEvent(const Deltas& deltas, size_t event, const ResultLayout& layout)
      : deltas_(&deltas),
        layout_(&layout),
        row_(deltas.events().rows[event]),
        kind_(deltas.events().kinds[event]) {}

  EventKind kind() const { return kind_; }
  bool is_remove() const { return kind_ != EventKind::kAdd && kind_ != EventKind::kUpdate; }
  // "add", "update" or "remove".
  std::string_view operation() const;
  // Of a remove: "filtered", "deleted" or "expired".
  std::string_view reason() const;
  const ResultLayout& layout() const { return *layout_; }

  // The value of layout().key[i], which every event carries.
  Cell key(size_t i) const { return deltas_->At(layout_->key[i].field, row_); }
  // Of an add: the value of layout().columns[i].
  Cell added(size_t i) const { return deltas_->At(layout_->columns[i].field, row_); }

  // The value of layout().columns[i]. An add carries every column, an update those that changed,
  // and a remove none; `column` is null in the cells of the others.
  Cell column(size_t i) const {
    if (is_remove()) return {};
    const Cell cell = deltas_->Find(layout_->columns[i].field, row_);
    return kind_ == EventKind::kAdd || cell.changed ? cell : Cell{};
  }

  // Whether the deltas hold what is promised above, with the layout's types.
  absl::Status Check() const;

 private:
  const Deltas* deltas_;
  const ResultLayout* layout_;
  uint32_t row_;
  EventKind kind_;
};

// True only if every event of `deltas` would pass its Check with this layout. That is usual when
// all of them have it, and costs much less than checking each.
bool AllEventsFit(const Deltas& deltas, const ResultLayout& layout);

// Whether two layouts give the same rows. Their fields may differ, as they do between sessions.
bool SameShape(const ResultLayout& a, const ResultLayout& b);

}  // namespace livegrid
