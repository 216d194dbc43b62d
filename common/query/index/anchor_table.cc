#include "common/query/index/anchor_table.h"

#include <algorithm>

namespace livegrid {
namespace {

// Every subject and group costs each changed row a little. Past this many, only single columns are
// added, which the table's width bounds.
constexpr size_t kMaxSubjects = 32;
constexpr size_t kMaxGroups = 32;
constexpr size_t kMaxPointSubjects = 4;
// Lists on several subjects multiply; this many combinations are always worth their memory.
constexpr size_t kCheapCombinations = 64;
constexpr size_t kCrowded = 8;

// The hash of every combination of one value from each list.
std::vector<uint64_t> Combinations(std::span<const Anchors::Points* const> lists) {
  std::vector<uint64_t> hashes = {0};
  for (const Anchors::Points* list : lists) {
    const ColumnView values = list->values->view();
    std::vector<uint64_t> longer;
    longer.reserve(hashes.size() * values.size);
    for (const uint64_t hash : hashes) {
      for (size_t row = 0; row < values.size; ++row) longer.push_back(HashCell(values, row, hash));
    }
    hashes = std::move(longer);
  }
  return hashes;
}

}  // namespace

AnchorTable::Subject::Subject(const Expression& expression)
    : shape(expression),
      reads(expression.Columns()),
      computed{Column(expression.type()), Column(expression.type())} {}

void AnchorTable::Subject::Prepare(const Changes& changes, uint32_t first, uint32_t count,
                                   Evaluator& evaluator) {
  touched = std::ranges::any_of(reads, [&](ColumnIndex column) { return changes.Touches(column); });
  if (shape.code().back().opcode == Opcode::kColumn) {
    images = {changes.after[reads.front()], changes.before[reads.front()]};
    offset = first;
    return;
  }
  for (Column& column : computed) column.Clear();
  evaluator.Compute(shape, changes.after, first, count, computed[kAfter]);
  if (touched) evaluator.Compute(shape, changes.before, first, count, computed[kBefore]);
  images = {computed[kAfter].view(), computed[touched ? kBefore : kAfter].view()};
  offset = 0;
}

bool AnchorTable::Add(const Anchors& anchors, QueryId query) {
  std::vector<Choice> choices;
  for (const Anchors::Branch& branch : anchors.branches) {
    const Choice& choice = choices.emplace_back(Choose(anchors, branch));
    if (choice.points.empty() && choice.interval == nullptr) return false;
  }
  for (Choice& choice : choices) File(anchors, std::move(choice), query);
  return true;
}

AnchorTable::Choice AnchorTable::Choose(const Anchors& anchors,
                                        const Anchors::Branch& branch) const {
  const auto usable = [&](size_t index) {
    const Anchors::Subject& subject = anchors.subjects[index];
    return subject.expression.is_column() || subjects_.contains(subject.fingerprint) ||
           std::max(subjects_.size(), anchors.subjects.size()) < kMaxSubjects;
  };
  Choice choice;
  for (const Anchors::Interval& interval : branch.intervals) {
    const bool better =
        choice.interval == nullptr || (interval.bounded() && !choice.interval->bounded());
    if (better && usable(interval.subject)) choice.interval = &interval;
  }

  // A long list suggests a column with many values, which narrows the most.
  std::vector<const Anchors::Points*> lists;
  for (const Anchors::Points& points : branch.points) {
    if (usable(points.subject)) lists.push_back(&points);
  }
  std::ranges::stable_sort(lists, std::greater(), [](auto* list) { return list->values->size(); });
  size_t combinations = 1;
  for (const Anchors::Points* list : lists) {
    const size_t more = combinations * list->values->size();
    if (choice.points.size() < kMaxPointSubjects &&
        more <= std::max<size_t>(kCheapCombinations, lists.front()->values->size())) {
      choice.points.push_back(list);
      combinations = more;
    }
  }
  return choice;
}

AnchorTable::Group* AnchorTable::FindGroup(const Anchors& anchors, const Choice& choice) {
  const auto same = [&](const SubjectPtr& subject, const Anchors::Points* points) {
    return subject == Intern(anchors.subjects[points->subject]);
  };
  const auto found = std::ranges::find_if(groups_, [&](const Group& group) {
    return std::ranges::equal(group.subjects, choice.points, same);
  });
  return found == groups_.end() ? nullptr : &*found;
}

void AnchorTable::File(const Anchors& anchors, Choice choice, QueryId query) {
  const Anchors::Points* longest = choice.points.empty() ? nullptr : choice.points.front();
  std::ranges::sort(choice.points, {}, [&](const Anchors::Points* points) -> const std::string& {
    return anchors.subjects[points->subject].fingerprint;
  });
  Group* group = FindGroup(anchors, choice);
  if (group == nullptr && groups_.size() >= kMaxGroups && longest != nullptr) {
    choice.points = {longest};
    group = FindGroup(anchors, choice);
  }
  if (group == nullptr) {
    group = &groups_.emplace_back();
    for (const Anchors::Points* points : choice.points) {
      group->subjects.push_back(Intern(anchors.subjects[points->subject]));
    }
  }

  for (const uint64_t hash : Combinations(choice.points)) {
    Bucket& bucket = group->buckets[hash];
    const bool crowded = choice.points.empty() || bucket.queries.size() >= kCrowded;
    if (!crowded || choice.interval == nullptr) {
      bucket.queries.push_back(query);
      continue;
    }
    if (!bucket.intervals) bucket.intervals = std::make_unique<std::vector<Intervals>>();
    const SubjectPtr subject = Intern(anchors.subjects[choice.interval->subject]);
    auto held = std::ranges::find(*bucket.intervals, subject, &Intervals::subject);
    if (held == bucket.intervals->end()) held = bucket.intervals->insert(held, {subject});
    held->tree.Add(choice.interval->low, choice.interval->high, query);
  }
}

AnchorTable::SubjectPtr AnchorTable::Intern(const Anchors::Subject& subject) {
  SubjectPtr& held = subjects_[subject.fingerprint];
  if (!held) held = std::make_shared<Subject>(subject.expression);
  return held;
}

void AnchorTable::RemoveIf(absl::FunctionRef<bool(QueryId)> remove) {
  for (Group& group : groups_) {
    for (auto next = group.buckets.begin(); next != group.buckets.end();) {
      const auto entry = next++;
      auto& [queries, intervals] = entry->second;
      queries.erase(std::remove_if(queries.begin(), queries.end(), remove), queries.end());
      if (intervals) {
        for (Intervals& held : *intervals) held.tree.RemoveIf(remove);
        std::erase_if(*intervals, [](const Intervals& held) { return held.tree.empty(); });
        if (intervals->empty()) intervals.reset();
      }
      if (queries.empty() && !intervals) group.buckets.erase(entry);
    }
    if (group.buckets.size() < group.buckets.capacity() / 8) group.buckets.rehash(0);
  }
  std::erase_if(groups_, [](const Group& group) { return group.buckets.empty(); });
  absl::erase_if(subjects_, [](const auto& entry) { return entry.second.use_count() == 1; });
}

void AnchorTable::Prepare(const Changes& changes, uint32_t first, uint32_t count,
                          Evaluator& evaluator) {
  first_ = first;
  for (const auto& [fingerprint, subject] : subjects_) {
    subject->Prepare(changes, first, count, evaluator);
  }
  for (Group& group : groups_) {
    group.touched = std::ranges::any_of(group.subjects, &Subject::touched);
    for (const Image image : {kAfter, kBefore}) {
      if (image == kBefore && !group.touched) break;
      group.hashes[image].assign(count, 0);
      for (const SubjectPtr& subject : group.subjects) {
        HashCells(subject->images[image], subject->offset, group.hashes[image]);
      }
    }
  }
}

void AnchorTable::Propose(uint32_t row, bool is_update, std::vector<QueryId>& out) const {
  constexpr uint32_t kLookAhead = 8;
  const uint32_t index = row - first_;
  for (const Group& group : groups_) {
    const std::vector<uint64_t>& hashes = group.hashes[kAfter];
    if (index + kLookAhead < hashes.size()) group.buckets.prefetch(hashes[index + kLookAhead]);
    const bool moved = is_update && group.touched && group.hashes[kBefore][index] != hashes[index];
    for (const Image image : {kAfter, kBefore}) {
      if (image == kBefore && !moved) break;
      const auto found = group.buckets.find(group.hashes[image][index]);
      if (found == group.buckets.end()) continue;
      const Bucket& bucket = found->second;
      for (const QueryId query : bucket.queries) out.push_back(query);
      if (!bucket.intervals) continue;
      Stab(bucket, image, index, /*only_touched=*/false, out);
      if (is_update && !moved) Stab(bucket, kBefore, index, /*only_touched=*/true, out);
    }
  }
}

void AnchorTable::Stab(const Bucket& bucket, Image image, uint32_t index, bool only_touched,
                       std::vector<QueryId>& out) {
  for (const auto& [subject, tree] : *bucket.intervals) {
    const ColumnView& values = subject->images[image];
    const uint32_t row = subject->offset + index;
    if ((only_touched && !subject->touched) || values.IsNull(row)) continue;
    tree.Stab(OrderKey(values, row), [&](QueryId query) { out.push_back(query); });
  }
}

}  // namespace livegrid
