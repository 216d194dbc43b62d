#include "processor/views/joiner.h"

#include <algorithm>

#include "common/base/limits.h"

namespace livegrid::processor {
namespace {

size_t JoinedColumns(const ViewPlan& plan) {
  size_t count = 0;
  for (const ViewPlan::Input& input : plan.inputs) count += input.columns.size();
  return count;
}

}  // namespace

Joiner::Joiner(const ViewPlan& plan, const Workspace& workspace, results::MemoryMeter& meter)
    : condition_(plan.select.condition), columns_(JoinedColumns(plan)) {
  size_t first_column = 0;
  for (const ViewPlan::Input& input : plan.inputs) {
    inputs_.push_back({.mirror = workspace.input(inputs_.size()),
                       .first_column = first_column,
                       .columns = input.columns.size(),
                       .key = results::Projector(input.key, meter),
                       .also = std::optional<Shape>(input.also),
                       .left = input.left});
    first_column += input.columns.size();
  }
}

Joiner::Batch Joiner::Run(std::span<const Slot> rows) {
  taken_ = rows.first(std::min(rows.size(), limits::kResultBatchRows));
  included_ = 0;
  Input& first = inputs_.front();
  first.rows.clear();
  for (const Slot row : taken_) {
    if (first.mirror.holds()[row] != 0) {
      first.rows.push_back(row);
    } else {
      Forget(row);
    }
  }
  Include(first);
  while (size() != 0 && included_ < inputs_.size()) Join(inputs_[included_]);
  if (size() != 0) Keep(Test(condition_));
  return {taken_, first.rows, columns_.views()};
}

void Joiner::Join(Input& input) {
  LaneMask matches = LookUp(input);
  Include(input);
  if (input.also) matches = matches & Test(*input.also);
  if (!input.left) return Keep(matches);
  if (!input.also) return;
  for (uint32_t i = 0; i < size(); ++i) {
    if (!matches.Test(i)) input.rows[i] = kNoSlot;
  }
  Pick(input);
}

// Gives the rows of the batch that found one.
LaneMask Joiner::LookUp(Input& input) {
  const ColumnViews key = input.key.Run(columns_.views(), size());
  LaneMask hits;
  input.rows.assign(size(), kNoSlot);
  for (const Slot row : inputs_.front().rows) input.referrers.Prefetch(row);
  for (uint32_t i = 0; i < size(); ++i) {
    const Slot row = inputs_.front().rows[i];
    if (std::ranges::any_of(key, [&](const ColumnView& part) { return part.IsNull(i); })) {
      input.referrers.Unlink(row);
      continue;
    }
    const Mirror::Found found = input.mirror.Find(key, i);
    input.referrers.Link(row, found.hash);
    input.rows[i] = found.slot;
    hits.Set(i, found.slot != kNoSlot);
  }
  input.key.Clear();
  return hits;
}

// Gives the batch the next input's columns. Rows for which it then has no room wait for another.
void Joiner::Include(const Input& input) {
  Pick(input);
  ++included_;
  const uint32_t fit = RowsThatFit();
  if (fit == size()) return;
  taken_ = {taken_.begin(), std::ranges::find(taken_, inputs_.front().rows[fit])};
  Keep(LaneMask::First(fit));
}

void Joiner::Pick(const Input& input) {
  columns_.Pick(input.first_column, input.mirror.columns().first(input.columns), input.rows);
}

// One long text may join every row, and each copy of it may be computed on.
uint32_t Joiner::RowsThatFit() const {
  const Input& last = inputs_[included_ - 1];
  const auto columns = columns_.views().first(last.first_column + last.columns);
  if (std::ranges::none_of(columns, &ColumnView::heap_size)) return size();
  uint32_t count = 0;
  for (size_t bytes = 0; count < size() && bytes < limits::kResultBatchBytes; ++count) {
    for (const ColumnView& column : columns) bytes += column.CellBytes(count);
  }
  return count;
}

LaneMask Joiner::Test(const Shape& condition) {
  return evaluator_.Run(condition, Lanes::Repeat(0), columns_.views(), Lanes::From(0), size())
      .truth;
}

void Joiner::Keep(const LaneMask& kept) {
  const LaneMask dropped = LaneMask::First(size()) & ~kept;
  if (!dropped.Any()) return;
  dropped.ForEach([&](uint32_t i) { Forget(inputs_.front().rows[i]); });
  const LaneMask staying = LaneMask::First(size()) & kept;
  for (Input& input : std::span(inputs_).first(included_)) {
    size_t count = 0;
    staying.ForEach([&](uint32_t i) { input.rows[count++] = input.rows[i]; });
    input.rows.resize(count);
    Pick(input);
  }
}

// The row goes no further, so nothing in the inputs that are still to come concerns it.
void Joiner::Forget(Slot row) {
  for (Input& input : std::span(inputs_).subspan(included_)) input.referrers.Unlink(row);
}

}  // namespace livegrid::processor
