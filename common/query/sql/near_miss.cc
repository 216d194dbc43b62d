#include "common/query/sql/near_miss.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "common/base/status.h"

namespace livegrid::sql {
namespace {

constexpr size_t kMostEdits = 3;

// How many insertions, deletions, replacements and swaps of neighbours turn `a` into `b`.
size_t EditDistance(std::string_view a, std::string_view b) {
  const auto same = [&](size_t i, size_t j) {
    return absl::ascii_tolower(a[i - 1]) == absl::ascii_tolower(b[j - 1]);
  };
  std::vector<size_t> two_above(b.size() + 1);
  std::vector<size_t> above(b.size() + 1);
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (size_t i = 1; i <= a.size(); ++i) {
    std::swap(two_above, above);
    std::swap(above, row);
    row[0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({above[j] + 1, row[j - 1] + 1, above[j - 1] + (same(i, j) ? 0 : 1)});
      if (i > 1 && j > 1 && same(i, j - 1) && same(i - 1, j)) {
        row[j] = std::min(row[j], two_above[j - 2] + 1);
      }
    }
  }
  return row.back();
}

}  // namespace

NearMiss::NearMiss(std::string_view typed)
    : typed_(typed), edits_to_beat_(std::min((typed.size() + 1) / 3, kMostEdits) + 1) {}

void NearMiss::Consider(std::string_view name) {
  const size_t fewest_edits =
      std::max(name.size(), typed_.size()) - std::min(name.size(), typed_.size());
  if (fewest_edits >= edits_to_beat_) return;
  if (const size_t edits = EditDistance(typed_, name); edits < edits_to_beat_) {
    edits_to_beat_ = edits;
    best_ = name;
  }
}

std::string NearMiss::Hint() const {
  return best_.empty() ? "" : fmt::format("did you mean \"{}\"?", Excerpt(best_));
}

}  // namespace livegrid::sql
