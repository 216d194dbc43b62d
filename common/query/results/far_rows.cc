#include "common/query/results/far_rows.h"

#include <algorithm>
#include <utility>

namespace livegrid::results {
namespace {

// A pile that is larger than either when it needs room is split.
constexpr uint32_t kPileRows = 512;
constexpr size_t kPileBytes = 32 * limits::kKiB;

}  // namespace

size_t FarRows::PlaceOf(std::string_view sort_key) const {
  const uint64_t prefix = PrefixOf(sort_key);
  const auto starts_by_then = [&](const Later& later) {
    return later.prefix != prefix ? later.prefix < prefix : later.range->start.Admits(sort_key);
  };
  return std::ranges::partition_point(later_, starts_by_then) - later_.begin();
}

FarRows::Range& FarRows::MakeRoom(std::string_view sort_key, size_t bytes) {
  size_t place = PlaceOf(sort_key);
  Sweep(RangeAt(place));
  const RowPile& pile = RangeAt(place).pile;
  if (pile.size() > kPileRows || (pile.size() > 1 && pile.bytes() > kPileBytes)) {
    Split(place);
    place = PlaceOf(sort_key);
  }
  RangeAt(place).pile.Resize(bytes);
  return RangeAt(place);
}

void FarRows::Sweep(Range& range) {
  if (!range.pile.Sweep()) lost_row_ = true;
}

void FarRows::Split(size_t place) {
  RowPile& lower = RangeAt(place).pile;
  meter().Charge(sizeof(Range));
  auto upper = std::make_unique<Range>(Range{lower.BoundAfter(lower.size() / 2), RowPile(meter())});
  upper->pile.Resize(lower.bytes());
  lower.TakeFrom(upper->start, [&](const EncodedRow& row) { upper->pile.Add(row); });
  lower.Resize(0);
  upper->pile.Resize(0);
  const uint64_t prefix = upper->start.prefix();
  later_.insert(later_.begin() + static_cast<ptrdiff_t>(place), {prefix, std::move(upper)});
}

void FarRows::Shrink(Range& range, std::string_view sort_key) {
  Sweep(range);
  const size_t place = PlaceOf(sort_key);
  if (place != 0 && range.pile.size() == 0) return DropLater(place - 1);
  range.pile.Resize(0);
}

void FarRows::DropLater(size_t index) {
  meter().Refund(sizeof(Range));
  later_.erase(later_.begin() + static_cast<ptrdiff_t>(index));
  ShrinkIfSparse(later_);
}

void FarRows::AddFirst(const EncodedRow& row) {
  KeyBound fence(row.sort_key(), meter());
  if (first_) {
    first_->start = std::move(fence);
  } else {
    first_ = Range{std::move(fence), RowPile(meter())};
  }
  Add(row);
}

void FarRows::TakeFirst(uint64_t most, RowPile::Visit visit) {
  Sweep(*first_);
  RowPile& pile = first_->pile;
  if (const uint32_t held = pile.size(); most < held) {
    first_->start = pile.BoundAfter(static_cast<uint32_t>(most));
    pile.TakeBefore(first_->start, visit);
    size_ -= held - pile.size();
    if (held - pile.size() == most) return pile.Resize(0);
    lost_row_ = true;  // No bound lies between two rows with one key.
  }
  size_ -= pile.size();
  pile.TakeFrom(first_->start, visit);
  if (later_.empty()) return first_.reset();
  first_ = std::move(*later_.front().range);
  DropLater(0);
}

}  // namespace livegrid::results
