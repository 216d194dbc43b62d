#pragma once

#include <absl/container/node_hash_map.h>

#include <cstdint>
#include <string>
#include <vector>

#include "common/data/change_record.h"
#include "common/query/evaluator.h"
#include "common/query/expression.h"
#include "common/query/index/anchor_table.h"
#include "common/query/index/match.h"

namespace livegrid {

// The join between one table's changed rows and the conditions of many queries: anchors propose
// pairs, the evaluator verifies them a shape at a time, and the two images classify them.
// Serves one thread.
class QueryIndex {
 public:
  struct Slice {
    uint32_t end = 0;         // The first row that was not matched.
    uint64_t candidates = 0;  // Pairs that were verified.
  };

  // Without anchors every query is verified against every row, which tests use as an oracle.
  explicit QueryIndex(bool use_anchors = true) : use_anchors_(use_anchors) {}

  // Until something is removed, ids count up from 0.
  QueryId Add(const Expression& condition);
  void Remove(QueryId query);
  size_t size() const { return size_; }

  // Matches rows from `first` on: at least one, at most a tile, and fewer when they have very many
  // candidates, so that time and memory are bounded. Replaces `out`, in order of row.
  Slice MatchFrom(const Changes& changes, uint32_t first, std::vector<Match>& out);

 private:
  // The queries that have one shape and are either all anchored or all not.
  struct Family {
    explicit Family(const Expression& first) : shape(first), reads(first.Columns()) {}

    Shape shape;
    std::vector<ColumnIndex> reads;
    std::vector<QueryId> queries;  // By member of the shape.
    bool anchored = false;
    // The pairs proposed and not yet verified.
    std::vector<uint32_t> rows;
    std::vector<uint32_t> members;
  };
  struct Entry {
    Family* family = nullptr;  // Null once removed.
    uint32_t member = 0;
    uint32_t stamp = 0;  // Of the last row that it was proposed for.
  };

  static std::string FamilyKey(std::span<const Instruction> code, bool anchored);
  void Propose(const Changes& changes, uint32_t first, Slice& slice);
  void VerifyEveryPair(const Family& family, const Changes& changes, uint32_t first, uint32_t end,
                       std::vector<Match>& out);
  void Verify(const Family& family, Lanes members, const Changes& changes, Lanes rows,
              uint32_t count, std::vector<Match>& out);
  void SortByRow(uint32_t first, std::vector<Match>& matches);

  bool use_anchors_;
  size_t size_ = 0;
  std::vector<Entry> entries_;  // By id.
  // Removal leaves a query's anchors in place. Its id is free once a sweep has taken them out.
  std::vector<QueryId> removed_;
  std::vector<QueryId> free_;
  absl::node_hash_map<std::string, Family> families_;
  std::vector<Family*> unanchored_;
  size_t unanchored_queries_ = 0;
  AnchorTable anchors_;

  uint32_t stamp_ = 0;
  Evaluator evaluator_;
  std::vector<QueryId> proposed_;
  std::vector<Family*> pending_;  // Those with proposed pairs.
  std::vector<Match> sorted_;
};

}  // namespace livegrid
