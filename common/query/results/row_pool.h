#pragma once

#include <cstdint>
#include <string_view>

#include "common/query/results/memory_meter.h"
#include "common/query/results/row_format.h"

namespace livegrid::results {

// An immutable copy of an EncodedRow, in one block with its bytes. The tree and the windows that
// have yet to report the row share it. A word may be read from any of its bytes.
class Row {
 public:
  EncodedRow encoded() const {
    return {{reinterpret_cast<const char*>(this + 1), size_}, key_begin_, key_end_};
  }
  std::string_view bytes() const { return encoded().bytes; }
  std::string_view sort_key() const { return encoded().sort_key(); }
  std::string_view key() const { return encoded().key(); }

  // Starts to load the header and the first bytes.
  void Prefetch() const {
    __builtin_prefetch(this);
    __builtin_prefetch(reinterpret_cast<const char*>(this) + 64);
  }

  // Another reference, to be given to RowPool::Release.
  Row* Share() {
    ++references_;
    return this;
  }

 private:
  friend class RowPool;

  uint32_t references_ = 0;
  uint32_t capacity_ = 0;
  uint32_t size_ = 0;
  uint32_t key_begin_ = 0;
  uint32_t key_end_ = 0;
};

// Makes and frees rows. It keeps a few KiB of those that were freed, so the new image of an
// updated row usually takes the block of the old one.
class RowPool {
 public:
  explicit RowPool(MemoryMeter& meter) : meter_(meter) {}
  RowPool(const RowPool&) = delete;
  RowPool& operator=(const RowPool&) = delete;
  ~RowPool();

  // With one reference.
  Row* Make(const EncodedRow& encoded);
  // `row` may be null.
  void Release(Row* row);

 private:
  Row* TakeSpare();
  Row* Allocate(size_t size);
  void Free(Row* row);

  Row* spare_ = nullptr;  // The bytes of each point to the next.
  size_t spare_bytes_ = 0;
  MemoryMeter& meter_;
};

}  // namespace livegrid::results
