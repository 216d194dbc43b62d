// Cells as bytes that compare as the values do, so that one memcmp orders rows of any types. No
// encoding is a prefix of another, and equal values have equal bytes. Never stored or sent.
//
// A cell starts with a tag. NULL is 0x00 or 0xff alone. A number's tag gives its sign and length,
// and its significant bytes follow, highest first. Text ends in 0x00, with 0x00 and 0x01 escaped.
// Descending order complements the value.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include "common/data/column.h"

namespace livegrid::results {

struct CellOrder {
  bool descending = false;
  bool nulls_first = false;
};

// Meant for the stack, where a usual row costs no allocation and no cache miss.
class CellWriter {
 public:
  CellWriter() {
    begin_ = end_ = local_.data();
    limit_ = begin_ + local_.size();
  }
  CellWriter(const CellWriter&) = delete;
  CellWriter& operator=(const CellWriter&) = delete;

  void Put(const ColumnView& column, size_t row, CellOrder order = {}) {
    Reserve(kNumberRoom);
    if (column.IsNull(row)) [[unlikely]] {
      *end_++ = order.nulls_first ? '\x00' : '\xff';
      return;
    }
    const int64_t flip = order.descending ? -1 : 0;
    if (column.type.is_text()) {
      if (!PutShortText(column.words[row], flip)) PutText(column.Text(row), order.descending);
    } else if (column.type.is_decimal()) {
      PutWide(column.DecimalAt(row).unscaled ^ flip);
    } else if (column.type.kind == TypeKind::kDouble) {
      PutNumber(OrderedBits(column.Int(row)) ^ flip);
    } else {
      PutNumber(column.Int(row) ^ flip);
    }
  }

  uint32_t size() const { return static_cast<uint32_t>(end_ - begin_); }
  // A word may be read from its start, however short it is.
  std::string_view bytes() const { return {begin_, size()}; }
  void Clear() { end_ = begin_; }

  // Between a double's bits and an integer of the same order, in either direction.
  static int64_t OrderedBits(int64_t bits) { return bits ^ ((bits >> 63) & INT64_MAX); }

 private:
  static constexpr size_t kNumberRoom = 1 + sizeof(Int128);
  static constexpr char kTextTag = '\x80';

  void Reserve(size_t room) {
    if (static_cast<size_t>(limit_ - end_) < room) [[unlikely]] {
      Grow(room);
    }
  }
  void PutNumber(int64_t value) {
    const int64_t sign = value >> 63;
    const int length = (71 - std::countl_zero(static_cast<uint64_t>(value ^ sign))) / 8;
    const uint64_t digits = __builtin_bswap64(static_cast<uint64_t>(value) << (-8 * length & 63));
    char* out = end_;
    *out = static_cast<char>((0x80 + length) ^ sign);
    std::memcpy(out + 1, &digits, sizeof digits);
    end_ = out + 1 + length;
  }
  // False unless the text lies in its word and needs no escape.
  bool PutShortText(uint64_t word, int64_t flip) {
    if (IsLongText(word)) return false;
    constexpr uint64_t kOnes = 0x0101'0101'0101'0101;
    const uint64_t size = word >> 56;
    const uint64_t mask = (uint64_t{1} << (8 * size)) - 1;
    const uint64_t below_two = (word - (2 * kOnes)) & ~word & (0x80 * kOnes);
    if ((below_two & mask) != 0) return false;
    const uint64_t ended = (word & mask) ^ flip;
    char* out = end_;
    *out = kTextTag;
    std::memcpy(out + 1, &ended, sizeof ended);
    end_ = out + size + 2;
    return true;
  }
  void PutWide(Int128 value);
  void PutText(std::string_view text, bool descending);
  void Grow(size_t room);

  std::array<char, 1024> local_;
  char* begin_;
  char* end_;
  char* limit_;
  std::string spilled_;
};

// Takes the first cell off `bytes`, which a CellWriter wrote for this type and direction.
std::string_view TakeCell(std::string_view& bytes, DataType type, bool descending);
void AppendCell(std::string_view cell, bool descending, Column& out);
// Does both, for a number or a text that fits a word and is not NULL; otherwise returns false. A
// word may be read from any of the bytes.
bool MoveShortCell(std::string_view& bytes, bool descending, Column& out);

}  // namespace livegrid::results
