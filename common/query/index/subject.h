#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "common/data/change_record.h"
#include "common/query/evaluator.h"

namespace livegrid {

enum Image : uint8_t { kAfter, kBefore };

// A column or an expression that many queries look at, computed once for a tile of changes.
class Subject {
 public:
  explicit Subject(const Expression& expression);

  std::span<const Instruction> code() const { return shape_.code(); }

  void Prepare(const Changes& changes, uint32_t first, uint32_t count, Evaluator& evaluator);
  // The prepared rows are those from `offset()` on.
  const ColumnView& values(Image image) const { return images_[image]; }
  uint32_t offset() const { return offset_; }
  // Whether the two images may differ.
  bool touched() const { return touched_; }

 private:
  std::array<ColumnView, 2> images_;
  uint32_t offset_ = 0;
  bool touched_ = false;
  Shape shape_;
  std::vector<ColumnIndex> reads_;
  std::array<Column, 2> computed_;
};

}  // namespace livegrid
