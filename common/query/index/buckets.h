#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <vector>

#include "common/base/ids.h"
#include "common/query/index/filters.h"
#include "common/query/index/query_list.h"

namespace livegrid {

// Queries by the hash of the values that they want. Only hashes are kept: two values with the same
// one cost a needless candidate, and nothing else.
class Buckets {
 public:
  struct Bucket {
    QueryList queries;
    Filters filters;
  };
  // What a hash leads to. A query that is alone there is held in the table itself.
  class Ref {
   public:
    explicit Ref(QueryId query) : word_(Raw(query)) {}
    static Ref OfBucket(uint32_t number) { return Ref(QueryId{number | kIsBucket}); }

    bool is_bucket() const { return (word_ & kIsBucket) != 0; }
    uint32_t number() const { return word_ & ~kIsBucket; }
    QueryId query() const { return QueryId{word_}; }

   private:
    static constexpr uint32_t kIsBucket = uint32_t{1} << 31;

    uint32_t word_;
  };

  // Files the query under `hash` alone, unless `unless_crowded` and many others are.
  bool Add(uint32_t hash, QueryId query, bool unless_crowded);
  // For filing further.
  Filters& FiltersOf(uint32_t hash);
  // Takes out what was filed in either way, if it is there. `further` may be null.
  void Remove(uint32_t hash, QueryId query, const Filters::Key* further);
  bool empty() const { return refs_.empty(); }

  void Prefetch(uint32_t hash) const { refs_.prefetch(hash); }
  const Ref* Find(uint32_t hash) const {
    const auto found = refs_.find(hash);
    return found == refs_.end() ? nullptr : &found->second;
  }
  Bucket& operator[](Ref ref) { return buckets_[ref.number()]; }

 private:
  struct Prehashed {
    size_t operator()(uint32_t hash) const { return (uint64_t{hash} << 32) | hash; }
  };

  Ref NewBucket();
  Bucket& Widen(Ref& ref);

  absl::flat_hash_map<uint32_t, Ref, Prehashed> refs_;
  std::vector<Bucket> buckets_;
  std::vector<Ref> free_;
};

}  // namespace livegrid
