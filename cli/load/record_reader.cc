#include "cli/load/record_reader.h"

#include <algorithm>

namespace livegrid::cli {

void RecordReader::Feed(std::string_view bytes) {
  buffer_.erase(0, std::exchange(start_, 0));
  if (skipping_) {
    const size_t end = bytes.find(line_end_);
    if (end == std::string_view::npos) return;
    bytes.remove_prefix(end + 1);
    skipping_ = false;
  }
  buffer_ += bytes;
}

const Record* RecordReader::Next() {
  while (start_ < buffer_.size() && status_.ok()) {
    const std::string_view text(buffer_.data() + start_, buffer_.size() - start_);
    record_.line = line_;
    record_.error = absl::OkStatus();
    record_.is_header = false;
    const absl::StatusOr<Step> step = Read(text, record_);
    if (!step.ok()) return Fail(step.status());
    if (*step == Step::kRecord) {
      if (!options_.nulls.empty()) MarkNulls();
      return &record_;
    }
    if (*step == Step::kSkipped) continue;
    return text.size() <= limits::kLoadLineBytes ? nullptr : SkipLongLine(text.size());
  }
  if (ended_ && status_.ok()) status_ = CheckEnd();
  return nullptr;
}

const Record* RecordReader::SkipLongLine(size_t bytes) {
  if (const absl::Status refusal = CanSkipLine(); !refusal.ok()) return Fail(refusal);
  record_.error = LimitExceeded("the line is over the limit of {} bytes", limits::kLoadLineBytes);
  Consume(bytes, 1);
  skipping_ = true;
  return &record_;
}

const Record* RecordReader::Fail(const absl::Status& cause) {
  status_ = AtLine(record_.line, cause);
  return nullptr;
}

void RecordReader::MarkNulls() {
  if (!record_.error.ok()) return;
  for (Field& field : record_.fields) {
    if (std::ranges::find(options_.nulls, field.text) != options_.nulls.end()) field = {};
  }
}

}  // namespace livegrid::cli
