#include "common/query/sql/call_binder.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "common/query/functions/function.h"
#include "common/query/functions/native_functions.h"
#include "common/query/sql/conversion_binder.h"
#include "common/query/sql/dialects.h"
#include "common/query/sql/interval_binder.h"
#include "common/query/sql/native_binder.h"
#include "common/query/sql/near_miss.h"

namespace livegrid::sql {
namespace {

using Forms = std::vector<const Function*>;

absl::StatusOr<Forms> FindForms(const Context& context, const Name& name) {
  Forms forms;
  NearMiss near_miss(name.text);
  for (const Function& function : Functions()) {
    if (function.typing == Function::Typing::kOperator) continue;
    if (SameName(function.name, name.text)) forms.push_back(&function);
  }
  if (!forms.empty()) return forms;
  for (const std::string_view other : {"count", "sum", "avg", "min", "max", "now"}) {
    near_miss.Consider(other);
  }
  for (const Function& function : Functions()) near_miss.Consider(function.name);
  if (const NativeFunctions* natives = context.arguments->functions) {
    for (const NativeFunction& function : natives->all()) near_miss.Consider(function.name);
  }
  const std::string_view instead = InsteadOfFunction(name.text);
  return context.source.At(
      name.place,
      NotFound("there is no function \"{}\", built in or from a --plugin", Excerpt(name.text)),
      instead.empty() ? near_miss.Hint() : instead);
}

// Keeps the forms for the unit that the first argument names.
absl::Status ChooseUnit(Source source, Place call, std::span<const Bound> arguments, Forms& forms) {
  const std::string* unit = arguments.empty() ? nullptr : arguments.front().string();
  const auto is_other = [&](const Function* form) {
    return unit == nullptr || !SameName(form->unit, *unit);
  };
  if (!std::ranges::all_of(forms, is_other)) {
    std::erase_if(forms, is_other);
    return absl::OkStatus();
  }
  std::vector<std::string_view> units;
  for (const Function* form : forms) {
    if (units.empty() || units.back() != form->unit) units.push_back(form->unit);
  }
  return source.At(arguments.empty() ? call : arguments.front().place,
                   InvalidArgument("{}() needs one of the units {}", forms.front()->name,
                                   fmt::join(units, ", ")));
}

absl::Status CheckIntervals(ProgramBuilder& program, const Forms& forms,
                            std::span<Bound> arguments) {
  using enum Function::Interval;
  if (arguments.empty() || forms.front()->interval == kKept) return absl::OkStatus();
  const auto needs_one = [](const Function* form) { return form->interval == kNeeded; };
  if (Bound& first = arguments.front(); first.type.is_numeric()
                                            ? std::ranges::any_of(forms, needs_one)
                                            : std::ranges::all_of(forms, needs_one)) {
    LG_ASSIGN_OR_RETURN(first, AsNanoseconds(program, std::move(first)));
    arguments = arguments.subspan(1);
  }
  for (const Bound& argument : arguments) {
    LG_RETURN_IF_ERROR(RefuseInterval(program.context().source, argument));
  }
  return absl::OkStatus();
}

absl::Status NoFormFits(std::string_view name, std::span<const std::vector<TypeKind>> forms,
                        std::span<const Bound> arguments) {
  std::vector<std::string> taken;
  for (const std::vector<TypeKind>& form : forms) {
    std::vector<std::string> kinds;
    kinds.reserve(form.size());
    for (const TypeKind kind : form) kinds.push_back(KindName({kind}));
    taken.push_back(fmt::format("({})", fmt::join(kinds, ", ")));
  }
  std::vector<std::string> given;
  for (const Bound& argument : arguments) given.push_back(KindName(argument.type));
  return InvalidArgument("{}() takes {}, not ({})", name, fmt::join(taken, " or "),
                         Excerpt(fmt::to_string(fmt::join(given, ", "))));
}

DataType ResultType(const Function& form, std::span<const Bound> arguments) {
  if (form.result != TypeKind::kDecimal) return {form.result};
  int64_t scale = form.scale == Function::Scale::kZero ? 0 : arguments.front().type.scale;
  const Bound& last = arguments.back();
  if (form.scale == Function::Scale::kAtMostLast && last.constant && !last.is_null()) {
    scale = std::clamp<int64_t>(std::get<int64_t>(last.constant->value), 0, scale);
  }
  return DecimalType(kMaxPrecision, static_cast<int>(scale));
}

Term NumberOf(const Function* form) { return static_cast<Term>(form - Functions().data()); }

absl::StatusOr<Bound> BindOfCommonType(ProgramBuilder& program, const Function& form, Place place,
                                       std::span<Bound> arguments) {
  const bool pair = form.typing == Function::Typing::kPair;
  if (pair ? arguments.size() != 2 : arguments.empty()) {
    return program.context().source.At(
        place, InvalidArgument("{}() takes {} arguments, not {}", form.name,
                               pair ? "two" : "one or more", arguments.size()));
  }
  std::vector<Bound*> values;
  for (Bound& argument : arguments) values.push_back(&argument);
  LG_ASSIGN_OR_RETURN(const DataType type, Unify(program, values, fmt::format("{}()", form.name)));
  LG_ASSIGN_OR_RETURN(Bound chosen, program.Call(NumberOf(&form), type, arguments, place));
  chosen.is_interval = arguments.front().is_interval;
  return chosen;
}

absl::StatusOr<Bound> BindNow(const Context& context, Place place) {
  if (const std::optional<Time>& now = context.arguments->now) {
    return Bound::OfLiteral(Timestamp{now->time_since_epoch().count()}, place);
  }
  return context.source.At(place,
                           InvalidArgument("now() cannot be used in a live query, whose result "
                                           "changes only when rows do"),
                           "to drop old rows, give the table a TTL");
}

}  // namespace

absl::Status CheckFunctionExists(const Context& context, const Node& call) {
  const Name& name = context.expressions->names[call.name].column;
  if (SameName(name.text, "now") || !FindNatives(context.arguments->functions, name.text).empty()) {
    return absl::OkStatus();
  }
  return FindForms(context, name).status();
}

absl::StatusOr<Bound> BindCall(ProgramBuilder& program, const Node& node,
                               std::span<Bound> arguments) {
  const Context& context = program.context();
  const Source source = context.source;
  const Name& name = context.expressions->names[node.name].column;
  if (SameName(name.text, "now")) {
    if (arguments.empty()) return BindNow(context, node.place);
    return source.At(node.place, InvalidArgument("now() takes no arguments"));
  }
  if (!FindNatives(context.arguments->functions, name.text).empty()) {
    return BindNativeCall(program, node, arguments);
  }
  LG_ASSIGN_OR_RETURN(Forms forms, FindForms(context, name));
  LG_RETURN_IF_ERROR(RefuseDistinct(source, node));
  if (forms.front()->typing != Function::Typing::kDeclared) {
    return BindOfCommonType(program, *forms.front(), node.place, arguments);
  }
  if (!forms.front()->unit.empty()) {
    LG_RETURN_IF_ERROR(ChooseUnit(source, node.place, arguments, forms));
    arguments = arguments.subspan(1);
  }
  LG_RETURN_IF_ERROR(CheckIntervals(program, forms, arguments));
  std::vector<std::vector<TypeKind>> kinds;
  for (const Function* form : forms) kinds.push_back(form->parameters);
  const absl::StatusOr<size_t> chosen = ChooseForm(forms.front()->name, kinds, arguments);
  if (!chosen.ok()) return source.At(node.place, chosen.status());
  const Function* form = forms[*chosen];
  for (size_t i = 0; i < arguments.size(); ++i) {
    const DataType type = OperandType(arguments[i].type, form->parameters[i]);
    LG_ASSIGN_OR_RETURN(arguments[i], Coerce(program, std::move(arguments[i]), type));
  }
  if (const Bound& last = arguments.back(); form->check && last.constant && !last.is_null()) {
    const absl::Status checked = form->check(last.constant->value);
    if (!checked.ok()) return source.At(last.place, checked);
  }
  LG_ASSIGN_OR_RETURN(Bound result, program.Call(NumberOf(form), ResultType(*form, arguments),
                                                 arguments, node.place));
  result.is_interval = form->interval == Function::Interval::kKept && arguments.front().is_interval;
  return result;
}

absl::StatusOr<size_t> ChooseForm(std::string_view name,
                                  std::span<const std::vector<TypeKind>> forms,
                                  std::span<const Bound> arguments) {
  std::optional<size_t> best;
  size_t fewest = arguments.size() + 1;
  for (size_t form = 0; form < forms.size(); ++form) {
    if (!std::ranges::equal(arguments, forms[form], Fits)) continue;
    size_t conversions = 0;
    for (size_t i = 0; i < arguments.size(); ++i) {
      conversions += arguments[i].type.kind == forms[form][i] ? 0 : 1;
    }
    if (conversions < fewest) best = form;
    fewest = std::min(fewest, conversions);
  }
  if (!best) return NoFormFits(name, forms, arguments);
  return *best;
}

absl::Status RefuseDistinct(Source source, const Node& call) {
  if (!call.distinct) return absl::OkStatus();
  return source.At(call.place, InvalidArgument("only count, sum, avg, min and max take DISTINCT"));
}

}  // namespace livegrid::sql
