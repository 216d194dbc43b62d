#pragma once

#include <string>
#include <vector>

#include "cli/load/record_reader.h"
#include "cli/load/spelling.h"

namespace livegrid::cli {

// The field that --replay-by names, which need not go to any column.
class TimeField {
 public:
  explicit TimeField(std::string name) : name_(std::move(name)) {}

  // An error names the field.
  absl::StatusOr<Timestamp> Read(const Record& row, Spelling& spelling);
  // Takes only what it shows of the file's spelling.
  void Learn(const Record& row, Spelling& spelling);

 private:
  void Locate(const Record& row);

  std::string name_;
  bool seen_exactly_ = false;       // From then on, a near name is another field.
  std::vector<std::string> names_;  // Of the last row.
  absl::StatusOr<size_t> place_;    // Likewise.
};

}  // namespace livegrid::cli
