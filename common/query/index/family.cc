#include "common/query/index/family.h"

#include <algorithm>
#include <array>
#include <utility>

namespace livegrid {
namespace {

// Fewer are verified in less time than a sieve takes to read a row.
constexpr uint32_t kWorthASieve = 16;
// So many misses for each member cost several times as much as making a sieve.
constexpr uint64_t kMissesBeforeTrial = 64;
constexpr uint32_t kTrialRows = 16;

// By the change, and by whether the row matched before (1) and after (2). Which it is can rarely be
// predicted, so it is a table and no branch.
constexpr auto kEvents = [] {
  std::array<std::array<EventKind, 4>, 4> events{};
  events[Raw(ChangeKind::kAdd)].fill(EventKind::kAdd);
  events[Raw(ChangeKind::kUpdate)] = {
      {{}, EventKind::kFiltered, EventKind::kAdd, EventKind::kUpdate}};
  events[Raw(ChangeKind::kRemove)].fill(EventKind::kDeleted);
  events[Raw(ChangeKind::kExpire)].fill(EventKind::kExpired);
  return events;
}();

}  // namespace

uint32_t Family::Add(const Expression& condition, QueryId query) {
  const uint32_t member = shape_.Add(condition);
  queries_.push_back(query);
  if (sieve_) {
    sieve_->Add(shape_);
  } else if (kind_ == Kind::kUnanchored && shape_.size() >= kWorthASieve &&
             !std::exchange(tried_sieve_, true)) {
    const Bands bands = FindBands(shape_.code());
    if (!bands.empty()) sieve_ = std::make_unique<Sieve>(shape_, bands);
  }
  return member;
}

QueryId Family::SwapRemove(uint32_t member) {
  shape_.SwapRemove(member);
  if (sieve_) sieve_->SwapRemove(member);
  const QueryId moved = queries_[member] = queries_.back();
  queries_.pop_back();
  return moved;
}

size_t Family::VerifyProposed(const Changes& changes, uint32_t end, Evaluator& evaluator,
                              std::vector<Match>& out) {
  const size_t pairs = std::ranges::lower_bound(rows_, end) - rows_.begin();
  const size_t earlier_matches = out.size();
  for (size_t done = 0; done < pairs; done += kTileLanes) {
    const auto count = static_cast<uint32_t>(std::min<size_t>(kTileLanes, pairs - done));
    Verify(Lanes::Pick(&members_[done]), changes, Lanes::Pick(&rows_[done]), count, evaluator, out);
  }
  rows_.clear();
  members_.clear();
  misses_ += pairs - (out.size() - earlier_matches);
  return pairs;
}

bool Family::PrefersSieve(uint64_t rows_so_far, const Changes& changes, uint32_t first,
                          uint32_t end, Evaluator& evaluator) {
  const uint64_t members = shape_.size();
  if (!misses_since_) misses_since_ = rows_so_far - (end - first);
  if (members < kWorthASieve || misses_ < kMissesBeforeTrial * members) return false;
  if (changes.kinds.size() - first < kTrialRows) return false;
  const uint64_t rows = rows_so_far - *std::exchange(misses_since_, rows_so_far);
  const uint64_t misses_a_row = std::exchange(misses_, 0) / rows;
  if (misses_a_row < 2 * members / Sieve::kPairsPerVerified) return false;
  const Bands bands = FindBands(shape_.code());
  if (bands.empty()) return false;

  Sieve sieve(shape_, bands);
  sieve.Prepare(changes, first, kTrialRows, evaluator);
  sieve.Propose(first, first + kTrialRows, rows_, members_);
  const bool is_better = 4 * rows_.size() < misses_a_row * kTrialRows;
  rows_.clear();
  members_.clear();
  return is_better;
}

// The lanes run along whichever side is longer, so that no cell has to be gathered.
size_t Family::VerifyEveryPair(const Changes& changes, uint32_t first, uint32_t end,
                               Evaluator& evaluator, std::vector<Match>& out) const {
  const uint32_t members = shape_.size();
  if (members < end - first) {
    for (uint32_t member = 0; member < members; ++member) {
      Verify(Lanes::Repeat(member), changes, Lanes::From(first), end - first, evaluator, out);
    }
  } else {
    for (uint32_t row = first; row < end; ++row) {
      for (uint32_t member = 0; member < members; member += kTileLanes) {
        Verify(Lanes::From(member), changes, Lanes::Repeat(row),
               std::min(kTileLanes, members - member), evaluator, out);
      }
    }
  }
  return size_t{members} * (end - first);
}

void Family::Verify(Lanes members, const Changes& changes, Lanes rows, uint32_t count,
                    Evaluator& evaluator, std::vector<Match>& out) const {
  Evaluator::Truths truths;
  if (kind_ == Kind::kOracle) {
    truths.before = evaluator.Run(shape_, members, changes.before, rows, count).truth;
    truths.after = evaluator.Run(shape_, members, changes.after, rows, count).truth;
  } else {
    truths = evaluator.Test(shape_, members, changes.before, changes.after, rows, count);
  }
  (truths.before | truths.after).ForEach([&](uint32_t lane) {
    const uint32_t row = rows[lane];
    const size_t matched = size_t{truths.before.Test(lane)} + (2 * size_t{truths.after.Test(lane)});
    out.push_back({row, queries_[members[lane]], kEvents[Raw(changes.kinds[row])][matched]});
  });
}

}  // namespace livegrid
