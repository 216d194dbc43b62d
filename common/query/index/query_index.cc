#include "common/query/index/query_index.h"

#include <absl/container/node_hash_map.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "common/query/evaluator.h"
#include "common/query/index/anchor_table.h"

namespace livegrid {
namespace {

constexpr uint64_t kSliceCandidates = uint64_t{64} * 1024;

EventKind Classify(ChangeKind change, bool before, bool after) {
  if (change == ChangeKind::kRemove) return EventKind::kDeleted;
  if (change == ChangeKind::kExpire) return EventKind::kExpired;
  if (change == ChangeKind::kAdd || !before) return EventKind::kAdd;
  return after ? EventKind::kUpdate : EventKind::kFiltered;
}

}  // namespace

class QueryIndex::Impl {
 public:
  explicit Impl(bool use_anchors) : use_anchors_(use_anchors) {}

  QueryId Add(const Expression& condition);
  void Remove(QueryId query);
  size_t size() const { return size_; }
  Expression ConditionOf(QueryId query) const {
    const Entry& entry = entries_[Raw(query)];
    return entry.family->shape.Member(entry.member);
  }

  Slice MatchFrom(const Changes& changes, uint32_t first, std::vector<Match>& out);

 private:
  // The queries that have one shape and are either all anchored or all not.
  struct Family {
    explicit Family(const Expression& first) : shape(first), reads(first.Columns()) {}

    Shape shape;
    std::vector<ColumnIndex> reads;
    std::vector<QueryId> queries;  // By member of the shape.
    bool anchored = false;
    // The pairs proposed and not yet verified.
    std::vector<uint32_t> rows;
    std::vector<uint32_t> members;
  };
  struct Entry {
    Family* family = nullptr;  // Null once removed.
    uint32_t member = 0;
    uint32_t stamp = 0;  // Of the last row that it was proposed for.
  };

  static std::string FamilyKey(std::span<const Instruction> code, bool anchored);
  void Propose(const Changes& changes, uint32_t first, Slice& slice);
  void VerifyEveryPair(const Family& family, const Changes& changes, uint32_t first, uint32_t end,
                       std::vector<Match>& out);
  void Verify(const Family& family, Lanes members, const Changes& changes, Lanes rows,
              uint32_t count, std::vector<Match>& out);
  void SortByRow(uint32_t first, std::vector<Match>& matches);

  bool use_anchors_;
  size_t size_ = 0;
  std::vector<Entry> entries_;  // By id.
  // Removal leaves a query's anchors in place. Its id is free once a sweep has taken them out.
  std::vector<QueryId> removed_;
  std::vector<QueryId> free_;
  absl::node_hash_map<std::string, Family> families_;
  std::vector<Family*> unanchored_;
  size_t unanchored_queries_ = 0;
  AnchorTable anchors_;

