// What drain, undrain and forget do to a cluster map. The planner and the primaries do the rest.
//
// `node` is a name or an id. Of several nodes with one name, each takes the one that it makes sense
// for. After an error the map is as it was.
#pragma once

#include <string_view>

#include "common/api/admin.h"
#include "common/api/cluster_map.h"

namespace livegrid::gateway {

// Refused if too few nodes would be left for the replicas.
absl::StatusOr<AdminResponse> Drain(ClusterMap& map, std::string_view node);
absl::StatusOr<AdminResponse> Undrain(ClusterMap& map, std::string_view node);
// Refused if the node is alive, or if no live node has all the records of one of its partitions.
absl::StatusOr<AdminResponse> Forget(ClusterMap& map, std::string_view node);
// Whether Forget is refused because the node seems to be running.
bool HoldsLease(const ClusterMap& map, std::string_view node);

}  // namespace livegrid::gateway
