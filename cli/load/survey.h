#pragma once

#include <absl/container/flat_hash_map.h>

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "cli/load/column_profile.h"
#include "cli/load/field_map.h"

namespace livegrid::cli {

// Finds the columns that hold every record that it is shown, for a new table or to add to one.
class Survey {
 public:
  struct Options {
    const Schema* table = nullptr;  // If there is one, only the fields that it lacks are wanted.
    std::vector<std::string> key;   // As the user or the table spells it.
    EncodeOptions encoding;
    bool trusts_header = true;  // Otherwise one that looks like a row is an error.
    bool wants_null_fields = true;
    Note note;
  };

  struct Result {
    std::vector<ColumnSpec> columns;  // In the order in which the file first has them.
    std::vector<std::string> key;     // As the file spells it.
  };

  // `spelling` learns what the records show, and must outlive this object.
  Survey(Options options, Spelling& spelling) : options_(std::move(options)), spelling_(spelling) {}

  // Takes a header or a row. It passes over rows that the load will refuse, and of a remove it
  // takes only the key.
  absl::Status Add(const Record& record);
  // For a new table, it fails if there are rows and the load would refuse them all.
  absl::StatusOr<Result> Finish();

 private:
  struct Entry {
    std::string name;
    std::string loose_name;
    std::optional<DataType> type;        // If the table or the user gives it.
    const ColumnSpec* column = nullptr;  // If the table has one for it.
    std::optional<size_t> key_part;
    bool is_operation = false;
    bool is_unnamed = false;
    ColumnProfile profile;
  };

  absl::Status SetNames(const Record& record);
  // An error is one for which the load will refuse the row.
  absl::Status AddRow(const Record& record);
  absl::Status CheckGivenTypes(const Record& record, bool only_key) const;
  // Finds what the flags and the table say of it.
  void AssignRoles(Entry& entry) const;
  bool IsMeant(const Entry& entry, const std::string& name) const;
  const ColumnSpec* ColumnOf(const Entry& entry) const;
  std::vector<std::string> AllNames() const;
  bool IsWanted(const Entry& entry) const;
  absl::StatusOr<std::vector<std::string>> FindKey() const;
  absl::Status CheckNamedFields() const;
  absl::Status CheckAnyRow() const;
  void SettleSpelling();
  absl::StatusOr<ColumnSpec> ColumnFor(const Entry& entry, std::vector<std::string>& notes);
  absl::Status CheckHeader(const Result& result) const;

  Options options_;
  Spelling& spelling_;
  std::deque<Entry> entries_;
  absl::flat_hash_map<std::string, Entry*> by_name_;  // In lower case.
  uint64_t header_line_ = 0;                          // If there is one.
  std::vector<std::string> names_;                    // Of the last record.
  std::vector<Entry*> fields_;                        // Likewise.
  absl::Status names_error_;                          // Likewise.
  bool has_rows_ = false;                             // That the load will take.
  absl::Status first_malformed_;
  absl::Status first_refused_;
};

}  // namespace livegrid::cli
