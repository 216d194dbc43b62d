// From a file's text to named fields. Readers do no I/O: the text is fed in pieces of any
// size, and the records do not depend on where the pieces end.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "cli/load/read_options.h"
#include "common/base/limits.h"
#include "common/base/status.h"

namespace livegrid::cli {

struct Field {
  enum class Kind : uint8_t {
    kNull,
    kCsv,         // Text of no particular type.
    kJsonString,  // Unescaped.
    kJsonOther,   // A number, true, false or an array, as written.
  };

  std::string_view text;
  Kind kind = Kind::kNull;
  bool quoted = false;  // In CSV.
};

// Its views are valid until the reader is next called, and a header's names as long as the reader.
struct Record {
  uint64_t line = 0;       // On which it starts, from 1.
  uint64_t element = 0;    // Its place in a JSON array, from 1: a line may hold many.
  absl::Status error;      // If set, the line is malformed and the rest means nothing.
  bool is_header = false;  // Has only names, which all later records share.
  char separator = 0;      // Of a header.
  std::vector<std::string_view> names;
  std::vector<Field> fields;  // One for each name.
};

inline absl::Status NoSuchField(std::string_view name, std::string_view flag) {
  return InvalidArgument("there is no field \"{}\", which {} names", Excerpt(name), flag);
}

inline absl::Status AtLine(uint64_t line, const absl::Status& cause) {
  return cause.ok() ? cause : WithContext(fmt::format("line {}", line), cause);
}

class RecordReader {
 public:
  // `options` must outlive the reader.
  explicit RecordReader(const ReadOptions& options) : options_(options) {}
  virtual ~RecordReader() = default;

  // Call these only when Next has returned null.
  void Feed(std::string_view bytes);
  void End() { ended_ = true; }

  // Null when the bytes fed so far hold no more records, and for ever after an error.
  const Record* Next();
  const absl::Status& status() const { return status_; }

 protected:
  enum class Step : uint8_t { kRecord, kSkipped, kNeedMore };

  // Reads from the start of `text`, which is not empty, and calls Consume unless it needs more.
  virtual absl::StatusOr<Step> Read(std::string_view text, Record& record) = 0;
  // Whether the line that Read could not finish may be skipped by finding its end.
  virtual absl::Status CanSkipLine() const { return absl::OkStatus(); }
  // Whether the text may end after what has been consumed.
  virtual absl::Status CheckEnd() const { return absl::OkStatus(); }

  void Consume(size_t bytes, uint64_t lines) {
    start_ += bytes;
    line_ += lines;
  }
  void Rename(Record& record) const {
    if (options_.renames.empty()) return;
    for (std::string_view& name : record.names) name = options_.Renamed(name);
  }
  const ReadOptions& options() const { return options_; }
  bool ended() const { return ended_; }
  char line_end() const { return line_end_; }
  void set_line_end(char c) { line_end_ = c; }

 private:
  const Record* SkipLongLine(size_t bytes);
  const Record* Fail(const absl::Status& cause);
  void MarkNulls();

  const ReadOptions& options_;
  absl::Status status_;
  std::string buffer_;
  size_t start_ = 0;
  uint64_t line_ = 1;
  char line_end_ = '\n';
  bool ended_ = false;
  bool skipping_ = false;  // The rest of a line that is over the limit.
  Record record_;
};

}  // namespace livegrid::cli
