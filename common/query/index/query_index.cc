#include "common/query/index/query_index.h"

#include <absl/container/node_hash_map.h>

#include <algorithm>
#include <limits>
#include <string>

#include "common/query/index/anchor_table.h"
#include "common/query/index/family.h"
#include "common/query/index/sort_by_row.h"

namespace livegrid {
namespace {

constexpr size_t kSliceWork = size_t{64} * 1024;
// A sieve reads its members once for this many rows, or fewer if they could make too many
// candidates.
constexpr size_t kSiftedRows = 16;

std::string FamilyKey(std::span<const Instruction> code, Family::Kind kind) {
  return std::string(reinterpret_cast<const char*>(code.data()), code.size_bytes()) +
         static_cast<char>(kind);
}

}  // namespace

class QueryIndex::Impl {
 public:
  Impl(bool use_anchors, const Executor* clock) : use_anchors_(use_anchors), meter_(clock) {}

  QueryId Add(const Expression& condition);
  void Remove(QueryId query);
  size_t size() const { return entries_.size() - free_.size(); }
  Expression ConditionOf(QueryId query) const {
    const Entry& entry = entries_[Raw(query)];
    return entry.family->shape().Member(entry.member);
  }
  Slice MatchFrom(const Changes& changes, uint32_t first, std::vector<Match>& out,
                  uint32_t most_rows);
  std::span<const QueryCost> costs() { return meter_.costs(); }

 private:
  struct Entry {
    Family* family = nullptr;  // Null once removed.
    uint32_t member = 0;
    uint32_t stamp = 0;  // Of the last row that it was proposed for.
  };

  void Enter(Family::Kind kind, const Expression& condition, QueryId query);
  void Leave(QueryId query);
  void GiveUpAnchors(const Family& family);
  // These return the row at which they stopped.
  uint32_t ProposeByAnchors(const Changes& changes, uint32_t first, uint32_t end);
  uint32_t ProposeBySieves(const Changes& changes, uint32_t first, uint32_t end, size_t members);

  bool use_anchors_;
  std::vector<Entry> entries_;  // By id.
  std::vector<QueryId> free_;
  absl::node_hash_map<std::string, Family> families_;
  std::vector<Family*> unanchored_;
  AnchorTable anchors_;

