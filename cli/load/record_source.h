#pragma once

#include <absl/functional/function_ref.h>

#include <deque>
#include <functional>
#include <string>

#include "cli/load/file_parser.h"
#include "cli/process/input.h"

namespace livegrid::cli {

// Called before each read, and with `idle` every so often while there is nothing to read. An error
// ends the reading.
using BeforeRead = std::function<absl::Status(bool idle)>;

// Returns once a read of `input` would not block.
absl::Status AwaitInput(const Input& input, const BeforeRead& before_read);

// The records of a file or a pipe, as its bytes come.
class RecordSource {
 public:
  RecordSource(Input& input, ReadOptions options, BeforeRead before_read)
      : input_(input), parser_(std::move(options)), before_read_(std::move(before_read)) {}

  // Null at the end, and after an error.
  const Record* Next() {
    ++count_;
    current_ = holds_ ? NextHeld() : parser_.Next();
    return current_ != nullptr ? current_ : NextFromInput();
  }
  absl::Status status() const { return status_.ok() ? parser_.status() : status_; }

  // What Next last returned. Its address changes in LookAhead.
  const Record& current() const { return *current_; }
  // Counts the calls of Next.
  uint64_t count() const { return count_; }
  uint64_t bytes_read() const { return bytes_read_; }
  // Reads little at a time, so that bytes_read stays near the current record.
  void ReadSparingly() { sparing_ = true; }

  // Shows `visit` rows while it returns true: all of a file's, or of a pipe the current one and
  // what is ready after it, up to a bound. Next goes on as if it had not. Gives the count of the
  // last record that it reached.
  absl::StatusOr<uint64_t> LookAhead(absl::FunctionRef<bool(const Record&)> visit);

 private:
  // A record that owns its text, and so must not move.
  struct Held {
    explicit Held(Record original);
    Held(const Held&) = delete;
    Held& operator=(const Held&) = delete;

    Record record;
    std::string text;
    size_t bytes = 0;
  };

  const Record* NextHeld();
  const Record* NextFromInput();
  absl::Status Read(size_t most);
  absl::StatusOr<uint64_t> LookInFile(absl::FunctionRef<bool(const Record&)> visit);
  absl::StatusOr<uint64_t> LookInPipe(absl::FunctionRef<bool(const Record&)> visit);

  Input& input_;
  FileParser parser_;
  BeforeRead before_read_;
  bool sparing_ = false;
  absl::Status status_;
  uint64_t bytes_read_ = 0;
  uint64_t count_ = 0;
  const Record* current_ = nullptr;
  bool holds_ = false;
  std::deque<Held> held_;  // The first is the current record.
};

}  // namespace livegrid::cli
