#include "lvc-node/partition/prepared_write.h"

#include <numeric>

namespace livegrid::node {

PreparedWrite::PreparedWrite(const WriteRequest& request, const Catalogue& catalogue,
                             size_t partition_count)
    : request_(request),
      batch_(request.work->batch),
      sources_(batch_.groups().size()),
      starts_(partition_count + 1) {
  for (size_t i = 0; i < sources_.size(); ++i) {
    const RowGroup& group = batch_.groups()[i];
    const SchemaPtr schema = catalogue.Find(group.table);
    if (schema && group.CheckAgainst(*schema).ok()) {
      sources_[i].emplace(*schema, group.columns, group.rows.columns());
    }
  }

  // A counting sort, from the back so that each partition's end moves down to its start.
  const std::vector<PartitionId>& routes = request.work->routes;
  for (const PartitionId route : routes) {
    if (route != kNoPartition) ++starts_[Raw(route)];
  }
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  steps_.resize(starts_.back());
  absl::InlinedVector<uint32_t, 8> rows;
  for (const RowGroup& group : batch_.groups()) rows.push_back(group.rows.rows());
  for (auto operation = static_cast<uint32_t>(routes.size()); operation-- > 0;) {
    const uint32_t row = --rows[batch_.operations()[operation].group];
    if (routes[operation] != kNoPartition) {
      steps_[--starts_[Raw(routes[operation])]] = {operation, row};
    }
  }
}

}  // namespace livegrid::node
