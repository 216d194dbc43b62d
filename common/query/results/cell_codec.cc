#include "common/query/results/cell_codec.h"

#include <algorithm>

namespace livegrid::results {
namespace {

constexpr char kEscape = '\x01';

bool IsNullTag(char tag) { return tag == '\x00' || tag == '\xff'; }
bool IsNegativeTag(char tag) { return static_cast<uint8_t>(tag) < 0x80; }
size_t NumberLength(char tag) { return (IsNegativeTag(tag) ? ~tag : tag) & 0x7f; }

Int128 NumberOf(std::string_view cell) {
  __uint128_t value = IsNegativeTag(cell.front()) ? ~__uint128_t{0} : 0;
  for (const char digit : cell.substr(1)) value = (value << 8) | static_cast<uint8_t>(digit);
  return static_cast<Int128>(value);
}

void AppendText(std::string_view escaped, bool descending, Column& out) {
  if (!descending && escaped.find(kEscape) == std::string_view::npos) {
    out.AppendText(escaped);
    return;
  }
  const int flip = descending ? -1 : 0;
  std::string text;
  text.reserve(escaped.size());
  for (size_t i = 0; i < escaped.size(); ++i) {
    const auto byte = static_cast<char>(escaped[i] ^ flip);
    text.push_back(byte == kEscape ? static_cast<char>((escaped[++i] ^ flip) - 1) : byte);
  }
  out.AppendText(text);
}

}  // namespace

void CellWriter::PutWide(Int128 value) {
  if (value == static_cast<int64_t>(value)) [[likely]] {
    PutNumber(static_cast<int64_t>(value));
    return;
  }
  const auto sign = static_cast<int64_t>(value >> 127);
  const auto high = static_cast<uint64_t>((value >> 64) ^ sign);
  const int length = 8 + ((71 - std::countl_zero(high)) / 8);
  *end_++ = static_cast<char>((0x80 + length) ^ sign);
  for (int i = length - 1; i >= 0; --i) *end_++ = static_cast<char>(value >> (8 * i));
}

void CellWriter::PutText(std::string_view text, bool descending) {
  Reserve((2 * text.size()) + 2);
  const int flip = descending ? -1 : 0;
  char* out = end_;
  *out++ = kTextTag;
  for (const char byte : text) {
    if (static_cast<uint8_t>(byte) > kEscape) [[likely]] {
      *out++ = static_cast<char>(byte ^ flip);
    } else {
      *out++ = static_cast<char>(kEscape ^ flip);
      *out++ = static_cast<char>((byte + 1) ^ flip);
    }
  }
  *out++ = static_cast<char>(flip);
  end_ = out;
}

void CellWriter::Grow(size_t room) {
  const size_t used = size();
  std::string larger((2 * used) + room + local_.size(), '\0');
  std::copy_n(begin_, used, larger.data());
  spilled_ = std::move(larger);
  begin_ = spilled_.data();
  end_ = begin_ + used;
  limit_ = begin_ + spilled_.size();
}

std::string_view TakeCell(std::string_view& bytes, DataType type, bool descending) {
  size_t size = 1;
  if (!IsNullTag(bytes.front())) {
    size += type.is_text() ? bytes.find(descending ? '\xff' : '\x00') : NumberLength(bytes.front());
  }
  const std::string_view cell = bytes.substr(0, size);
  bytes.remove_prefix(size);
  return cell;
}

bool MoveShortCell(std::string_view& bytes, bool descending, Column& out) {
  const DataType type = out.type();
  const char tag = bytes.front();
  if (IsNullTag(tag) || type.is_decimal()) return false;
  const uint64_t flip = descending ? ~uint64_t{0} : 0;
  uint64_t word = 0;
  std::memcpy(&word, bytes.data() + 1, sizeof word);
  if (type.is_text()) {
    constexpr uint64_t kOnes = 0x0101'0101'0101'0101;
    word ^= flip;
    // The first byte below two is the end, or else an escape.
    const uint64_t size = std::countr_zero((word - (2 * kOnes)) & ~word & (0x80 * kOnes)) / 8;
    if (size > kShortTextBytes || ((word >> (8 * size)) & 0xff) != 0) return false;
    word = (word & ((uint64_t{1} << (8 * size)) - 1)) | (size << 56);
    bytes.remove_prefix(size + 2);
  } else {
    const size_t length = NumberLength(tag);
    const uint64_t sign = IsNegativeTag(tag) ? ~uint64_t{0} : 0;
    const uint64_t digits =
        length == 0 ? 0 : (__builtin_bswap64(word) ^ sign) >> (64 - (8 * length));
    word = digits ^ sign ^ flip;
    if (type.kind == TypeKind::kDouble) word = CellWriter::OrderedBits(static_cast<int64_t>(word));
    bytes.remove_prefix(length + 1);
  }
  out.Append({.words = &word, .size = 1, .type = type}, 0);
  return true;
}

void AppendCell(std::string_view cell, bool descending, Column& out) {
  const DataType type = out.type();
  if (IsNullTag(cell.front())) {
    out.AppendNull();
    return;
  }
  if (type.is_text()) {
    AppendText(cell.substr(1, cell.size() - 2), descending, out);
    return;
  }
  const Int128 number = descending ? ~NumberOf(cell) : NumberOf(cell);
  if (type.is_decimal()) {
    out.AppendUnscaled(number);
  } else if (type.kind == TypeKind::kDouble) {
    out.AppendDouble(std::bit_cast<double>(CellWriter::OrderedBits(static_cast<int64_t>(number))));
  } else {
    out.AppendInt(static_cast<int64_t>(number));
  }
}

}  // namespace livegrid::results
