#include "cli/load/record_reader.h"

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

absl::StatusOr<const Record*> RecordReader::Next() {
  while (start_ < buffer_.size()) {
    const std::string_view text = std::string_view(buffer_).substr(start_);
    record_.line = line_;
    record_.error = absl::OkStatus();
    record_.is_header = false;
    const absl::StatusOr<Step> step = Read(text, record_);
    if (!step.ok()) return WithContext(fmt::format("line {}", record_.line), step.status());
    if (*step == Step::kRecord) return &record_;
    if (*step == Step::kSkipped) continue;
    if (text.size() <= limits::kLoadLineBytes) break;

    LG_RETURN_IF_ERROR(WithContext(fmt::format("line {}", line_), CanSkipLine()));
    record_.error = LimitExceeded("the line is over the limit of {} bytes", limits::kLoadLineBytes);
    Consume(text.size(), 1);
    skipping_ = true;
    return &record_;
  }
  return nullptr;
}

}  // namespace livegrid::cli
