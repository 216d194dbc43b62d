#include "common/query/results/first_rows.h"

#include <utility>

namespace livegrid::results {

FirstRows::FirstRows(RowFormat format, uint64_t most, MemoryMeter& meter)
    : format_(std::move(format)),
      most_(most),
      pool_(meter),
      tree_(pool_, meter),
      deferred_(meter) {}

absl::Status FirstRows::Offer(std::span<const ColumnView> columns, size_t row) {
  if (most_ == 0) return absl::OkStatus();
  EncodedRow encoded = format_.EncodeSortKey(columns, row, writer_);
  if (last_ != nullptr && encoded.sort_key() >= last_->sort_key()) return absl::OkStatus();
  encoded = format_.EncodeRest(encoded, columns, row, writer_);
  LG_RETURN_IF_ERROR(format_.CheckSize(encoded.bytes, columns, row));
  if (last_ != nullptr) pool_.Release(tree_.Erase(tree_.SeekRank(most_ - 1)));
  deferred_.Insert(encoded);
  if (deferred_.full() || size() == most_) deferred_.ApplyTo(tree_, pool_);
  if (tree_.size() == most_) last_ = tree_.At(most_ - 1);
  return absl::OkStatus();
}

void FirstRows::Take(uint64_t rank, std::span<Column> out) {
  constexpr uint64_t kLookAhead = 8;
  if (deferred_.size() > 0) deferred_.ApplyTo(tree_, pool_);
  if (rank + kLookAhead < tree_.size()) tree_.At(rank + kLookAhead)->Prefetch();
  last_ = nullptr;
  Row* row = tree_.Erase(tree_.SeekRank(rank));
  format_.Decode(row->bytes(), out);
  pool_.Release(row);
}

}  // namespace livegrid::results
