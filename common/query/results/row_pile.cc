#include "common/query/results/row_pile.h"

#include <absl/container/inlined_vector.h>
#include <absl/hash/hash.h>

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

namespace livegrid::results {
namespace {

// Room for changes is as large as the rows, within these bounds.
constexpr size_t kLeastRoom = 256;
constexpr size_t kMostRoom = 16 * limits::kKiB;

}  // namespace

// A multiset of sort keys, on the stack.
class RowPile::ErasedKeys {
 public:
  explicit ErasedKeys(uint32_t most) : bits_(std::bit_width((most * kSlotsPerKey) - 1)) {
    std::fill_n(slots_.begin(), size_t{1} << bits_, 0);
  }

  void Add(std::string_view key) {
    const uint64_t digest = DigestOf(key);
    uint16_t& slot = SlotOf(key, digest);
    if (slot == 0) {
      slot = ++size_;
      entries_[slot] = {digest, key.data(), static_cast<uint32_t>(key.size()), 0};
    }
    ++entries_[slot].count;
  }

  // False if it has none.
  bool Remove(std::string_view key) {
    const uint16_t slot = SlotOf(key, DigestOf(key));
    if (slot == 0 || entries_[slot].count == 0) return false;
    --entries_[slot].count;
    return true;
  }

 private:
  // So sparse that a search seldom takes a second step, which the processor would not foresee.
  static constexpr uint32_t kSlotsPerKey = 16;

  struct Entry {
    uint64_t digest;
    const char* key;
    uint32_t size;
    uint32_t count;
  };

  static bool IsShort(std::string_view key) { return key.size() <= sizeof(uint64_t); }
  // A short key is its own digest.
  static uint64_t DigestOf(std::string_view key) {
    return IsShort(key) ? PrefixOf(key) : absl::Hash<std::string_view>()(key);
  }

  uint16_t& SlotOf(std::string_view key, uint64_t digest) {
    size_t place = (digest * 0x9e37'79b9'7f4a'7c15) >> (64 - bits_);
    for (; slots_[place] != 0; place = (place + 1) & ((size_t{1} << bits_) - 1)) {
      const Entry& entry = entries_[slots_[place]];
      if (entry.digest != digest || entry.size != key.size()) continue;
      if (IsShort(key) || key == std::string_view(entry.key, entry.size)) break;
    }
    return slots_[place];
  }

  uint32_t bits_;
  uint16_t size_ = 0;
  std::array<uint16_t, size_t{kMostErased} * kSlotsPerKey> slots_;  // An entry's number, or 0.
  std::array<Entry, kMostErased + 1> entries_;
};

EncodedRow RowPile::RowAt(size_t offset) const {
  Header header;
  std::memcpy(&header, block_.data() + offset, sizeof header);
  return {{block_.data() + offset + sizeof header, header.size}, header.key_begin, header.key_end};
}

template <typename Goes>
void RowPile::RemoveIf(Goes goes) {
  char* const block = block_.data();
  const size_t end = rows_end_;
  size_t kept_end = 0;
  uint32_t kept = 0;
  for (size_t offset = 0; offset != end;) {
    const EncodedRow row = RowAt(offset);
    const size_t size = sizeof(Header) + row.bytes.size();
    if (!goes(row)) {
      std::memmove(block + kept_end, block + offset, size);
      kept_end += size;
      ++kept;
    }
    offset += size;
  }
  rows_end_ = kept_end;
  added_ = kept;
}

void RowPile::Prefetch() const {
  if (erased_begin_ - rows_end_ < kLeastRoom) return;
  for (size_t ahead = 0; ahead < kLeastRoom; ahead += 64) {
    __builtin_prefetch(block_.data() + rows_end_ + ahead, 1);
    __builtin_prefetch(block_.data() + erased_begin_ - ahead, 1);
  }
}

// A key may have come and gone many times, and only the last of its rows can be left.
bool RowPile::Sweep() {
  if (erased_ == 0) return true;
  ErasedKeys keys(erased_);
  while (erased_begin_ != erased_end()) {
    uint32_t size = 0;
    std::memcpy(&size, block_.data() + erased_begin_, sizeof size);
    keys.Add({block_.data() + erased_begin_ + sizeof size, size});
    erased_begin_ += sizeof size + size;
  }
  const uint32_t expected = size();
  RemoveIf([&](const EncodedRow& row) { return keys.Remove(row.sort_key()); });
  erased_ = 0;
  return added_ == expected;
}

void RowPile::Resize(size_t bytes) {
  const size_t needed = rows_end_ + sizeof(Header) + bytes + kPadding;
  const size_t room = std::clamp(rows_end_, kLeastRoom, kMostRoom);
  if (block_.size() >= needed + (room * 2 / 3) && block_.size() <= needed + (2 * room)) return;
  MeteredVector<char> block(needed + room, block_.get_allocator());
  std::copy_n(block_.data(), rows_end_, block.data());
  block_ = std::move(block);
  erased_begin_ = erased_end();
}

void RowPile::ForEach(Visit visit) const {
  for (size_t offset = 0; offset != rows_end_;) {
    const EncodedRow row = RowAt(offset);
    visit(row);
    offset += sizeof(Header) + row.bytes.size();
  }
}

KeyBound RowPile::BoundAfter(uint32_t count) const {
  absl::InlinedVector<std::pair<uint64_t, std::string_view>, 1024> keys;
  ForEach(
      [&](const EncodedRow& row) { keys.emplace_back(PrefixOf(row.sort_key()), row.sort_key()); });
  auto* const next = keys.begin() + count;
  std::nth_element(keys.begin(), next, keys.end());
  const std::string_view last = std::max_element(keys.begin(), next)->second;
  const auto common = std::ranges::mismatch(last, next->second).in1 - last.begin();
  return {next->second.substr(0, common + 1), block_.get_allocator().meter()};
}

void RowPile::TakeBefore(const KeyBound& bound, Visit visit) {
  RemoveIf([&](const EncodedRow& row) {
    if (bound.Admits(row.sort_key())) return false;
    visit(row);
    return true;
  });
}

void RowPile::TakeFrom(const KeyBound& bound, Visit visit) {
  RemoveIf([&](const EncodedRow& row) {
    if (!bound.Admits(row.sort_key())) return false;
    visit(row);
    return true;
  });
}

}  // namespace livegrid::results
