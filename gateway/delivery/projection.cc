#include "gateway/delivery/projection.h"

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

std::shared_ptr<Field> Projections::FieldFor(const Expression& expression) {
  return fields_.Get(expression.Fingerprint(), [&] {
    return Field(expression.is_column() ? FieldId{expression.code.back().a}
                                        : std::exchange(next_computed_, Next(next_computed_)),
                 expression);
  });
}

Projections::Made Projections::OfOutputs(const SelectPlan& plan) {
  ResultLayout layout{.unselected = plan.unselected, .order = plan.order};
  std::vector<Expression> values;
  for (const ColumnIndex column : plan.table->key) {
    const ColumnSpec& spec = plan.table->columns[column];
    layout.key.push_back({spec.name, spec.type});
    values.push_back(Expression::OfColumn(column, spec.type));
  }
  for (const auto& [name, expression] : plan.outputs) {
    layout.columns.push_back({name, expression.type()});
    values.push_back(expression);
  }
  return Of(std::move(layout), values, /*of_result=*/false);
}

Projections::Made Projections::OfResult(const ResultLayout& layout) {
  std::vector<Expression> values;
  for (const auto* columns : {&layout.key, &layout.columns}) {
    for (const ResultColumn& column : *columns) {
      values.push_back(Expression::OfColumn(static_cast<ColumnIndex>(column.field), column.type));
    }
  }
  return Of(layout, values, /*of_result=*/true);
}

Projections::Made Projections::Of(ResultLayout layout, std::span<const Expression> values,
                                  bool of_result) {
  ByteWriter identity;
  identity.Put(static_cast<uint32_t>(layout.key.size()));
  identity.Put(static_cast<uint32_t>(layout.columns.size()));
  identity.Put(layout.unselected);
  const auto column = [&](size_t i) -> ResultColumn& {
    return i < layout.key.size() ? layout.key[i] : layout.columns[i - layout.key.size()];
  };
  for (size_t i = 0; i < values.size(); ++i) {
    identity.PutString(column(i).name);
    identity.PutString(values[i].Fingerprint());
  }
  for (const SortKey& term : layout.order) identity.Put(term);
  // This bounds the layout, and the constant text in a row, to what fits in a message.
  if (identity.size() > limits::kSelectListBytes) {
    return LimitExceeded("the selected columns' names and expressions are over the limit of {} KiB",
                         limits::kSelectListBytes / limits::kKiB);
  }
  return projections_.Get(fmt::format("shown {}", identity.Finish().view()), [&] {
    Projection projection{.of_result = of_result};
    for (size_t i = 0; i < values.size(); ++i) {
      auto& fields = i < layout.key.size() ? projection.key : projection.columns;
      column(i).field = fields.emplace_back(FieldFor(values[i]))->id;
      projection.computes |= !values[i].is_column();
      projection.computes_text |= values[i].type().is_text() && !values[i].is_column();
    }
    projection.layout = std::make_shared<const ResultLayout>(std::move(layout));
    return projection;
  });
}

std::shared_ptr<const Projection> Projections::OfInputs(std::span<const Expression> inputs) {
  ByteWriter identity;
  for (const Expression& input : inputs) identity.PutString(input.Fingerprint());
  return projections_.Get(fmt::format("inputs {}", identity.Finish().view()), [&] {
    Projection projection{.computes = !std::ranges::all_of(inputs, &Expression::is_column)};
    for (const Expression& input : inputs) projection.columns.push_back(FieldFor(input));
    return projection;
  });
}

}  // namespace livegrid::gateway
