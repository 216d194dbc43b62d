#pragma once

#include <absl/container/btree_map.h>

#include <memory>

#include "gateway/access/guests.h"
#include "gateway/admin/administrator.h"
#include "gateway/admin/restorer.h"
#include "gateway/gateway.h"
#include "gateway/hub/hub.h"
#include "gateway/routing/router.h"
#include "gateway/sql/catalogue_editor.h"
#include "gateway/sql/script.h"

namespace livegrid::gateway {

// The parts of one loop's gateway, which all its visits use.
struct Services {
  // The context has its commons.
  Services(GatewayContext given, ClusterMapPtr map);

  GatewayContext context;
  Router router;
  Guests guests;
  CatalogueEditor editor;
  Administrator administrator;
  std::shared_ptr<Hub> hub;  // Its sessions keep one that has been replaced.
  Restorer restorer;
  // A script runs to its end even if its client has gone.
  absl::btree_map<uint64_t, std::unique_ptr<Script>> scripts;
  uint64_t last_script = 0;
};

}  // namespace livegrid::gateway
