#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "gateway/routing/router.h"

namespace livegrid::gateway {

// One snapshot of a table from all nodes at once, a page ahead of its reader on each.
class SnapshotReader {
 public:
  // `wake` is pulled when a page or an error has arrived.
  SnapshotReader(Router& router, const ScanRequest& request, Trigger& wake);

  // A page that has arrived, if there is one.
  std::optional<ScanPage> Take();

  const absl::Status& error() const { return error_; }
  bool finished() const { return unfinished_ == 0; }
  // Where each partition is being read, which is known once every node has sent a page.
  bool has_cut() const { return unheard_ == 0; }
  const Position& cut() const { return cut_; }

 private:
  struct Part {
    std::unique_ptr<ScanStream> stream;
    std::optional<ScanPage> page;
    bool heard = false;
  };

  void Request(Part& part);

  Trigger& wake_;
  std::vector<Part> parts_;
  size_t unheard_ = 0;
  size_t unfinished_ = 0;
  Position cut_;
  absl::Status error_;
};

}  // namespace livegrid::gateway
