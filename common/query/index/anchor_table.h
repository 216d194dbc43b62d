#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>
#include <absl/functional/function_ref.h>

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "common/data/change_record.h"
#include "common/query/evaluator.h"
#include "common/query/index/anchors.h"
#include "common/query/index/interval_tree.h"
#include "common/query/index/match.h"

namespace livegrid {

// Proposes the queries that a changed row may concern.
//
// A branch of a query is filed under the hash of all its points together. An equality can still be
// useless, when thousands of queries share it, so in a crowded bucket the branch is filed further
// by one of its intervals. A branch without points goes to the one bucket that every row visits.
class AnchorTable {
 public:
  // Files every branch, or returns false and files none if some branch has no usable anchor.
  bool Add(const Anchors& anchors, QueryId query);
  void RemoveIf(absl::FunctionRef<bool(QueryId)> remove);

  // Prepares to propose for rows [first, first + count) of `changes`, at most a tile of them.
  void Prepare(const Changes& changes, uint32_t first, uint32_t count, Evaluator& evaluator);
  // Appends the queries that either image of `row` may match, some perhaps repeatedly.
  void Propose(uint32_t row, bool is_update, std::vector<QueryId>& out) const;

 private:
  enum Image : uint8_t { kAfter, kBefore };

  struct Subject {
    explicit Subject(const Expression& expression);
    void Prepare(const Changes& changes, uint32_t first, uint32_t count, Evaluator& evaluator);

    Shape shape;
    std::vector<ColumnIndex> reads;
    // For the prepared rows, from `offset` on:
    std::array<ColumnView, 2> images;
    uint32_t offset = 0;
    bool touched = false;
    std::array<Column, 2> computed;
  };
  using SubjectPtr = std::shared_ptr<Subject>;

  struct Intervals {
    SubjectPtr subject;
    IntervalTree tree;
  };
  struct Bucket {
    absl::InlinedVector<QueryId, 4> queries;
    std::unique_ptr<std::vector<Intervals>> intervals;
  };
  struct Prehashed {
    size_t operator()(uint64_t hash) const { return hash; }
  };
  // The buckets of all branches that have points on the same subjects.
  struct Group {
    std::vector<SubjectPtr> subjects;
    absl::flat_hash_map<uint64_t, Bucket, Prehashed> buckets;
    std::array<std::vector<uint64_t>, 2> hashes;  // Of the prepared rows.
    bool touched = false;
  };

  // The part of a branch that is filed.
  struct Choice {
    std::vector<const Anchors::Points*> points;
    const Anchors::Interval* interval = nullptr;
  };

  Choice Choose(const Anchors& anchors, const Anchors::Branch& branch) const;
  void File(const Anchors& anchors, Choice choice, QueryId query);
  SubjectPtr Intern(const Anchors::Subject& subject);
  Group* FindGroup(const Anchors& anchors, const Choice& choice);
  static void Stab(const Bucket& bucket, Image image, uint32_t index, bool only_touched,
                   std::vector<QueryId>& out);

  absl::flat_hash_map<std::string, SubjectPtr> subjects_;  // By fingerprint.
  std::vector<Group> groups_;
  uint32_t first_ = 0;
};

}  // namespace livegrid
