#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "common/data/change_record.h"
#include "common/data/deltas.h"
#include "common/query/evaluator.h"
#include "gateway/delivery/projection.h"

namespace livegrid::gateway {

// A change that concerns a subscription.
struct Hit {
  const Projection* projection = nullptr;
  SubscriptionId subscription{};
  uint32_t row = 0;  // In the batch.
  EventKind kind = EventKind::kAdd;
  bool every_change = false;

  bool operator==(const Hit&) const = default;
};

// A copy of a batch's rows, which outlives it.
struct KeptRows {
  explicit KeptRows(const Changes& original);

  std::vector<Column> before;
  std::vector<Column> after;
  Changes changes;  // Of those two, without kinds.
};

// The changes being delivered. Each field is computed for them once, when it is first needed.
class ChangeBatch {
 public:
  // Row 0 of the batch is row `first` of `changes`, whose columns must stay valid meanwhile.
  void Set(const Changes& changes, uint32_t first, uint32_t end);

  const Changes& changes() const { return changes_; }
  // Null unless the batch is small enough to copy. All callers share one copy.
  const std::shared_ptr<const KeptRows>& Keep();
  Field& Load(Field& field) {
    if (field.batch != serial_) Compute(field);
    return field;
  }
  // The changes, with the projection's columns.
  const Changes& Load(const Projection& projection);

  // Whether a field that has been loaded met a fault, and whether one of these did in this row.
  bool has_faults() const { return has_faults_; }
  bool HasFault(const Projection& projection, uint32_t row) const;

 private:
  void Compute(Field& field);

  Changes changes_;
  std::shared_ptr<const KeptRows> kept_;
  uint64_t serial_ = 0;
  bool has_faults_ = false;
  Evaluator evaluator_;
};

}  // namespace livegrid::gateway
