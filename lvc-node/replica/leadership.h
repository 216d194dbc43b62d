#pragma once

#include <cstdint>
#include <deque>
#include <span>
#include <vector>

#include "common/api/replica_api.h"

namespace livegrid::node {

enum class Round : uint64_t {};      // Of a tenure; each asks the followers to confirm it.
enum class CatchUpId : uint64_t {};  // Unique within a node.

// What a primary knows of one of its followers.
struct Follower {
  enum class State : uint8_t {
    kUnaligned,
    kCatchingUp,  // It is being sent old records from the journal, or a copy.
    kLive,        // It is sent each record as that is sealed.
    kAhead,       // It has committed records that the primary lacks, so the primary must resign.
  };

  // Whether commits wait for it. One that may have been added to the in-sync set counts as in it,
  // and one that hopes to be has to keep pace first.
  bool awaited() const { return in_sync || proposed || state == State::kLive; }
  bool IsSilentFor(Duration duration) const;

  NodeId node{};
  State state = State::kUnaligned;
  bool in_sync = false;
  bool proposed = false;  // By a swap of the map that is not known to be decided.
  CatchUpId catch_up{};   // The latest. Answers from before it are dropped.
  Sequence sent{};
  Sequence durable{};
  Round asked{};
  Round confirmed{};
  MapVersion confirmed_under{};
  uint32_t silent_beats = 0;   // Counted, not timed, so that a primary's own pause condemns nobody.
  uint32_t leaving_beats = 0;  // From 1, once it has been told to stop.
};

// One tenure, as its primary sees it: how far the followers have come, and the outputs that wait
// for them. It has no socket, disk or clock.
//
// An output waits until its records are on every awaited follower, and until each of those has
// confirmed the tenure since the output was made. So a deposed primary reveals nothing.
class Leadership {
 public:
  Leadership(Tenure tenure, NodeId self) : tenure_(tenure), self_(self) {}

  const Tenure& tenure() const { return tenure_; }
  std::span<Follower> followers() { return followers_; }
  // Null if it is not one.
  Follower* Find(NodeId node);
  // The map names this tenure.
  void SetMap(const ClusterMap& map);

  // How far every awaited replica has the log, given that this one has it to `durable`.
  Sequence Watermark(Sequence durable) const;
  // The latest round that has been asked for, and the latest that everyone has confirmed.
  Round round() const { return round_; }
  Round ConfirmedRound() const;

  // `output` gets OK once `head` is committed, or the reason why that will not be known here.
  void Hold(Sequence head, Callback<absl::Status> output);
  void Release(Sequence committed);
  void FailHeld(const absl::Status& cause);

  // Every limits::kHeartbeatInterval. Returns whether the last beat's round has been confirmed.
  bool Beat();
  // Whether nothing has been, or could be, committed for so long that callers should not wait.
  bool stalled() const { return too_few_ || disk_hung_ || Straggler() != nullptr; }
  void SetDiskHung(bool hung) { disk_hung_ = hung; }
  absl::Status WhyStalled(const ClusterMap& map) const;

  // While it yields, a primary takes no writes, so that its successor has them all.
  bool yielding() const { return beats_ < yields_until_; }
  // Starts to, unless the last attempt has only just run out of time.
  void Yield();

 private:
  struct Held {
    Sequence sequence{};
    Round round{};
    Callback<absl::Status> output;
  };

  void StartOverWithOutsiders();
  const Follower* Straggler() const;

  Tenure tenure_;
  NodeId self_;
  MapVersion version_{};
  std::vector<Follower> followers_;
  bool too_few_ = false;
  bool disk_hung_ = false;  // The primary's own.
  Round round_{};
  Round beat_round_{};
  std::deque<Held> held_;
  uint64_t beats_ = 0;
  uint64_t yields_until_ = 0;  // These two are beats.
  uint64_t may_yield_from_ = 0;
};

}  // namespace livegrid::node
