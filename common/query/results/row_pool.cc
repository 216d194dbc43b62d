#include "common/query/results/row_pool.h"

#include <cstring>
#include <memory>

namespace livegrid::results {
namespace {

constexpr size_t kSpareBytes = 4 * limits::kKiB;

}  // namespace

RowPool::~RowPool() {
  while (spare_ != nullptr) Free(TakeSpare());
}

Row* RowPool::Make(const EncodedRow& encoded) {
  const size_t size = encoded.bytes.size();
  const size_t padded = size + sizeof(uint64_t);
  Row* row = spare_ != nullptr ? TakeSpare() : Allocate(padded);
  if (row->capacity_ < padded || row->capacity_ > (2 * padded) + 32) [[unlikely]] {
    Free(row);
    row = Allocate(padded);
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
  if (spare_bytes_ + row->capacity_ > kSpareBytes) return Free(row);
  spare_bytes_ += row->capacity_;
  std::memcpy(static_cast<void*>(row + 1), static_cast<void*>(&spare_), sizeof(void*));
  spare_ = row;
}

Row* RowPool::TakeSpare() {
  Row* row = spare_;
  std::memcpy(static_cast<void*>(&spare_), row + 1, sizeof(void*));
  __builtin_prefetch(spare_);
  spare_bytes_ -= row->capacity_;
  return row;
}

Row* RowPool::Allocate(size_t size) {
  // All that malloc would set aside anyway: 8 bytes short of a multiple of 16.
  const size_t block = ((sizeof(Row) + size + 23) & ~size_t{15}) - 8;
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
