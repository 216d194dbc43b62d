#pragma once

#include <absl/container/flat_hash_map.h>

#include <optional>
#include <string>
#include <vector>

#include "common/base/status.h"
#include "common/query/plan.h"
#include "common/query/sql/expression_binder.h"

namespace livegrid::sql {

// Builds a query's grouping, and binds the expressions that read its groups. Such an expression is
// made of keys, aggregates and constants; a part of it is a key if it is written like one.
class GroupBinder {
 public:
  GroupBinder(const Context& context, const Scope& scope) : context_(context), scope_(scope) {}

  // All keys come before anything else. A repeated one is dropped.
  absl::Status AddKey(Expr expr, std::string name);
  // The table's columns that the keys read.
  std::vector<ColumnIndex> KeyColumns() const;

  absl::StatusOr<Expression> BindOutput(Expr expr);
  absl::StatusOr<SelectPlan::Grouping> Finish(std::optional<Expr> having) &&;

 private:
  // For each node of `expr`, a number that is equal for parts that are written alike.
  absl::StatusOr<std::vector<uint32_t>> NumberParts(Expr expr);
  absl::StatusOr<std::vector<Computed>> FindComputed(Expr expr);
  absl::StatusOr<Computed> AddAggregate(Expr call);

  const Context& context_;
  const Scope& scope_;
  SelectPlan::Grouping grouping_;
  absl::flat_hash_map<std::string, uint32_t> parts_;
  absl::flat_hash_map<uint32_t, Computed> keys_;              // By the number of their part.
  absl::flat_hash_map<std::string, ColumnIndex> aggregates_;  // By function and argument.
};

}  // namespace livegrid::sql
