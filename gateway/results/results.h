#pragma once

#include <absl/container/btree_map.h>
#include <absl/container/btree_set.h>
#include <absl/container/flat_hash_map.h>

#include <memory>
#include <string_view>
#include <variant>
#include <vector>

#include "common/base/interner.h"
#include "common/query/results/change_memo.h"
#include "gateway/hub/session_queues.h"
#include "gateway/results/gathered_events.h"
#include "gateway/results/one_shot_query.h"
#include "gateway/results/shared_result.h"

namespace livegrid::gateway {

// One loop's top-N and aggregate queries. Live ones that are equal share a result, which goes only
// between passes, so a reader may leave at any moment.
class Results {
 public:
  // For the use of one result at a time.
  struct Scratch {
    std::vector<Match> matches;
    std::vector<ResultReader*> readers;
    results::ChangeMemo memo;
  };

  Results(Hub& hub, const FeedContext& context);

  Projections& projections() { return projections_; }

  // Brings the reader to the result of its plan. Its owner then hears Join, or End if it is `once`.
  void Await(ResultReader& reader, bool again);
  void Forget(ResultReader& reader);

  // For the hub: before a pass of the live feed ends, between passes, and in any turn.
  void PassOnChanges();
  void Tend();
  void AdvanceOneShots();
  void RestartThoseOnFeed(const absl::Status& cause);

  // For a result.
  void PassOnLater(SharedResult& result) { changed_.push_back(&result); }
  void SeatSoon(ResultReader& reader);
  void TendSoon(SharedResult& result);
  // No new reader will be given it.
  void Unshare(SharedResult& result);
  Scratch& scratch() { return scratch_; }
  GatheredEvents& events() { return events_; }
  // The same object for all results of one family.
  std::shared_ptr<const void> FamilyOf(const ResultShape& shape);

 private:
  Hub& hub_;
  const FeedContext& context_;
  Projections projections_;
  Interner<std::monostate> families_;
  Scratch scratch_;
  GatheredEvents events_;

  // By number, so the oldest first.
  absl::btree_map<uint64_t, std::unique_ptr<SharedResult>> results_;
  absl::flat_hash_map<std::string_view, SharedResult*> by_name_;
  absl::btree_set<uint64_t> untended_;
  std::vector<SharedResult*> changed_;
  SessionQueues<ResultReader> unseated_;
  uint64_t last_number_ = 0;

  SessionQueues<ResultReader> unstarted_;
  absl::btree_map<Subscription::Key, std::unique_ptr<OneShotQuery>> one_shots_;
};

}  // namespace livegrid::gateway
