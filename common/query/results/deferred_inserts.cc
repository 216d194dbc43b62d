#include "common/query/results/deferred_inserts.h"

#include <cstring>

namespace livegrid::results {
namespace {

// The row's bytes follow.
struct Header {
  uint32_t size = 0;
  uint32_t key_begin = 0;
  uint32_t key_end = 0;
};

}  // namespace

void DeferredInserts::Insert(const EncodedRow& row) {
  const Header header = {static_cast<uint32_t>(row.bytes.size()), row.key_begin, row.key_end};
  const size_t end = used_ + sizeof header + header.size;
  // A word is read from the start of a sort key, however short it is.
  if (end + sizeof(uint64_t) > log_.size()) log_.resize(end + sizeof(uint64_t));
  std::memcpy(&log_[used_], &header, sizeof header);
  std::memcpy(&log_[used_ + sizeof header], row.bytes.data(), header.size);
  used_ = static_cast<uint32_t>(end);
  ++size_;
}

template <typename Visit>
void DeferredInserts::ForEach(Visit visit) const {
  for (const char* next = log_.data(); next != log_.data() + used_;) {
    Header header;
    std::memcpy(&header, next, sizeof header);
    next += sizeof header;
    visit(EncodedRow{{next, header.size}, header.key_begin, header.key_end});
    next += header.size;
  }
}

void DeferredInserts::ApplyTo(RankTree& tree, RowPool& pool) {
  ForEach([&](const EncodedRow& row) { tree.PrefetchLeaf(row.sort_key()); });
  ForEach([&](const EncodedRow& row) { tree.Insert(tree.Seek(row.sort_key()), pool.Make(row)); });
  used_ = 0;
  size_ = 0;
  if (log_.capacity() > size_t{4} * kFullBytes) {
    log_.clear();
    log_.shrink_to_fit();
  }
}

}  // namespace livegrid::results
