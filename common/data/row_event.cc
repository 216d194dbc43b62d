#include "common/data/row_event.h"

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

absl::Status RowEvent::Check() const {
  for (size_t i = 0; i < layout_->key.size(); ++i) {
    if (!Fits(key(i), layout_->key[i], true)) return Lacks(layout_->key[i]);
  }
  for (size_t i = 0; i < layout_->columns.size(); ++i) {
    if (!Fits(column(i), layout_->columns[i], kind_ == EventKind::kAdd)) {
      return Lacks(layout_->columns[i]);
    }
  }
  return absl::OkStatus();
}

}  // namespace livegrid
