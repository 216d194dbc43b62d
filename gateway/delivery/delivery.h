#pragma once

#include <absl/functional/function_ref.h>

#include <span>
#include <vector>

#include "common/base/counters.h"
#include "common/base/tuning.h"
#include "common/query/index/cost_meter.h"
#include "common/query/index/query_index.h"
#include "gateway/delivery/delta_encoder.h"
#include "gateway/delivery/subscription.h"

namespace livegrid::gateway {

// The last step for snapshots, replayed records, live ones and results alike: sorts matches by sink
// and gives each sink its hits. Sinks whose hits are the same share their bytes. Each is charged
// for the time that its hits and their matching took. There is one batch at a time, so no call may
// be made inside another.
class Delivery {
 public:
  // The subscription that takes a query's matches, or null.
  using Resolve = absl::FunctionRef<Subscription*(QueryId)>;

  Delivery(const Executor& clock, const Tuning& tuning, Counters& counters)
      : counters_(counters),
        meter_(&clock),
        most_targets_(4 * tuning.turn_work),
        encoder_(tuning.deltas_bytes, counters) {}

  // `matches` are in order of row. `source` is null for the live feed.
  void Deliver(const Changes& changes, std::span<const Match> matches, Resolve resolve,
               const Convoy* source);
  // Matches a slice of `changes` from `first` and delivers it.
  QueryIndex::Slice MatchAndDeliver(QueryIndex& index, const Changes& changes, uint32_t first,
                                    uint32_t most_rows, Resolve resolve, const Convoy* source);
  // The same, for those of the table's subscriptions that are on `source`, which its work counts
  // too. Until it has done `least_work`, it takes a few slices together.
  QueryIndex::Slice MatchAndDeliver(TableQueries& table, const Changes& changes, uint32_t first,
                                    const Convoy* source, uint64_t least_work = 0);
  // Matches and delivers all of `changes`, for those of the table's subscriptions that are on
  // `source`.
  void DeliverAll(TableQueries& table, const Changes& changes, const Convoy* source);

  // For events that are already one session's own. `hits` are on rows of `changes`, in order.
  void Encode(const Changes& changes, std::span<const Hit> hits, DeltaEncoder::Emit emit);
  // For a sink, in Take.
  DeltaEncoder& encoder() { return encoder_; }

 private:
  struct Target {
    Subscription* subscription = nullptr;
    uint32_t row = 0;
    EventKind kind = EventKind::kAdd;
  };
  struct Share {
    Sink* sink = nullptr;
    uint32_t end = 0;               // Of its hits.
    Subscription* payer = nullptr;  // That of the last, which is as good as a random one.
  };

  QueryIndex::Slice FindMatches(TableQueries& table, const Changes& changes, uint32_t first,
                                uint64_t least_work, const Convoy* source);
  void ChargeAudiences(const TableQueries& table, const Convoy* source);
  template <typename Wanted>
  void Distribute(const Changes& changes, const Convoy* source, Wanted wanted);
  void SortBySink();
  void GiveShares(const Convoy* source);

  Counters& counters_;
  CostMeter meter_;
  size_t most_targets_;  // Of a batch, apart from those of its last row.
  ChangeBatch batch_;
  DeltaEncoder encoder_;
  std::vector<Match> matches_;
  std::vector<Match> more_matches_;
  std::vector<Target> targets_;
  std::vector<Hit> hits_;
  std::vector<uint32_t> share_of_hit_;
  std::vector<Hit> sorted_;
  std::vector<Share> shares_;
};

}  // namespace livegrid::gateway
