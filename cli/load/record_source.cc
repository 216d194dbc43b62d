#include "cli/load/record_source.h"

namespace livegrid::cli {
namespace {

constexpr size_t kReadBytes = 64 * limits::kKiB;
constexpr size_t kSparingReadBytes = limits::kKiB;
constexpr size_t kMostHeldBytes = 8 * limits::kMiB;
constexpr auto kIdleCheck = std::chrono::milliseconds(200);

bool IsRow(const Record& record) { return !record.is_header && record.error.ok(); }

}  // namespace

absl::Status AwaitInput(const Input& input, const BeforeRead& before_read) {
  for (Duration wait{}; !input.WaitReadable(wait); wait = kIdleCheck) {
    LG_RETURN_IF_ERROR(before_read(/*idle=*/true));
  }
  return before_read(/*idle=*/false);
}

RecordSource::Held::Held(Record original) : record(std::move(original)) {
  if (!record.error.ok()) {
    record.names.clear();
    record.fields.clear();
  }
  std::vector<std::string_view*> views;
  views.reserve(record.names.size() + record.fields.size());
  for (std::string_view& name : record.names) views.push_back(&name);
  for (Field& field : record.fields) views.push_back(&field.text);
  for (const std::string_view* view : views) text += *view;
  const char* at = text.data();
  for (std::string_view* view : views) {
    *view = {at, view->size()};
    at += view->size();
  }
  bytes =
      sizeof *this + text.size() + (views.size() * sizeof(Field)) + record.error.message().size();
}

const Record* RecordSource::NextHeld() {
  held_.pop_front();
  holds_ = !held_.empty();
  return holds_ ? &held_.front().record : parser_.Next();
}

const Record* RecordSource::NextFromInput() {
  // Within a long line the reads are large again, since the reader starts over after each.
  for (size_t most = sparing_ ? kSparingReadBytes : kReadBytes;
       current_ == nullptr && !parser_.done() && status_.ok(); most = kReadBytes) {
    status_ = AwaitInput(input_, before_read_);
    if (status_.ok()) status_ = Read(most);
    if (status_.ok()) current_ = parser_.Next();
  }
  return current_;
}

absl::Status RecordSource::Read(size_t most) {
  std::string bytes;
  LG_ASSIGN_OR_RETURN(const size_t count, input_.Read(most, bytes));
  bytes_read_ += count;
  count > 0 ? parser_.Feed(std::move(bytes)) : parser_.End();
  return absl::OkStatus();
}

absl::StatusOr<uint64_t> RecordSource::LookAhead(absl::FunctionRef<bool(const Record&)> visit) {
  return input_.size() ? LookInFile(visit) : LookInPipe(visit);
}

absl::StatusOr<uint64_t> RecordSource::LookInFile(absl::FunctionRef<bool(const Record&)> visit) {
  LG_ASSIGN_OR_RETURN(Input input, input_.Again());
  ReadOptions options = parser_.options();
  options.note = nullptr;
  RecordSource ahead(input, std::move(options), before_read_);
  while (const Record* record = ahead.Next()) {
    if (IsRow(*record) && !visit(*record)) break;
  }
  // A fault in the file itself is told when Next comes to it.
  LG_RETURN_IF_ERROR(ahead.status_);
  return ahead.count();
}

absl::StatusOr<uint64_t> RecordSource::LookInPipe(absl::FunctionRef<bool(const Record&)> visit) {
  if (!std::exchange(holds_, true)) current_ = &held_.emplace_back(*current_).record;
  size_t seen = 0;
  for (size_t bytes = 0; bytes < kMostHeldBytes;) {
    if (seen < held_.size()) {
      const Held& held = held_[seen++];
      bytes += held.bytes;
      if (IsRow(held.record) && !visit(held.record)) break;
    } else if (const Record* record = parser_.Next()) {
      held_.emplace_back(*record);
    } else if (!parser_.done() && input_.WaitReadable(Duration::zero())) {
      LG_RETURN_IF_ERROR(before_read_(/*idle=*/false));
      LG_RETURN_IF_ERROR(Read(kReadBytes));
    } else {
      break;
    }
  }
  return count_ + seen - 1;
}

}  // namespace livegrid::cli
