#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/node_hash_map.h>

#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "common/base/stride.h"
#include "gateway/delivery/delivery.h"
#include "gateway/delivery/subscription.h"
#include "gateway/feed/live_feed.h"
#include "gateway/feed/snapshot_reader.h"
#include "gateway/system/computed_scan.h"

namespace livegrid::gateway {

// The parts of a hub that a scan and a replay of the log need.
struct FeedContext {
  Router& router;
  LiveFeed& feed;
  ComputedTables& computed;
  Delivery& delivery;
  Trigger& wake;
  const Tuning& tuning;
};

// Subscriptions on their way to the live feed: an optional snapshot, then the log from there. They
// join when they stand exactly where the feed does, so nothing is missed or seen twice.
//
// A wave of new or modified subscriptions is one, and so is a session that resumes or has fallen
// behind. A convoy goes at the pace of its fastest sink; one that falls far behind the others
// starts again by itself.
//
// A computed table is not in the log. Its convoy is given what it has missed as it joins.
class Convoy {
 public:
  explicit Convoy(const FeedContext& context) : context_(context) {}

  // None may be added once it has started.
  void Add(Subscription& subscription);
  void Remove(Subscription& subscription);
  bool empty() const { return sinks_.empty(); }
  // How many have ever been added.
  size_t added() const { return members_.size(); }

  // The members are on one table, and either all or none of them are `once`.
  void StartWithSnapshot();
  // The members are one session's, and have everything up to `position`.
  void StartAt(PositionPtr position) { OpenCursor(std::move(position)); }
  // The members are on one table and have everything up to `position`. They read the log under
  // their conditions as far as a new snapshot, and there take up their next ones: of that snapshot
  // they get only the rows on which the two disagree.
  void StartModifying(PositionPtr position);

  bool HasRoom() const;
  // Whether its sinks may merge what it gives them now, so that a slow client still catches up.
  bool IsMergeable() const { return !every_change_ && !IsScanning(); }
  bool HasSinkBehind() const;
  bool IsScanning() const { return snapshot_ != nullptr; }
  bool IsModifying() const { return modifying_; }
  // It has one after the snapshot, of a stored table.
  bool has_position() const { return cursor_.has_value(); }
  const PositionPtr& position() const { return cursor_->position(); }

  struct Pace {
    uint64_t work = 0;  // In one turn.
    size_t pass_bytes = 0;
  };
  // Does a slice of work toward `live`, the feed's position, if that is known yet, and enough more
  // to outrun the feed, which has just gone at `live_pace`. Returns whether it could go on at once.
  bool Advance(const Position* live, Pace live_pace);
  // Whether the pass under way ends at `live`, and only matching is left of it.
  bool IsArrivingAt(const Position& live) const;
  // Puts the members on the live feed, which is between passes, if they have reached it. A
  // large wave joins a slice at a time; returns whether some of it could join at once.
  bool JoinIfAt(const Position& live);

 private:
  struct Replay {
    std::shared_ptr<TableQueries> table;
    std::deque<uint32_t> unindexed;  // Members, until the first change needs the index.
    std::vector<uint32_t> members;   // By query.
    QueryIndex index;
  };

  void OpenSnapshot(std::vector<ExpressionPtr> conditions);
  void CloseSnapshot();
  bool CanReadLog() const;
  bool ReadLogToSnapshot(Pace most);
  bool ReadSnapshot();
  void ChargeScan();
  void ChargeAnyMember(Time since);
  void DeliverSomeOfPage();
  bool ReadLog(const Position& live, Pace most);
  uint64_t ReplaySlice(const Changes& changes);
  void OpenCursor(PositionPtr position);
  void ShedSlowSinks();
  void Abandon(const absl::Status& cause);
  template <typename Action>
  void ForEachMember(Action action);

  const FeedContext& context_;
  std::vector<Subscription*> members_;          // Null where one has left.
  std::vector<ExpressionPtr> conditions_;       // By member: the one under which it reads the log.
  absl::flat_hash_map<Sink*, uint32_t> sinks_;  // How many members each has.
  bool every_change_ = false;                   // Of any member.
  bool joins_in_slices_ = false;
  size_t joined_ = 0;  // No member is left before this place.
  std::optional<SnapshotReader> stored_;
  std::optional<ComputedScan> computed_;
  Snapshot* snapshot_ = nullptr;  // One of those two, while it is being read.
  bool modifying_ = false;  // The snapshot has two conditions a member: the new, then the old.
  std::optional<ScanPage> page_;  // While it is being delivered.
  size_t delivered_ = 0;          // Of its matches.
  bool computes_ = false;         // Whether any member's projection does.
  Duration wasted_{};
  size_t next_payer_ = 0;
  Stride page_stride_;
  Stride log_stride_;
  std::optional<LogCursor> cursor_;
  absl::node_hash_map<TableId, Replay> replays_;
  bool indexing_ = false;  // The pass waits for the index of a replay.
  std::vector<ChangeKind> adds_;
};

}  // namespace livegrid::gateway
