#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "cli/load/parsed_field.h"
#include "cli/load/record_reader.h"
#include "common/data/schema.h"
#include "common/data/write_batch.h"

namespace livegrid::cli {

enum class UnknownFields : uint8_t { kError, kIgnore };

struct EncodeOptions {
  std::string op_column;  // If empty, every record is an upsert.
  UnknownFields unknown = UnknownFields::kError;
};

struct LineBatch {
  Buffer bytes;                 // A WriteBatch.
  std::vector<uint64_t> lines;  // Of each operation.
};

// Turns records into write batches for one table, each record a transaction of its own.
class BatchEncoder {
 public:
  BatchEncoder(SchemaPtr schema, EncodeOptions options)
      : schema_(std::move(schema)), options_(std::move(options)) {}

  // Fixes the names of all later records. An error means that they do not fit the table.
  absl::Status SetHeader(std::span<const std::string_view> names);
  // An error names the column and the value, and leaves the batch as it was.
  absl::Status Add(const Record& record);

  bool empty() const { return lines_.empty(); }
  // Take the batch once this holds, and it stays within the limits.
  bool full() const;
  LineBatch Take();

 private:
  // Which fields go to which columns, in the order of the columns.
  struct Mapping {
    std::vector<ColumnIndex> columns;
    std::vector<size_t> fields;
  };
  // What a list of names means.
  struct Shape {
    std::vector<std::string> names;
    Mapping row;
    Mapping key;
    std::optional<size_t> operation;
    std::vector<size_t> unnamed;  // A spreadsheet's spare columns: harmless while they are empty.
    absl::Status key_error;       // Stops every operation.
    absl::Status row_error;       // Stops all but a remove.
  };

  const Shape& ShapeOf(std::span<const std::string_view> names);
  Shape MakeShape(std::span<const std::string_view> names) const;
  absl::Status Unknown(std::string_view name) const;
  absl::StatusOr<OperationKind> OperationOf(const Record& record, const Shape& shape) const;
  absl::Status Parse(const Record& record, const Mapping& mapping);
  void Append(uint64_t line, const Mapping& mapping, OperationKind kind);

  SchemaPtr schema_;
  EncodeOptions options_;
  bool has_header_ = false;
  std::vector<Shape> shapes_;  // The latest few.
  size_t last_shape_ = 0;

  std::vector<ParsedField> parsed_;  // Of the record being added.
  size_t record_bytes_ = 0;

  WriteBatchBuilder builder_;
  const Mapping* last_mapping_ = nullptr;  // If set, its group in the builder is `last_group_`.
  uint16_t last_group_ = 0;
  std::vector<uint64_t> lines_;
  size_t bytes_ = 0;  // At least the batch's size.
};

}  // namespace livegrid::cli
