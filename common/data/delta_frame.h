// What a session sends. A frame takes all of the session's live subscriptions from one position to
// a later one. It may span messages, and a client applies it when the last has arrived.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "common/base/buffer.h"
#include "common/base/ids.h"
#include "common/base/status.h"
#include "common/data/deltas.h"
#include "common/data/position.h"
#include "common/data/type.h"

namespace livegrid {

struct ResultColumn {
  std::string name;
  DataType type;
  FieldId field{};

  bool operator==(const ResultColumn&) const = default;
};

struct ResultLayout {
  std::vector<ResultColumn> key;  // The primary key, whether selected or not.
  std::vector<ResultColumn> columns;

  bool operator==(const ResultLayout&) const = default;
};

// Everything that a session says other than changes to rows.
struct Notice {
  enum class Kind : uint8_t {
    kStarted,    // The query is accepted and has `layout`. Its snapshot follows as adds.
    kLive,       // The copy is current. This ends a one-shot query.
    kStale,      // Keep the copy, but it may be behind.
    kReset,      // Drop the copy. A snapshot and kLive follow.
    kError,      // The query has ended.
    kCancelled,  // The query has ended as asked; nothing more comes for its id.
    kBarrier,    // Answers barrier `id`; `reason` is set if it failed.
  };

  Kind kind = Kind::kLive;
  SubscriptionId id{};
  absl::Status reason;  // For kStale, kReset and kError.
  std::shared_ptr<const ResultLayout> layout;
};

// A notice, or the bytes of a Deltas.
using FramePart = std::variant<Notice, Buffer>;

struct FrameMessage {
  std::vector<FramePart> parts;  // In order.
  bool last = true;              // Whether the frame ends here.
  Position position;             // Where the frame leaves the session; only in its last message.
};

}  // namespace livegrid
