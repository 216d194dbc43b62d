// From a file's bytes to named fields of text. Readers do no I/O: bytes are fed in pieces of any
// size, and the records do not depend on where the pieces end.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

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
};

// Its views are valid until the reader is next called.
struct Record {
  uint64_t line = 0;       // On which it starts, from 1.
  absl::Status error;      // If set, the line is malformed and the rest means nothing.
  bool is_header = false;  // Has only names, which all later records share.
  std::vector<std::string_view> names;
  std::vector<Field> fields;  // One for each name.
};

class RecordReader {
 public:
  virtual ~RecordReader() = default;

  // Call these only when Next has returned null.
  void Feed(std::string_view bytes);
  void End() { ended_ = true; }

  // Null when the bytes fed so far hold no more records. After an error nothing more can be read.
  absl::StatusOr<const Record*> Next();

 protected:
  enum class Step : uint8_t { kRecord, kSkipped, kNeedMore };

  // Reads from the start of `text`, which is not empty, and calls Consume unless it needs more.
  virtual absl::StatusOr<Step> Read(std::string_view text, Record& record) = 0;
  // Whether the line that Read could not finish may be skipped by finding its end.
  virtual absl::Status CanSkipLine() const { return absl::OkStatus(); }

  void Consume(size_t bytes, uint64_t lines) {
    start_ += bytes;
    line_ += lines;
  }
  bool ended() const { return ended_; }
  char line_end() const { return line_end_; }
  void set_line_end(char c) { line_end_ = c; }

 private:
  std::string buffer_;
  size_t start_ = 0;
  uint64_t line_ = 1;
  char line_end_ = '\n';
  bool ended_ = false;
  bool skipping_ = false;  // The rest of a line that is over the limit.
  Record record_;
};

}  // namespace livegrid::cli
