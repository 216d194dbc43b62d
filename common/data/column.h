// One layout for a column wherever it is: in the store, in a record, on the wire, in the evaluator.
//
// A cell is one 64-bit word, or two for a DECIMAL. Text of up to seven bytes lies in its word, with
// its length in the top byte; longer text lies in the column's heap, and the word has the top bit
// set, the length in bits 32-62 and the offset below. Cells are canonical (unused bytes and NULLs
// are zero; there is no -0.0 or NaN), so apart from long text, equal values are equal words.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/data/value.h"

namespace livegrid {

inline constexpr size_t kShortTextBytes = 7;

constexpr bool IsLongText(uint64_t word) { return (word >> 63) != 0; }
constexpr uint32_t LongTextSize(uint64_t word) { return (word >> 32) & 0x7fff'ffff; }
constexpr uint32_t LongTextOffset(uint64_t word) { return static_cast<uint32_t>(word); }

// Short text is a view of `*word` itself.
inline std::string_view TextOf(const uint64_t* word, const char* heap) {
  if (IsLongText(*word)) return {heap + LongTextOffset(*word), LongTextSize(*word)};
  return {reinterpret_cast<const char*>(word), *word >> 56};
}

// Borrows a column's memory.
struct ColumnView {
  const uint64_t* words = nullptr;
  const uint8_t* nulls = nullptr;  // A byte a row, 1 for NULL; absent if there are none.
  const char* heap = nullptr;
  uint32_t heap_size = 0;
  uint32_t size = 0;
  DataType type;

  // Whether every cell is one word that says everything: no NULL, long text or decimal.
  bool is_plain() const { return nulls == nullptr && heap_size == 0 && !type.is_decimal(); }
  bool IsNull(size_t row) const { return nulls != nullptr && nulls[row] != 0; }
  int64_t Int(size_t row) const { return static_cast<int64_t>(words[row]); }
  double Double(size_t row) const { return std::bit_cast<double>(words[row]); }
  std::string_view Text(size_t row) const { return TextOf(words + row, heap); }
  Decimal DecimalAt(size_t row) const {
    Decimal value{.scale = type.scale};
    std::memcpy(&value.unscaled, words + (2 * row), sizeof value.unscaled);
    return value;
  }
  Value Get(size_t row) const;

  // What the cell occupies, its heap bytes included.
  size_t CellBytes(size_t row) const {
    const bool is_long = type.is_text() && IsLongText(words[row]);
    return (size_t{8} * type.width()) + (is_long ? LongTextSize(words[row]) : 0);
  }
};

// Whether two cells of one type hold the same value. NULL is the same as NULL.
inline bool SameCell(const ColumnView& a, size_t i, const ColumnView& b, size_t j) {
  if (a.IsNull(i) != b.IsNull(j)) return false;
  if (a.type.is_decimal()) return std::memcmp(a.words + (2 * i), b.words + (2 * j), 16) == 0;
  if (a.heap_size != 0 && IsLongText(a.words[i] & b.words[j])) return a.Text(i) == b.Text(j);
  return a.words[i] == b.words[j];
}

// Folds cells [first, first + hashes.size()) into `hashes`. For in-memory tables only: the function
// may change between releases.
void HashCells(const ColumnView& column, size_t first, std::span<uint64_t> hashes);
uint64_t HashCell(const ColumnView& column, size_t row, uint64_t seed = 0);

// A growing column. A source column must have the same type and must not be this one.
class Column {
 public:
  explicit Column(DataType type) : type_(type) {}

  DataType type() const { return type_; }
  uint32_t size() const { return size_; }
  size_t bytes() const { return (words_.size() * 8) + nulls_.size() + heap_.size(); }
  // Valid until the column next changes or moves.
  ColumnView view() const {
    return {.words = words_.data(),
            .nulls = nulls_.empty() ? nullptr : nulls_.data(),
            .heap = heap_.data(),
            .heap_size = static_cast<uint32_t>(heap_.size()),
            .size = size_,
            .type = type_};
  }

  // The cells, to read or overwrite, if there are some and the column is plain; otherwise null.
  uint64_t* plain_words() {
    return nulls_.empty() && heap_.empty() && !type_.is_decimal() ? words_.data() : nullptr;
  }

  void AppendNull();
  // For BOOL, INT64 and TIMESTAMP.
  void AppendInt(int64_t value) { AppendWord(static_cast<uint64_t>(value)); }
  void AppendDouble(double value) { AppendWord(std::bit_cast<uint64_t>(value + 0.0)); }
  void AppendUnscaled(Int128 unscaled);
  void AppendText(std::string_view text) { AppendWord(StoreText(text)); }
  // `value` is NULL or has the column's kind and scale.
  void AppendValue(const Value& value);

  [[gnu::always_inline]] void Append(const ColumnView& source, size_t row) {
    if (IsOneWord(source, row)) [[likely]] {
      AppendWord(source.words[row]);
    } else {
      AppendUnusual(source, row);
    }
  }
  void AppendAll(const ColumnView& source);
  void AppendRows(const ColumnView& source, std::span<const uint32_t> rows);

  // The heap is compacted whenever over half of it is text that has been replaced or removed.
  void Set(size_t row, const ColumnView& source, size_t source_row) {
    if (nulls_.empty() && heap_.empty() && IsOneWord(source, source_row)) [[likely]] {
      words_[row] = source.words[source_row];
    } else {
      SetUnusual(row, source, source_row);
    }
  }
  // Removes `row` by moving the last cell into its place.
  void SwapRemove(size_t row);
  // Keeps the capacity.
  void Clear();
  void ShrinkToFit();

 private:
  static bool IsOneWord(const ColumnView& source, size_t row) {
    return !source.type.is_decimal() && !source.IsNull(row) &&
           (source.heap_size == 0 || !IsLongText(source.words[row]));
  }
  void AppendWord(uint64_t word) {
    if (words_.size() == words_.capacity() || !nulls_.empty()) [[unlikely]] {
      return AppendWordInFull(word);
    }
    words_.push_back(word);
    ++size_;
  }
  void AppendWordInFull(uint64_t word);
  void AppendUnusual(const ColumnView& source, size_t row);
  void SetUnusual(size_t row, const ColumnView& source, size_t source_row);
  uint64_t StoreText(std::string_view text);
  void ForgetText(size_t row);
  void CompactIfWasteful();

  std::vector<uint64_t> words_;
  std::vector<uint8_t> nulls_;  // Empty until the first NULL.
  std::vector<char> heap_;
  uint32_t garbage_ = 0;
  uint32_t size_ = 0;
  DataType type_;
};

}  // namespace livegrid
