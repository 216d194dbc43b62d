// What a session sends. A frame takes all of the session's live subscriptions from one position to
// a later one. It may span messages, and a client applies it when the last has arrived.
#pragma once

#include <absl/container/inlined_vector.h>

#include <cstdint>
#include <memory>
#include <optional>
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

// One term of an ORDER BY.
struct SortKey {
  uint16_t column = 0;  // Among the result's columns.
  bool descending = false;
  bool nulls_first = false;  // Whatever the direction.

  bool operator==(const SortKey&) const = default;
};

// A result is a set. To show it, sort by `order` and then by the key, ascending with NULL last.
struct ResultLayout {
  // The primary key, whether selected or not. For groups it is what they are grouped by, which may
  // be nothing at all and may be NULL.
  std::vector<ResultColumn> key;
  std::vector<ResultColumn> columns;
  uint16_t unselected = 0;  // How many of the last columns are there only for `order`.
  std::vector<SortKey> order;

  bool operator==(const ResultLayout&) const = default;
};

// Everything that a session says other than changes to rows.
struct Notice {
  enum class Kind : uint8_t {
    kStarted,    // The query is accepted. Its snapshot follows as adds, or what it has missed.
    kLive,       // The copy is current. This ends a one-shot query.
    kStale,      // Keep the copy, but it may be behind.
    kReset,      // Drop the copy. A snapshot and kLive follow.
    kError,      // The query has ended.
    kCancelled,  // The query has ended as asked; nothing more comes for its id.
    kBarrier,    // Answers barrier `id`; `reason` is set if it failed.
    kTotal,      // A window's `total` has changed.
    kModified,   // Answers a modify: the difference follows, and then kLive.
    kRefused,    // Answers a modify: the subscription goes on as it was.
  };

  Kind kind = Kind::kLive;
  SubscriptionId id{};
  absl::Status reason;                         // For kStale, kReset, kError and kRefused.
  std::shared_ptr<const ResultLayout> layout;  // For kStarted.
  // For kStarted and kModified. With a position it makes a resume token for this query; opaque.
  std::string binding;
  // For kTotal and a window's kLive: the rows that the result would have without LIMIT and OFFSET.
  std::optional<uint64_t> total;
};

// A notice, or the bytes of a Deltas.
using FramePart = std::variant<Notice, Buffer>;

struct FrameMessage {
  using Parts = absl::InlinedVector<FramePart, 2>;

  Parts parts;        // In order.
  bool last = true;   // Whether the frame ends here.
  Position position;  // Where the frame leaves the session; only in its last message.
};

}  // namespace livegrid
