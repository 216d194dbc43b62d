#include "common/query/index/anchor_choice.h"

#include <algorithm>
#include <bit>

namespace livegrid {
namespace {

using Usable = absl::FunctionRef<bool(size_t)>;

constexpr size_t kMaxPointSubjects = 4;
// Lists on several subjects multiply; this many combinations are always worth their memory.
constexpr size_t kCheapCombinations = 64;

void ChoosePoints(const Anchors::Branch& branch, Usable usable, AnchorChoice& choice) {
  // A long list suggests a column with many values, which narrows the most.
  std::vector<const Anchors::Points*> lists;
  for (const Anchors::Points& points : branch.points) {
    if (usable(points.subject)) lists.push_back(&points);
  }
  std::ranges::sort(lists, {},
                    [](auto* list) { return std::pair(-int64_t{list->values->size()}, list); });
  size_t combinations = 1;
  for (const Anchors::Points* list : lists) {
    const size_t more = combinations * list->values->size();
    if (choice.points.size() < kMaxPointSubjects &&
        more <= std::max<size_t>(kCheapCombinations, lists.front()->values->size())) {
      choice.points.push_back(list);
      combinations = more;
    }
  }
}

void ChooseIntervals(const Anchors::Branch& branch, Usable usable, AnchorChoice& choice) {
  for (const Anchors::Interval& interval : branch.intervals) {
    if (!usable(interval.subject)) continue;
    const Anchors::Interval* next = &interval;
    for (const Anchors::Interval** side : {&choice.interval, &choice.across}) {
      if (next == nullptr) break;
      if (*side == nullptr || (next->bounded() && !(*side)->bounded())) std::swap(*side, next);
    }
  }
}

// The length of a substring that narrows about as much as the interval.
size_t WorthInBytes(const Anchors::Interval* interval, size_t text_subject) {
  if (interval == nullptr || !interval->bounded()) return 0;
  if (interval->subject != text_subject) return 2;
  return std::countl_zero(interval->low ^ interval->high) / 8;
}

void ChooseSubstrings(const Anchors::Branch& branch, Usable usable, AnchorChoice& choice) {
  size_t longest = 0;
  for (const auto& [subject, folded] : branch.substrings) {
    if (folded.size() <= longest || !usable(subject)) continue;
    longest = folded.size();
    choice.text_subject = subject;
  }
  const bool closed_box = choice.across != nullptr && choice.across->bounded();
  if (closed_box || longest <= WorthInBytes(choice.interval, choice.text_subject)) {
    return;
  }
  choice.interval = choice.across = nullptr;
  for (const auto& [subject, folded] : branch.substrings) {
    if (subject == choice.text_subject) choice.substrings.push_back(folded);
  }
}

}  // namespace

AnchorChoice AnchorChoice::Of(const Anchors::Branch& branch, Usable usable) {
  AnchorChoice choice;
  ChoosePoints(branch, usable, choice);
  ChooseIntervals(branch, usable, choice);
  ChooseSubstrings(branch, usable, choice);
  return choice;
}

}  // namespace livegrid
