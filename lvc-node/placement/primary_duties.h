#pragma once

#include "lvc-node/placement/revision.h"
#include "lvc-node/replica/replica.h"

namespace livegrid::node {

// Takes a partition a step toward its target, as only its primary may: adds the followers that have
// caught up, removes those that are silent, stopping or not wanted, and hands over. `leaving` is
// whether this node has been told to stop. Without `may_yield` it starts no hand-over.
void ReviseAsPrimary(Replica& replica, bool leaving, bool may_yield, Revision& revision);

}  // namespace livegrid::node
