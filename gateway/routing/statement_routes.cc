#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <numeric>

#include "common/base/limits.h"
#include "common/data/value_text.h"
#include "common/query/index/anchors.h"
#include "gateway/routing/routes.h"

namespace livegrid::gateway {
namespace {

ColumnViews PartitionColumns(const InsertPlan& insert) {
  ColumnViews views;
  for (const ColumnIndex column : insert.table->partition_by) {
    views.push_back(
        insert.rows[std::ranges::find(insert.columns, column) - insert.columns.begin()].view());
  }
  return views;
}

std::optional<std::vector<Column>> PartitionValues(const MutationPlan& plan) {
  return PinnedValues(plan.condition, *plan.table, plan.table->partition_by, limits::kLookupKeys);
}

void AddRows(const InsertPlan& insert, std::span<const uint32_t> rows, WriteBatchBuilder& builder,
             absl::FunctionRef<bool(size_t)> joins) {
  const uint16_t group = builder.Group(*insert.table, insert.columns);
  for (size_t i = 0; i < insert.rows.size(); ++i) {
    builder.columns(group)[i].AppendRows(insert.rows[i].view(), rows);
  }
  for (size_t i = 0; i < rows.size(); ++i) {
    builder.Add({insert.kind, static_cast<uint8_t>(joins(i)), group});
  }
}

std::vector<uint32_t> AllRows(const InsertPlan& insert) {
  std::vector<uint32_t> rows(insert.rows.front().size());
  std::iota(rows.begin(), rows.end(), 0);
  return rows;
}

absl::StatusOr<RoutedWrite> RouteInsert(const InsertPlan& insert, const ClusterMap& map) {
  const ColumnViews partition_by = PartitionColumns(insert);
  std::vector<uint32_t> rows = AllRows(insert);
  std::vector<uint32_t> leaders;  // For each row, the first one with its partition value.
  absl::flat_hash_map<std::string, uint32_t> seen;
  for (const uint32_t row : rows) {
    std::string value;
    EncodeKey(partition_by, row, value);
    leaders.push_back(seen.emplace(std::move(value), row).first->second);
  }
  std::ranges::sort(rows, {}, [&](uint32_t row) { return std::pair(leaders[row], row); });
  WriteBatchBuilder builder;
  AddRows(insert, rows, builder, [&](size_t i) { return leaders[rows[i]] != rows[i]; });
  LG_ASSIGN_OR_RETURN(WriteBatch batch, WriteBatch::Decode(builder.Finish()));
  return RouteBatch(std::move(batch), map);
}

RoutedWrite RouteMutation(MutationPlan plan, const ClusterMap& map) {
  std::vector<PartitionId> partitions;
  if (const auto values = PartitionValues(plan)) {
    partitions.resize(values->front().size());
    PartitionRows(ViewsOf(*values), map.partitions.size(), partitions);
    std::ranges::sort(partitions);
    partitions.erase(std::unique(partitions.begin(), partitions.end()), partitions.end());
  } else {
    for (PartitionId id{}; Raw(id) < map.partitions.size(); id = Next(id)) partitions.push_back(id);
  }
  RoutedWrite routed;
  for (const PartitionId partition : partitions) routed.links.push_back({partition});
  routed.work->mutations.push_back({std::move(plan)});
  return routed;
}

// The partition value that all writes of a transaction must share.
class SharedValue {
 public:
  explicit SharedValue(size_t partition_count) : partition_count_(partition_count) {}

  PartitionId partition() const { return partition_; }

  absl::Status Require(std::span<const ColumnView> values) {
    for (size_t row = 0; row < values.front().size; ++row) {
      std::string encoded;
      EncodeKey(values, row, encoded);
      if (partition_ == kNoPartition) {
        PartitionRows(values, partition_count_, std::span(&partition_, 1));
        encoded_ = encoded;
        quoted_ = Quote(values, row);
      } else if (encoded != encoded_) {
        return InvalidArgument("a transaction has one partition value, but this one has {} and {}",
                               quoted_, Quote(values, row));
      }
    }
    return absl::OkStatus();
  }

 private:
  static std::string Quote(std::span<const ColumnView> values, size_t row) {
    std::string text;
    for (const ColumnView& value : values) {
      text += (text.empty() ? "" : ", ") + QuoteValue(value.Get(row));
    }
    return Excerpt(values.size() == 1 ? text : "(" + text + ")");
  }

  size_t partition_count_;
  PartitionId partition_ = kNoPartition;
  std::string encoded_;
  std::string quoted_;
};

absl::Status Unpinned(const Schema& table, std::string_view occasion) {
  std::string example;
  for (const ColumnIndex column : table.partition_by) {
    example +=
        fmt::format("{}{} = ...", example.empty() ? "" : " AND ", table.columns[column].name);
  }
  return InvalidArgument(
      "{}, an UPDATE or DELETE of \"{}\" must name one partition value: WHERE {}", occasion,
      table.name, Excerpt(example));
}

absl::StatusOr<RoutedWrite> RouteTransaction(WritePlan plan, const ClusterMap& map) {
  RoutedWrite routed;
  WriteWork& work = *routed.work;
  WriteBatchBuilder builder;
  SharedValue value(map.partitions.size());
  for (auto& write : plan.writes) {
    if (const auto* insert = std::get_if<InsertPlan>(&write)) {
      LG_RETURN_IF_ERROR(value.Require(PartitionColumns(*insert)));
      AddRows(*insert, AllRows(*insert), builder, [&](size_t) { return builder.size() > 0; });
      if (builder.group_count() > limits::kBatchGroups) break;  // Decode names the limit.
      continue;
    }
    auto& mutation = std::get<MutationPlan>(write);
    const auto values = PartitionValues(mutation);
    const absl::Status shared = values ? value.Require(ViewsOf(*values)) : absl::OkStatus();
    if (!values || (!shared.ok() && !plan.transaction)) {
      return Unpinned(*mutation.table, plan.transaction ? "in a transaction" : "with EXPECT");
    }
    LG_RETURN_IF_ERROR(shared);
    work.mutations.push_back({std::move(mutation), static_cast<uint32_t>(builder.size())});
  }
  work.transaction = true;
  work.routes.assign(builder.size(), value.partition());
  LG_ASSIGN_OR_RETURN(work.batch, WriteBatch::Decode(builder.Finish()));
  // Without a value no row can match, which any partition can tell an EXPECT.
  routed.links.push_back({value.partition() == kNoPartition ? PartitionId{} : value.partition()});
  return routed;
}

}  // namespace

absl::StatusOr<RoutedWrite> RouteStatement(WritePlan plan, const ClusterMap& map) {
  if (plan.transaction) return RouteTransaction(std::move(plan), map);
  auto& write = plan.writes.front();
  if (const auto* insert = std::get_if<InsertPlan>(&write)) return RouteInsert(*insert, map);
  auto& mutation = std::get<MutationPlan>(write);
  if (mutation.expected) return RouteTransaction(std::move(plan), map);
  return RouteMutation(std::move(mutation), map);
}

}  // namespace livegrid::gateway
