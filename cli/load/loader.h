#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "cli/load/batch_encoder.h"
#include "cli/load/load_report.h"
#include "cli/load/pacer.h"
#include "cli/process/input.h"

namespace livegrid::cli {

// Reads an input to its end and sends its rows in order. A batch goes when it is full, and whenever
// the loader is about to wait, for the input or for the rate.
class Loader {
 public:
  // May block, which is the flow control.
  using Send = std::function<absl::Status(LineBatch)>;

  // A `rate` of 0 rows a second is no limit.
  Loader(BatchEncoder encoder, uint64_t rate, LoadReport& report, Send send);

  // Bad lines go to the report. An error means that the rest of the input was not read.
  absl::Status Run(Input& input, std::string_view path);

 private:
  absl::Status ReadAll(Input& input, std::string_view path);
  // Appends to `chunk`, and returns false at the end of the input.
  absl::StatusOr<bool> ReadMore(Input& input, std::string& chunk);
  absl::Status EncodeRecords(RecordReader& reader);
  absl::Status AwaitTurn();
  absl::Status SendBatch();

  BatchEncoder encoder_;
  std::optional<Pacer> pacer_;
  LoadReport& report_;
  Send send_;
  uint64_t bytes_read_ = 0;
  uint64_t chunks_without_record_ = 0;
};

}  // namespace livegrid::cli
