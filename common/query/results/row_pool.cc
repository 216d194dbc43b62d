#include "common/query/results/row_pool.h"

#include <algorithm>
#include <cstring>
#include <memory>

namespace livegrid::results {
namespace {

constexpr size_t kLargestSpare = 1024;

}  // namespace

RowPool::~RowPool() {
  while (spare_count_ > 0) Free(spares_[--spare_count_]);
}

Row* RowPool::Make(const EncodedRow& encoded) {
  const size_t size = encoded.bytes.size();
  Row* row = spare_count_ > 0 ? spares_[--spare_count_] : Allocate(size);
  if (row->capacity_ < size || row->capacity_ > (2 * size) + 32) [[unlikely]] {
    Free(row);
    row = Allocate(size);
  }
  row->references_ = 1;
  row->size_ = static_cast<uint32_t>(size);
  row->key_begin_ = encoded.key_begin;
  row->key_end_ = encoded.key_end;
  std::memcpy(reinterpret_cast<char*>(row + 1), encoded.bytes.data(), size);
  return row;
}

void RowPool::Release(Row* row) {
  if (row == nullptr || --row->references_ > 0) return;
  if (spare_count_ < spares_.size() && row->capacity_ <= kLargestSpare) {
    spares_[spare_count_++] = row;
  } else {
    Free(row);
  }
}

Row* RowPool::Allocate(size_t size) {
  // All that malloc would set aside anyway: 8 bytes short of a multiple of 16.
  const size_t block = ((sizeof(Row) + std::max<size_t>(size, 8) + 23) & ~size_t{15}) - 8;
  meter_.Charge(block);
  Row* row = std::construct_at(static_cast<Row*>(::operator new(block)));
  row->capacity_ = static_cast<uint32_t>(block - sizeof(Row));
  return row;
}

void RowPool::Free(Row* row) {
  meter_.Refund(sizeof(Row) + row->capacity_);
  ::operator delete(row);
}

}  // namespace livegrid::results
