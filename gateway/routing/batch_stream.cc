#include "gateway/routing/batch_stream.h"

#include "common/base/limits.h"

namespace livegrid::gateway {

BatchStream::BatchStream(Executor& executor, Router& router, Counters& counters, GuestPtr guest)
    : router_(router),
      counters_(counters),
      guest_(std::move(guest)),
      last_batch_(router.map().partitions.size()),
      answer_(executor, [this] { Answer(); }) {}

BatchStream::~BatchStream() {
  if (borrowed_ && pending_.empty()) router_.writes().ReturnWriter(*borrowed_);
}

// Even a client that never retries needs its batches kept in order when the gateway does.
Attempt BatchStream::Identify(const Attempt& given) {
  if (given.writer != WriterId{}) {
    return {guest_->rights().OwnWriter(given.writer), given.number, given.acknowledged, given.age};
  }
  if (borrowed_) {
    borrowed_->number = Next(borrowed_->number);
  } else {
    borrowed_ = router_.writes().BorrowWriter();
  }
  pending_.back().borrowed_number = borrowed_->number;
  return *borrowed_;
}

absl::StatusOr<RoutedWrite> BatchStream::Route(const Attempt& attempt, Buffer batch) {
  LG_RETURN_IF_ERROR(outage_);
  LG_RETURN_IF_ERROR(guest_->Check());
  LG_RETURN_IF_ERROR(CheckAttempt(attempt));
  if (batch.size() > limits::kBatchBytes) {
    return LimitExceeded("the batch has {} bytes, over the limit of {}", batch.size(),
                         limits::kBatchBytes);
  }
  LG_RETURN_IF_ERROR(guest_->account()->CheckRoomFor(batch.size()));
  LG_ASSIGN_OR_RETURN(WriteBatch decoded, WriteBatch::Decode(std::move(batch)));
  if (decoded.operations().size() > limits::kBatchOperations) {
    return LimitExceeded("the batch has {} operations, over the limit of {}",
                         decoded.operations().size(), limits::kBatchOperations);
  }
  LG_ASSIGN_OR_RETURN(std::vector<RowRules> rules, guest_->rights().RulesFor(decoded));
  absl::StatusOr<RoutedWrite> routed = RouteBatch(std::move(decoded), router_.map());
  if (!routed.ok()) return router_.VouchFor(routed.status());
  routed->work->rules = std::move(rules);
  routed->work->metered = guest_->account()->is_metered();
  for (const Refusal& refusal : routed->refusals) {
    if (absl::Status doubt = router_.VouchFor(refusal.cause); absl::IsUnavailable(doubt)) {
      return doubt;
    }
  }
  if (std::exchange(writer_, attempt.writer) != attempt.writer) {
    std::ranges::fill(last_batch_, BatchNumber{});
    answered_ = std::make_shared<BatchNumber>();
  }
  for (WriteRequest::Link& link : routed->links) {
    link.previous = std::exchange(last_batch_[Raw(link.partition)], attempt.number);
  }
  return routed;
}

void BatchStream::Send(const Attempt& given, Buffer batch,
                       Callback<absl::StatusOr<WriteOutcome>> done) {
  Pending& pending = pending_.emplace_back(Pending{std::move(done)});
  const Attempt attempt = Identify(given);
  const auto complete = [this, &pending](absl::StatusOr<WriteOutcome> outcome) {
    MergeOutcome(std::move(outcome), pending.result);
    holding_.Set(holding_.bytes() - pending.bytes);
    Count(pending.result);
    if (absl::IsUnavailable(pending.result.status())) outage_.Update(pending.result.status());
    pending.complete = true;
    answer_.Pull();
  };
  absl::StatusOr<RoutedWrite> routed = Route(attempt, std::move(batch));
  if (!routed.ok()) {
    complete(routed.status());
    return;
  }
  pending.result->refusals = std::move(routed->refusals);
  pending.sent = attempt;
  pending.bytes = routed->work->batch.bytes().size();
  holding_.Set(holding_.bytes() + pending.bytes);
  // The writer pays even if it has left meanwhile.
  router_.writes().Write(
      attempt, std::move(routed->work), routed->links,
      [payer = guest_->account(), &clock = router_.executor(),
       complete = lifetime_.Guard(complete)](absl::StatusOr<WriteOutcome> outcome) mutable {
        if (outcome.ok() && payer->is_metered()) payer->SpendOther(clock.Now(), outcome->cost);
        complete(std::move(outcome));
      },
      answered_);
}

void BatchStream::Count(const absl::StatusOr<WriteOutcome>& result) {
  if (!result.ok()) return counters_.CountError(result.status());
  counters_.Add(Counter::kRefusals, result->refusals.size());
  for (const Refusal& refusal : result->refusals) counters_.CountError(refusal.cause);
}

void BatchStream::Answer() {
  // A callback may destroy this stream.
  auto answer_one = lifetime_.Guard([this](bool& more) {
    if (pending_.empty() || !pending_.front().complete) return;
    Pending pending = std::move(pending_.front());
    pending_.pop_front();
    more = true;
    if (pending.sent && pending.sent->writer == writer_ && outage_.ok()) {
      *answered_ = pending.sent->number;
    }
    if (pending.borrowed_number) borrowed_->acknowledged = *pending.borrowed_number;
    if (pending.borrowed_number && pending.sent) {
      pending.result = WithoutRetry(std::move(pending.result));
    }
    pending.done(std::move(pending.result));
  });
  for (bool more = true; std::exchange(more, false);) answer_one(more);
}

}  // namespace livegrid::gateway
