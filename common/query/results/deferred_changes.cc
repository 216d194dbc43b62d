#include "common/query/results/deferred_changes.h"

#include <cstring>

namespace livegrid::results {
namespace {

// The row's bytes follow.
struct Header {
  uint32_t size = 0;
  uint32_t key_begin = 0;
  uint32_t key_end = 0;
  int32_t growth = 0;
};

}  // namespace

void DeferredChanges::Append(const EncodedRow& row, int32_t growth) {
  const Header header = {static_cast<uint32_t>(row.bytes.size()), row.key_begin, row.key_end,
                         growth};
  const size_t end = used_ + sizeof header + header.size;
  // A word is read from the start of a sort key, however short it is.
  if (end + sizeof(uint64_t) > log_.size()) log_.resize(end + sizeof(uint64_t));
  std::memcpy(&log_[used_], &header, sizeof header);
  std::memcpy(&log_[used_ + sizeof header], row.bytes.data(), header.size);
  used_ = static_cast<uint32_t>(end);
  growth_ += growth;
}

template <typename Visit>
void DeferredChanges::ForEach(Visit visit) const {
  for (const char* next = log_.data(); next != log_.data() + used_;) {
    Header header;
    std::memcpy(&header, next, sizeof header);
    next += sizeof header;
    visit(EncodedRow{{next, header.size}, header.key_begin, header.key_end}, header.growth > 0);
    next += header.size;
  }
}

bool DeferredChanges::ApplyTo(RankTree& tree, RowPool& pool) {
  for (size_t offset = 0; offset < used_; offset += 64) __builtin_prefetch(&log_[offset]);
  ForEach([&](const EncodedRow& row, bool) { tree.PrefetchLeaf(row.sort_key()); });
  ForEach([&](const EncodedRow& row, bool is_insert) {
    if (!is_insert) tree.PrefetchRow(row.sort_key());
  });
  bool all_found = true;
  ForEach([&](const EncodedRow& row, bool is_insert) {
    const RankTree::Cursor place = tree.Seek(row.sort_key());
    if (is_insert) {
      tree.Insert(place, pool.Make(row));
    } else if (place.IsAt(row.sort_key())) {
      pool.Release(tree.Erase(place));
    } else {
      all_found = false;
    }
  });
  used_ = 0;
  growth_ = 0;
  if (log_.capacity() > size_t{4} * kFullBytes) {
    log_.clear();
    log_.shrink_to_fit();
  }
  return all_found;
}

}  // namespace livegrid::results
