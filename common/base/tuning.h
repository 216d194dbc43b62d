#pragma once

#include <cstddef>
#include <cstdint>

#include "common/base/limits.h"

namespace livegrid {

// Sizes that affect speed and never results. Tests run again with harsh ones, to reach every
// boundary with a few rows.
struct Tuning {
  bool use_anchors = true;
  uint32_t chunk_rows_log2 = 10;
  size_t scan_page_bytes = limits::kMiB;
  size_t deltas_bytes = 256 * limits::kKiB;
  size_t frame_message_bytes = limits::kMiB;
  size_t feed_ring_bytes = limits::kFeedRingBytes;
  size_t log_pass_bytes = limits::kMiB;               // Of records that are matched as one batch.
  uint64_t turn_work = uint64_t{64} * 1024;           // Rows and candidates before a loop yields.
  uint64_t slice_work = 4096;                         // The same, for a job in the background.
  size_t checkpoint_after_bytes = 32 * limits::kMiB;  // Of a partition's records, at least.
  size_t merge_after_bytes = 256 * limits::kKiB;      // That a session's client has not taken.

  static constexpr Tuning Harsh() {
    return {.chunk_rows_log2 = 1,
            .scan_page_bytes = 1,
            .deltas_bytes = 1,
            .frame_message_bytes = 1,
            .feed_ring_bytes = 2 * limits::kKiB,
            .log_pass_bytes = 1,
            .turn_work = 1,
            .slice_work = 1,
            .checkpoint_after_bytes = limits::kKiB,
            .merge_after_bytes = 1};
  }
};

}  // namespace livegrid
