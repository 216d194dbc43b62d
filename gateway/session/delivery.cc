#include "gateway/session/delivery.h"

namespace livegrid::gateway {
namespace {

// Selected expressions are computed for all the rows of a batch.
constexpr uint32_t kMostRows = 8192;

}  // namespace

QueryIndex::Slice Delivery::MatchAndDeliver(QueryIndex& index, const Changes& changes,
                                            uint32_t first, Resolve resolve, const Convoy* source,
                                            uint64_t least_work) {
  QueryIndex::Slice slice = index.MatchFrom(changes, first, matches_);
  while (slice.end < changes.kinds.size() && slice.end - first < kMostRows &&
         slice.work < least_work) {
    const QueryIndex::Slice next = index.MatchFrom(changes, slice.end, more_matches_);
    matches_.insert(matches_.end(), more_matches_.begin(), more_matches_.end());
    slice = {next.end, slice.candidates + next.candidates, slice.work + next.work};
  }
  counters_.Add(Counter::kCandidates, slice.candidates);
  Deliver(changes, matches_, resolve, source);
  return slice;
}

void Delivery::DeliverAll(TableQueries& table, const Changes& changes, const Convoy* source) {
  const auto on_source = [&](QueryId query) {
    Subscription* subscription = table.by_query[Raw(query)];
    return subscription->convoy == source ? subscription : nullptr;
  };
  for (uint32_t row = 0; row < changes.kinds.size();) {
    row = MatchAndDeliver(table.index, changes, row, on_source, source).end;
  }
}

void Delivery::Deliver(const Changes& changes, std::span<const Match> matches, Resolve resolve,
                       const Convoy* source) {
  hits_.clear();
  share_of_hit_.clear();
  shares_.clear();
  for (const Match& match : matches) {
    const Subscription* subscription = resolve(match.query);
    if (subscription == nullptr) continue;
    uint32_t& share = subscription->sink->delivery_share();
    if (share >= shares_.size() || shares_[share].sink != subscription->sink) {
      share = static_cast<uint32_t>(shares_.size());
      shares_.push_back({subscription->sink});
    }
    ++shares_[share].end;
    share_of_hit_.push_back(share);
    hits_.push_back({subscription->projection.get(), subscription->id,
                     match.row - matches.front().row, match.kind, subscription->every_change});
  }
  if (hits_.empty()) return;
  batch_.Set(changes, matches.front().row, matches.back().row + 1);

  if (shares_.size() > 1) {
    // A counting sort: each share's end starts at its beginning.
    uint32_t begin = 0;
    for (Share& share : shares_) begin += std::exchange(share.end, begin);
    sorted_.resize(hits_.size());
    for (size_t i = 0; i < hits_.size(); ++i) sorted_[shares_[share_of_hit_[i]].end++] = hits_[i];
    hits_.swap(sorted_);
  }
  uint32_t begin = 0;
  for (const Share& share : shares_) {
    share.sink->Take(
        batch_, std::span(hits_).first(share.end).subspan(std::exchange(begin, share.end)), source);
  }
}

void Delivery::Encode(const Changes& changes, std::span<const Hit> hits, DeltaEncoder::Emit emit) {
  if (hits.empty()) return;
  batch_.Set(changes, 0, hits.back().row + 1);
  encoder_.Encode(batch_, hits, emit);
}

}  // namespace livegrid::gateway
