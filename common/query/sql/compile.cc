#include <cmath>
#include <utility>

#include "common/base/limits.h"
#include "common/base/utf8.h"
#include "common/query/sql.h"
#include "common/query/sql/statement_binder.h"
#include "common/query/sql/statement_parser.h"

namespace livegrid {
namespace {

// Why no column could hold `value`; empty if one could.
std::string_view FlawOf(const Value& value) {
  if (const auto* number = std::get_if<double>(&value)) {
    return std::isfinite(*number) ? "" : "is not a finite number";
  }
  if (const auto* text = std::get_if<std::string>(&value)) {
    return IsUtf8(*text) ? "" : "is not UTF-8";
  }
  const auto* decimal = std::get_if<Decimal>(&value);
  const bool fits = decimal == nullptr || (decimal->scale <= kMaxPrecision &&
                                           FitsPrecision(decimal->unscaled, kMaxPrecision));
  return fits ? "" : "is over the limit of 38 digits";
}

absl::Status CheckParameters(std::span<const Value> parameters) {
  if (parameters.size() > limits::kParameters) {
    return LimitExceeded("{} parameters are over the limit of {}", parameters.size(),
                         limits::kParameters);
  }
  for (size_t i = 0; i < parameters.size(); ++i) {
    const std::string_view flaw = FlawOf(parameters[i]);
    if (!flaw.empty()) return InvalidArgument("parameter ${} {}", i + 1, flaw);
  }
  return absl::OkStatus();
}

absl::StatusOr<Plan> BindStatement(sql::Source source, sql::Ast& ast, const Catalogue& catalogue,
                                   const Arguments& arguments) {
  LG_RETURN_IF_ERROR(CheckParameters(arguments.parameters));
  size_t constant_bytes = 0;
  const sql::Context context{source, &ast.expressions, &catalogue, &arguments, &constant_bytes};
  const auto bind = [&](const auto& parsed) -> absl::StatusOr<Plan> {
    LG_ASSIGN_OR_RETURN(auto plan, sql::Bind(context, parsed));
    return Plan(std::move(plan));
  };
  return std::visit(bind, ast.statement);
}

}  // namespace

absl::StatusOr<Plan> Compile(std::string_view statement, const Catalogue& catalogue,
                             const Arguments& arguments) {
  const sql::Source source(statement);
  LG_ASSIGN_OR_RETURN(sql::Ast ast, sql::ParseStatement(source));
  return BindStatement(source, ast, catalogue, arguments);
}

absl::StatusOr<SelectPlan> CompileQuery(std::string_view query, const Catalogue& catalogue,
                                        const Arguments& arguments) {
  const sql::Source source(query);
  LG_ASSIGN_OR_RETURN(sql::Ast ast, sql::ParseStatement(source));
  if (!std::holds_alternative<sql::Select>(ast.statement)) {
    return source.At(ast.keyword, InvalidArgument("expected SELECT or SUBSCRIBE, but found \"{}\"",
                                                  ast.keyword));
  }
  LG_ASSIGN_OR_RETURN(Plan plan, BindStatement(source, ast, catalogue, arguments));
  return std::get<SelectPlan>(std::move(plan));
}

}  // namespace livegrid
