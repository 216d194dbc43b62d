#pragma once

#include <deque>
#include <string>
#include <vector>

#include "cli/load/record_reader.h"

namespace livegrid::cli {

// RFC 4180, with a header. The header also shows the dialect: the separator, the line end, and
// whether fields are padded with spaces. Lines without any value are skipped.
class CsvReader final : public RecordReader {
 private:
  enum class Scan : uint8_t { kDone, kMalformed, kNeedMore };

  absl::StatusOr<Step> Read(std::string_view text, Record& record) override;
  absl::Status CanSkipLine() const override;

  absl::StatusOr<Step> ReadHeader(std::string_view text, Record& record);
  void DetectSeparator(std::string_view header);
  // Splits and consumes one record. Of a malformed one it consumes only the first line, so that a
  // stray quote does not take good lines with it.
  Step Split(std::string_view text, Record& record);
  // Each reads the field at `at`, and leaves `at` on the separator or line end after it.
  Scan ScanPlain(std::string_view text, size_t& at, Record& record) const;
  Scan ScanQuoted(std::string_view text, size_t& at, Record& record);
  std::string_view Unescape(std::string_view quoted);
  void CheckAgainstHeader(Record& record) const;

  char separator_ = 0;  // Until it is known.
  bool padded_ = false;
  std::vector<std::string> header_;

  std::deque<std::string> unescaped_;  // Of the current record.
  uint64_t quoted_lines_ = 0;          // Line ends within its fields.
  bool has_quotes_ = false;
};

}  // namespace livegrid::cli
