#pragma once

#include <memory>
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

  // Makes `after` and `before` valid for rows [first, first + count) of `changes`.
  void Load(const Changes& changes, uint32_t first, uint32_t count, Evaluator& evaluator);
  bool Changed(uint32_t row) const {
    return touched && !SameCell(before, row - offset, after, row - offset);
  }

  FieldId id;
  uint32_t offset = 0;  // The row that the views start at.
  bool touched = false;
  ColumnView after;
  ColumnView before;

  // The encoder's: which batch is loaded, and what the Deltas being built holds of this field.
  uint64_t batch = 0;
  std::vector<Presence> presence;
  Column values;

  Shape shape;
  std::vector<ColumnIndex> reads;
  Column computed_after;
  Column computed_before;
};

// What a subscription shows of each row.
struct Projection {
  std::vector<std::shared_ptr<Field>> key;
  std::vector<std::shared_ptr<Field>> columns;
  std::shared_ptr<const ResultLayout> layout;
};

// The projections in use on one table. It must outlive them.
class Projections {
 public:
  absl::StatusOr<std::shared_ptr<const Projection>> Get(const SelectPlan& plan);

 private:
  std::shared_ptr<Field> FieldFor(const Expression& expression, std::string fingerprint);

  Interner<Field> fields_;
  Interner<const Projection> projections_;
  // A table column's field has the column's index; computed ones come after all of those.
  FieldId next_computed_{1 << 16};
};

}  // namespace livegrid::gateway
