#pragma once

#include "common/query/sql/ast.h"
#include "common/query/sql/token_stream.h"

namespace livegrid::sql {

// Appends the next expression to `out`. The result means nothing once `tokens` has failed.
Expr ParseExpression(TokenStream& tokens, Expressions& out);

}  // namespace livegrid::sql
