#pragma once

#include "lvc-node/replica/replicas.h"

namespace livegrid::node {

// OK if the node is in sync wherever it is meant to be.
absl::Status CheckCaughtUp(const Replicas& replicas);

// OK if the start of this node is over as far as the grid is concerned, so that the next node of a
// rolling restart may stop without holding up a write. The map alone does not show that: it may
// be from before the node came back, and list it in sync although no peer can find it yet.
absl::Status CheckRejoined(const Replicas& replicas);

}  // namespace livegrid::node
