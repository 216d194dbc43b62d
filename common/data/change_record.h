#pragma once

#include <absl/functional/function_ref.h>

#include <cstdint>
#include <span>
#include <vector>

#include "common/base/buffer.h"
#include "common/base/executor.h"
#include "common/base/ids.h"
#include "common/base/status.h"
#include "common/data/column_block.h"
#include "common/data/schema.h"
#include "common/data/write_batch.h"

namespace livegrid {

// kExpire is a remove that the table's TTL made.
enum class ChangeKind : uint8_t { kAdd = 0, kUpdate = 1, kRemove = 2, kExpire = 3 };

// Changes to one table, in order, as two images of whole rows. For an add or a remove both images
// hold the row concerned. A column that no update touched is the same view in both.
struct Changes {
  TableId table{};
  std::span<const ChangeKind> kinds;
  ColumnViews after;
  ColumnViews before;

  // For adds and removes, which need only one image.
  static Changes Of(TableId table, std::span<const ChangeKind> kinds,
                    std::span<const ColumnView> rows);

  // kDataLoss unless the columns are the table's. There may be fewer or more than `schema` has,
  // since a column may have been added after either was made.
  absl::Status CheckAgainst(const Schema& schema) const;
  bool Touches(size_t column) const { return before[column].words != after[column].words; }
};

// Rows of a table with a TTL that were written and did not change. Only nodes read these.
struct Renewals {
  TableId table{};
  ColumnViews keys;
};

// A partition's memory of one batch, from which it answers a retry.
struct Receipt {
  WriterId writer{};
  BatchNumber number{};
  BatchNumber acknowledged{};  // The writer will not retry this batch or earlier ones.
  WriteOutcome outcome;

  void Write(ByteWriter& out) const;
  static Receipt Read(ByteReader& in);
};

// One partition's sealed log entry: whole transactions, as results. The same bytes go to the
// journal and the bus. Cheap to copy; the body is checked when it is read.
class ChangeRecord {
 public:
  struct Header {
    PartitionId partition{};
    Epoch epoch{};
    Sequence sequence{};
    Time time;  // Of its last write.
  };

  // Appends a record to `out`, which may hold others.
  static void Write(const Header& header, std::span<const Changes> changes,
                    std::span<const Receipt> receipts, ByteWriter& out,
                    std::span<const Renewals> renewals = {});
  // `bytes` holds exactly one record.
  static absl::StatusOr<ChangeRecord> Decode(Buffer bytes);
  // Appends to `out` the records that lie end to end in `bytes`.
  static absl::Status Split(const Buffer& bytes, std::vector<ChangeRecord>& out);

  PartitionId partition() const { return header_.partition; }
  Epoch epoch() const { return header_.epoch; }
  Sequence sequence() const { return header_.sequence; }
  Time time() const { return header_.time; }
  const Buffer& bytes() const { return bytes_; }

  // Visits the changes of each table that is `wanted`. The views point into the record.
  absl::Status ForEachTable(absl::FunctionRef<bool(TableId)> wanted,
                            absl::FunctionRef<absl::Status(const Changes&)> visit) const;
  absl::StatusOr<std::vector<Receipt>> ReadReceipts() const;
  // The views point into the record.
  absl::StatusOr<std::vector<Renewals>> ReadRenewals() const;

 private:
  Header header_;
  Buffer bytes_;
};

}  // namespace livegrid
