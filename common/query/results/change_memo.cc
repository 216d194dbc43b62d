#include "common/query/results/change_memo.h"

#include <algorithm>

namespace livegrid::results {
namespace {

constexpr size_t kBudget = 2 * limits::kMiB;
// Prefetch and PrefixOf look past the end of a change.
constexpr size_t kPadding = 64;

}  // namespace

void ChangeMemo::Begin(uint64_t batch) {
  batch_ = batch;
  slots_.clear();
  used_ = 0;
}

void ChangeMemo::Keep(uint32_t row, const EncodedChange& change) {
  const auto& [before, after, changes_nothing] = change;
  const size_t size = sizeof(Header) + before.bytes.size() + after.bytes.size();
  const size_t end = used_ + size + kPadding;
  if (size > UINT16_MAX || end > kBudget) return;
  if (end > bytes_.size()) bytes_.resize(std::min(2 * end, kBudget));
  if (row >= slots_.size()) slots_.resize(size_t{row} + 1);
  slots_[row] = {family_, used_};

  const Header header = {
      static_cast<uint16_t>(before.bytes.size()), static_cast<uint16_t>(before.key_begin),
      static_cast<uint16_t>(after.bytes.size()),  static_cast<uint16_t>(after.key_begin),
      static_cast<uint16_t>(after.key_end),       changes_nothing};
  char* out = &bytes_[used_];
  used_ += static_cast<uint32_t>(size);
  std::memcpy(out, &header, sizeof header);
  std::ranges::copy(after.bytes, std::ranges::copy(before.bytes, out + sizeof header).out);
}

}  // namespace livegrid::results
