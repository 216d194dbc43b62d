#include "common/query/sql/native_binder.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "common/base/limits.h"
#include "common/query/functions/function.h"
#include "common/query/functions/native_functions.h"
#include "common/query/sql/aggregates.h"
#include "common/query/sql/call_binder.h"
#include "common/query/sql/conversion_binder.h"
#include "common/query/sql/token_stream.h"

namespace livegrid::sql {
namespace {

std::vector<const NativeFunction*> FormsOf(const Context& context, const Node& call) {
  return FindNatives(context.arguments->functions,
                     context.expressions->names[call.name].column.text);
}

// Gives the arguments the types of the form's parameters.
absl::StatusOr<const NativeFunction*> Resolve(ProgramBuilder& program, const Node& call,
                                              std::span<Bound> arguments) {
  const Source source = program.context().source;
  LG_RETURN_IF_ERROR(RefuseDistinct(source, call));
  const std::vector<const NativeFunction*> forms = FormsOf(program.context(), call);
  std::vector<std::vector<TypeKind>> kinds;
  for (const NativeFunction* form : forms) {
    std::ranges::transform(form->parameters, std::back_inserter(kinds.emplace_back()),
                           &DataType::kind);
  }
  const absl::StatusOr<size_t> chosen = ChooseForm(forms.front()->name, kinds, arguments);
  if (!chosen.ok()) return source.At(call.place, chosen.status());
  for (size_t i = 0; i < arguments.size(); ++i) {
    const DataType type = forms[*chosen]->parameters[i];
    LG_ASSIGN_OR_RETURN(arguments[i], Coerce(program, std::move(arguments[i]), type));
    if (arguments[i].type.precision > type.precision) {
      LG_ASSIGN_OR_RETURN(arguments[i], program.Cast(arguments[i], type));
    }
  }
  return forms[*chosen];
}

}  // namespace

absl::Status CheckNativeName(std::string_view name) {
  const auto is_plain = [](char c) { return absl::ascii_isalnum(c) || c == '_'; };
  if (name.empty() || name.size() > limits::kNameBytes || absl::ascii_isdigit(name.front()) ||
      !std::ranges::all_of(name, is_plain)) {
    return InvalidArgument("a name is up to {} letters, digits and underscores, no digit first",
                           limits::kNameBytes);
  }
  const auto has_it = [&](const Function& function) { return SameName(function.name, name); };
  if (std::ranges::any_of(Functions(), has_it) || FindAggregate(name) || SameName(name, "now")) {
    return AlreadyExists("a built-in function has that name");
  }
  if (!TokenStream(Source(name)).AtName()) return InvalidArgument("the name is a keyword of SQL");
  return absl::OkStatus();
}

void MarkNativeAggregates(const Context& context) {
  for (Node& node : context.expressions->nodes) {
    if (node.kind != NodeKind::kCall) continue;
    const std::vector<const NativeFunction*> forms = FormsOf(context, node);
    if (!forms.empty() && forms.front()->aggregate != nullptr) node.kind = NodeKind::kAggregate;
  }
}

absl::StatusOr<Bound> BindNativeCall(ProgramBuilder& program, const Node& call,
                                     std::span<Bound> arguments) {
  if (FormsOf(program.context(), call).front()->aggregate != nullptr) {
    return MisplacedAggregate(program.context().source, call.place);
  }
  LG_ASSIGN_OR_RETURN(const NativeFunction* function, Resolve(program, call, arguments));
  return program.Call(*function, arguments, call.place);
}

absl::StatusOr<AggregateCall> BindNativeAggregate(ProgramBuilder& program, const Node& call,
                                                  std::span<Bound> arguments) {
  const Context& context = program.context();
  LG_RETURN_IF_ERROR(CheckFunctionExists(context, call));
  if (const auto forms = FormsOf(context, call);
      forms.empty() || forms.front()->aggregate == nullptr) {
    return context.source.At(call.place, InvalidArgument("only an aggregate takes FILTER"));
  }
  LG_ASSIGN_OR_RETURN(const NativeFunction* function, Resolve(program, call, arguments));
  const bool is_live = !context.arguments->now.has_value();
  if (is_live && function->aggregate->retract == nullptr) {
    return context.source.At(
        call.place,
        InvalidArgument("{}() cannot be used in a live query or a view, since plugin \"{}\" gives "
                        "it no way to retract a row",
                        function->name, Excerpt(function->plugin)),
        "use it in a one-shot SELECT");
  }
  LG_ASSIGN_OR_RETURN(Expression list, program.FinishList(arguments));
  return AggregateCall{.function = AggregateCall::Function::kNative,
                       .argument = std::move(list),
                       .type = function->result,
                       .native = function};
}

}  // namespace livegrid::sql
