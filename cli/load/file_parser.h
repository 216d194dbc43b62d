#pragma once

#include <memory>
#include <string>

#include "cli/load/record_reader.h"
#include "cli/load/transcoder.h"
#include "cli/load/unpacker.h"

namespace livegrid::cli {

// From a file's bytes to its records: unpacks, decodes, and reads the format that it finds. It does
// no I/O, and holds little more than one record.
class FileParser {
 public:
  explicit FileParser(ReadOptions options) : options_(std::move(options)) {}
  FileParser(const FileParser&) = delete;
  FileParser& operator=(const FileParser&) = delete;

  // Call these only when Next has returned null.
  void Feed(std::string bytes) { unpacker_.Feed(std::move(bytes)); }
  void End() { unpacker_.End(); }

  // Null when the bytes fed so far hold no more records, and for ever after an error. A line that
  // such an error cuts short is no record.
  const Record* Next() {
    const Record* record = reader_ ? reader_->Next() : nullptr;
    return record != nullptr ? record : NextFromMoreText();
  }
  const absl::Status& status() const { return status_; }
  // Whether nothing more will come.
  bool done() const { return text_ended_ || !status_.ok(); }
  const ReadOptions& options() const { return options_; }

 private:
  const Record* NextFromMoreText();
  // Whether there was anything to pass to the reader.
  absl::StatusOr<bool> PassText();

  const ReadOptions options_;
  Unpacker unpacker_;
  Transcoder transcoder_{options_};
  std::string head_;  // Until it shows the format.
  std::unique_ptr<RecordReader> reader_;
  bool text_ended_ = false;
  absl::Status status_;
};

}  // namespace livegrid::cli
