#include "gateway/session/projection.h"

#include <algorithm>

#include "common/base/limits.h"

namespace livegrid::gateway {

Field::Field(FieldId field_id, const Expression& expression)
    : id(field_id),
      values(expression.type()),
      shape(expression),
      reads(expression.Columns()),
      computed_after(expression.type()),
      computed_before(expression.type()) {}

void Field::Load(const Changes& changes, uint32_t first, uint32_t count, Evaluator& evaluator) {
  touched = std::ranges::any_of(reads, [&](ColumnIndex column) { return changes.Touches(column); });
  if (shape.code().back().opcode == Opcode::kColumn) {
    after = changes.after[reads.front()];
    before = changes.before[reads.front()];
    return;
  }
  computed_after.Clear();
  computed_before.Clear();
  evaluator.Compute(shape, changes.after, first, count, computed_after);
  if (touched) evaluator.Compute(shape, changes.before, first, count, computed_before);
  after = computed_after.view();
  before = computed_before.view();
  offset = first;
}

std::shared_ptr<Field> Projections::FieldFor(const Expression& expression,
                                             std::string fingerprint) {
  return fields_.Get(std::move(fingerprint), [&] {
    return Field(expression.is_column() ? FieldId{expression.code.back().a}
                                        : std::exchange(next_computed_, Next(next_computed_)),
                 expression);
  });
}

absl::StatusOr<std::shared_ptr<const Projection>> Projections::Get(const SelectPlan& plan) {
  std::vector<std::string> fingerprints;
  ByteWriter key;
  for (const SelectPlan::Output& output : plan.outputs) {
    key.PutString(output.name);
    key.PutString(fingerprints.emplace_back(output.expression.Fingerprint()));
  }
  // This bounds the layout, and the constant text in a row, to what fits in a message.
  if (key.size() > limits::kSelectListBytes) {
    return LimitExceeded("the selected columns' names and expressions are over the limit of {} KiB",
                         limits::kSelectListBytes / limits::kKiB);
  }
  return projections_.Get(std::string(key.Finish().view()), [&] {
    Projection projection;
    ResultLayout layout;
    for (const ColumnIndex column : plan.table->key) {
      const ColumnSpec& spec = plan.table->columns[column];
      const Expression expression = Expression::OfColumn(column, spec.type);
      projection.key.push_back(FieldFor(expression, expression.Fingerprint()));
      layout.key.push_back({spec.name, spec.type, projection.key.back()->id});
    }
    for (size_t i = 0; i < plan.outputs.size(); ++i) {
      const auto& [name, expression] = plan.outputs[i];
      projection.columns.push_back(FieldFor(expression, std::move(fingerprints[i])));
      layout.columns.push_back({name, expression.type(), projection.columns.back()->id});
    }
    projection.layout = std::make_shared<const ResultLayout>(std::move(layout));
    return projection;
  });
}

}  // namespace livegrid::gateway
