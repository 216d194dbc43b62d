#include "common/query/results/result_shape.h"

#include "common/base/bytes.h"
#include "common/query/functions/native_functions.h"
#include "common/query/results/stages.h"

namespace livegrid {
namespace {

ResultLayout LayoutOf(const SelectPlan& plan) {
  ResultLayout layout{.unselected = plan.unselected, .order = plan.order};
  FieldId next{};
  const auto add = [&](std::vector<ResultColumn>& list, const std::string& name, DataType type) {
    list.push_back({name, type, std::exchange(next, Next(next))});
  };
  if (plan.groupings.empty()) {
    for (const ColumnIndex column : plan.table->key) {
      add(layout.key, plan.table->columns[column].name, plan.table->columns[column].type);
    }
  } else {
    for (const auto& [name, key] : plan.groupings.back().keys) add(layout.key, name, key.type());
  }
  for (const auto& [name, output] : plan.outputs) {
    add(layout.columns, name, output.type());
    if (!output.is_column()) continue;
    for (size_t i = 0; i < layout.key.size(); ++i) {
      const size_t key_column = plan.groupings.empty() ? plan.table->key[i] : i;
      if (output.code.back().a == key_column) layout.columns.back().field = layout.key[i].field;
    }
  }
  return layout;
}

void PutExpressions(std::span<const SelectPlan::Output> list, ByteWriter& out) {
  out.Put(list.size());
  for (const SelectPlan::Output& item : list) out.PutString(item.expression.Fingerprint());
}

std::string FamilyOf(const SelectPlan& plan) {
  ByteWriter out;
  out.Put(plan.table->id);
  out.Put(plan.window.has_value());
  out.Put(plan.groupings.size());
  for (const SelectPlan::Grouping& grouping : plan.groupings) {
    PutExpressions(grouping.keys, out);
    out.Put(grouping.aggregates.size());
    for (const AggregateCall& call : grouping.aggregates) {
      out.Put(call.function);
      out.Put(call.distinct);
      if (call.native != nullptr) out.PutString(call.native->signature);
      out.PutString(call.argument.Fingerprint());
    }
    out.PutString(grouping.having.Fingerprint());
  }
  PutExpressions(plan.outputs, out);
  static_assert(sizeof(SortKey) == 4, "a sort key has no padding");
  out.PutArray<SortKey>(plan.order);
  return std::string(out.Finish().view());
}

std::string FingerprintOf(std::string_view family, const Expression& condition) {
  ByteWriter out;
  out.PutString(family);
  out.PutString(condition.Fingerprint());
  return std::string(out.Finish().view());
}

}  // namespace

ResultShape::ResultShape(const SelectPlan& plan)
    : inputs(results::Stages::Of(plan).inputs),
      layout(LayoutOf(plan)),
      family(FamilyOf(plan)),
      fingerprint(FingerprintOf(family, plan.condition)) {}

}  // namespace livegrid
