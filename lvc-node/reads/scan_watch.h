#pragma once

#include <vector>

#include "lvc-node/reads/open_scan.h"

namespace livegrid::node {

// A scan keeps the old values of the rows that change before it has read them, so each client that
// stops in mid-snapshot could cost a copy of the table. This fails the scans that outlast
// limits::kSnapshotDeadline, and the slowest while all the slow ones hold too much.
class ScanWatch {
 public:
  ScanWatch(const NodeContext& context, const Replicas& replicas)
      : context_(context), replicas_(replicas) {}

  // Until it is destroyed.
  void Add(const OpenScan& scan);
  bool empty() const;

 private:
  struct SlowScan {
    Duration silence{};
    size_t bytes = 0;
    OpenScan* scan = nullptr;
  };

  void Look();
  void FailTheSlowest(std::vector<SlowScan> slow) const;

  const NodeContext& context_;
  const Replicas& replicas_;
  std::vector<OpenScan::Handle> scans_;
  Trigger look_{context_.loop, [this] { Look(); }};
};

}  // namespace livegrid::node
