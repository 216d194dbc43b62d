#include "common/query/results/projector.h"

#include <algorithm>

#include "common/query/results/stages.h"

namespace livegrid::results {

Projector::Projector(std::span<const Expression> expressions, MemoryMeter& meter)
    : plain_(Metered<std::optional<ColumnIndex>>(meter)),
      computed_(Metered<Shape>(meter)),
      values_(TypesOf(expressions), meter) {
  size_t scratch_words = 0;
  for (const Expression& expression : expressions) {
    if (expression.is_column()) {
      plain_.emplace_back(expression.code.back().a);
    } else {
      plain_.emplace_back();
      scratch_words = std::max(scratch_words, computed_.emplace_back(expression).scratch_words());
    }
  }
  meter.Charge(scratch_words * sizeof(uint64_t));
}

ColumnViews Projector::Run(std::span<const ColumnView> source, uint32_t count, LaneMask* faults) {
  return Compute(source, Lanes::From(0), count, faults);
}

ColumnViews Projector::Gather(std::span<const ColumnView> source, std::span<const uint32_t> rows) {
  return Compute(source, Lanes::Pick(rows.data()), static_cast<uint32_t>(rows.size()), nullptr);
}

ColumnViews Projector::Compute(std::span<const ColumnView> source, Lanes rows, uint32_t count,
                               LaneMask* faults) {
  static_assert(limits::kResultBatchRows <= kTileLanes, "a batch is computed as one tile");
  ColumnViews views;
  auto shape = computed_.begin();
  for (size_t i = 0; i < plain_.size(); ++i) {
    if (plain_[i] && rows.rows == nullptr) {
      views.push_back(source[*plain_[i]]);
      continue;
    }
    filled_ = true;
    if (plain_[i]) {
      values_[i].AppendRows(source[*plain_[i]], {rows.rows, count});
    } else {
      const Operand& result = evaluator_.Run(*shape++, Lanes::Repeat(0), source, rows, count);
      for (uint32_t lane = 0; lane < count; ++lane) result.AppendTo(values_[i], lane);
      if (faults != nullptr) *faults = *faults | result.faults;
    }
    views.push_back(values_[i].view());
  }
  return views;
}

}  // namespace livegrid::results
