#include "lvc-node/store/write_times.h"

#include <algorithm>
#include <span>

namespace livegrid::node {
namespace {

// The children of an entry are about one cache line.
constexpr size_t kChildren = 4;

size_t ParentOf(size_t place) { return (place - 1) / kChildren; }
size_t FirstChildOf(size_t place) { return (place * kChildren) + 1; }

}  // namespace

void WriteTimes::Append(Time written) {
  const auto slot = static_cast<Slot>(rows_.size());
  rows_.push_back({written});
  queue_.emplace_back();
  Settle({written, slot}, slot);
}

void WriteTimes::SwapRemove(Slot slot) {
  const Entry last = queue_.back();
  queue_.pop_back();
  if (last.slot != slot) Settle(last, rows_[slot].place);

  rows_[slot] = rows_.back();
  rows_.pop_back();
  if (slot < rows_.size()) queue_[rows_[slot].place].slot = slot;
  if (rows_.size() < rows_.capacity() / 8) {
    rows_.shrink_to_fit();
    queue_.shrink_to_fit();
  }
}

void WriteTimes::Settle(Entry entry, size_t place) {
  const auto fill_hole = [&](Entry with) {
    queue_[place] = with;
    rows_[with.slot].place = static_cast<uint32_t>(place);
  };
  for (; place > 0 && entry.time < queue_[ParentOf(place)].time; place = ParentOf(place)) {
    fill_hole(queue_[ParentOf(place)]);
  }
  for (size_t first = FirstChildOf(place); first < queue_.size(); first = FirstChildOf(place)) {
    const std::span children(&queue_[first], std::min(kChildren, queue_.size() - first));
    const auto oldest = std::ranges::min_element(children, {}, &Entry::time);
    if (entry.time <= oldest->time) break;
    fill_hole(*oldest);
    place = first + (oldest - children.begin());
  }
  fill_hole(entry);
}

}  // namespace livegrid::node
