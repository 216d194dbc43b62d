#pragma once

#include <absl/container/flat_hash_map.h>

#include <array>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "common/query/index/proposal.h"
#include "common/query/index/query_list.h"

namespace livegrid {

// Finds the queries whose substring a text may contain, at a cost that follows the text's length
// and not their number.
//
// A query is filed under one window of its substrings, of up to eight bytes: the one that the
// fewest others have. A search slides a window of each length in use over the text.
class SubstringTable {
 public:
  struct Window {
    uint64_t bytes = 0;
    size_t length = 1;
  };

  // For a query that needs all of `substrings`. There is at least one, and none is empty.
  Window Choose(std::span<const std::string_view> substrings) const;
  void Add(Window window, QueryId query);
  // It need not be there.
  void Remove(Window window, QueryId query);
  bool empty() const;

  // Proposes `row` once for each query, however often its window occurs.
  void Find(std::string_view text, uint32_t row, std::vector<Proposal>& out);

 private:
  static constexpr size_t kWindowBytes = 8;

  struct Filed {
    QueryList queries;
    uint64_t last_search = 0;
  };

  // By the window's length less one, and then by its bytes.
  std::array<absl::flat_hash_map<uint64_t, Filed>, kWindowBytes> windows_;
  uint64_t searches_ = 0;
};

}  // namespace livegrid
