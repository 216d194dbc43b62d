#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "common/data/schema.h"
#include "common/data/write_batch.h"

namespace livegrid::cli {

// The key of a table that was made without one. It numbers the rows, from 1.
inline constexpr std::string_view kRowColumn = "_row";

enum class UnknownFields : uint8_t { kError, kIgnore, kAdd };

struct OperationWord {
  std::string word;
  OperationKind kind;
};

struct EncodeOptions {
  std::string op_column;                // If empty, every record is an upsert.
  std::vector<OperationWord> op_words;  // The feed's own, which go before the usual ones.
  UnknownFields unknown = UnknownFields::kError;
  std::vector<ColumnSpec> types;  // Of new columns, in place of what their values suggest.
  int64_t first_row = 1;          // For kRowColumn.
};

// Of "add", "update", "upsert" or "remove", in any case.
std::optional<OperationKind> OperationNamed(std::string_view word);
// What a value of the op column asks for.
absl::StatusOr<OperationKind> OperationOf(std::string_view text, const EncodeOptions& options);

// Whether kRowColumn is the table's key.
bool IsNumbered(const Schema& table);
// The names that a file may give, and those of them that it must.
std::vector<std::string> ColumnNames(const Schema& table);
std::vector<std::string> KeyNames(const Schema& table);
// For a header's field that has none: "column_3".
std::string NameOfUnnamed(size_t field);

// What a list of field names means for a table.
struct FieldMap {
  // Which fields go to which columns, in the order of the columns.
  struct Mapping {
    std::vector<ColumnIndex> columns;
    std::vector<size_t> fields;
  };

  // Without `is_header`, they are the names of one JSON object.
  static FieldMap Make(std::span<const std::string_view> names, bool is_header, const Schema& table,
                       const EncodeOptions& options);

  std::vector<std::string> names;
  Mapping row;
  Mapping key;
  std::optional<size_t> operation;
  // Fields without a column, which are harmless while they are NULL: a spreadsheet's spare columns,
  // those that --unknown add has yet to add, and a nested object, whose null is its members'.
  std::vector<size_t> spare;
  bool numbered = false;   // The row's number is one more field, after the last.
  absl::Status key_error;  // Stops every operation.
  absl::Status row_error;  // Stops all but a remove.
};

// The place of the field that `flag` calls `name`. It is matched loosely only if none has that
// name.
absl::StatusOr<size_t> FindField(std::span<const std::string> fields, std::string_view name,
                                 std::string_view flag);
// Fails if --type gives a column of the table another type than it has.
absl::Status CheckGivenType(const Schema& table, const ColumnSpec& column, DataType given);
// Fails if two of the names would be one column.
absl::Status CheckDistinct(std::span<const std::string> names);
// Why a field has no place in the table.
absl::Status UnknownField(std::string_view name, const Schema& table);

}  // namespace livegrid::cli
