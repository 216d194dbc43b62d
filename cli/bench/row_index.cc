#include "cli/bench/row_index.h"

#include <algorithm>
#include <numeric>

namespace livegrid::cli::bench {

RowIndex::RowIndex(std::span<const OrderTable::Row> rows,
                   absl::FunctionRef<size_t(const OrderTable::Row&)> bucket_of)
    : entries_(rows.size()), starts_(1) {
  for (const OrderTable::Row& row : rows) {
    const size_t bucket = bucket_of(row);
    starts_.resize(std::max(starts_.size(), bucket + 2));
    ++starts_[bucket];
  }
  // Each is the end of its bucket at first, and moves to the start as the bucket is filled.
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  for (uint32_t id = 0; id < rows.size(); ++id) {
    entries_[--starts_[bucket_of(rows[id])]] = {id, rows[id]};
  }
}

std::span<const RowIndex::Entry> RowIndex::Buckets(size_t first, size_t last) const {
  const auto start = [&](size_t bucket) { return starts_[std::min(bucket, starts_.size() - 1)]; };
  return std::span(entries_).subspan(start(first), start(last + 1) - start(first));
}

}  // namespace livegrid::cli::bench
