#pragma once

#include <list>
#include <optional>
#include <vector>

#include "gateway/feed/snapshot.h"
#include "gateway/routing/router.h"

namespace livegrid::gateway {

// One snapshot of a table from all nodes at once, a page ahead of its reader on each. Partitions
// whose primary is unavailable before it has sent a row are asked for again, so a failover costs
// a pause and no reset.
class SnapshotReader final : public Snapshot {
 public:
  // `wake` is pulled when a page or an error has arrived.
  SnapshotReader(Router& router, ScanRequest request, Use use, Trigger& wake);

  std::optional<ScanPage> Take() override;
  absl::Status error() const override { return error_; }
  bool finished() const override { return has_cut() && parts_.empty(); }

  // Where each partition is being read, which is known once every node has sent a page.
  bool has_cut() const { return unheard_ == 0; }
  const Position& cut() const { return cut_; }

 private:
  struct Part {
    // Without partitions if it has failed, and they will be asked for again.
    Router::OpenScan scan;
    std::optional<ScanPage> page;
    bool heard = false;
    // Something of it has been given out that a new scan would contradict.
    bool is_binding = false;
  };
  using Parts = std::list<Part>;

  void Open();
  void Request(Parts::iterator part);
  void OnPage(Parts::iterator part, absl::StatusOr<ScanPage> page);

  Router& router_;
  ScanRequest request_;  // With the partitions that have no scan.
  Use use_;
  Time deadline_;
  Trigger& wake_;
  Trigger reopen_;
  Parts parts_;
  size_t unheard_;  // Partitions.
  Position cut_;
  absl::Status error_;
};

}  // namespace livegrid::gateway
