#pragma once

#include <absl/container/btree_map.h>

#include <memory>

#include "common/api/cluster_map.h"
#include "lvc-node/partition/table_writer.h"

namespace livegrid::node {

// A partition's share of the tables in the catalogue. Each is made when first needed.
class Tables {
 public:
  Tables(ClusterMapPtr map, uint32_t chunk_rows_log2)
      : map_(std::move(map)), chunk_rows_log2_(chunk_rows_log2) {}

  // Frees the tables that have been dropped.
  void SetMap(ClusterMapPtr map) {
    map_ = std::move(map);
    absl::erase_if(tables_, [&](const auto& entry) { return !map_->catalogue.Find(entry.first); });
    last_ = nullptr;
  }

  // Null if the table has been dropped.
  TableWriter* Find(TableId id) {
    if (last_ == nullptr || last_id_ != id) {
      last_ = FindOrMake(id);
      last_id_ = id;
    }
    return last_;
  }

  // In order of id.
  template <typename Visit>
  void ForEach(Visit visit) const {
    for (const auto& [id, table] : tables_) visit(*table);
  }

 private:
  TableWriter* FindOrMake(TableId id) {
    if (const auto found = tables_.find(id); found != tables_.end()) return found->second.get();
    const SchemaPtr schema = map_->catalogue.Find(id);
    if (!schema) return nullptr;
    return (tables_[id] = std::make_unique<TableWriter>(schema, chunk_rows_log2_)).get();
  }

  ClusterMapPtr map_;
  uint32_t chunk_rows_log2_;
  absl::btree_map<TableId, std::unique_ptr<TableWriter>> tables_;
  TableId last_id_{};
  TableWriter* last_ = nullptr;
};

}  // namespace livegrid::node