  uint32_t stamp_ = 0;
  uint64_t rows_so_far_ = 0;
  Evaluator evaluator_;
  CostMeter meter_;
  std::vector<Proposal> proposals_;
  std::vector<Family*> pending_;  // Those with proposed pairs.
  std::vector<Match> spare_matches_;
};

QueryId QueryIndex::Impl::Add(const Expression& condition) {
  auto query = static_cast<QueryId>(entries_.size());
  if (free_.empty()) {
    entries_.emplace_back();
  } else {
    query = free_.back();
    free_.pop_back();
  }
  const Anchors anchors = use_anchors_ ? FindAnchors(condition) : Anchors();
  auto choices = use_anchors_ ? anchors_.Choose(condition, anchors) : std::nullopt;
  if (choices) {
    anchors_.Add(anchors, *std::move(choices), query);
    Enter(Family::Kind::kAnchored, condition, query);
  } else {
    Enter(use_anchors_ ? Family::Kind::kUnanchored : Family::Kind::kOracle, condition, query);
  }
  return query;
}

void QueryIndex::Impl::Enter(Family::Kind kind, const Expression& condition, QueryId query) {
  const auto [held, is_new] =
      families_.try_emplace(FamilyKey(condition.code, kind), kind, condition, query);
  Family& family = held->second;
  if (is_new && kind != Family::Kind::kAnchored) unanchored_.push_back(&family);
  entries_[Raw(query)] = {&family, is_new ? 0 : family.Add(condition, query)};
}

void QueryIndex::Impl::Leave(QueryId query) {
  const Entry entry = std::exchange(entries_[Raw(query)], {});
  Family& family = *entry.family;
  entries_[Raw(family.SwapRemove(entry.member))].member = entry.member;
  const bool anchored = family.kind() == Family::Kind::kAnchored;
  if (anchored) anchors_.Remove(query);
  if (family.shape().size() > 0) return;
  if (!anchored) std::erase(unanchored_, &family);
  families_.erase(FamilyKey(family.shape().code(), family.kind()));
}

// The family ends. Later queries of its shape start another, since their anchors may do well.
void QueryIndex::Impl::GiveUpAnchors(const Family& family) {
  for (const QueryId query : std::vector(family.queries().begin(), family.queries().end())) {
    const Expression condition = ConditionOf(query);
    Leave(query);
    Enter(Family::Kind::kUnanchored, condition, query);
  }
}

void QueryIndex::Impl::Remove(QueryId query) {
  Leave(query);
  free_.push_back(query);
}

QueryIndex::Slice QueryIndex::Impl::MatchFrom(const Changes& changes, uint32_t first,
                                              std::vector<Match>& out, uint32_t most_rows) {
  meter_.costs().clear();
  meter_.Lap();
  size_t sifted = 0;
  size_t unsifted = 0;
  for (Family* family : unanchored_) {
    (family->sieve() != nullptr ? sifted : unsifted) += family->shape().size();
  }
  const size_t row_work = 1 + (sifted / Sieve::kPairsPerVerified);
  const size_t affordable = std::max<size_t>(1, kSliceWork / (row_work + unsifted));
  const size_t rows =
      std::min({changes.kinds.size() - first, size_t{kTileLanes}, affordable, size_t{most_rows}});
  Slice slice{.end = first + static_cast<uint32_t>(rows)};
  if (sifted + unsifted < size()) slice.end = ProposeByAnchors(changes, first, slice.end);
  if (sifted > 0) slice.end = ProposeBySieves(changes, first, slice.end, sifted);

  out.clear();
  for (Family* family : pending_) {
    slice.candidates += family->VerifyProposed(changes, slice.end, evaluator_, meter_, out);
  }
  for (Family* family : unanchored_) {
    slice.candidates +=
        family->sieve() != nullptr
            ? family->VerifyProposed(changes, slice.end, evaluator_, meter_, out)
            : family->VerifyEveryPair(changes, first, slice.end, evaluator_, meter_, out);
  }
  if (pending_.size() > 1 || !unanchored_.empty()) SortByRow(first, out, spare_matches_);
  rows_so_far_ += slice.end - first;
  for (Family* family : pending_) {
    if (family->PrefersSieve(rows_so_far_, changes, first, slice.end, evaluator_)) {
      GiveUpAnchors(*family);
    }
  }
  pending_.clear();
  slice.work = ((slice.end - first) * row_work) + slice.candidates;
  return slice;
}

uint32_t QueryIndex::Impl::ProposeByAnchors(const Changes& changes, uint32_t first, uint32_t end) {
  end = anchors_.Propose(changes, first, end, kSliceWork, evaluator_, meter_, proposals_);
  if (stamp_ > std::numeric_limits<uint32_t>::max() - kTileLanes) {
    for (Entry& entry : entries_) entry.stamp = 0;
    stamp_ = 0;
  }
  constexpr size_t kLookAhead = 16;
  const std::span<const Proposal> proposals = proposals_;
  for (size_t i = 0; i < proposals.size(); ++i) {
    if (i + kLookAhead < proposals.size()) {
      __builtin_prefetch(&entries_[Raw(proposals[i + kLookAhead].query)]);
    }
    const auto [row, query] = proposals[i];
    Entry& entry = entries_[Raw(query)];
    const uint32_t stamp = stamp_ + 1 + (row - first);
    if (std::exchange(entry.stamp, stamp) == stamp) continue;
    if (entry.family->proposed() == 0) pending_.push_back(entry.family);
    entry.family->Propose(row, entry.member);
  }
  stamp_ += end - first;
  if (!proposals.empty()) {
    meter_.Charge(proposals[meter_.Pick(proposals.size())].query, meter_.Lap());
  }
  return end;
}

uint32_t QueryIndex::Impl::ProposeBySieves(const Changes& changes, uint32_t first, uint32_t end,
                                           size_t members) {
  for (Family* family : unanchored_) {
    if (family->sieve() == nullptr) continue;
    family->sieve()->Prepare(changes, first, end - first, evaluator_);
    family->ChargeAnyMember(meter_);
  }
  const auto step =
      static_cast<uint32_t>(std::clamp<size_t>(4 * kSliceWork / members, 1, kSiftedRows));
  for (uint32_t row = first; row < end; row += step) {
    const uint32_t next = std::min(end, row + step);
    size_t proposed = 0;
    for (Family* family : unanchored_) {
      if (family->sieve() == nullptr) continue;
      family->ProposeBySieve(row, next);
      family->ChargeAnyMember(meter_);
      proposed += family->proposed();
    }
    if (proposed >= kSliceWork) return next;
  }
  return end;
}

QueryIndex::QueryIndex(bool use_anchors, const Executor* clock)
    : impl_(std::make_unique<Impl>(use_anchors, clock)) {}
QueryIndex::QueryIndex(QueryIndex&&) noexcept = default;
QueryIndex& QueryIndex::operator=(QueryIndex&&) noexcept = default;
QueryIndex::~QueryIndex() = default;

QueryId QueryIndex::Add(const Expression& condition) { return impl_->Add(condition); }
void QueryIndex::Remove(QueryId query) { impl_->Remove(query); }
size_t QueryIndex::size() const { return impl_->size(); }
Expression QueryIndex::ConditionOf(QueryId query) const { return impl_->ConditionOf(query); }

QueryIndex::Slice QueryIndex::MatchFrom(const Changes& changes, uint32_t first,
                                        std::vector<Match>& out, uint32_t most_rows) {
  return impl_->MatchFrom(changes, first, out, most_rows);
}

std::span<const QueryCost> QueryIndex::costs() const { return impl_->costs(); }

}  // namespace livegrid
