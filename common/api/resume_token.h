// What a client needs in order to go on where an earlier session stopped, and how it keeps track.
#pragma once

#include <absl/container/btree_map.h>

#include <cstdint>
#include <string>
#include <string_view>

#include "common/base/status.h"
#include "common/data/delta_frame.h"
#include "common/data/position.h"

namespace livegrid {

struct ResumeToken {
  Position position;
  // Of the subscriptions whose copies stand at `position`.
  absl::btree_map<SubscriptionId, std::string> bindings;

  // One word that is safe in a URL, with a version and a checksum.
  std::string ToText() const;
  static absl::StatusOr<ResumeToken> FromText(std::string_view text);

  bool operator==(const ResumeToken&) const = default;
};

// How a copy relates to the frames of the current stream.
enum class Standing : uint8_t {
  kNowhere,  // It is incomplete: a snapshot or a modify is under way.
  kWaiting,  // It has asked to resume, and has no answer yet.
  kResumed,
  kRebuilt,  // It became complete on this stream.
};

Standing StandingAfter(Standing standing, Notice::Kind notice);

// How far one stream has come.
class StreamProgress {
 public:
  StreamProgress() = default;
  explicit StreamProgress(const Position& resumed_from)
      : resumed_from_(resumed_from), furthest_(resumed_from) {}

  void EndFrame(Position position);

  // Where such a copy stands between frames; null if nowhere. A gateway that is behind does not
  // take a resumed copy back.
  const Position* PositionOf(Standing standing) const;

 private:
  Position resumed_from_;
  Position reached_;
  Position furthest_;  // Of the two, in each partition.
};

}  // namespace livegrid
