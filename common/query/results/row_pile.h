#pragma once

#include <absl/functional/function_ref.h>

#include <cstdint>
#include <cstring>
#include <string_view>

#include "common/query/results/memory_meter.h"
#include "common/query/results/row_format.h"
#include "common/query/results/sort_key.h"

namespace livegrid::results {

// A few hundred rows in no order, in one block. Adding a row and erasing one are both appends,
// which read nothing: rows grow from the block's start and the keys of erased ones from its end.
// When the two meet, one sweep cancels them against each other.
class RowPile {
 public:
  // The visitor's row is valid during the call.
  using Visit = absl::FunctionRef<void(const EncodedRow&)>;

  explicit RowPile(MemoryMeter& meter) : block_(Metered<char>(meter)) {}

  uint32_t size() const { return added_ - erased_; }
  bool IsMostlyErased() const { return erased_ > 2 * size(); }

  // Whether there is room to add a row of so many bytes, or to erase a key of that many.
  bool HasRoom(size_t bytes) const {
    return sizeof(Header) + bytes <= erased_begin_ - rows_end_ && erased_ < kMostErased;
  }
  void Add(const EncodedRow& row) {
    const Header header = {static_cast<uint32_t>(row.bytes.size()), row.key_begin, row.key_end};
    char* out = block_.data() + rows_end_;
    rows_end_ += sizeof header + header.size;
    ++added_;
    std::memcpy(out, &header, sizeof header);
    std::memcpy(out + sizeof header, row.bytes.data(), header.size);
  }
  // The pile is not empty.
  void Erase(std::string_view sort_key) {
    const auto size = static_cast<uint32_t>(sort_key.size());
    erased_begin_ -= sizeof size + size;
    ++erased_;
    char* out = block_.data() + erased_begin_;
    std::memcpy(out, &size, sizeof size);
    std::memcpy(out + sizeof size, sort_key.data(), size);
  }
  // Starts to load what the next few of those two will write.
  void Prefetch() const;

  // Drops the erased rows. False if one of them had never been added.
  bool Sweep();

  // The rest only after a sweep and before the next Erase.
  size_t bytes() const { return rows_end_; }
  // Leaves room for `bytes` and then for changes to most rows, and not much more.
  void Resize(size_t bytes);
  // A short bound that exactly `count` rows are before: at least one, and not all.
  KeyBound BoundAfter(uint32_t count) const;
  void ForEach(Visit visit) const;
  void Clear() { rows_end_ = added_ = 0; }
  // Each hands over the rows that it removes, in no order.
  void TakeBefore(const KeyBound& bound, Visit visit);
  void TakeFrom(const KeyBound& bound, Visit visit);

 private:
  // A row's bytes follow.
  struct Header {
    uint32_t size;
    uint32_t key_begin;
    uint32_t key_end;
  };
  class ErasedKeys;

  static constexpr uint32_t kMostErased = 512;
  // The end of the block is unused, since a word is read from the start of any key.
  static constexpr size_t kPadding = sizeof(uint64_t);

  size_t erased_end() const { return block_.empty() ? 0 : block_.size() - kPadding; }
  EncodedRow RowAt(size_t offset) const;
  template <typename Goes>
  void RemoveIf(Goes goes);

  MeteredVector<char> block_;
  size_t rows_end_ = 0;
  size_t erased_begin_ = 0;
  uint32_t added_ = 0;
  uint32_t erased_ = 0;
};

}  // namespace livegrid::results
