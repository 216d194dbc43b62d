#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "common/query/results/memory_meter.h"
#include "common/query/results/row_pile.h"
#include "common/query/results/sort_key.h"

namespace livegrid::results {

// The rows of a result from some sort key on, the fence, kept in no more order than it takes to
// find the first few quickly. They are piles of bounded size, each with a range of keys, so a call
// sweeps at most one pile.
class FarRows {
 public:
  explicit FarRows(MemoryMeter& meter) : later_(Metered<Later>(meter)) {}

  uint64_t size() const { return size_; }
  // Without one there are no rows, and no key is covered.
  bool has_fence() const { return first_.has_value(); }
  bool Covers(std::string_view sort_key) const { return first_ && first_->start.Admits(sort_key); }
  // Whether it has found that a row to be erased was never added, or that one was added twice.
  bool lost_row() const { return lost_row_; }

  // These two for a key that it covers.
  void Add(const EncodedRow& row) {
    WithRoom(row.sort_key(), row.bytes.size()).pile.Add(row);
    ++size_;
  }
  void Erase(std::string_view sort_key) {
    Range& range = WithRoom(sort_key, sort_key.size());
    if (range.pile.size() == 0) [[unlikely]] {
      lost_row_ = true;
      return;
    }
    range.pile.Erase(sort_key);
    --size_;
    if (range.pile.IsMostlyErased()) [[unlikely]] {
      Shrink(range, sort_key);
    }
  }
  void Prefetch() const {
    if (first_) first_->pile.Prefetch();
  }

  // Moves the fence forward to a row that is before it, and adds that.
  void AddFirst(const EncodedRow& row);
  // Moves the fence back, past at most `most` rows and maybe none, and hands those over in no
  // order.
  void TakeFirst(uint64_t most, RowPile::Visit visit);

 private:
  // It ends where the next starts.
  struct Range {
    KeyBound start;
    RowPile pile;
  };
  struct Later {
    uint64_t prefix = 0;  // Of its start, so that a search stays in one array.
    std::unique_ptr<Range> range;
  };

  MemoryMeter& meter() const { return later_.get_allocator().meter(); }
  // How many of the later ranges start at or before the key.
  size_t PlaceOf(std::string_view sort_key) const;
  Range& RangeAt(size_t place) { return place == 0 ? *first_ : *later_[place - 1].range; }
  Range& WithRoom(std::string_view sort_key, size_t bytes) {
    Range& range = later_.empty() ? *first_ : RangeAt(PlaceOf(sort_key));
    return range.pile.HasRoom(bytes) ? range : MakeRoom(sort_key, bytes);
  }
  Range& MakeRoom(std::string_view sort_key, size_t bytes);
  void Sweep(Range& range);
  void Split(size_t place);
  void Shrink(Range& range, std::string_view sort_key);
  void DropLater(size_t index);

  std::optional<Range> first_;
  MeteredVector<Later> later_;
  uint64_t size_ = 0;
  bool lost_row_ = false;
};

}  // namespace livegrid::results
