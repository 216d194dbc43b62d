#include "common/query/index/substring_table.h"

#include <algorithm>
#include <limits>

namespace livegrid {
namespace {

template <typename Visit>
void Slide(std::string_view text, size_t length, Visit visit) {
  const uint64_t mask = ~uint64_t{0} >> (64 - (8 * length));
  uint64_t window = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    window = ((window << 8) | static_cast<uint8_t>(text[i])) & mask;
    if (i + 1 >= length) visit(window);
  }
}

}  // namespace

SubstringTable::Window SubstringTable::Choose(std::span<const std::string_view> substrings) const {
  // Each byte that a window is short of this many makes it about 16 times as common.
  constexpr size_t kRareBytes = 4;
  size_t lowest_cost = std::numeric_limits<size_t>::max();
  Window best;
  for (const std::string_view substring : substrings) {
    const size_t length = std::min(substring.size(), kWindowBytes);
    const auto& windows = windows_[length - 1];
    Slide(substring, length, [&](uint64_t window) {
      const auto filed = windows.find(window);
      const size_t sharers = filed == windows.end() ? 1 : filed->second.queries.size() + 1;
      const size_t cost = sharers << (4 * (kRareBytes - std::min(length, kRareBytes)));
      // Of equals it takes the last, since names tend to differ at their end.
      if (cost > lowest_cost) return;
      lowest_cost = cost;
      best = {window, length};
    });
  }
  return best;
}

void SubstringTable::Add(Window window, QueryId query) {
  windows_[window.length - 1][window.bytes].queries.Add(query);
}

void SubstringTable::Remove(Window window, QueryId query) {
  auto& windows = windows_[window.length - 1];
  const auto filed = windows.find(window.bytes);
  if (filed == windows.end()) return;
  filed->second.queries.Remove(query);
  if (!filed->second.queries.empty()) return;
  windows.erase(filed);
  if (windows.size() < windows.capacity() / 8) windows.rehash(0);
}

bool SubstringTable::empty() const {
  return std::ranges::all_of(windows_, [](const auto& windows) { return windows.empty(); });
}

void SubstringTable::Find(std::string_view text, uint32_t row, std::vector<Proposal>& out) {
  ++searches_;
  for (size_t length = 1; length <= kWindowBytes; ++length) {
    auto& windows = windows_[length - 1];
    if (windows.empty()) continue;
    Slide(text, length, [&](uint64_t window) {
      const auto found = windows.find(window);
      if (found == windows.end()) return;
      Filed& filed = found->second;
      if (std::exchange(filed.last_search, searches_) == searches_) return;
      filed.queries.ForEach([&](QueryId query) { out.push_back({row, query}); });
    });
  }
}

}  // namespace livegrid
