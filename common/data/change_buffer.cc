#include "common/data/change_buffer.h"

#include "common/base/limits.h"

namespace livegrid {
namespace {

void FillWithNulls(Column& column, size_t size) {
  while (column.size() < size) column.AppendNull();
}

}  // namespace

ChangeBuffer::ChangeBuffer(const Schema& schema) : table_(schema.id) { Widen(schema); }

void ChangeBuffer::Widen(const Schema& schema) {
  for (size_t column = after_.size(); column < schema.columns.size(); ++column) {
    FillWithNulls(after_.emplace_back(schema.columns[column].type), size());
    before_.emplace_back(schema.columns[column].type);
    is_touched_.push_back(0);
  }
}

void ChangeBuffer::StartOldValues(size_t column) {
  is_touched_[column] = 1;
  touched_.push_back(column);
  before_[column].AppendAll(after_[column].view());
}

void ChangeBuffer::AppendAll(const Changes& changes) {
  kinds_.insert(kinds_.end(), changes.kinds.begin(), changes.kinds.end());
  for (size_t column = 0; column < after_.size(); ++column) {
    if (column >= changes.after.size()) [[unlikely]] {
      if (is_touched_[column] != 0) FillWithNulls(before_[column], size());
      FillWithNulls(after_[column], size());
      continue;
    }
    if (changes.Touches(column)) Touch(column);
    if (is_touched_[column] != 0) before_[column].AppendAll(changes.before[column]);
    after_[column].AppendAll(changes.after[column]);
  }
}

size_t ChangeBuffer::bytes() const {
  size_t total = kinds_.size();
  for (const Column& column : after_) total += column.bytes();
  for (const size_t column : touched_) total += before_[column].bytes();
  return total;
}

Changes ChangeBuffer::View() const {
  Changes changes{.table = table_, .kinds = kinds_, .after = ViewsOf(after_)};
  changes.before = changes.after;
  for (const size_t column : touched_) changes.before[column] = before_[column].view();
  return changes;
}

void ChangeBuffer::Clear() {
  const bool release = bytes() > 2 * limits::kMiB;
  for (auto* image : {&after_, &before_}) {
    for (Column& column : *image) {
      column.Clear();
      if (release) column.ShrinkToFit();
    }
  }
  kinds_.clear();
  if (release) kinds_.shrink_to_fit();
  for (const size_t column : touched_) is_touched_[column] = 0;
  touched_.clear();
}

}  // namespace livegrid