  uint32_t stamp_ = 0;
  Evaluator evaluator_;
  std::vector<QueryId> proposed_;
  std::vector<Family*> pending_;  // Those with proposed pairs.
  std::vector<Match> sorted_;
};

std::string QueryIndex::Impl::FamilyKey(std::span<const Instruction> code, bool anchored) {
  return std::string(reinterpret_cast<const char*>(code.data()), code.size_bytes()) +
         (anchored ? '+' : '-');
}

QueryId QueryIndex::Impl::Add(const Expression& condition) {
  auto query = static_cast<QueryId>(entries_.size());
  if (free_.empty()) {
    entries_.emplace_back();
  } else {
    query = free_.back();
    free_.pop_back();
  }
  const bool anchored = use_anchors_ && anchors_.Add(FindAnchors(condition), query);
  const auto [held, is_new] = families_.try_emplace(FamilyKey(condition.code, anchored), condition);
  Family& family = held->second;
  family.anchored = anchored;
  if (is_new && !anchored) unanchored_.push_back(&family);
  entries_[Raw(query)] = {&family, is_new ? 0 : family.shape.Add(condition)};
  family.queries.push_back(query);
  unanchored_queries_ += anchored ? 0 : 1;
  ++size_;
  return query;
}

void QueryIndex::Impl::Remove(QueryId query) {
  const Entry entry = std::exchange(entries_[Raw(query)], {});
  Family& family = *entry.family;
  family.shape.SwapRemove(entry.member);
  family.queries[entry.member] = family.queries.back();
  entries_[Raw(family.queries.back())].member = entry.member;
  family.queries.pop_back();
  (family.anchored ? removed_ : free_).push_back(query);
  unanchored_queries_ -= family.anchored ? 0 : 1;
  --size_;
  if (family.queries.empty()) {
    if (!family.anchored) std::erase(unanchored_, &family);
    families_.erase(FamilyKey(family.shape.code(), family.anchored));
  }
  if (removed_.size() > size_) {
    anchors_.RemoveIf([&](QueryId id) { return entries_[Raw(id)].family == nullptr; });
    free_.insert(free_.end(), removed_.begin(), removed_.end());
    removed_.clear();
  }
}

QueryIndex::Slice QueryIndex::Impl::MatchFrom(const Changes& changes, uint32_t first,
                                              std::vector<Match>& out) {
  out.clear();
  const size_t affordable = std::max<size_t>(1, kSliceCandidates / (unanchored_queries_ + 1));
  const size_t rows = std::min({changes.kinds.size() - first, size_t{kTileLanes}, affordable});
  Slice slice{.end = first + static_cast<uint32_t>(rows)};
  if (unanchored_queries_ < size_) Propose(changes, first, slice);

  for (Family* family : pending_) {
    for (size_t done = 0; done < family->rows.size(); done += kTileLanes) {
      const auto count =
          static_cast<uint32_t>(std::min<size_t>(kTileLanes, family->rows.size() - done));
      Verify(*family, Lanes::Pick(&family->members[done]), changes,
             Lanes::Pick(&family->rows[done]), count, out);
    }
    family->rows.clear();
    family->members.clear();
  }
  pending_.clear();
  for (const Family* family : unanchored_) VerifyEveryPair(*family, changes, first, slice.end, out);
  slice.candidates += (slice.end - first) * unanchored_queries_;
  slice.work = slice.end - first + slice.candidates;
  SortByRow(first, out);
  return slice;
}

void QueryIndex::Impl::Propose(const Changes& changes, uint32_t first, Slice& slice) {
  anchors_.Prepare(changes, first, slice.end - first, evaluator_);
  for (uint32_t row = first; row < slice.end; ++row) {
    proposed_.clear();
    anchors_.Propose(row, changes.kinds[row] == ChangeKind::kUpdate, proposed_);
    if (proposed_.empty()) continue;
    if (++stamp_ == 0) {
      for (Entry& entry : entries_) entry.stamp = 0;
      stamp_ = 1;
    }
    for (const QueryId query : proposed_) {
      Entry& entry = entries_[Raw(query)];
      if (entry.family == nullptr || std::exchange(entry.stamp, stamp_) == stamp_) continue;
      if (entry.family->rows.empty()) pending_.push_back(entry.family);
      entry.family->rows.push_back(row);
      entry.family->members.push_back(entry.member);
      ++slice.candidates;
    }
    if (slice.candidates >= kSliceCandidates) slice.end = row + 1;
  }
}

// The lanes run along whichever side is longer, so that no cell has to be gathered.
void QueryIndex::Impl::VerifyEveryPair(const Family& family, const Changes& changes, uint32_t first,
                                       uint32_t end, std::vector<Match>& out) {
  const uint32_t members = family.shape.size();
  if (members < end - first) {
    for (uint32_t member = 0; member < members; ++member) {
      Verify(family, Lanes::Repeat(member), changes, Lanes::From(first), end - first, out);
    }
    return;
  }
  for (uint32_t row = first; row < end; ++row) {
    for (uint32_t member = 0; member < members; member += kTileLanes) {
      Verify(family, Lanes::From(member), changes, Lanes::Repeat(row),
             std::min(kTileLanes, members - member), out);
    }
  }
}

void QueryIndex::Impl::Verify(const Family& family, Lanes members, const Changes& changes,
                              Lanes rows, uint32_t count, std::vector<Match>& out) {
  const LaneMask after = evaluator_.Run(family.shape, members, changes.after, rows, count).truth;
  const bool touched = std::ranges::any_of(
      family.reads, [&](ColumnIndex column) { return changes.Touches(column); });
  const LaneMask before =
      touched ? evaluator_.Run(family.shape, members, changes.before, rows, count).truth : after;
  (before | after).ForEach([&](uint32_t lane) {
    const uint32_t row = rows[lane];
    out.push_back({row, family.queries[members[lane]],
                   Classify(changes.kinds[row], before.Test(lane), after.Test(lane))});
  });
}

void QueryIndex::Impl::SortByRow(uint32_t first, std::vector<Match>& matches) {
  if (std::ranges::is_sorted(matches, {}, &Match::row)) return;
  std::array<uint32_t, kTileLanes> starts{};
  for (const Match& match : matches) ++starts[match.row - first];
  std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), uint32_t{0});
  sorted_.resize(matches.size());
  for (const Match& match : matches) sorted_[starts[match.row - first]++] = match;
  matches.swap(sorted_);
}

QueryIndex::QueryIndex(bool use_anchors) : impl_(std::make_unique<Impl>(use_anchors)) {}
QueryIndex::QueryIndex(QueryIndex&&) noexcept = default;
QueryIndex& QueryIndex::operator=(QueryIndex&&) noexcept = default;
QueryIndex::~QueryIndex() = default;

QueryId QueryIndex::Add(const Expression& condition) { return impl_->Add(condition); }
void QueryIndex::Remove(QueryId query) { impl_->Remove(query); }
size_t QueryIndex::size() const { return impl_->size(); }
Expression QueryIndex::ConditionOf(QueryId query) const { return impl_->ConditionOf(query); }

QueryIndex::Slice QueryIndex::MatchFrom(const Changes& changes, uint32_t first,
                                        std::vector<Match>& out) {
  return impl_->MatchFrom(changes, first, out);
}

}  // namespace livegrid
