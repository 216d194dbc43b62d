#pragma once

#include <absl/functional/function_ref.h>

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "common/query/results/aggregate.h"
#include "common/query/results/cell_rows.h"
#include "common/query/results/group_index.h"
#include "common/query/results/projector.h"
#include "common/query/results/stages.h"

namespace livegrid::results {

class NativeStates;

// The groups of one stage: a hash table from keys to dense numbers, which index the states
// of each aggregate. Without keys it starts with its one group. `inputs` are the stage's.
class GroupTable {
 public:
  // Some groups as the next stage takes them, a row each.
  struct Outputs {
    std::span<const GroupNumber> groups;
    std::span<const ColumnView> columns;
    const ColumnView* having = nullptr;
    const LaneMask& faults;

    bool Passes(size_t row) const { return having == nullptr || having->Int(row) != 0; }
  };

  GroupTable(const GroupingStage& stage, Retraction retraction, MemoryMeter& meter);
  GroupTable(const GroupTable&) = delete;
  GroupTable& operator=(const GroupTable&) = delete;

  GroupNumber size() const { return index_.size(); }
  bool has_keys() const { return !key_inputs_.empty(); }

  GroupNumber FindOrAdd(std::span<const ColumnView> inputs, size_t row);
  // These two give the group of each of at most a batch of rows, and overlap the cache misses of
  // that and of using their states. Find is false if a row has none.
  void FindOrAdd(std::span<const ColumnView> inputs, std::span<const uint32_t> rows,
                 std::span<GroupNumber> groups);
  bool Find(std::span<const ColumnView> inputs, std::span<const uint32_t> rows,
            std::span<GroupNumber> groups) const;
  // The last group takes the number.
  void RemoveGroup(GroupNumber group);

  void AddRow(GroupNumber group, std::span<const ColumnView> inputs, size_t row);
  // False if it is clear that the group had no such row.
  bool RemoveRow(GroupNumber group, std::span<const ColumnView> inputs, size_t row);
  // Plugins take rows a batch at a time, so the inputs of those two must last until this is called.
  // An error is a plugin's failure, in this or any earlier call, and is final.
  absl::Status Settle();

  // Visits the outputs of `groups` in order, a bounded batch at a time, until one gives an error.
  absl::Status Project(std::span<const GroupNumber> groups,
                       absl::FunctionRef<absl::Status(const Outputs&)> visit);

  // A partial row is a group's keys and a cell for each aggregate. A large group takes many rows.
  std::vector<DataType> PartialTypes() const;
  // Appends one row of the last group, and removes the group if that was all of it.
  void TakePartialRow(std::span<Column> out);
  // False if the row is malformed.
  bool MergePartialRow(std::span<const ColumnView> partial, size_t row);

 private:
  struct Call {
    Aggregate* aggregate = nullptr;
    std::optional<uint32_t> input;

    const ColumnView& ValuesIn(std::span<const ColumnView> inputs) const;
  };
  // Where some columns have the keys.
  struct Keys {
    std::span<const ColumnView> columns;
    std::span<const uint32_t> places;
  };
  using Hashes = std::array<uint32_t, limits::kResultBatchRows>;

  static uint32_t HashOf(Keys keys, size_t row);
  void HashAll(Keys keys, std::span<const uint32_t> rows, Hashes& hashes) const;
  GroupNumber Find(Keys keys, size_t row, uint32_t hash) const;
  GroupNumber FindOrAdd(Keys keys, size_t row, uint32_t hash);
  void PrefetchStates(std::span<const GroupNumber> groups) const;
  void AppendKey(GroupNumber group, std::span<Column> out) const;

  absl::InlinedVector<uint32_t, 4> key_inputs_;
  absl::InlinedVector<std::unique_ptr<GroupStates>, 2> states_;  // Each is one of the next two.
  absl::InlinedVector<Call, 2> calls_;
  std::vector<NativeStates*> natives_;
  CellRows keys_;
  GroupIndex index_;
  std::vector<DataType> row_types_;
  ColumnBatch rows_;
  bool has_having_;
  Projector projector_;  // The outputs, and then HAVING if there is one.
};

}  // namespace livegrid::results
