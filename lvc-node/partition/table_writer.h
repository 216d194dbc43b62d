#pragma once

#include <cstdint>
#include <vector>

#include "common/base/status.h"
#include "common/data/change_buffer.h"
#include "common/data/write_batch.h"
#include "lvc-node/partition/row_guard.h"
#include "lvc-node/store/table.h"

namespace livegrid::node {

// One operation on one row.
struct RowWrite {
  OperationKind kind = OperationKind::kUpsert;
  const RowSource* source = nullptr;
  uint32_t row = 0;
  Sequence required_version = kAnyVersion;
  RowGuard* guard = nullptr;

  bool sets_values() const { return kind <= OperationKind::kUpsert; }
  bool expects_values() const {
    return kind == OperationKind::kExpect || kind == OperationKind::kFence;
  }
  // Whether it counts as a row written or removed.
  bool Affects(Slot slot) const {
    return sets_values() || (kind == OperationKind::kRemove && slot != kNoSlot);
  }
};

// A table with the changes made to it since its partition last sealed a record. Only real
// differences are changes. `slot` is always what Locate gave for the write.
class TableWriter {
 public:
  TableWriter(const SchemaPtr& schema, uint32_t chunk_rows_log2);

  Table& table() { return table_; }
  const Table& table() const { return table_; }
  ChangeBuffer& changes() { return changes_; }
  // The key columns of the rows that were renewed and not changed; no columns without a TTL.
  std::span<const Column> renewed() const { return renewed_; }
  // Of the changes and renewals.
  size_t open_bytes() const;
  void ClearOpen();

  // How many changes to the table the partition's sealed records have ever held.
  uint64_t logged_changes() const { return logged_changes_; }
  void CountLogged(uint64_t changes) { logged_changes_ += changes; }

  void Widen(const SchemaPtr& schema);

  // The slot of the write's row; kNoSlot if there is none that its writer may know of.
  Slot Locate(const RowWrite& write) const {
    const Slot slot = table_.Find(*write.source, write.row);
    if (write.guard == nullptr || slot == kNoSlot) [[likely]] {
      return slot;
    }
    return write.guard->Hides(table_.At(slot)) ? kNoSlot : slot;
  }
  // Whether VERSION BY skips the write, which is then neither checked nor applied.
  bool IsStale(const RowWrite& write, Slot slot) const {
    return table_.schema().version_by && slot != kNoSlot && IsNoNewer(write, slot);
  }
  // Why the write must be refused, if it must.
  absl::Status Check(const RowWrite& write, Slot slot) const {
    const bool plain =
        write.kind == OperationKind::kUpsert ||
        write.kind == (slot == kNoSlot ? OperationKind::kAdd : OperationKind::kUpdate);
    if (plain && write.required_version == kAnyVersion && !write.source->needs_checks())
        [[likely]] {
      return write.guard == nullptr ? absl::OkStatus() : CheckGuard(write, slot);
    }
    return CheckInFull(write, slot);
  }

  // Applies a write that passed Check and Affects its row, and records the change, if there is one.
  void Apply(const RowWrite& write, Slot slot, Stamp stamp);
  // Apply, by column, for up to RowRun::kMost writes that set the values of rows that exist.
  void Overwrite(const RowSource& source, std::span<const uint32_t> rows,
                 std::span<const Slot> slots, Stamp stamp);
  // Like Apply, but records nothing and leaves an existing row's stamp alone.
  void ApplyUnrecorded(const RowWrite& write, Slot slot, Stamp stamp);
  // Records an add, a remove or an expiry of `row`, and leaves the table alone.
  void Record(ChangeKind kind, RowRef row);
  // Restarts the TTL, if there is one, of a row that was written. A record implies that for the
  // rows that it changes, and lists the others.
  void Renew(Slot slot, Time time, bool changed);

  // No row expires before this.
  Time NextExpiry() const;
  // Looks at the row that may expire next, which NextExpiry must say is due at `now`. Returns
  // whether it has expired, and is gone.
  bool ExpireNext(Time now);

  // Each makes the table agree with its part of a record that has this time.
  absl::Status Replay(const Changes& changes, Time time);
  absl::Status Replay(const Renewals& renewals, Time time);

 private:
  bool IsNoNewer(const RowWrite& write, Slot slot) const;
  absl::Status CheckInFull(const RowWrite& write, Slot slot) const;
  absl::Status CheckGuard(const RowWrite& write, Slot slot) const;
  absl::Status KeyTaken(const RowWrite& write) const;
  absl::Status CheckValues(const RowWrite& write, Slot slot) const;
  absl::Status CheckExpected(const RowWrite& write, Slot slot) const;
  std::string KeyOf(const RowWrite& write) const;
  void RecordUpdates(const RowSource& source, std::span<const uint32_t> rows, RowRun::Mask changed,
                     RowRun& run, Sequence version);
  absl::Status ReplayRun(std::span<const ChangeKind> kinds, const RowSource& source,
                         std::span<const uint32_t> rows, Time time);
  void ClearOlds(std::span<const ColumnIndex> columns);

  Table table_;
  ChangeBuffer changes_;
  std::vector<Column> renewed_;
  std::vector<ColumnIndex> differing_;
  std::vector<Column> olds_;  // By column: the values that a run has replaced.
  uint64_t logged_changes_ = 0;
};

}  // namespace livegrid::node
