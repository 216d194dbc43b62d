#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "common/data/column.h"
#include "common/query/plan.h"
#include "common/query/results/memory_meter.h"

namespace livegrid::results {

// A group's place in its table. Numbers are dense: when a group goes, the last takes its number.
using GroupNumber = uint32_t;

// Whether values are ever taken out again. If not, min and max need keep only one.
enum class Retraction : uint8_t { kNever, kPossible };

// One aggregate call, with a state for each group.
class GroupStates {
 public:
  virtual ~GroupStates() = default;

  virtual void AddGroup() = 0;
  virtual void RemoveGroup(GroupNumber group) = 0;
  // False if it appends NULL for a result that its type cannot hold.
  virtual bool AppendResult(GroupNumber group, Column& out) const = 0;
  // Starts to load their states.
  virtual void Prefetch(std::span<const GroupNumber> /*groups*/) const {}

  // A state travels from a node to the gateway as cells of this type, any number of them.
  virtual DataType partial_type() const = 0;
  // Moves some of the state into one cell, or appends NULL. Returns whether more is left.
  virtual bool TakePartial(GroupNumber group, Column& out) = 0;
  // False if the cell is malformed.
  virtual bool MergePartial(GroupNumber group, const ColumnView& cells, size_t row) = 0;
};

// Of a built-in function. No value that it is given is NULL.
class Aggregate : public GroupStates {
 public:
  static std::unique_ptr<Aggregate> For(const AggregateCall& call, Retraction retraction,
                                        MemoryMeter& meter);

  virtual void Add(GroupNumber group, const ColumnView& values, size_t row) = 0;
  // Undoes an Add. False if it is clear that there was none.
  virtual bool Remove(GroupNumber group, const ColumnView& values, size_t row) = 0;
};

}  // namespace livegrid::results
