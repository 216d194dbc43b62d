#pragma once

#include <functional>
#include <optional>
#include <span>

#include "cli/load/batch_encoder.h"
#include "cli/load/load_report.h"
#include "cli/load/pacer.h"
#include "cli/load/record_source.h"
#include "cli/load/time_field.h"

namespace livegrid::cli {

// Reads an input to its end and sends its rows in order. A batch goes when it is full, and whenever
// the loader is about to wait, for the input or for a row's turn.
class Loader {
 public:
  struct Grid {
    // May block, which is the flow control.
    std::function<absl::Status(LineBatch)> send;
    // For --unknown add. Returns the table as it then is.
    std::function<absl::StatusOr<SchemaPtr>(std::span<const ColumnSpec>)> add_columns;
  };

  Loader(Input& input, ReadOptions reading, BatchEncoder encoder, const Pace& pace,
         LoadReport& report, Grid grid);

  // Bad lines go to the report. An error means that the rest of the input was not read.
  absl::Status Run();

 private:
  absl::Status ReadAll();
  // The current record was not added, for `cause`. It is reported unless a retry adds it.
  absl::Status AddOrReport(absl::Status cause);
  // `attempt` has failed on the current record, for `cause`. Later records may tell how to read it,
  // and then `cause` becomes the outcome of another attempt.
  absl::Status Retry(absl::Status& cause, absl::FunctionRef<absl::Status(const Record&)> attempt);
  absl::Status SeekEvidence(const Convention& convention, uint64_t& searched);
  // Replaces `cause` if it finds a better one.
  absl::Status AddColumns(absl::Status& cause);
  // These are about the current record, whose address they may change.
  absl::StatusOr<std::optional<Timestamp>> ReadTime();
  absl::Status AwaitTurn();
  absl::Status SendBatch();

  RecordSource records_;
  BatchEncoder encoder_;
  std::optional<Pacer> pacer_;
  std::optional<TimeField> time_field_;
  LoadReport& report_;
  Grid grid_;
  std::optional<Record> header_;
  // The last record that has been searched for each, so that none is searched over and over.
  uint64_t decimal_searched_ = 0;
  uint64_t date_order_searched_ = 0;
  uint64_t columns_searched_ = 0;
};

}  // namespace livegrid::cli
