#pragma once

#include <cstdint>
#include <vector>

#include "common/base/status.h"
#include "common/data/change_buffer.h"
#include "common/data/write_batch.h"
#include "lvc-node/store/table.h"

namespace livegrid::node {

// One operation on one row.
struct RowWrite {
  OperationKind kind = OperationKind::kUpsert;
  const RowSource* source = nullptr;
  uint32_t row = 0;
  Sequence required_version = kAnyVersion;
};

// A table with the changes made to it since its partition last sealed a record. Only real
// differences are changes. `slot` is always what the table's Find gave for the write.
class TableWriter {
 public:
  TableWriter(const SchemaPtr& schema, uint32_t chunk_rows_log2)
      : table_(schema, chunk_rows_log2), changes_(*schema) {}

  Table& table() { return table_; }
  const Table& table() const { return table_; }
  ChangeBuffer& changes() { return changes_; }

  // Why the write must be refused, if it must.
  absl::Status Check(const RowWrite& write, Slot slot) const {
    const bool plain =
        write.kind == OperationKind::kUpsert ||
        write.kind == (slot == kNoSlot ? OperationKind::kAdd : OperationKind::kUpdate);
    if (plain && write.required_version == kAnyVersion && !write.source->needs_checks())
        [[likely]] {
      return absl::OkStatus();
    }
    return CheckInFull(write, slot);
  }

  // Applies a write that passed Check and records the change, if there is one.
  void Apply(const RowWrite& write, Slot slot, Sequence version);
  // The same, but records nothing and leaves an existing row's version alone.
  void ApplyUnrecorded(const RowWrite& write, Slot slot, Sequence version);
  // Makes the table agree with a record's changes, which must fit the schema.
  absl::Status Replay(const Changes& changes);

 private:
  absl::Status CheckInFull(const RowWrite& write, Slot slot) const;
  absl::Status CheckValues(const RowWrite& write, Slot slot) const;
  std::string KeyOf(const RowWrite& write) const;
  void Record(ChangeKind kind, RowRef row);

  Table table_;
  ChangeBuffer changes_;
  std::vector<ColumnIndex> differing_;
};

}  // namespace livegrid::node
