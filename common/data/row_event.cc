#include "common/data/row_event.h"

#include <algorithm>

namespace livegrid {
namespace {

bool Fits(const RowEvent::Cell& cell, const ResultColumn& column, bool required) {
  return cell.column == nullptr ? !required : cell.column->type == column.type;
}

absl::Status Lacks(const ResultColumn& column) {
  return DataLoss("an event has no {} value for column \"{}\"", TypeName(column.type),
                  Excerpt(column.name));
}

}  // namespace

std::string_view RowEvent::operation() const {
  if (is_remove()) return "remove";
  return kind_ == EventKind::kAdd ? "add" : "update";
}

std::string_view RowEvent::reason() const {
  if (kind_ == EventKind::kFiltered) return "filtered";
  return kind_ == EventKind::kExpired ? "expired" : "deleted";
}

absl::Status RowEvent::Check() const {
  for (const auto& part : layout_->key) {
    if (!Fits(deltas_->Find(part.field, row_), part, true)) return Lacks(part);
  }
  for (size_t i = 0; i < layout_->columns.size(); ++i) {
    if (!Fits(column(i), layout_->columns[i], kind_ == EventKind::kAdd)) {
      return Lacks(layout_->columns[i]);
    }
  }
  return absl::OkStatus();
}

bool AllEventsFit(const Deltas& deltas, const ResultLayout& layout) {
  for (const ResultColumn& column : layout.key) {
    const ColumnView& values = deltas.ValuesOf(column.field);
    if (values.size != deltas.rows() || values.type != column.type) return false;
  }
  const Deltas::Events& events = deltas.events();
  const ResultColumn* checked = nullptr;
  for (const ResultColumn& column : layout.columns) {
    const ColumnView& values = deltas.ValuesOf(column.field);
    if (values.size > 0 && values.type != column.type) return false;
    if (values.size == deltas.rows()) continue;
    if (checked != nullptr && deltas.ComeTogether(checked->field, column.field)) continue;
    checked = &column;
    for (size_t i = 0; i < events.size(); ++i) {
      const bool is_absent = deltas.Find(column.field, events.rows[i]).column == nullptr;
      const bool is_add = events.kinds[i] == EventKind::kAdd;
      // Both are as good as random, so they share one branch, which is never taken.
      if (static_cast<int>(is_absent) + static_cast<int>(is_add) == 2) return false;
    }
  }
  return true;
}

bool SameShape(const ResultLayout& a, const ResultLayout& b) {
  const auto same = [](const ResultColumn& x, const ResultColumn& y) {
    return x.name == y.name && x.type == y.type;
  };
  return std::ranges::equal(a.key, b.key, same) && std::ranges::equal(a.columns, b.columns, same) &&
         a.unselected == b.unselected && a.order == b.order;
}

}  // namespace livegrid
