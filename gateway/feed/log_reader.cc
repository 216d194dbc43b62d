#include "gateway/feed/log_reader.h"

#include "common/base/limits.h"

namespace livegrid::gateway {
namespace {

constexpr auto kRetryDelay = std::chrono::milliseconds(50);

}  // namespace

void LogReader::Start(const std::shared_ptr<Read>& read, bool urgent) {
  if (urgent) {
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
}

void LogReader::Send(const std::weak_ptr<Read>& read) {
  const std::shared_ptr<Read> wanted = read.lock();
  if (!wanted) return;
  ++running_;
  router_.ReadLog(wanted->request,
                  lifetime_.Guard([this, read](absl::StatusOr<std::vector<ChangeRecord>> records) {
                    --running_;
                    if (absl::IsUnavailable(records.status())) {
                      executor_.PostAt(executor_.Now() + kRetryDelay,
                                       lifetime_.Guard([this, read] { Send(read); }));
                    } else if (const std::shared_ptr<Read> still_wanted = read.lock()) {
                      still_wanted->done(std::move(records));
                    }
                    SendWaiting();
                  }));
}

}  // namespace livegrid::gateway
