#include "common/query/index/buckets.h"

namespace livegrid {

bool Buckets::Add(uint32_t hash, QueryId query, bool unless_crowded) {
  const auto [entry, is_new] = refs_.try_emplace(hash, query);
  if (is_new) return true;
  QueryList& queries = Widen(entry->second).queries;
  if (unless_crowded && queries.crowded()) return false;
  queries.Add(query);
  return true;
}

Filters& Buckets::FiltersOf(uint32_t hash) {
  auto entry = refs_.find(hash);
  if (entry == refs_.end()) entry = refs_.emplace(hash, NewBucket()).first;
  return Widen(entry->second).filters;
}

void Buckets::Remove(uint32_t hash, QueryId query, const Filters::Key* further) {
  const auto entry = refs_.find(hash);
  if (entry == refs_.end()) return;
  if (const Ref ref = entry->second; ref.is_bucket()) {
    auto& [queries, filters] = (*this)[ref];
    queries.Remove(query);
    if (further != nullptr) filters.Remove(*further, query);
    if (!queries.empty() || !filters.empty()) return;
    filters = {};
    free_.push_back(ref);
  } else if (ref.query() != query) {
    return;
  }
  refs_.erase(entry);
  if (refs_.size() < refs_.capacity() / 8) refs_.rehash(0);
}

Buckets::Ref Buckets::NewBucket() {
  if (free_.empty()) {
    buckets_.emplace_back();
    return Ref::OfBucket(static_cast<uint32_t>(buckets_.size() - 1));
  }
  const Ref ref = free_.back();
  free_.pop_back();
  return ref;
}

Buckets::Bucket& Buckets::Widen(Ref& ref) {
  if (!ref.is_bucket()) {
    const QueryId alone = ref.query();
    ref = NewBucket();
    (*this)[ref].queries.Add(alone);
  }
  return (*this)[ref];
}

}  // namespace livegrid
