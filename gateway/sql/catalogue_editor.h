#pragma once

#include <deque>
#include <functional>
#include <variant>

#include "common/api/coordinator.h"
#include "common/api/gateway_api.h"
#include "common/query/plan.h"
#include "gateway/routing/router.h"

namespace livegrid::gateway {

Time EarliestFirstSent(const Attempt& attempt, Time now);

// Applies CREATE, ALTER and DROP to the cluster map, once however often they are retried. A change
// is answered once every gateway has seen it, so the next statement may go to any of them.
class CatalogueEditor {
 public:
  // Any other change, which must be safe to repeat. Returns whether it changed anything.
  struct MapEdit {
    std::function<absl::StatusOr<bool>(ClusterMap&)> change;
  };
  using Edit = std::variant<CreateTablePlan, DropTablePlan, AddColumnPlan, MapEdit>;

  CatalogueEditor(Executor& executor, Coordinator& coordinator, const Router& router)
      : executor_(executor), coordinator_(coordinator), router_(router) {}

  // `done` may run before this returns.
  void Apply(Edit edit, const Attempt& attempt, Callback<absl::Status> done);
  // Call for every map.
  void AnswerThoseSeen();

 private:
  struct Waiting {
    MapVersion version{};
    Time deadline;
    Callback<absl::Status> done;
  };

  void AnswerOnceSeen(const absl::Status& status, Callback<absl::Status> done);

  Executor& executor_;
  Coordinator& coordinator_;
  const Router& router_;
  std::deque<Waiting> waiting_;
  Trigger timeout_{executor_, [this] { AnswerThoseSeen(); }};
  Lifetime lifetime_;
};

}  // namespace livegrid::gateway
