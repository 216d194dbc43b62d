#include "gateway/routing/write_router.h"

#include <algorithm>
#include <utility>

#include "common/base/limits.h"

namespace livegrid::gateway {
namespace {

constexpr Duration kFirstDelay = std::chrono::milliseconds(2);
constexpr Duration kLongestDelay = std::chrono::milliseconds(50);

}  // namespace

absl::Status CheckAttempt(const Attempt& attempt) {
  if (attempt.writer == WriterId{} || attempt.number > attempt.acknowledged) {
    return absl::OkStatus();
  }
  return InvalidArgument("a write with a writer id needs a number above {}, not {}",
                         Raw(attempt.acknowledged), Raw(attempt.number));
}

absl::StatusOr<WriteOutcome> WithoutRetry(absl::StatusOr<WriteOutcome> outcome) {
  if (!absl::IsUnavailable(outcome.status())) return outcome;
  return OutcomeUnknown("outcome unknown: the write may have been applied, wholly or in part: {}",
                        Message(outcome.status()));
}

WriteRouter::WriteRouter(Executor& executor, const Primaries& primaries, Counters& counters,
                         uint64_t seed)
    : executor_(executor),
      primaries_(primaries),
      counters_(counters),
      is_parked_(primaries.map()->partitions.size()),
      resend_(executor, [this] { Resend(); }),
      random_(seed) {}

Attempt WriteRouter::BorrowWriter() {
  if (spare_writers_.empty()) return {WriterId{random_() | 1}, BatchNumber{1}};
  const Attempt attempt = spare_writers_.back();
  spare_writers_.pop_back();
  return attempt;
}

void WriteRouter::ReturnWriter(const Attempt& last) {
  if (spare_writers_.size() == limits::kSpareWriters) return;
  spare_writers_.push_back({last.writer, Next(last.number), last.number});
}

void WriteRouter::Write(Attempt attempt, std::shared_ptr<const WriteWork> work,
                        std::span<const WriteRequest::Link> links,
                        Callback<absl::StatusOr<WriteOutcome>> done,
                        std::shared_ptr<const BatchNumber> answered) {
  if (links.empty()) return PostingTo(executor_, std::move(done))(WriteOutcome());
  if (attempt.writer == WriterId{}) {
    attempt = BorrowWriter();
    done = [this, attempt, done = std::move(done)](absl::StatusOr<WriteOutcome> outcome) mutable {
      ReturnWriter(attempt);
      done(WithoutRetry(std::move(outcome)));
    };
  }
  const Time now = executor_.Now();
  const auto write = std::make_shared<Pending>(
      Pending{.serial = ++last_serial_,
              .request = {.writer = attempt.writer,
                          .number = attempt.number,
                          .acknowledged = attempt.acknowledged,
                          .first_sent = now - std::max(attempt.age, Duration::zero()),
                          .work = std::move(work)},
              .answered = std::move(answered),
              .started = now,
              .done = std::move(done),
              .links_left = links.size()});
  Send(write, links);
}

void WriteRouter::Send(const std::shared_ptr<Pending>& write,
                       std::span<const WriteRequest::Link> links) {
  const auto is_parked = [&](const auto& link) { return is_parked_[Raw(link.partition)]; };
  for (auto& [node, share] : primaries_.Split(links, &WriteRequest::Link::partition)) {
    if (!parked_.empty() && std::ranges::any_of(share, is_parked)) {
      Park(write, share);
      continue;
    }
    WriteRequest request = write->request;
    request.map_version = primaries_.map()->version;
    request.links = share;
    for (WriteRequest::Link& link : request.links) {
      if (write->answered && link.previous <= *write->answered) link.previous = BatchNumber{};
    }
    auto answered = [this, write, share = std::move(share)](absl::StatusOr<WriteOutcome> part) {
      if (absl::IsUnavailable(part.status())) {
        if (executor_.Now() < write->started + limits::kPrimaryPatience) return Park(write, share);
        std::vector<PartitionId> partitions(share.size());
        std::ranges::transform(share, partitions.begin(), &WriteRequest::Link::partition);
        part = Unserved(std::move(partitions), part.status());
      }
      MergeOutcome(std::move(part), write->outcome);
      write->links_left -= share.size();
      if (write->links_left > 0) return;
      counters_.Observe(Latency::kWrite, executor_.Now() - write->started);
      write->done(std::move(write->outcome));
    };
    primaries_.Find(node).Write(std::move(request), lifetime_.Guard(std::move(answered)));
  }
}

void WriteRouter::Park(const std::shared_ptr<Pending>& write,
                       std::span<const WriteRequest::Link> links) {
  if (parked_.empty()) {
    const Time now = executor_.Now();
    const bool again = now < last_resend_ + (2 * kLongestDelay);
    delay_ = again ? std::min(2 * delay_, kLongestDelay) : kFirstDelay;
    resend_.PullAt(now + delay_);
  }
  parked_.try_emplace(write->serial, write);
  parked_gauge_.Set(parked_.size());
  for (const WriteRequest::Link& link : links) {
    write->parked.push_back(link);
    is_parked_[Raw(link.partition)] = true;
  }
}

void WriteRouter::Resend() {
  if (parked_.empty()) return;
  last_resend_ = executor_.Now();
  is_parked_.assign(is_parked_.size(), false);
  counters_.Add(Counter::kResends, parked_.size());
  parked_gauge_.Set(0);
  for (const auto& [serial, write] : std::exchange(parked_, {})) {
    Links links = std::exchange(write->parked, {});
    std::ranges::sort(links, {}, &WriteRequest::Link::partition);
    Send(write, links);
  }
}

}  // namespace livegrid::gateway
