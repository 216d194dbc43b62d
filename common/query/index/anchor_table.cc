#include "common/query/index/anchor_table.h"

#include <algorithm>

#include "common/query/functions/unicode.h"
#include "common/query/index/order_key.h"

namespace livegrid {
namespace {

// Every subject and group costs each changed row a little. Past this many, only single columns are
// added, which the table's width bounds.
constexpr size_t kMaxSubjects = 32;
constexpr size_t kMaxGroups = 32;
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

void AnchorTable::Filter::RemoveIf(absl::FunctionRef<bool(QueryId)> remove) {
  intervals.RemoveIf(remove);
  boxes.RemoveIf([&](const BoxSide& side) { return remove(side.query); });
  if (!substrings) return;
  substrings->RemoveIf(remove);
  if (substrings->empty()) substrings.reset();
}

std::optional<std::vector<AnchorChoice>> AnchorTable::Choose(const Anchors& anchors) const {
  const auto usable = [&](size_t index) {
    const Anchors::Subject& subject = anchors.subjects[index];
    return subject.expression.is_column() || subjects_.contains(subject.fingerprint) ||
           std::max(subjects_.size(), anchors.subjects.size()) < kMaxSubjects;
  };
  std::vector<AnchorChoice> choices;
  for (const Anchors::Branch& branch : anchors.branches) {
    const AnchorChoice& choice = choices.emplace_back(AnchorChoice::Of(branch, usable));
    if (choice.points.empty() && !choice.has_filter()) return std::nullopt;
  }
  return choices;
}

bool AnchorTable::Add(const Anchors& anchors, QueryId query) {
  std::optional<std::vector<AnchorChoice>> choices = Choose(anchors);
  if (!choices) return false;
  for (AnchorChoice& choice : *choices) File(anchors, std::move(choice), query);
  return true;
}

AnchorTable::Group* AnchorTable::FindGroup(const Anchors& anchors, const AnchorChoice& choice) {
  const auto same = [&](const SubjectPtr& subject, const Anchors::Points* points) {
    return subject == Intern(anchors.subjects[points->subject]);
  };
  const auto found = std::ranges::find_if(groups_, [&](const Group& group) {
    return std::ranges::equal(group.subjects, choice.points, same);
  });
  return found == groups_.end() ? nullptr : &*found;
}

void AnchorTable::File(const Anchors& anchors, AnchorChoice choice, QueryId query) {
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
    if (crowded && choice.has_filter()) {
      FileFurther(anchors, choice, query, bucket);
    } else {
      bucket.queries.push_back(query);
    }
  }
}

void AnchorTable::FileFurther(const Anchors& anchors, const AnchorChoice& choice, QueryId query,
                              Bucket& bucket) {
  const Anchors::Interval* interval = choice.interval;
  const SubjectPtr subject =
      Intern(anchors.subjects[interval != nullptr ? interval->subject : choice.text_subject]);
  const SubjectPtr across =
      choice.across != nullptr ? Intern(anchors.subjects[choice.across->subject]) : nullptr;
  if (!bucket.filters) bucket.filters = std::make_unique<std::vector<Filter>>();
  auto filter = std::ranges::find_if(*bucket.filters, [&](const Filter& held) {
    return held.subject == subject && held.across == across;
  });
  if (filter == bucket.filters->end()) filter = bucket.filters->insert(filter, {subject, across});

  if (interval == nullptr) {
    if (!filter->substrings) filter->substrings = std::make_unique<SubstringTable>();
    filter->substrings->Add(choice.substrings, query);
  } else if (choice.across != nullptr) {
    filter->boxes.Add(interval->low, interval->high,
                      {choice.across->low, choice.across->high, query});
  } else {
    filter->intervals.Add(interval->low, interval->high, query);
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
      auto& [queries, filters] = entry->second;
      queries.erase(std::remove_if(queries.begin(), queries.end(), remove), queries.end());
      if (filters) {
        for (Filter& filter : *filters) filter.RemoveIf(remove);
        std::erase_if(*filters, [](const Filter& filter) { return filter.empty(); });
        if (filters->empty()) filters.reset();
      }
      if (queries.empty() && !filters) group.buckets.erase(entry);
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

void AnchorTable::Propose(uint32_t row, bool is_update, std::vector<QueryId>& out) {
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
      if (!bucket.filters) continue;
      Search(bucket, image, index, /*only_touched=*/false, out);
      if (is_update && !moved) Search(bucket, kBefore, index, /*only_touched=*/true, out);
    }
  }
}

void AnchorTable::Search(const Bucket& bucket, Image image, uint32_t index, bool only_touched,
                         std::vector<QueryId>& out) {
  for (const Filter& filter : *bucket.filters) {
    const Subject& subject = *filter.subject;
    const ColumnView& values = subject.images[image];
    const uint32_t row = subject.offset + index;
    const bool touched = subject.touched || (filter.across && filter.across->touched);
    if ((only_touched && !touched) || values.IsNull(row)) continue;
    const uint64_t key = OrderKey(values, row);
    filter.intervals.Stab(key, [&](QueryId query) { out.push_back(query); });
    if (filter.across) {
      const uint64_t other = OrderKey(filter.across->images[image], filter.across->offset + index);
      filter.boxes.Stab(key, [&](const BoxSide& side) {
        if (other >= side.low && other <= side.high) out.push_back(side.query);
      });
    }
    if (filter.substrings) {
      folded_.clear();
      unicode::AppendFolded(values.Text(row), folded_);
      filter.substrings->Find(folded_, out);
    }
  }
}

}  // namespace livegrid
