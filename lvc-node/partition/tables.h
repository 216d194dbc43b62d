#pragma once

#include <absl/container/btree_map.h>

#include <memory>
#include <span>
#include <vector>

#include "common/api/cluster_map.h"
#include "lvc-node/partition/table_writer.h"

namespace livegrid::node {

// A partition's share of the tables in the catalogue. Each is made when first needed, and a write
// costs nothing for the tables that it does not use.
class Tables {
 public:
  Tables(ClusterMapPtr map, uint32_t chunk_rows_log2)
      : map_(std::move(map)), chunk_rows_log2_(chunk_rows_log2) {}

  // Frees the tables that have been dropped, and widens those that have gained columns. Returns
  // the bytes that it has freed.
  size_t SetMap(ClusterMapPtr map);

  // Null if the table has been dropped.
  TableWriter* Find(TableId id) {
    if (last_ == nullptr || last_id_ != id) {
      last_ = Open(id);
      last_id_ = id;
    }
    return last_;
  }

  // In order of id.
  template <typename Visit>
  void ForEach(Visit visit) const {
    for (const auto& [id, entry] : tables_) visit(*entry.writer);
  }
  size_t bytes() const;
  // Those with a TTL.
  std::span<TableWriter* const> expiring() const { return expiring_; }

  // Those that have been found since ClearOpen: no others have changes or renewals.
  std::span<TableWriter* const> open() const { return open_; }
  size_t open_bytes() const;
  void ClearOpen();

 private:
  struct Entry {
    std::unique_ptr<TableWriter> writer;
    bool open = false;
  };

  TableWriter* Open(TableId id);

  ClusterMapPtr map_;
  uint32_t chunk_rows_log2_;
  absl::btree_map<TableId, Entry> tables_;
  std::vector<TableWriter*> expiring_;
  std::vector<TableWriter*> open_;
  TableId last_id_{};
  TableWriter* last_ = nullptr;
};

}  // namespace livegrid::node
