#pragma once

#include <memory>
#include <span>
#include <vector>

#include "common/base/interner.h"
#include "common/data/change_record.h"
#include "common/data/delta_frame.h"
#include "common/query/evaluator.h"
#include "common/query/plan.h"

namespace livegrid::gateway {

// A value that subscriptions show of a row: a column, or an expression of columns. All that show
// the same one share it, so it is computed once for a batch and sent once to a session.
struct Field {
  Field(FieldId field_id, const Expression& expression);

  bool Changed(uint32_t row) const { return touched && !SameCell(before, row, after, row); }

  FieldId id;
  // Its values in the ChangeBatch that loaded it last.
  uint64_t batch = 0;
  bool touched = false;
  ColumnView after;
  ColumnView before;

  // What the Deltas being built holds of this field.
  std::vector<Presence> presence;
  Column values;
  uint64_t counted_row = 0;  // The last whose long text is in its size.

  Shape shape;
  std::vector<ColumnIndex> reads;
  std::vector<uint32_t> faulted;  // The rows of the batch in which `after` is NULL by a fault.
  Column computed_after;
  Column computed_before;
};

// What a subscription takes of each row.
struct Projection {
  std::vector<std::shared_ptr<Field>> key;
  std::vector<std::shared_ptr<Field>> columns;
  std::shared_ptr<const ResultLayout> layout;  // Null for a result's inputs.
  bool of_result = false;                      // The rows are a result's, not a table's.
  bool computes = false;  // Anything, where a stored column costs only its copy.
  bool computes_text = false;

  // `columns` in the ChangeBatch that loaded them last.
  mutable uint64_t batch = 0;
  mutable Changes loaded;
  mutable uint32_t use = 0;  // Scratch space for DeltaEncoder.
};

// The projections in use on one table, or on results. It must outlive them.
class Projections {
 public:
  using Made = absl::StatusOr<std::shared_ptr<const Projection>>;

  // Of a table's rows: what a query that is not derived shows, and what a derived one needs.
  Made OfOutputs(const SelectPlan& plan);
  std::shared_ptr<const Projection> OfInputs(std::span<const Expression> inputs);
  // Of a result's rows.
  Made OfResult(const ResultLayout& layout);

 private:
  // `values` are those of the layout's key and then of its columns.
  Made Of(ResultLayout layout, std::span<const Expression> values, bool of_result);
  std::shared_ptr<Field> FieldFor(const Expression& expression);

  Interner<Field> fields_;
  Interner<const Projection> projections_;
  // A stored column's field has the column's index; computed ones come after all of those.
  FieldId next_computed_{1 << 16};
};

}  // namespace livegrid::gateway
