#pragma once

#include <absl/container/btree_set.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>

#include "common/query/index/match.h"

namespace livegrid {

// A set of queries. The first few lie in place; however many follow, a change is logarithmic.
class QueryList {
 public:
  void Add(QueryId query) {
    if (std::count(few_.begin(), few_.begin() + count_, query) != 0) return;
    if (!crowded()) {
      few_[count_++] = query;
      return;
    }
    if (!many_) many_ = std::make_unique<absl::btree_set<QueryId>>();
    many_->insert(query);
  }

  // It need not be there.
  void Remove(QueryId query) {
    count_ = std::remove(few_.begin(), few_.begin() + count_, query) - few_.begin();
    if (!many_) return;
    many_->erase(query);
    if (!crowded() && !many_->empty()) few_[count_++] = many_->extract(many_->begin()).value();
    if (many_->empty()) many_.reset();
  }

  bool empty() const { return count_ == 0; }
  bool crowded() const { return count_ == few_.size(); }
  size_t size() const { return count_ + (many_ ? many_->size() : 0); }

  template <typename Visit>
  void ForEach(Visit visit) const {
    for (uint32_t i = 0; i < count_; ++i) visit(few_[i]);
    if (!many_) return;
    for (const QueryId query : *many_) visit(query);
  }

 private:
  uint32_t count_ = 0;
  std::array<QueryId, 7> few_{};
  std::unique_ptr<absl::btree_set<QueryId>> many_;  // Only while `few_` is full.
};

}  // namespace livegrid
