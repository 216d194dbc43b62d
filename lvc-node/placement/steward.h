#pragma once

#include <optional>

#include "lvc-node/node_context.h"
#include "lvc-node/placement/overseer.h"
#include "lvc-node/replica/replicas.h"
#include "lvc-node/replication/rebuilder.h"

namespace livegrid::node {

// Makes all of one node's changes to the cluster map, one swap at a time: as a primary, and as the
// overseer when that is its turn. It also deletes the replicas that have moved away.
class Steward {
 public:
  // `context.cluster` is set.
  Steward(const NodeContext& context, Replicas& replicas, Rebuilder& rebuilder);

  // Call for every map and every heartbeat.
  void Wake();
  // Call when followers have advanced. It costs little unless something is waiting for that.
  void OnProgress();

  // From now on it hands over every primary that it can.
  void Leave() { leaving_ = true; }
  // From now on it changes and deletes nothing.
  void Stop() { stopped_ = true; }
  // Whether waiting any longer would spare nobody a failover.
  bool HasHandedOver() const;

 private:
  void Review();
  void Swap(Revision revision);
  void DropMovedReplicas();

  const NodeContext& context_;
  Replicas& replicas_;
  Rebuilder& rebuilder_;
  Overseer overseer_;
  bool leaving_ = false;
  bool stopped_ = false;
  bool swapping_ = false;
  // The version on which a swap got no answer. Commits wait for whomever it may have added.
  std::optional<MapVersion> undecided_;
  Time next_drop_;
  Trigger review_;
  Lifetime lifetime_;
};

}  // namespace livegrid::node
