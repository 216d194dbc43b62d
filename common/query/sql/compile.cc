#include <utility>

#include "common/query/sql.h"
#include "common/query/sql/statement_binder.h"
#include "common/query/sql/statement_parser.h"

namespace livegrid {

absl::StatusOr<Plan> Compile(std::string_view statement, const Catalogue& catalogue,
                             const Arguments& /*arguments*/) {
  const sql::Source source(statement);
  LG_ASSIGN_OR_RETURN(const sql::Ast ast, sql::ParseStatement(source));
  const auto bind = [&](const auto& parsed) -> absl::StatusOr<Plan> {
    LG_ASSIGN_OR_RETURN(auto plan, sql::Bind({source, &ast.expressions, &catalogue}, parsed));
    return Plan(std::move(plan));
  };
  return std::visit(bind, ast.statement);
}

absl::StatusOr<SelectPlan> CompileQuery(std::string_view query, const Catalogue& catalogue,
                                        const Arguments& /*arguments*/) {
  const sql::Source source(query);
  LG_ASSIGN_OR_RETURN(const sql::Ast ast, sql::ParseStatement(source));
  const auto* select = std::get_if<sql::Select>(&ast.statement);
  if (select == nullptr) {
    return source.At(ast.keyword, InvalidArgument("expected SELECT or SUBSCRIBE, but found \"{}\"",
                                                  ast.keyword));
  }
  return sql::Bind({source, &ast.expressions, &catalogue}, *select);
}

}  // namespace livegrid
