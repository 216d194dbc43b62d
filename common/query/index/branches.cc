#include "common/query/index/branches.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>

namespace livegrid {
namespace {

using Branch = Anchors::Branch;

// Distributing AND over OR multiplies branches, so it stops here.
constexpr size_t kMaxProduct = 16;
constexpr size_t kMaxSubstrings = 4;

void Narrow(Branch& branch, const Branch& more) {
  for (const Anchors::Points& points : more.points) {
    const auto held = std::ranges::find(branch.points, points.subject, &Anchors::Points::subject);
    if (held == branch.points.end()) {
      branch.points.push_back(points);
    } else if (points.values->size() < held->values->size()) {
      *held = points;
    }
  }
  for (const Anchors::Interval& interval : more.intervals) {
    const auto held =
        std::ranges::find(branch.intervals, interval.subject, &Anchors::Interval::subject);
    if (held == branch.intervals.end()) {
      branch.intervals.push_back(interval);
    } else {
      held->low = std::max(held->low, interval.low);
      held->high = std::min(held->high, interval.high);
    }
  }
  for (const Anchors::Substring& substring : more.substrings) {
    if (branch.substrings.size() < kMaxSubstrings) {
      branch.substrings.push_back(substring);
      continue;
    }
    Anchors::Substring& shortest = *std::ranges::min_element(
        branch.substrings, {}, [](const Anchors::Substring& held) { return held.folded.size(); });
    if (shortest.folded.size() < substring.folded.size()) shortest = substring;
  }
}

}  // namespace

Branches Intersect(std::vector<Branches> parts) {
  std::ranges::sort(parts, {}, &Branches::size);
  Branches result = Anything();
  for (const Branches& part : parts) {
    if (part.size() == 1) {
      for (Branch& branch : result) Narrow(branch, part.front());
      continue;
    }
    const bool has_no_points = result.size() == 1 && result.front().points.empty();
    if (result.size() * part.size() > kMaxProduct && !has_no_points) continue;
    Branches product;
    for (const Branch& left : result) {
      for (const Branch& right : part) Narrow(product.emplace_back(left), right);
    }
    result = std::move(product);
  }
  std::erase_if(result, [](const Branch& branch) {
    return std::ranges::any_of(branch.intervals, [](const auto& i) { return i.low > i.high; });
  });
  return result;
}

// `a = 1 OR a = 2` becomes one branch with two points.
Branches Unite(std::vector<Branches> parts) {
  Branches result;
  absl::flat_hash_map<size_t, Column*> lists;
  for (Branches& part : parts) {
    for (Branch& branch : part) {
      if (branch.unconstrained()) return Anything();
      if (branch.points.size() == 1 && branch.intervals.empty() && branch.substrings.empty()) {
        Anchors::Points& points = branch.points.front();
        Column*& list = lists[points.subject];
        if (list != nullptr) {
          list->AppendAll(points.values->view());
          continue;
        }
        points.values = std::make_shared<Column>(*points.values);
        list = points.values.get();
      }
      result.push_back(std::move(branch));
    }
  }
  return result;
}

}  // namespace livegrid
