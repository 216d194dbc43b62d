#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>
#include <absl/functional/function_ref.h>

#include <array>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "common/query/index/match.h"

namespace livegrid {

// Finds the queries whose substring a text may contain, at a cost that follows the text's length
// and not their number.
//
// A query is filed under one window of its substrings, of up to eight bytes: the one that the
// fewest others have. A search slides a window of each length in use over the text.
class SubstringTable {
 public:
  // The query needs all of `substrings`. There is at least one, and none is empty.
  void Add(std::span<const std::string_view> substrings, QueryId query);
  void RemoveIf(absl::FunctionRef<bool(QueryId)> remove);
  bool empty() const;

  // Appends each query once, however often its window occurs.
  void Find(std::string_view text, std::vector<QueryId>& out);

 private:
  static constexpr size_t kWindowBytes = 8;

  struct Filed {
    absl::InlinedVector<QueryId, 4> queries;
    uint64_t last_search = 0;
  };

  // By the window's length less one, and then by its bytes.
  std::array<absl::flat_hash_map<uint64_t, Filed>, kWindowBytes> windows_;
  uint64_t searches_ = 0;
};

}  // namespace livegrid
