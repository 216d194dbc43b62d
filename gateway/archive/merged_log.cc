#include "gateway/archive/merged_log.h"

#include <algorithm>
#include <utility>

#include "common/base/limits.h"

namespace livegrid::gateway {
namespace {

constexpr auto kRetryDelay = std::chrono::milliseconds(100);
constexpr size_t kHeldBytes = 4 * limits::kMiB;  // Of all partitions, and a record more of each.

}  // namespace

MergedLog::MergedLog(Router& router, Time since, Time until, Trigger& wake)
    : router_(router), since_(since), until_(until), wake_(wake), history_(router.map().history) {
  router.Heads(lifetime_.Guard([this](const absl::StatusOr<Position>& heads) { Start(heads); }));
}

void MergedLog::Start(const absl::StatusOr<Position>& heads) {
  wake_.Pull();
  error_ = heads.status();
  if (!heads.ok()) return;
  started_ = true;
  for (const PartitionId id : router_.AllPartitions()) sources_.push_back({{id, {}, (*heads)[id]}});
  for (Source& source : sources_) Offer(source);
}

void MergedLog::Offer(Source& source) {
  if (!source.records.empty()) {
    const Time next = source.records.front().time();
    if (next < until_) by_time_.emplace(next, source.rest.partition);
  } else if (source.rest.after < source.rest.last) {
    if (starved_++ == 0) deadline_ = router_.executor().Now() + limits::kReadPatience;
    to_read_.push_back(source.rest.partition);
    ReadMore();
  }
}

std::optional<ChangeRecord> MergedLog::Take() {
  if (starved_ > 0 || by_time_.empty()) return std::nullopt;
  Source& source = sources_[Raw(by_time_.top().second)];
  by_time_.pop();
  ChangeRecord record = std::move(source.records.front());
  source.records.pop_front();
  Offer(source);
  return record;
}

void MergedLog::ReadMore() {
  while (!to_read_.empty() && reading_ < limits::kConcurrentLogReads) {
    Source& source = sources_[Raw(to_read_.front())];
    to_read_.pop_front();
    ++reading_;
    LogRequest request{.ranges = {source.rest}, .max_bytes = kHeldBytes / sources_.size()};
    if (source.rest.after == Sequence{}) request.since = since_;
    router_.ReadLog(request, lifetime_.Guard([this, &source](auto records) {
      --reading_;
      OnRead(source, std::move(records));
    }));
  }
}

void MergedLog::OnRead(Source& source, absl::StatusOr<std::vector<ChangeRecord>> records) {
  const Time now = router_.executor().Now();
  if (router_.map().history != history_) {
    records = Aborted("the grid has been recovered or restored");
  }
  if (now < deadline_ && absl::IsUnavailable(records.status())) {
    to_read_.push_back(source.rest.partition);
    return retry_.PullAt(now + kRetryDelay);
  }
  wake_.Pull();
  if (absl::IsOutOfRange(records.status())) {
    records = OutOfRange("{} meanwhile; ask again, from a later time", Message(records.status()));
  }
  error_.Update(WithContext("the history could not be read to its end", records.status()));
  if (!records.ok()) return;

  if (source.rest.after == Sequence{}) {
    trimmed_ |= records->empty() ||
                (records->front().sequence() > Sequence{1} && records->front().time() >= since_);
  }
  source.rest.after = records->empty() ? source.rest.last : records->back().sequence();
  for (ChangeRecord& record : *records) {
    if (record.time() >= since_) source.records.push_back(std::move(record));
  }
  --starved_;
  Offer(source);
  ReadMore();
}

}  // namespace livegrid::gateway
