// From parsed expressions to typed programs, by what each is used for.
#pragma once

#include <optional>

#include "common/base/status.h"
#include "common/query/expression.h"
#include "common/query/sql/ast.h"
#include "common/query/sql/scope.h"

namespace livegrid::sql {

// A result column, of any type.
absl::StatusOr<Expression> BindOutput(const Context& context, const Scope& scope, Expr expr);

// A BOOL; TRUE if there is no WHERE.
absl::StatusOr<Expression> BindCondition(const Context& context, const Scope& scope,
                                         std::optional<Expr> where);

// These give exactly the column's type. A literal must fit it without losing a digit, while a
// computed number is cast.
absl::StatusOr<Expression> BindAssignment(const Context& context, const Scope& scope, Expr expr,
                                          const ColumnSpec& column);
absl::StatusOr<Value> BindInsertedValue(const Context& context, Expr expr,
                                        const ColumnSpec& column);

}  // namespace livegrid::sql
