#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "common/api/coordinator.h"
#include "common/base/latest.h"
#include "common/wire/system/address.h"
#include "common/wire/tls/tls_files.h"

namespace livegrid {

struct EtcdOptions {
  std::vector<Address> endpoints;  // Members of one etcd cluster; any that works is used.
  std::string prefix = "/livegrid";
  // Told, on any thread, why etcd cannot be used when that changes, and OK when it can again.
  std::function<void(const absl::Status&)> on_health;
  LatestPtr<TlsMaterial> tls;  // Null for none.
};

// The cluster map and the members in etcd, on a thread of its own so that a busy loop loses no
// lease. It waits for etcd for ever. Destroying it revokes its lease, waiting at most a second;
// handles and leases may outlive it, and nothing is posted to an executor afterwards.
class EtcdCoordinator : public Coordinator {
 public:
  static std::unique_ptr<EtcdCoordinator> Connect(EtcdOptions options);

  // For recovery: like CompareAndSwap from the version `current`, but stores `map` under its own
  // version and replaces every table.
  virtual void Replace(MapVersion current, ClusterMap map, Executor& executor,
                       Callback<absl::Status> done) = 0;
};

}  // namespace livegrid
