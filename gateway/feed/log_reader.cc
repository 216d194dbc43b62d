#include "gateway/feed/log_reader.h"

#include "common/base/limits.h"

namespace livegrid::gateway {
namespace {

constexpr auto kRetryDelay = std::chrono::milliseconds(50);

}  // namespace

void LogReader::Start(const std::shared_ptr<Read>& read, bool urgent) {
  if (urgent) {
    counters_.Add(Counter::kRepairs);
    Send(read);
  } else {
    waiting_.push_back(read);
    SendWaiting();
  }
}

void LogReader::SendWaiting() {
  for (; !waiting_.empty() && running_ < limits::kConcurrentLogReads; waiting_.pop_front()) {
    Send(waiting_.front());
  }
  waiting_gauge_.Set(waiting_.size());
}

void LogReader::Answer(const std::weak_ptr<Read>& read,
                       absl::StatusOr<std::vector<ChangeRecord>> records) {
  if (const std::shared_ptr<Read> still_wanted = read.lock()) {
    still_wanted->done(std::move(records));
  }
}

void LogReader::Send(const std::weak_ptr<Read>& read) {
  const std::shared_ptr<Read> wanted = read.lock();
  if (!wanted) return;
  ++running_;
  router_.ReadLog(wanted->request,
                  lifetime_.Guard([this, read](absl::StatusOr<std::vector<ChangeRecord>> records) {
                    --running_;
                    if (absl::IsUnavailable(records.status())) {
                      Executor& executor = router_.executor();
                      executor.PostAt(executor.Now() + kRetryDelay,
                                      [read] { Answer(read, std::vector<ChangeRecord>()); });
                    } else {
                      Answer(read, std::move(records));
                    }
                    SendWaiting();
                  }));
}

}  // namespace livegrid::gateway
