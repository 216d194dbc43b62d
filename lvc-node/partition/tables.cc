#include "lvc-node/partition/tables.h"

namespace livegrid::node {

size_t Tables::SetMap(ClusterMapPtr map) {
  size_t freed = 0;
  map_ = std::move(map);
  last_ = nullptr;
  for (auto entry = tables_.begin(); entry != tables_.end();) {
    TableWriter* writer = entry->second.writer.get();
    if (const SchemaPtr schema = map_->catalogue.Find(entry->first)) {
      writer->Widen(schema);
      ++entry;
    } else {
      freed += writer->table().bytes();
      std::erase(expiring_, writer);
      std::erase(open_, writer);
      entry = tables_.erase(entry);
    }
  }
  return freed;
}

size_t Tables::bytes() const {
  size_t bytes = 0;
  ForEach([&](const TableWriter& writer) { bytes += writer.table().bytes(); });
  return bytes;
}

TableWriter* Tables::Open(TableId id) {
  auto found = tables_.find(id);
  if (found == tables_.end()) {
    const SchemaPtr schema = map_->catalogue.Find(id);
    if (!schema) return nullptr;
    auto writer = std::make_unique<TableWriter>(schema, chunk_rows_log2_);
    if (writer->table().write_times() != nullptr) expiring_.push_back(writer.get());
    found = tables_.emplace(id, Entry{std::move(writer)}).first;
  }
  Entry& entry = found->second;
  if (!std::exchange(entry.open, true)) open_.push_back(entry.writer.get());
  return entry.writer.get();
}

size_t Tables::open_bytes() const {
  size_t bytes = 0;
  for (const TableWriter* writer : open_) bytes += writer->open_bytes();
  return bytes;
}

void Tables::ClearOpen() {
  for (TableWriter* writer : open_) {
    writer->ClearOpen();
    tables_.at(writer->table().schema().id).open = false;
  }
  open_.clear();
  last_ = nullptr;
}

}  // namespace livegrid::node
