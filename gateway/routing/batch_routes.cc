#include <absl/functional/function_ref.h>

#include <algorithm>
#include <optional>

#include "common/api/table_gone.h"
#include "common/data/read_only.h"
#include "common/data/row_identity.h"
#include "common/data/system_tables.h"
#include "gateway/routing/routes.h"

namespace livegrid::gateway {
namespace {

struct GroupRoutes {
  absl::Status error;        // Refuses every operation.
  absl::Status write_error;  // Refuses those that would change a row. Set whenever `error` is.
  ColumnViews partition_by;
  std::vector<PartitionId> partitions;  // For each row.
  uint32_t next_row = 0;
};

absl::Status CheckGroup(const RowGroup& group, const Schema* schema) {
  if (schema == nullptr) {
    return TableGone(fmt::format(", or its id {} never existed", Raw(group.table)));
  }
  return IsComputedTable(schema->id) ? CheckWritable(*schema) : group.CheckAgainst(*schema);
}

GroupRoutes RouteGroup(const RowGroup& group, const ClusterMap& map,
                       absl::FunctionRef<bool()> is_fenced) {
  const SchemaPtr schema = map.catalogue.Find(group.table);
  GroupRoutes routes;
  routes.write_error = routes.error = CheckGroup(group, schema.get());
  if (!routes.error.ok()) return routes;
  if (schema->is_view() && !is_fenced()) routes.write_error = CheckWritable(*schema);
  routes.partition_by = group.Select(schema->partition_by);
  routes.partitions.resize(group.rows.rows());
  PartitionRows(routes.partition_by, map.partitions.size(), routes.partitions);
  return routes;
}

// Takes the rows of one transaction from their groups. Returns its route, or adds a refusal.
PartitionId RouteTransaction(std::span<const Operation> operations, uint32_t first,
                             std::span<GroupRoutes> groups, std::vector<Refusal>& refusals) {
  Refusal refusal;
  PartitionId route = kNoPartition;
  std::string first_value;
  std::string value;
  for (uint32_t i = 0; i < operations.size(); ++i) {
    GroupRoutes& group = groups[operations[i].group];
    const uint32_t row = group.next_row++;
    if (!refusal.cause.ok()) continue;
    refusal = {first + i, IsWrite(operations[i].kind) ? group.write_error : group.error};
    if (!refusal.cause.ok()) continue;
    value.clear();
    EncodeIdentity(group.partition_by, row, value);
    if (i == 0) {
      first_value = value;
      route = group.partitions[row];
    } else if (value != first_value) {
      refusal = {first + i, InvalidArgument("a transaction has one partition value, and this "
                                            "operation's differs from the first one's")};
    }
  }
  if (refusal.cause.ok()) return route;
  refusals.push_back(std::move(refusal));
  return kNoPartition;
}

}  // namespace

absl::StatusOr<RoutedWrite> RouteBatch(WriteBatch batch, const ClusterMap& map) {
  RoutedWrite routed;
  WriteWork& work = *routed.work;
  work.batch = std::move(batch);
  const std::span<const Operation> operations = work.batch.operations();
  // Most batches never need to know.
  std::optional<bool> fenced;
  const auto is_fenced = [&] {
    if (!fenced) {
      fenced = std::ranges::count(operations, OperationKind::kFence, &Operation::kind) > 0;
    }
    return *fenced;
  };
  std::vector<GroupRoutes> groups;
  groups.reserve(work.batch.groups().size());
  for (const RowGroup& group : work.batch.groups()) {
    groups.push_back(RouteGroup(group, map, is_fenced));
  }

  work.routes.resize(operations.size());
  for (uint32_t first = 0, end = 0; first < operations.size(); first = end) {
    end = first + 1;
    while (end < operations.size() && operations[end].joined != 0) ++end;
    GroupRoutes& group = groups[operations[first].group];
    if (end == first + 1 && group.write_error.ok()) [[likely]] {
      work.routes[first] = group.partitions[group.next_row++];
    } else {
      std::fill_n(
          &work.routes[first], end - first,
          RouteTransaction(operations.subspan(first, end - first), first, groups, routed.refusals));
    }
  }
  // A transaction without a route has no partition in which to stop the ones behind it.
  if (!routed.refusals.empty() && is_fenced()) return routed.refusals.front().cause;

  absl::InlinedVector<bool, 64> touched(map.partitions.size());
  for (const PartitionId route : work.routes) {
    if (route != kNoPartition) touched[Raw(route)] = true;
  }
  routed.links.reserve(std::min(touched.size(), operations.size()));
  for (PartitionId id{}; Raw(id) < touched.size(); id = Next(id)) {
    if (touched[Raw(id)]) routed.links.push_back({id});
  }
  return routed;
}

}  // namespace livegrid::gateway
