#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "cli/load/field_map.h"
#include "cli/load/parsed_field.h"
#include "cli/load/record_reader.h"
#include "cli/load/spelling.h"
#include "cli/load/thousands_clue.h"
#include "common/data/schema.h"
#include "common/data/write_batch.h"

namespace livegrid::cli {

struct LineBatch {
  Buffer bytes;                 // A WriteBatch.
  std::vector<uint64_t> lines;  // Of each operation.
};

// Turns records into write batches for one table, each record a transaction of its own.
class BatchEncoder {
 public:
  BatchEncoder(SchemaPtr schema, EncodeOptions options, Spelling spelling)
      : schema_(std::move(schema)),
        options_(std::move(options)),
        spelling_(std::move(spelling)),
        clues_(schema_->columns.size()) {}

  const Schema& schema() const { return *schema_; }
  const EncodeOptions& options() const { return options_; }
  Spelling& spelling() { return spelling_; }

  // Fixes the names of all later records. An error means that they do not fit the table.
  absl::Status SetHeader(const Record& header);
  // An error names the column and the value, and leaves the batch as it was.
  absl::Status Add(const Record& record);
  // Takes only what the record shows of the file's spelling.
  void Learn(const Record& record);
  // Whether those records, and the ones that were added, speak against presuming a decimal point.
  bool SuspectsThousands() const;

  // Whether the last Add failed for a column that --unknown add is to add.
  bool TakeNeedOfColumns() { return std::exchange(needs_columns_, false); }
  // The same table with more columns. The batch must be empty.
  void Widen(SchemaPtr schema);

  bool empty() const { return lines_.empty(); }
  // Take the batch once this holds, and it stays within the limits.
  bool full() const;
  LineBatch Take();

 private:
  using Mapping = FieldMap::Mapping;

  const FieldMap& MapOf(std::span<const std::string_view> names);
  absl::Status CheckSpare(const Record& record, const FieldMap& map);
  absl::Status AddNumbered(const Record& record, const Mapping& mapping);
  absl::Status Parse(uint64_t line, std::span<const Field> fields, const Mapping& mapping);
  void Append(uint64_t line, const Mapping& mapping, OperationKind kind);

  SchemaPtr schema_;
  EncodeOptions options_;
  Spelling spelling_;
  bool has_header_ = false;
  bool needs_columns_ = false;
  std::vector<FieldMap> maps_;  // The latest few.
  size_t last_map_ = 0;
  std::vector<ThousandsClue> clues_;  // Of each column.

  int64_t next_row_ = options_.first_row;
  std::vector<Field> numbered_;      // The record being added, and its number.
  std::vector<ParsedField> parsed_;  // Of the record being added.
  size_t record_bytes_ = 0;

  WriteBatchBuilder builder_;
  const Mapping* last_mapping_ = nullptr;  // If set, its group in the builder is `last_group_`.
  uint16_t last_group_ = 0;
  std::vector<uint64_t> lines_;
  size_t bytes_ = 0;  // At least the batch's size.
};

}  // namespace livegrid::cli
