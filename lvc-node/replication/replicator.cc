#include "lvc-node/replication/replicator.h"

#include <algorithm>

namespace livegrid::node {
namespace {

// A round for an open record can wait for the record.
bool IsDue(Replica& replica, const Follower& follower) {
  return follower.sent < replica.logged() ||
         (follower.asked < replica.lead()->round() && !replica.partition().has_open_record());
}

}  // namespace

Replicator::Replicator(const NodeContext& context, Replicas& replicas, CommitPipeline& pipeline)
    : replicas_(replicas),
      pipeline_(pipeline),
      turn_(context.loop, [this] { Turn(); }),
      shared_{context, replicas, turn_} {}

bool Replicator::NeedsOldRecords() const {
  return std::ranges::any_of(catch_ups_,
                             [](const auto& entry) { return entry.second->NeedsOldRecords(); });
}

void Replicator::Turn() {
  for (const auto& [key, job] : catch_ups_) job->Tend();
  absl::erase_if(catch_ups_, [](const auto& entry) { return entry.second->IsOver(); });
  absl::btree_map<NodeId, Call> calls;
  for (Replica* replica : replicas_.led()) {
    for (Follower& follower : replica->lead()->followers()) {
      if (follower.state == Follower::State::kUnaligned) {
        std::unique_ptr<CatchUp>& job = catch_ups_[{replica->id(), follower.node}];
        if (!job) job = std::make_unique<CatchUp>(shared_, replica->lead()->tenure(), follower);
      } else if (follower.state == Follower::State::kLive && !busy_.contains(follower.node) &&
                 IsDue(*replica, follower)) {
        AddPart(*replica, follower, calls[follower.node]);
      }
    }
  }
  for (auto& [peer, call] : calls) Send(peer, std::move(call));
}

void Replicator::AddPart(Replica& replica, Follower& follower, Call& call) {
  const Leadership& lead = *replica.lead();
  AppendRequest::Part part{lead.tenure(), replica.committed()};
  while (follower.sent < replica.logged() &&
         (part.records.empty() || call.bytes < limits::kAppendBytes)) {
    call.bytes += part.records.emplace_back(replica.RecordAfter(follower.sent)).bytes().size();
    follower.sent = Next(follower.sent);
  }
  follower.asked = lead.round();
  call.request.parts.push_back(std::move(part));
  call.sent.push_back({lead.tenure(), follower.catch_up, follower.sent, follower.asked});
}

void Replicator::Send(NodeId peer, Call call) {
  busy_.insert(peer);
  auto done = [this, peer, sent = std::move(call.sent),
               version = replicas_.map()->version](const absl::StatusOr<AppendResponse>& answer) {
    busy_.erase(peer);
    const bool answered = answer.ok() && answer->accepted.size() == sent.size();
    for (size_t i = 0; i < sent.size(); ++i) {
      OnAnswer(peer, sent[i], version, answered && answer->accepted[i] != 0);
    }
    pipeline_.Commit();
    Wake();
  };
  shared_.context.cluster->peers.FindPeer(peer).Append(std::move(call.request),
                                                       lifetime_.Guard(std::move(done)));
}

void Replicator::OnAnswer(NodeId peer, const Sent& sent, MapVersion version, bool accepted) {
  Follower* follower = replicas_.FindFollower(sent.tenure, peer, sent.catch_up);
  if (follower == nullptr) return;
  if (!accepted) {
    follower->state = Follower::State::kUnaligned;
    return;
  }
  follower->durable = sent.last;
  follower->confirmed = sent.round;
  follower->confirmed_under = version;
  follower->silent_beats = 0;
}

}  // namespace livegrid::node
