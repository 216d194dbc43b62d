#include "processor/host/plugin/declaration.h"

#include <algorithm>
#include <span>

#include "common/data/system_tables.h"
#include "common/plugin/values.h"

namespace livegrid::processor {
namespace {

std::string TextOrEmpty(const char* text) { return text == nullptr ? "" : text; }

absl::StatusOr<Declaration::Input> ReadInput(const LgInput& abi) {
  Declaration::Input input{.table = TextOrEmpty(abi.table),
                           .condition = TextOrEmpty(abi.condition),
                           .query = TextOrEmpty(abi.query),
                           .split = (abi.flags & kLgSplit) != 0,
                           .once = (abi.flags & kLgOnce) != 0};
  if (input.table.empty() == input.query.empty() ||
      (input.table.empty() && !input.condition.empty())) {
    return InvalidArgument("an input must be either a table, with any condition, or a query");
  }
  for (const char* column : std::span(abi.columns, abi.column_count)) {
    input.columns.push_back(TextOrEmpty(column));
  }
  return input;
}

absl::StatusOr<Declaration::OutputColumn> ReadColumn(const LgOutputColumn& abi,
                                                     std::span<const Declaration::Input> inputs) {
  Declaration::OutputColumn column{.name = TextOrEmpty(abi.name),
                                   .is_key = abi.role != kLgValueColumn,
                                   .partitions = abi.role == kLgPartitionColumn};
  if (abi.type.kind != kLgNull) {
    column.type = FromAbi(abi.type);
    if (column.type->valid()) return column;
    return InvalidArgument("column \"{}\" has no valid type", Excerpt(column.name));
  }
  if (abi.like_input >= inputs.size() || inputs[abi.like_input].table.empty() ||
      abi.like_column >= inputs[abi.like_input].columns.size()) {
    return InvalidArgument("column \"{}\" must have a type, or take that of a table input's column",
                           Excerpt(column.name));
  }
  column.like_input = abi.like_input;
  column.like_column = abi.like_column;
  return column;
}

absl::Status ReadColumns(const LgOutput& abi, std::span<const Declaration::Input> inputs,
                         Declaration::Output& output) {
  if (IsSystemName(output.table)) return InvalidArgument("a system table cannot be written");
  for (const LgOutputColumn& each : std::span(abi.columns, abi.column_count)) {
    LG_ASSIGN_OR_RETURN(Declaration::OutputColumn column, ReadColumn(each, inputs));
    for (const Declaration::OutputColumn& earlier : output.columns) {
      if (!SameName(earlier.name, column.name)) continue;
      return InvalidArgument("column \"{}\" is declared twice", Excerpt(column.name));
    }
    output.columns.push_back(std::move(column));
  }
  if (std::ranges::any_of(output.columns, &Declaration::OutputColumn::is_key)) {
    return absl::OkStatus();
  }
  return InvalidArgument("it has no key column");
}

}  // namespace

absl::StatusOr<Declaration> Declaration::Of(const LgDeclaration* abi) {
  if (abi == nullptr || abi->size < sizeof(LgDeclaration) ||
      (abi->style != kLgFormula && abi->style != kLgMutator)) {
    return InvalidArgument("it does not declare itself as a formula or a mutator");
  }
  Declaration declaration{.style = abi->style == kLgFormula ? Work::Style::kFormula
                                                            : Work::Style::kMutator};
  for (const LgInput& input : std::span(abi->inputs, abi->input_count)) {
    LG_ASSIGN_OR_RETURN(declaration.inputs.emplace_back(), ReadInput(input));
  }
  for (const LgOutput& each : std::span(abi->outputs, abi->output_count)) {
    Output output{TextOrEmpty(each.table)};
    absl::Status status = ReadColumns(each, declaration.inputs, output);
    for (const Output& earlier : declaration.outputs) {
      if (declaration.style == Work::Style::kFormula && SameName(earlier.table, output.table)) {
        status.Update(InvalidArgument("it is declared twice"));
      }
    }
    if (!status.ok()) {
      return WithContext(fmt::format("output \"{}\"", Excerpt(output.table)), status);
    }
    declaration.outputs.push_back(std::move(output));
  }
  return declaration;
}

}  // namespace livegrid::processor
