#include "lvc-node/replication/catch_up.h"

#include <algorithm>
#include <utility>

#include "lvc-node/helper.h"

namespace livegrid::node {
namespace {

constexpr Duration kFirstRetry = std::chrono::milliseconds(5);
constexpr Duration kLongestRetry = std::chrono::milliseconds(200);

size_t BytesOf(std::span<const ChangeRecord> records, std::span<const Buffer> pieces = {}) {
  size_t bytes = 0;
  for (const ChangeRecord& record : records) bytes += record.bytes().size();
  for (const Buffer& piece : pieces) bytes += piece.size();
  return bytes;
}

}  // namespace

// A callback that runs `step` with the follower, if this is not over by then.
template <typename Step>
auto CatchUp::Then(Step step) {
  return lifetime_.Guard([this, step = std::move(step)](auto&&... answer) mutable {
    if (Follower* follower = FindFollower()) {
      step(*follower, std::forward<decltype(answer)>(answer)...);
    }
  });
}

CatchUp::CatchUp(Shared& shared, Tenure tenure, Follower& follower)
    : shared_(shared), tenure_(tenure), node_(follower.node), id_(Next(shared.last_id)) {
  follower.catch_up = shared.last_id = id_;
  Align();
}

Follower* CatchUp::FindFollower() const {
  return over_ ? nullptr : shared_.replicas.FindFollower(tenure_, node_, id_);
}

bool CatchUp::IsOver() const { return FindFollower() == nullptr; }

// It gives up on a step that is overdue: a node with a hung disk still answers pings.
void CatchUp::Tend() {
  Follower* follower = FindFollower();
  if (follower == nullptr) return;
  if (awaits_turn_ && HoldsUpWrites(*follower)) {
    awaits_turn_ = false;
    return Advance(*follower);
  }
  if (!due_ || shared_.context.loop.Now() < *due_) return;
  follower->state = Follower::State::kUnaligned;
  over_ = true;
}

void CatchUp::Align() {
  const EpochHistory epochs = replica().Epochs();
  peer().Align({tenure_, {epochs.starts().begin(), epochs.starts().end()}, replica().logged()},
               Then([this](Follower& follower, const absl::StatusOr<AlignResponse>& answer) {
                 answer.ok() ? OnAligned(follower, *answer) : Retry();
               }));
}

void CatchUp::OnAligned(Follower& follower, const AlignResponse& answer) {
  if (answer.verdict == AlignResponse::Verdict::kAhead) {
    follower.state = Follower::State::kAhead;
    over_ = true;
    return;
  }
  if (answer.head > replica().logged()) return Retry();
  diverged_ = answer.verdict == AlignResponse::Verdict::kDiverged;
  if (diverged_) {
    shared_.context.cluster->say(
        {fmt::format("partition {}: a replica outside the in-sync set has committed records that "
                     "this primary lacks, and loses them to a copy",
                     Raw(replica().id())),
         /*is_trouble=*/true});
  }
  follower.durable = diverged_ ? Sequence{} : answer.head;
  Advance(follower);
}

void CatchUp::Retry() {
  EndTransfer();
  FindFollower()->state = Follower::State::kUnaligned;
  retry_delay_ = std::clamp(2 * retry_delay_, kFirstRetry, kLongestRetry);
  Executor& loop = shared_.context.loop;
  loop.PostAt(loop.Now() + retry_delay_, Then([this](Follower& /*follower*/) { Align(); }));
}

// The tables in memory are sound, so they can take the place of a damaged file.
void CatchUp::NoteUnreadable(const absl::Status& cause) const {
  shared_.context.ReportFault("send a replica", cause);
  if (absl::IsDataLoss(cause)) replica().NoteDamage();
}

// Transfers.

bool CatchUp::HoldsUpWrites(const Follower& follower) const {
  return follower.awaited() || replica().lead()->stalled();
}

bool CatchUp::BeginTransfer(Follower& follower) {
  if (due_) return true;
  if (!HoldsUpWrites(follower)) {
    if (shared_.transfers >= limits::kTransfers) return false;
    ++shared_.transfers;
    holds_turn_ = true;
  }
  due_ = shared_.context.loop.Now() + limits::kTransferSilence;
  paced_through_ = replica().durable();
  follower.state = Follower::State::kCatchingUp;
  return true;
}

void CatchUp::EndTransfer() {
  if (std::exchange(holds_turn_, false)) {
    --shared_.transfers;
    for (Task& next : std::exchange(shared_.waiting, {})) {
      shared_.context.loop.Post(std::move(next));
    }
  }
  due_.reset();
  source_.reset();
}

void CatchUp::AwaitTurn() {
  awaits_turn_ = true;
  shared_.waiting.emplace_back(Then([this](Follower& follower) {
    if (std::exchange(awaits_turn_, false)) Advance(follower);
  }));
}

// Returns when the next step may go. What writes are waiting for is never held back.
Time CatchUp::Pace(const Follower& follower, size_t bytes) {
  const Time now = shared_.context.loop.Now();
  if (HoldsUpWrites(follower)) return now;
  const std::chrono::duration<double> cost(static_cast<double>(bytes) /
                                           shared_.context.cluster->copy_bytes_per_second);
  return shared_.paced_until =
             std::max(shared_.paced_until, now) + std::chrono::ceil<Duration>(cost);
}

// The log.

void CatchUp::Advance(Follower& follower) {
  if (!diverged_ && follower.durable >= replica().tail_start()) {
    follower.state = Follower::State::kLive;
    follower.sent = follower.durable;
    follower.asked = Round{};
    if (!follower.in_sync) follower.silent_beats = 0;
    over_ = true;
    return shared_.on_over.Pull();
  }
  if (!BeginTransfer(follower)) return AwaitTurn();
  if (diverged_) return BeginCopy(follower);

  const NodeContext& context = shared_.context;
  auto read = Then([this](const Follower& wanting, Records records) {
    if (absl::IsOutOfRange(records.status())) return BeginCopy(wanting);
    if (absl::IsDataLoss(records.status()) && wanting.durable < replica().damaged_through()) {
      return BeginCopy(wanting);
    }
    if (!records.ok()) NoteUnreadable(records.status());
    if (!records.ok() || records->empty()) return Retry();
    SendRecords(wanting, *std::move(records));
  });
  OnHelper(
      context,
      [&journal = context.journal, partition = tenure_.partition, after = follower.durable,
       last = replica().durable(), max_bytes = context.tuning.log_pass_bytes] {
        return journal.Read(partition, after, last, max_bytes);
      },
      std::move(read));
}

void CatchUp::SendRecords(const Follower& follower, std::vector<ChangeRecord> records) {
  const Sequence last = records.back().sequence();
  const Time next = last <= paced_through_ ? Pace(follower, BytesOf(records)) : Time();
  AppendRequest request{.bulk = true};
  request.parts.push_back({tenure_, replica().committed(), std::move(records)});
  peer().Append(
      std::move(request),
      Then([this, last, next](Follower& same, const absl::StatusOr<AppendResponse>& answer) {
        if (!answer.ok() || answer->accepted != std::vector<uint8_t>{1}) return Retry();
        same.durable = last;
        At(next, Then([this](Follower& still) { Advance(still); }));
      }));
}

// A copy.

// It wipes the follower, which must therefore be out of the in-sync set first.
void CatchUp::BeginCopy(const Follower& follower) {
  if (follower.awaited() || replica().needs_checkpoint()) return Retry();
  source_ = std::make_shared<CopySource>(shared_.context.journal, tenure_,
                                         replica().damaged_through().value_or(Sequence{}));
  ReadCopyStep();
}

void CatchUp::ReadCopyStep() {
  using Request = absl::StatusOr<CopyRequest>;
  const NodeContext& context = shared_.context;
  auto read = Then([this](const Follower& follower, Request request) {
    if (request.ok()) return SendCopyStep(follower, *std::move(request));
    if (absl::IsOutOfRange(request.status())) {
      shared_.context.cluster->say(
          {fmt::format("partition {}: its copy starts again, since the journal was trimmed under "
                       "it; raise --move-rate or --journal-size",
                       Raw(tenure_.partition)),
           /*is_trouble=*/true});
    } else if (absl::IsDataLoss(request.status())) {
      NoteUnreadable(request.status());
    }
    Retry();
  });
  OnHelper(
      context,
      [source = source_, max_bytes = context.tuning.log_pass_bytes] {
        return source->Next(max_bytes);
      },
      std::move(read));
}

void CatchUp::SendCopyStep(const Follower& follower, CopyRequest request) {
  const Time next = Pace(follower, BytesOf(request.records, request.pieces));
  const bool last = request.step == CopyRequest::Step::kFinish;
  peer().Copy(std::move(request),
              Then([this, next, last](Follower& /*follower*/, const absl::Status& status) {
                if (!status.ok()) return Retry();
                if (!last) return At(next, Then([this](Follower& /*same*/) { ReadCopyStep(); }));
                shared_.context.counters.Add(Counter::kCopies);
                source_.reset();
                Align();
              }));
}

void CatchUp::At(Time when, Task task) {
  Executor& loop = shared_.context.loop;
  due_ = std::max(when, loop.Now()) + limits::kTransferSilence;
  when > loop.Now() ? loop.PostAt(when, std::move(task)) : task();
}

}  // namespace livegrid::node
