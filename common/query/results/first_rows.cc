#include "common/query/results/first_rows.h"

#include <algorithm>
#include <utility>

namespace livegrid::results {
namespace {

constexpr size_t kDeferredBytes = 3 * limits::kKiB;

}  // namespace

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
  if (!deferred_.HasRoom(encoded.bytes.size())) {
    InsertDeferred();
    deferred_.Resize(std::max(encoded.bytes.size(), kDeferredBytes));
  }
  deferred_.Add(encoded);
  if (size() == most_) InsertDeferred();
  if (tree_.size() == most_) last_ = tree_.At(most_ - 1);
  return absl::OkStatus();
}

void FirstRows::InsertDeferred() {
  deferred_.ForEach([&](const EncodedRow& row) { tree_.PrefetchLeaf(row.sort_key()); });
  deferred_.ForEach(
      [&](const EncodedRow& row) { tree_.Insert(tree_.Seek(row.sort_key()), pool_.Make(row)); });
  deferred_.Clear();
}

void FirstRows::Take(uint64_t rank, std::span<Column> out) {
  constexpr uint64_t kLookAhead = 8;
  if (deferred_.size() > 0) InsertDeferred();
  if (rank + kLookAhead < tree_.size()) tree_.At(rank + kLookAhead)->Prefetch();
  last_ = nullptr;
  Row* row = tree_.Erase(tree_.SeekRank(rank));
  format_.Decode(row->bytes(), out);
  pool_.Release(row);
}

}  // namespace livegrid::results
