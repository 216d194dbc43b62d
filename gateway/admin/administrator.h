#pragma once

#include <cstdint>
#include <functional>
#include <random>

#include "common/api/admin.h"
#include "common/api/coordinator.h"
#include "common/api/node_api.h"

namespace livegrid::gateway {

// Answers an operator: it reports the grid's state, and changes the cluster map on request. Used
// and destroyed on its executor; destroying it drops its callbacks.
class Administrator {
 public:
  struct Context {
    Executor& loop;
    Coordinator& coordinator;
    NodeDirectory& nodes;
    // The latest that the coordinator has delivered, unless that has gone back. `nodes` has it.
    std::function<const ClusterMap&()> map;
    // Where the live feed stands, or null if it has not started.
    std::function<const Position*()> matched;
    uint64_t seed = 1;                                 // For the ids of new histories.
    std::function<absl::Status()> coordinator_health;  // May be null.
  };
  using Done = Callback<absl::StatusOr<AdminResponse>>;

  explicit Administrator(Context context);

  // Answers within a second, with what the primaries have said by then.
  void GetStatus(Callback<absl::StatusOr<GridStatus>> done);
  void Administer(AdminRequest request, Done done);

 private:
  // A node that has just died still holds its lease, so `forget` gives that time to end.
  void AttemptOnceDown(Time deadline, AdminRequest request, Done done);
  void Attempt(AdminRequest request, Done done);
  void Recover(AdminRequest request, Done done);
  // Makes `next` the map unless `response` is an error, and starts over if another change won.
  void Commit(ClusterMap next, absl::StatusOr<AdminResponse> response, AdminRequest request,
              Done done);

  Context context_;
  std::mt19937_64 random_;
  Lifetime lifetime_;
};

}  // namespace livegrid::gateway
