#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>
#include <absl/functional/function_ref.h>

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/data/change_record.h"
#include "common/query/evaluator.h"
#include "common/query/index/anchor_choice.h"
#include "common/query/index/interval_tree.h"
#include "common/query/index/match.h"
#include "common/query/index/substring_table.h"

namespace livegrid {

// Proposes the queries that a changed row may concern.
//
// A branch of a query is filed under the hash of all its points together. An equality can still be
// useless, when thousands of queries share it, so in a crowded bucket the branch is filed further
// by an interval, a box or a substring. A branch without points goes to the one bucket that every
// row visits.
class AnchorTable {
 public:
  // What Add would file of each branch; nothing if it would fail.
  std::optional<std::vector<AnchorChoice>> Choose(const Anchors& anchors) const;
  // Files every branch, or returns false and files none if some branch has no usable anchor.
  bool Add(const Anchors& anchors, QueryId query);
  void RemoveIf(absl::FunctionRef<bool(QueryId)> remove);

  // Prepares to propose for rows [first, first + count) of `changes`, at most a tile of them.
  void Prepare(const Changes& changes, uint32_t first, uint32_t count, Evaluator& evaluator);
  // Appends the queries that either image of `row` may match, some perhaps repeatedly.
  void Propose(uint32_t row, bool is_update, std::vector<QueryId>& out);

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

  // A box is an interval in a tree that carries the bounds of its other side.
  struct BoxSide {
    uint64_t low = 0;
    uint64_t high = 0;
    QueryId query{};
  };
  // The branches of a crowded bucket that are filed further by one subject, or by two for boxes.
  struct Filter {
    void RemoveIf(absl::FunctionRef<bool(QueryId)> remove);
    bool empty() const { return intervals.empty() && boxes.empty() && !substrings; }

    SubjectPtr subject;
    SubjectPtr across;
    IntervalTree<QueryId> intervals;
    IntervalTree<BoxSide> boxes;
    std::unique_ptr<SubstringTable> substrings;
  };
  struct Bucket {
    absl::InlinedVector<QueryId, 4> queries;
    std::unique_ptr<std::vector<Filter>> filters;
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

  void File(const Anchors& anchors, AnchorChoice choice, QueryId query);
  void FileFurther(const Anchors& anchors, const AnchorChoice& choice, QueryId query,
                   Bucket& bucket);
  SubjectPtr Intern(const Anchors::Subject& subject);
  Group* FindGroup(const Anchors& anchors, const AnchorChoice& choice);
  void Search(const Bucket& bucket, Image image, uint32_t index, bool only_touched,
              std::vector<QueryId>& out);

  absl::flat_hash_map<std::string, SubjectPtr> subjects_;  // By fingerprint.
  std::vector<Group> groups_;
  uint32_t first_ = 0;
  std::string folded_;
};

}  // namespace livegrid
