#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "common/query/evaluator.h"
#include "common/query/results/column_batch.h"

namespace livegrid::results {

// Computes a list of expressions for some rows.
class Projector {
 public:
  Projector(std::span<const Expression> expressions, MemoryMeter& meter);

  // Each gives a column for each expression, for at most kTileLanes rows. They are valid until the
  // source changes or Clear is called, as it must be before the next run.
  // The rows in which any has a fault are added to `faults`, if that is given.
  ColumnViews Run(std::span<const ColumnView> source, uint32_t count, LaneMask* faults = nullptr);
  ColumnViews Gather(std::span<const ColumnView> source, std::span<const uint32_t> rows);
  void Clear() {
    if (std::exchange(filled_, false)) values_.Clear();
  }

 private:
  ColumnViews Compute(std::span<const ColumnView> source, Lanes rows, uint32_t count,
                      LaneMask* faults);

  bool filled_ = false;
  MeteredVector<std::optional<ColumnIndex>> plain_;  // For each expression.
  MeteredVector<Shape> computed_;                    // For each that is not plain.
  ColumnBatch values_;
  Evaluator evaluator_;
};

}  // namespace livegrid::results
