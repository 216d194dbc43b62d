#pragma once

#include <variant>

#include "common/api/coordinator.h"
#include "common/api/gateway_api.h"
#include "common/query/plan.h"
#include "gateway/routing/router.h"

namespace livegrid::gateway {

Time EarliestFirstSent(const Attempt& attempt, Time now);

// Applies CREATE, ALTER and DROP to the cluster map, once however often they are retried.
class CatalogueEditor {
 public:
  using Edit = std::variant<CreateTablePlan, DropTablePlan, AddColumnPlan>;

  CatalogueEditor(Executor& executor, Coordinator& coordinator, const Router& router)
      : executor_(executor), coordinator_(coordinator), router_(router) {}

  // `done` may run before this returns.
  void Apply(Edit edit, const Attempt& attempt, Callback<absl::Status> done);

 private:
  Executor& executor_;
  Coordinator& coordinator_;
  const Router& router_;
  Lifetime lifetime_;
};

}  // namespace livegrid::gateway
