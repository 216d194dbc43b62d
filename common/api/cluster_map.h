#pragma once

#include <absl/functional/function_ref.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/base/buffer.h"
#include "common/base/executor.h"
#include "common/base/ids.h"
#include "common/base/status.h"
#include "common/data/catalogue.h"
#include "common/data/position.h"

namespace livegrid {

// When a retried write was first sent is an estimate, late by the time that it took to arrive.
inline constexpr auto kFirstSentMargin = std::chrono::seconds(5);

// What every role must agree on. A map is immutable; a change makes one with the next version.
struct ClusterMap {
  struct Placement {
    NodeId primary{};
    Epoch epoch{1};
  };
  struct Member {
    NodeId id{};
    std::string name;
  };
  // A CREATE, ALTER or DROP that succeeded, so that its retry is not.
  struct CatalogueReceipt {
    WriterId writer{};
    BatchNumber number{};
    Time time;

    bool operator==(const CatalogueReceipt&) const = default;
  };

  MapVersion version{};
  HistoryId history{};
  // Where the latest earlier histories ended, oldest first. The present one continues them.
  std::vector<Position> ancestors;
  std::vector<Placement> partitions;  // The count is fixed when the grid is created.
  Catalogue catalogue;
  std::vector<CatalogueReceipt> receipts;  // The latest, oldest first.
  std::vector<Member> members;             // Those that hold a lease; not part of the encoding.

  NodeId PrimaryOf(PartitionId partition) const { return partitions[Raw(partition)].primary; }

  // For a start from the disk, whose journal ends at `head`. The disk may be an old copy or have
  // lost its tail, so whatever else the present history once held must not be taken for this one's.
  void BeginHistory(HistoryId next, absl::FunctionRef<Sequence(PartitionId)> head);
  // The same commit points in the present history, if that has them.
  std::optional<Position> Inherit(Position position) const;

  Buffer Encode() const;
  static absl::StatusOr<ClusterMap> Decode(const Buffer& bytes);
};

using ClusterMapPtr = std::shared_ptr<const ClusterMap>;

}  // namespace livegrid
