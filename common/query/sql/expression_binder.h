// From parsed expressions to typed programs, by what each is used for.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "common/base/status.h"
#include "common/query/plan.h"
#include "common/query/sql/ast.h"
#include "common/query/sql/scope.h"

namespace livegrid::sql {

// A part of an expression that was computed earlier, and is now a column of the rows it reads.
struct Computed {
  Expr part;
  ColumnIndex column = 0;
  DataType type;
  bool is_interval = false;
};

// A key or an aggregate, and what its type does not say of it.
template <typename Value>
struct Grouped {
  Value value;
  bool is_interval = false;
};

// A result column, of any type. The `computed` parts are in order and do not overlap.
absl::StatusOr<Expression> BindOutput(const Context& context, const Scope& scope, Expr expr,
                                      std::span<const Computed> computed = {});

// A BOOL; TRUE if the clause is absent.
absl::StatusOr<Expression> BindCondition(const Context& context, const Scope& scope,
                                         std::optional<Expr> condition,
                                         std::string_view clause = "WHERE",
                                         std::span<const Computed> computed = {});

absl::StatusOr<Grouped<Expression>> BindKey(const Context& context, const Scope& scope, Expr expr);
// `call` ends in a kAggregate.
absl::StatusOr<Grouped<AggregateCall>> BindAggregate(const Context& context, const Scope& scope,
                                                     Expr call);

// The number of rows after LIMIT, OFFSET or EXPECT.
absl::StatusOr<uint64_t> BindCount(const Context& context, Expr expr, std::string_view clause);

// These give exactly the column's type. A literal must fit it without losing a digit, while a
// computed number is cast.
absl::StatusOr<Expression> BindAssignment(const Context& context, const Scope& scope, Expr expr,
                                          const ColumnSpec& column);
absl::StatusOr<Value> BindInsertedValue(const Context& context, Expr expr,
                                        const ColumnSpec& column);

}  // namespace livegrid::sql
