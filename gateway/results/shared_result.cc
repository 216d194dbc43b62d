#include "gateway/results/shared_result.h"

#include <algorithm>

#include "gateway/hub/hub.h"
#include "gateway/results/result_rows.h"
#include "gateway/session/subscription_set.h"

namespace livegrid::gateway {
namespace {

constexpr uint64_t kFewRows = 1000;

}  // namespace

SharedResult::SharedResult(Hub& hub, uint64_t number, const ResultReader& first,
                           const ResultShape& shape, bool again)
    : hub_(hub),
      input_{.table = first.subscription.table,
             .projection = first.subscription.table->projections.OfInputs(shape.inputs),
             .sink = this,
             .condition = std::make_shared<const Expression>(first.plan->condition)},
      family_(hub.results().FamilyOf(shape)),
      result_(*first.plan, hub.context().limits.result_bytes),
      payers_(*hub.context().commons->accounts.whole()),
      has_window_(first.plan->window.has_value()),
      number_(number),
      name_(shape.fingerprint) {
  input_.Index();
  ++input_.table->results;
  hub_.waves().Add(input_, again);
  hub_.counters().Add(Counter::kResults);
}

SharedResult::~SharedResult() {
  if (input_.convoy != nullptr) input_.convoy->Remove(input_);
  input_.Unindex();
  --input_.table->results;
  hub_.counters().Subtract(Counter::kResults);
  hub_.counters().Subtract(Counter::kResultBytes, counted_bytes_);
}

uint64_t SharedResult::serial() const { return Waves::kResultsSerial; }

// Readers.

void SharedResult::Await(ResultReader& reader) {
  reader.awaited = this;
  payers_.Add(reader.owner.account());
  awaiting_[reader.subscription.key()] = &reader;
  if (input_.on_feed()) hub_.results().SeatSoon(reader);
}

void SharedResult::StopAwaiting(ResultReader& reader) {
  Unlist(reader);
  hub_.results().TendSoon(*this);
}

void SharedResult::Unlist(ResultReader& reader) {
  reader.awaited = nullptr;
  charged_ = nullptr;
  payers_.Remove(*reader.owner.account());
  awaiting_.erase(reader.subscription.key());
  if (awaiting_.empty()) result_.StopPreparing();
}

void SharedResult::StopReading(ResultReader& reader) {
  reader.reading = nullptr;
  charged_ = nullptr;
  payers_.Remove(*reader.owner.account());
  open_windows_.at(windows_.at(reader.window)).readers.erase(reader.subscription.key());
  hub_.results().TendSoon(*this);
}

std::vector<ResultReader*> SharedResult::AllReaders() const {
  Readers all = awaiting_;
  for (const auto& [id, open] : open_windows_) all.insert(open.readers.begin(), open.readers.end());
  std::vector<ResultReader*> readers;
  for (const auto& [key, reader] : all) readers.push_back(reader);
  return readers;
}

bool SharedResult::Tend() {
  if (!failure_.ok()) End(input_, failure_);
  if (std::exchange(has_grown_, false)) {
    // All are judged before any is ended, since a user's account is relieved by its last reader.
    std::vector<std::pair<ResultReader*, absl::Status>> verdicts;
    for (ResultReader* reader : AllReaders()) {
      verdicts.emplace_back(reader, reader->owner.account()->CheckMemory());
    }
    for (const auto& [reader, memory] : verdicts) {
      if (!memory.ok()) reader->owner.End(reader->subscription, memory);
    }
  }
  absl::erase_if(open_windows_, [&](const auto& entry) {
    if (!entry.second.readers.empty()) return false;
    if (input_.on_feed()) result_.Close(entry.first);
    windows_.erase(entry.second.window);
    return true;
  });
  return !awaiting_.empty() || !open_windows_.empty();
}

bool SharedResult::Seat(ResultReader& reader) {
  const Window window = reader.plan->window.value_or(Window());
  const absl::StatusOr<bool> is_sorted = result_.Prepare(window);
  if (!is_sorted.ok()) {
    reader.owner.End(reader.subscription, is_sorted.status());
  } else if (*is_sorted) {
    SendWindow(reader, window);
  } else {
    hub_.Wake();
    return false;
  }
  return true;
}

void SharedResult::SendWindow(ResultReader& reader, Window window) {
  // The rows are queued all at once.
  if (reader.owner.sender().AreAllQueuesFull() && std::min(total_, window.limit) > kFewRows) {
    return reader.owner.End(
        reader.subscription,
        LimitExceeded(
            "the result's rows cannot be sent while all queues are over their limit of {} bytes",
            hub_.context().limits.all_queues_bytes));
  }
  const auto [known, is_new] = windows_.try_emplace(window);
  if (is_new) known->second = result_.Open(window);
  const WindowId id = known->second;
  open_windows_[id].window = window;

  reader.owner.sender().Settle();
  if (reader.reading == nullptr) {
    result_.Read(id, [&](WindowId, const Changes& rows, std::span<const EventKind>) {
      SendRows(reader, rows, hub_.delivery());
    });
  } else {
    SendDifference(reader, id);
    reader.reading->StopReading(reader);
  }
  payers_.Add(reader.owner.account());
  Unlist(reader);
  open_windows_[id].readers[reader.subscription.key()] = &reader;
  reader.reading = this;
  reader.window = window;
  reader.total = has_window_ ? std::optional(total_) : std::nullopt;
  reader.owner.Join(reader.subscription);
}

void SharedResult::SendDifference(ResultReader& reader, WindowId window) {
  MergeBuffer difference;
  const auto merge = [&](SharedResult& from, WindowId id, EventKind kind) {
    from.result_.Read(id, [&](WindowId, const Changes& rows, std::span<const EventKind> events) {
      for (const Hit& hit : HitsOnAll(reader, events.size(), kind)) difference.Add(rows, hit);
    });
  };
  merge(*reader.reading, reader.reading->windows_.at(reader.window), EventKind::kFiltered);
  merge(*this, window, EventKind::kAdd);
  difference.Drain(hub_.delivery(),
                   [&](Buffer deltas) { reader.owner.sender().Push(std::move(deltas), nullptr); });
}

// Changes.

void SharedResult::Take(ChangeBatch& batch, std::span<const Hit> hits, const Convoy* source) {
  if (source == nullptr && !std::exchange(changed_, true)) hub_.results().PassOnLater(*this);
  if (!failure_.ok()) return;
  if (charged_ != nullptr) SubscriptionSet::PrefetchCharge(*charged_);
  std::vector<Match>& matches = hub_.results().scratch().matches;
  matches.clear();
  for (const Hit& hit : hits) matches.push_back({.row = hit.row, .kind = hit.kind});
  const Changes& inputs = batch.Load(*input_.projection);
  results::ChangeMemo& memo = hub_.results().scratch().memo;
  memo.Select(input_.projection->batch, family_.get());
  failure_ = result_.Apply(inputs, matches, family_.use_count() > 1 ? &memo : nullptr);
  if (!failure_.ok()) hub_.results().TendSoon(*this);
  if (source != nullptr) CheckGrowth();
}

void SharedResult::CheckGrowth() {
  if (!payers_.Track(result_.bytes())) return;
  has_grown_ = true;
  hub_.results().TendSoon(*this);
}

Subscription* SharedResult::AnyReader() const {
  for (const auto& [id, open] : open_windows_) {
    if (!open.readers.empty()) return &open.readers.begin()->second->subscription;
  }
  return awaiting_.empty() ? nullptr : &awaiting_.begin()->second->subscription;
}

bool SharedResult::IsPaused() const {
  if (!payers_.ArePaused(hub_.executor().Now())) return false;
  hub_.WakeSoon();
  return true;
}

// One reader pays for all, and the next if that one is ended for it.
void SharedResult::Charge(Subscription& /*input*/, const Cost& cost) {
  if (charged_ == nullptr) charged_ = AnyReader();
  if (charged_ != nullptr)
    charged_->sink->Charge(*charged_, {.time = cost.time, .live = cost.live});
  CountFaults(cost.faults);
}

void SharedResult::CountFaults(uint32_t faults) {
  if (faults == 0) return;
  for (ResultReader* reader : AllReaders()) {
    reader->owner.Charge(reader->subscription, {.faults = faults});
  }
}

void SharedResult::PassOnChanges() {
  changed_ = false;
  if (charged_ != nullptr) SubscriptionSet::PrefetchCharge(*charged_);
  const uint64_t told = total_;
  Flush();
  if (!failure_.ok()) {
    hub_.results().events().Deliver();
    return End(input_, failure_);
  }
  if (!has_window_ || total_ == told) return;
  // A reader whose session is full leaves meanwhile, and takes others with it.
  std::vector<ResultReader*>& readers = hub_.results().scratch().readers;
  readers.clear();
  for (const auto& [id, open] : open_windows_) {
    for (const auto& [key, reader] : open.readers) readers.push_back(reader);
  }
  for (ResultReader* reader : readers) {
    if (reader->reading != this) continue;
    reader->total = total_;
    reader->owner.ChangeTotal(reader->subscription, told, total_);
  }
}

void SharedResult::Flush() {
  if (!failure_.ok()) return;
  failure_ = result_.Flush([&](WindowId id, const Changes& rows, std::span<const EventKind> kinds) {
    hub_.results().events().Add(*this, open_windows_.at(id).readers, rows, kinds);
  });
  if (!failure_.ok()) return;
  total_ = result_.total();
  CountFaults(result_.TakeFaults());
  if (const size_t bytes = result_.bytes(); bytes != counted_bytes_) {
    hub_.counters().Add(Counter::kResultBytes, bytes - std::exchange(counted_bytes_, bytes));
    CheckGrowth();
  }
}

// The input's course.

void SharedResult::Join(Subscription& /*input*/) {
  input_.convoy->Remove(input_);
  Flush();
  for (const auto& [key, reader] : awaiting_) hub_.results().SeatSoon(*reader);
  hub_.results().TendSoon(*this);
}

void SharedResult::Retire() {
  if (input_.convoy != nullptr) input_.convoy->Remove(input_);
  input_.Unindex();
  hub_.results().Unshare(*this);
}

void SharedResult::RestartIfOnFeed(const absl::Status& cause) {
  if (input_.on_feed()) Restart(input_, cause);
}

void SharedResult::Restart(Subscription& /*input*/, const absl::Status& cause) {
  Retire();
  for (ResultReader* reader : AllReaders()) reader->owner.Restart(reader->subscription, cause);
}

void SharedResult::End(Subscription& /*input*/, const absl::Status& cause) {
  Retire();
  for (ResultReader* reader : AllReaders()) reader->owner.End(reader->subscription, cause);
}

}  // namespace livegrid::gateway
