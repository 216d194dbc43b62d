#include "common/data/column.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <limits>

#include "common/base/status.h"

namespace livegrid {
namespace {

uint64_t Mix(uint64_t seed, uint64_t word) {
  const auto fold = [](uint64_t a, uint64_t b) {
    const __uint128_t product = static_cast<__uint128_t>(a) * b;
    return static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
  };
  return fold(fold(seed ^ word ^ 0x2d35'8dcc'aa6c'78a5, 0x9e37'79b9'7f4a'7c15),
              0x8bb8'4b93'962e'acc9);
}

}  // namespace

Value ColumnView::Get(size_t row) const {
  if (IsNull(row)) return {};
  switch (type.kind) {
    case TypeKind::kBool:
      return words[row] != 0;
    case TypeKind::kInt64:
      return Int(row);
    case TypeKind::kDouble:
      return Double(row);
    case TypeKind::kDecimal:
      return DecimalAt(row);
    case TypeKind::kString:
      return std::string(Text(row));
    case TypeKind::kBytes:
      return Bytes{std::string(Text(row))};
    case TypeKind::kTimestamp:
      return Timestamp{Int(row)};
  }
  Panic("a column has no valid type");
}

uint64_t HashCell(const ColumnView& column, size_t row, uint64_t seed) {
  if (column.type.is_decimal()) {
    return Mix(Mix(seed, column.words[2 * row]), column.words[(2 * row) + 1]);
  }
  if (column.heap_size != 0 && IsLongText(column.words[row])) {
    const std::string_view text = column.Text(row);
    return Mix(seed, XXH3_64bits(text.data(), text.size()));
  }
  return Mix(seed, column.words[row]);
}

void HashCells(const ColumnView& column, size_t first, std::span<uint64_t> hashes) {
  if (column.type.is_decimal() || column.heap_size != 0) {
    for (size_t i = 0; i < hashes.size(); ++i) hashes[i] = HashCell(column, first + i, hashes[i]);
  } else {
    for (size_t i = 0; i < hashes.size(); ++i) hashes[i] = Mix(hashes[i], column.words[first + i]);
  }
}

void Column::AppendWordInFull(uint64_t word) {
  words_.push_back(word);
  if (!nulls_.empty()) nulls_.push_back(0);
  ++size_;
}

void Column::AppendNull() {
  words_.resize(words_.size() + type_.width());
  nulls_.resize(++size_);
  nulls_.back() = 1;
}

void Column::AppendUnscaled(Int128 unscaled) {
  words_.push_back(static_cast<uint64_t>(unscaled));
  AppendWord(static_cast<uint64_t>(unscaled >> 64));
}

void Column::AppendValue(const Value& value) {
  if (IsNull(value)) {
    AppendNull();
    return;
  }
  const DataType given = TypeOf(value);
  Require(given.kind == type_.kind && given.scale == type_.scale, "a value of another type");
  switch (type_.kind) {
    case TypeKind::kBool:
      AppendInt(std::get<bool>(value) ? 1 : 0);
      break;
    case TypeKind::kInt64:
      AppendInt(std::get<int64_t>(value));
      break;
    case TypeKind::kDouble:
      AppendDouble(std::get<double>(value));
      break;
    case TypeKind::kDecimal:
      AppendUnscaled(std::get<Decimal>(value).unscaled);
      break;
    case TypeKind::kString:
      AppendText(std::get<std::string>(value));
      break;
    case TypeKind::kBytes:
      AppendText(std::get<Bytes>(value).bytes);
      break;
    case TypeKind::kTimestamp:
      AppendInt(std::get<Timestamp>(value).nanos);
      break;
  }
}

void Column::AppendUnusual(const ColumnView& source, size_t row) {
  if (source.IsNull(row)) {
    AppendNull();
  } else if (type_.is_decimal()) {
    AppendUnscaled(source.DecimalAt(row).unscaled);
  } else {
    AppendText(source.Text(row));
  }
}

void Column::AppendAll(const ColumnView& source) {
  if (source.heap_size != 0) {
    for (size_t row = 0; row < source.size; ++row) Append(source, row);
    return;
  }
  words_.insert(words_.end(), source.words, source.words + (size_t{source.size} * type_.width()));
  if (source.nulls != nullptr) {
    nulls_.resize(size_);
    nulls_.insert(nulls_.end(), source.nulls, source.nulls + source.size);
  }
  size_ += source.size;
  if (!nulls_.empty()) nulls_.resize(size_);
}

void Column::AppendRows(const ColumnView& source, std::span<const uint32_t> rows) {
  if (!source.is_plain()) {
    for (const uint32_t row : rows) Append(source, row);
    return;
  }
  words_.resize(size_ + rows.size());
  uint64_t* out = words_.data() + size_;
  for (const uint32_t row : rows) *out++ = source.words[row];
  size_ += static_cast<uint32_t>(rows.size());
  if (!nulls_.empty()) nulls_.resize(size_);
}

void Column::SetUnusual(size_t row, const ColumnView& source, size_t source_row) {
  const bool is_null = source.IsNull(source_row);
  if (is_null) nulls_.resize(size_);
  if (!nulls_.empty()) nulls_[row] = is_null ? 1 : 0;
  if (type_.is_text()) {
    ForgetText(row);
    words_[row] = StoreText(source.Text(source_row));
    CompactIfWasteful();
  } else {
    const size_t width = type_.width();
    std::copy_n(source.words + (source_row * width), width, &words_[row * width]);
  }
}

void Column::SwapRemove(size_t row) {
  ForgetText(row);
  const size_t last = --size_;
  const size_t width = type_.width();
  for (size_t i = 0; i < width; ++i) words_[(row * width) + i] = words_[(last * width) + i];
  words_.resize(last * width);
  if (!nulls_.empty()) {
    nulls_[row] = nulls_[last];
    nulls_.pop_back();
  }
  CompactIfWasteful();
}

void Column::Clear() {
  words_.clear();
  nulls_.clear();
  heap_.clear();
  garbage_ = 0;
  size_ = 0;
}

void Column::ShrinkToFit() {
  words_.shrink_to_fit();
  nulls_.shrink_to_fit();
  heap_.shrink_to_fit();
}

uint64_t Column::StoreText(std::string_view text) {
  uint64_t word = 0;
  if (text.size() <= kShortTextBytes) {
    std::ranges::copy(text, reinterpret_cast<char*>(&word));
    return word | (text.size() << 56);
  }
  Require(heap_.size() + text.size() <= std::numeric_limits<uint32_t>::max(),
          "a column's text outgrew its 32-bit offsets");
  word = (uint64_t{1} << 63) | (text.size() << 32) | heap_.size();
  heap_.insert(heap_.end(), text.begin(), text.end());
  return word;
}

void Column::ForgetText(size_t row) {
  if (!heap_.empty() && IsLongText(words_[row])) garbage_ += LongTextSize(words_[row]);
}

void Column::CompactIfWasteful() {
  // Compaction visits every cell, so it waits for at least a byte of garbage for each.
  if (garbage_ <= heap_.size() / 2 || garbage_ < size_) return;
  const std::vector<char> old = std::exchange(heap_, {});
  heap_.reserve(old.size() - std::exchange(garbage_, 0));
  for (uint64_t& word : words_) {
    if (IsLongText(word)) word = StoreText(TextOf(&word, old.data()));
  }
}

}  // namespace livegrid
