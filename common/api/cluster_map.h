#pragma once

#include <memory>
#include <string>
#include <vector>

#include "common/base/buffer.h"
#include "common/base/executor.h"
#include "common/base/ids.h"
#include "common/base/status.h"
#include "common/data/catalogue.h"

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
  std::vector<Placement> partitions;  // The count is fixed when the grid is created.
  Catalogue catalogue;
  std::vector<CatalogueReceipt> receipts;  // The latest, oldest first.
  std::vector<Member> members;             // Those that hold a lease; not part of the encoding.

  NodeId PrimaryOf(PartitionId partition) const { return partitions[Raw(partition)].primary; }

  Buffer Encode() const;
  static absl::StatusOr<ClusterMap> Decode(const Buffer& bytes);
};

using ClusterMapPtr = std::shared_ptr<const ClusterMap>;

}  // namespace livegrid
