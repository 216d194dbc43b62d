#pragma once

#include <absl/functional/function_ref.h>

#include <cstdint>
#include <span>
#include <vector>

#include "cli/bench/order_table.h"

namespace livegrid::cli::bench {

// A table's rows, copied into numbered buckets that lie side by side.
class RowIndex {
 public:
  struct Entry {
    uint32_t id = 0;
    OrderTable::Row row;
  };

  RowIndex(std::span<const OrderTable::Row> rows,
           absl::FunctionRef<size_t(const OrderTable::Row&)> bucket_of);

  // From `first` to `last`, inclusive. Either may be past the last that has a row.
  std::span<const Entry> Buckets(size_t first, size_t last) const;

 private:
  std::vector<Entry> entries_;
  std::vector<uint32_t> starts_;  // Of each bucket, and then the end.
};

}  // namespace livegrid::cli::bench
