#include "cli/load/loader.h"

#include <thread>

#include "cli/load/file_format.h"

namespace livegrid::cli {
namespace {

constexpr size_t kReadBytes = 64 * limits::kKiB;
// Progress is counted in bytes read, so a paced load reads less far ahead.
constexpr size_t kPacedReadBytes = limits::kKiB;
constexpr auto kIdleCheck = std::chrono::milliseconds(200);
constexpr auto kShortestPause = std::chrono::milliseconds(1);

}  // namespace

Loader::Loader(BatchEncoder encoder, uint64_t rate, LoadReport& report, Send send)
    : encoder_(std::move(encoder)), report_(report), send_(std::move(send)) {
  if (rate > 0) pacer_.emplace(rate, Pacer::Clock::now());
}

absl::Status Loader::Run(Input& input, std::string_view path) {
  absl::Status status = ReadAll(input, path);
  // Even after a failure, the lines before it are applied.
  status.Update(SendBatch());
  return status;
}

absl::Status Loader::ReadAll(Input& input, std::string_view path) {
  std::string chunk;
  bool more = true;
  while (more && !ShowsFormat(chunk)) {
    LG_ASSIGN_OR_RETURN(more, ReadMore(input, chunk));
  }
  LG_ASSIGN_OR_RETURN(const std::unique_ptr<RecordReader> reader, ReaderFor(path, chunk));
  while (more) {
    LG_RETURN_IF_ERROR(EncodeRecords(*reader));
    chunk.clear();
    LG_ASSIGN_OR_RETURN(more, ReadMore(input, chunk));
    reader->Feed(chunk);
  }
  reader->End();
  return EncodeRecords(*reader);
}

absl::StatusOr<bool> Loader::ReadMore(Input& input, std::string& chunk) {
  for (Duration wait{}; !input.WaitReadable(wait); wait = kIdleCheck) {
    LG_RETURN_IF_ERROR(SendBatch());
  }
  // Within a long line the reads grow again, since the reader starts over after each.
  const bool paced = pacer_ && chunks_without_record_++ == 0;
  LG_ASSIGN_OR_RETURN(const size_t count, input.Read(paced ? kPacedReadBytes : kReadBytes, chunk));
  bytes_read_ += count;
  return count > 0;
}

absl::Status Loader::EncodeRecords(RecordReader& reader) {
  while (true) {
    LG_ASSIGN_OR_RETURN(const Record* record, reader.Next());
    if (record == nullptr) return absl::OkStatus();
    chunks_without_record_ = 0;
    if (record->is_header) {
      LG_RETURN_IF_ERROR(
          WithContext(fmt::format("line {}", record->line), encoder_.SetHeader(record->names)));
      continue;
    }
    if (pacer_) LG_RETURN_IF_ERROR(AwaitTurn());
    const absl::Status added = record->error.ok() ? encoder_.Add(*record) : record->error;
    if (!added.ok()) report_.BadLine(record->line, added);
    if (encoder_.full()) LG_RETURN_IF_ERROR(SendBatch());
  }
}

absl::Status Loader::AwaitTurn() {
  const Pacer::Clock::time_point now = Pacer::Clock::now();
  const Pacer::Clock::time_point due = pacer_->Next(now);
  if (due <= now) return absl::OkStatus();
  LG_RETURN_IF_ERROR(SendBatch());
  std::this_thread::sleep_until(std::max(due, now + kShortestPause));
  return absl::OkStatus();
}

absl::Status Loader::SendBatch() {
  LG_RETURN_IF_ERROR(report_.status());
  report_.Progress(bytes_read_);
  return encoder_.empty() ? absl::OkStatus() : send_(encoder_.Take());
}

}  // namespace livegrid::cli
