#include "gateway/delivery/delivery.h"

#include <algorithm>

#include "common/base/limits.h"
#include "common/base/stride.h"

namespace livegrid::gateway {
namespace {

// Selected expressions are computed for all the rows of a batch, and a session's queue is checked
// against its limit only between batches.
constexpr size_t kMostBatchBytes = 512 * limits::kKiB;
// With many subscriptions each is out of the cache, so it is asked for this far ahead.
constexpr size_t kLookAhead = 32;

size_t UsualRowBytes(const Changes& changes) {
  size_t bytes = 0;
  for (const ColumnView& column : changes.after) {
    bytes += (sizeof(uint64_t) * column.type.width()) + (column.heap_size / changes.kinds.size());
  }
  return bytes;
}

}  // namespace

QueryIndex::Slice Delivery::FindMatches(TableQueries& table, const Changes& changes, uint32_t first,
                                        uint64_t least_work, const Convoy* source) {
  QueryIndex& index = table.index;
  meter_.Lap();
  QueryIndex::Slice slice = index.MatchFrom(changes, first, matches_);
  ChargeAudiences(table, source);
  for (Duration time = meter_.Lap();
       slice.end < changes.kinds.size() && WorkOf(slice.work, time / 4) < least_work &&
       (slice.end - first) * UsualRowBytes(changes) < kMostBatchBytes;
       time += meter_.Lap()) {
    const QueryIndex::Slice next = index.MatchFrom(changes, slice.end, more_matches_);
    ChargeAudiences(table, source);
    matches_.insert(matches_.end(), more_matches_.begin(), more_matches_.end());
    slice = {next.end, slice.candidates + next.candidates, slice.work + next.work};
  }
  counters_.Add(Counter::kCandidates, slice.candidates);
  return slice;
}

void Delivery::ChargeAudiences(const TableQueries& table, const Convoy* source) {
  for (const QueryCost& cost : table.index.costs()) {
    const std::span audience = table.audiences.Of(cost.query);
    Subscription& payer = *audience[meter_.Pick(audience.size())];
    payer.sink->Charge(payer, {.time = cost.time, .live = source == nullptr});
    if (cost.faults == 0) continue;
    for (Subscription* member : audience) {
      if (member->convoy == source) member->sink->Charge(*member, {.faults = cost.faults});
    }
  }
}

// Delivers those of `targets_` whose subscriptions are `wanted`.
template <typename Wanted>
void Delivery::Distribute(const Changes& changes, const Convoy* source, Wanted wanted) {
  if (targets_.empty()) return;
  meter_.Lap();
  hits_.resize(targets_.size());
  share_of_hit_.resize(targets_.size());
  shares_.clear();
  size_t count = 0;
  const uint32_t first = targets_.front().row;
  for (size_t i = 0; i < targets_.size(); ++i) {
    const Subscription* ahead =
        targets_[std::min(i + kLookAhead, targets_.size() - 1)].subscription;
    __builtin_prefetch(&ahead->projection);
    __builtin_prefetch(&ahead->every_change);
    const auto& [subscription, row, kind] = targets_[i];
    if (!wanted(*subscription)) continue;
    uint32_t& share = subscription->sink->delivery_share();
    if (share >= shares_.size() || shares_[share].sink != subscription->sink) {
      share = static_cast<uint32_t>(shares_.size());
      shares_.push_back({subscription->sink});
    }
    ++shares_[share].end;
    shares_[share].payer = subscription;
    share_of_hit_[count] = share;
    hits_[count++] = {subscription->projection.get(), subscription->id, row - first, kind,
                      subscription->every_change};
  }
  if (count == 0) return;
  hits_.resize(count);
  batch_.Set(changes, first, targets_.back().row + 1);
  if (shares_.size() > 1) SortBySink();
  GiveShares(source);
  if (!batch_.has_faults()) return;
  for (const auto& [subscription, row, kind] : targets_) {
    if (kind <= EventKind::kUpdate && wanted(*subscription) &&
        batch_.HasFault(*subscription->projection, row - first)) {
      subscription->sink->Charge(*subscription, {.faults = 1});
    }
  }
}

// A counting sort: each share's end starts at its beginning.
void Delivery::SortBySink() {
  uint32_t begin = 0;
  for (Share& share : shares_) begin += std::exchange(share.end, begin);
  sorted_.resize(hits_.size());
  for (size_t i = 0; i < hits_.size(); ++i) sorted_[shares_[share_of_hit_[i]].end++] = hits_[i];
  hits_.swap(sorted_);
}

// Sinks with the same hits were first hit by the same match, so they are usually neighbours.
void Delivery::GiveShares(const Convoy* source) {
  const auto hits_of = [&](size_t share) {
    return std::span<const Hit>(hits_)
        .first(shares_[share].end)
        .subspan(share == 0 ? 0 : shares_[share - 1].end);
  };
  for (size_t share = 0; share < shares_.size();) {
    const std::span hits = hits_of(share);
    size_t end = share + 1;
    while (end < shares_.size() && std::ranges::equal(hits, hits_of(end))) ++end;
    const bool is_shared = end - share > 1;
    if (is_shared) encoder_.Share(hits);
    Subscription& payer = *shares_[share + meter_.Pick(end - share)].payer;
    for (; share < end; ++share) shares_[share].sink->Take(batch_, hits, source);
    payer.sink->Charge(payer, {.time = meter_.Lap(), .live = source == nullptr});
    if (is_shared) encoder_.Share({});
  }
}

void Delivery::Deliver(const Changes& changes, std::span<const Match> matches, Resolve resolve,
                       const Convoy* source) {
  targets_.clear();
  for (const Match& match : matches) {
    Subscription* subscription = resolve(match.query);
    if (subscription != nullptr) targets_.push_back({subscription, match.row, match.kind});
  }
  Distribute(changes, source, [](const Subscription&) { return true; });
}

QueryIndex::Slice Delivery::MatchAndDeliver(QueryIndex& index, const Changes& changes,
                                            uint32_t first, uint32_t most_rows, Resolve resolve,
                                            const Convoy* source) {
  const QueryIndex::Slice slice = index.MatchFrom(changes, first, matches_, most_rows);
  counters_.Add(Counter::kCandidates, slice.candidates);
  for (const auto& [query, faults, time] : index.costs()) {
    if (Subscription* payer = resolve(query)) payer->sink->Charge(*payer, {time, faults});
  }
  Deliver(changes, matches_, resolve, source);
  return slice;
}

QueryIndex::Slice Delivery::MatchAndDeliver(TableQueries& table, const Changes& changes,
                                            uint32_t first, const Convoy* source,
                                            uint64_t least_work) {
  QueryIndex::Slice slice = FindMatches(table, changes, first, least_work, source);
  targets_.clear();
  for (size_t i = 0; i < matches_.size(); ++i) {
    table.audiences.Prefetch(matches_[std::min(i + kLookAhead, matches_.size() - 1)].query);
    const Match& match = matches_[i];
    if (targets_.size() >= most_targets_ && match.row != targets_.back().row) {
      slice.end = match.row;
      break;
    }
    const std::span audience = table.audiences.Of(match.query);
    for (Subscription* member : audience) targets_.push_back({member, match.row, match.kind});
    slice.work += audience.size() - 1;
  }
  Distribute(changes, source, [&](const Subscription& member) { return member.convoy == source; });
  return slice;
}

void Delivery::DeliverAll(TableQueries& table, const Changes& changes, const Convoy* source) {
  for (uint32_t row = 0; row < changes.kinds.size();) {
    row = MatchAndDeliver(table, changes, row, source).end;
  }
}

void Delivery::Encode(const Changes& changes, std::span<const Hit> hits, DeltaEncoder::Emit emit) {
  if (hits.empty()) return;
  batch_.Set(changes, 0, hits.back().row + 1);
  encoder_.Encode(batch_, hits, emit);
}

}  // namespace livegrid::gateway
