#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "common/data/change_record.h"
#include "common/data/column.h"
#include "common/data/schema.h"

namespace livegrid {

// Collects one table's changes: a row at a time in a partition, many records at a time in a
// gateway. Old values are kept only for the columns that some update has touched.
class ChangeBuffer {
 public:
  explicit ChangeBuffer(const Schema& schema);

  // For one change: Touch each column that it alters, then give the row before and after.
  void Touch(size_t column) {
    if (is_touched_[column] == 0) [[unlikely]] {
      StartOldValues(column);
    }
  }
  void AppendBefore(std::span<const Column> source, size_t row) {
    for (const size_t column : touched_) before_[column].Append(source[column].view(), row);
  }
  void AppendAfter(ChangeKind kind, std::span<const Column> source, size_t row) {
    kinds_.push_back(kind);
    for (size_t i = 0; i < source.size(); ++i) after_[i].Append(source[i].view(), row);
  }

  // For many changes at once: after Touch, append as many cells to each column of both images.
  void AppendKinds(ChangeKind kind, size_t count) { kinds_.insert(kinds_.end(), count, kind); }
  Column& after(size_t column) { return after_[column]; }
  // Null unless the column has been touched.
  Column* before(size_t column) { return is_touched_[column] != 0 ? &before_[column] : nullptr; }

  // `changes` must pass CheckAgainst. Columns that it lacks are NULL, and extra ones are left out.
  void AppendAll(const Changes& changes);
  // Takes on the columns that `schema` has gained. They are NULL in the changes so far.
  void Widen(const Schema& schema);

  size_t size() const { return kinds_.size(); }
  size_t bytes() const;
  // Valid until the next call that is not const.
  Changes View() const;
  // Keeps its memory for the next use, unless that has grown unusually large.
  void Clear();

 private:
  void StartOldValues(size_t column);

  TableId table_;
  std::vector<ChangeKind> kinds_;
  std::vector<Column> after_;
  std::vector<Column> before_;
  std::vector<uint8_t> is_touched_;
  std::vector<size_t> touched_;
};

}  // namespace livegrid
