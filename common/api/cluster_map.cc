#include "common/api/cluster_map.h"

#include <algorithm>
#include <cstdint>
#include <utility>

#include "common/base/bytes.h"
#include "common/base/limits.h"

namespace livegrid {
namespace {

constexpr uint16_t kFormatVersion = 1;

absl::Status Damaged(std::string_view cause) {
  return DataLoss("the cluster map is damaged: {}", cause);
}

absl::Status ReadCatalogue(ByteReader& in, Catalogue& catalogue) {
  catalogue.next_id = in.Get<TableId>();
  for (auto left = in.Get<uint32_t>(); left > 0; --left) {
    absl::StatusOr<Schema> schema = Schema::Read(in);
    if (!schema.ok()) return Damaged(Message(schema.status()));
    if (schema->id >= catalogue.next_id ||
        (!catalogue.tables.empty() && schema->id <= catalogue.tables.back()->id)) {
      return Damaged("its table ids are out of order");
    }
    catalogue.tables.push_back(std::make_shared<const Schema>(*std::move(schema)));
  }
  return absl::OkStatus();
}

}  // namespace

void ClusterMap::BeginHistory(HistoryId next, absl::FunctionRef<Sequence(PartitionId)> head) {
  Position& end = ancestors.emplace_back(Position{std::exchange(history, next)});
  for (PartitionId id{}; Raw(id) < partitions.size(); id = Next(id))
    end.sequences.push_back(head(id));
  if (ancestors.size() > limits::kAncestors) ancestors.erase(ancestors.begin());
}

std::optional<Position> ClusterMap::Inherit(Position position) const {
  const auto holds_it = [&](const Position& end) { return end.Covers(position); };
  if (position.history != history && std::ranges::none_of(ancestors, holds_it)) return std::nullopt;
  position.history = history;
  return position;
}

Buffer ClusterMap::Encode() const {
  ByteWriter out;
  out.Put(kFormatVersion);
  out.Put(version);
  out.Put(history);
  out.Put(static_cast<uint32_t>(partitions.size()));
  for (const Placement& placement : partitions) {
    out.Put(placement.primary);
    out.Put(placement.epoch);
  }
  out.Put(catalogue.next_id);
  out.Put(static_cast<uint32_t>(catalogue.tables.size()));
  for (const SchemaPtr& table : catalogue.tables) table->Write(out);
  out.Put(static_cast<uint32_t>(receipts.size()));
  for (const CatalogueReceipt& receipt : receipts) {
    out.Put(receipt.writer);
    out.Put(receipt.number);
    out.Put(receipt.time);
  }
  out.Put(static_cast<uint32_t>(ancestors.size()));
  for (const Position& end : ancestors) {
    out.Put(end.history);
    for (const Sequence sequence : end.sequences) out.Put(sequence);
  }
  return out.Finish();
}

absl::StatusOr<ClusterMap> ClusterMap::Decode(const Buffer& bytes) {
  ByteReader in(bytes.view());
  if (const auto format = in.Get<uint16_t>(); in.ok() && format != kFormatVersion) {
    return FailedPrecondition(
        "the cluster map has format version {}; this program reads version {}", format,
        kFormatVersion);
  }
  ClusterMap map;
  map.version = in.Get<MapVersion>();
  map.history = in.Get<HistoryId>();
  for (auto left = in.Get<uint32_t>(); left > 0 && in.ok(); --left) {
    map.partitions.push_back({.primary = in.Get<NodeId>(), .epoch = in.Get<Epoch>()});
  }
  LG_RETURN_IF_ERROR(ReadCatalogue(in, map.catalogue));
  for (auto left = in.Get<uint32_t>(); left > 0 && in.ok(); --left) {
    map.receipts.push_back(
        {.writer = in.Get<WriterId>(), .number = in.Get<BatchNumber>(), .time = in.Get<Time>()});
  }
  for (auto left = in.Get<uint32_t>(); left > 0 && in.ok(); --left) {
    Position& end = map.ancestors.emplace_back(Position{in.Get<HistoryId>()});
    end.sequences.resize(map.partitions.size());
    for (Sequence& sequence : end.sequences) sequence = in.Get<Sequence>();
  }
  if (!in.ok() || !in.rest().empty()) return Damaged("it has the wrong length");
  if (map.partitions.empty() || map.partitions.size() > limits::kPartitions) {
    return Damaged(fmt::format("it has {} partitions", map.partitions.size()));
  }
  return map;
}

}  // namespace livegrid
