#include "gateway/session/follower.h"

#include <algorithm>

#include "gateway/session/session.h"

namespace livegrid::gateway {
namespace {

// A follower has to outrun the live feed, so it reads and does more in a turn.
constexpr size_t kHeadStart = 4;
// Indexing a condition costs about as much as matching this many rows.
constexpr uint64_t kIndexingWork = 256;

}  // namespace

// `visit` may remove members.
template <typename Visit>
void Follower::ForEachMember(Visit visit) {
  for (Subscription* member : members_) {
    if (member != nullptr) visit(*member);
  }
}

void Follower::Add(Subscription& subscription) {
  subscription.follower = this;
  subscription.member = static_cast<uint32_t>(members_.size());
  members_.push_back(&subscription);
  ++sessions_[subscription.session];
}

void Follower::Remove(Subscription& subscription) {
  subscription.follower = nullptr;
  members_[subscription.member] = nullptr;
  if (--sessions_[subscription.session] == 0) sessions_.erase(subscription.session);
  if (empty()) context_.wake.Pull();
}

void Follower::StartWithSnapshot() {
  std::erase(members_, nullptr);
  std::vector<ExpressionPtr> conditions;
  for (Subscription* member : members_) {
    member->member = static_cast<uint32_t>(conditions.size());
    conditions.push_back(member->condition);
  }
  snapshot_.emplace(context_.router, members_.front()->table->schema->id, conditions,
                    context_.wake);
}

void Follower::StartAt(PositionPtr position) { OpenCursor(std::move(position)); }

void Follower::OpenCursor(PositionPtr position) {
  cursor_.emplace(std::move(position),
                  LogCursor::Source{context_.feed, context_.reader, context_.wake},
                  /*urgent=*/false);
  ForEachMember([&](const Subscription& member) {
    Replay& replay = replays_[member.table->schema->id];
    if (!replay.table) {
      replay.table = member.table;
      replay.index = QueryIndex(context_.tuning.use_anchors);
    }
    replay.members.push_back(member.member);
    replay.conditions.push_back(member.condition);
  });
}

bool Follower::HasRoom() const {
  return std::ranges::any_of(sessions_, [](const auto& entry) { return entry.first->HasRoom(); });
}

void Follower::ShedSlowSessions() {
  const auto slow = [](const auto& entry) { return entry.first->IsHalfFull(); };
  if (std::ranges::none_of(sessions_, slow)) return;
  ForEachMember([](Subscription& member) {
    if (member.session->IsHalfFull()) member.session->Restart(member, member.session->TooSlow());
  });
}

void Follower::Abandon(const absl::Status& cause) {
  ForEachMember([&](Subscription& member) {
    if (member.once || absl::IsNotFound(cause)) {
      member.session->Fail(member, cause);
    } else {
      member.session->Restart(member, cause);
    }
  });
}

bool Follower::Advance(const Position* live) {
  if (snapshot_) return ReadSnapshot();
  return live != nullptr && ReadLog(*live);
}

bool Follower::ReadSnapshot() {
  if (const absl::Status error = snapshot_->error(); !error.ok()) {
    Abandon(WithContext("the snapshot failed", error));
    return false;
  }
  const std::optional<ScanPage> page = HasRoom() ? snapshot_->Take() : std::nullopt;
  if (!page) return false;
  ShedSlowSessions();
  adds_.resize(page->rows.rows(), ChangeKind::kAdd);
  context_.delivery.Deliver(
      Changes::Of({}, adds_, page->rows.columns()), page->matches,
      [&](QueryId query) { return members_[Raw(query)]; }, this);
  if (!snapshot_->finished()) return true;

  ForEachMember([](Subscription& member) {
    if (member.once) member.session->Complete(member);
  });
  context_.feed.Hear(snapshot_->cut());
  OpenCursor(std::make_shared<const Position>(snapshot_->cut()));
  snapshot_.reset();
  return true;
}

bool Follower::ReadLog(const Position& live) {
  const auto wanted = [&](TableId table) {
    const auto replay = replays_.find(table);
    return replay == replays_.end() ? nullptr : replay->second.table->schema.get();
  };
  if (!HasRoom()) return false;
  if (!cursor_->destination()) {
    const absl::Status begun =
        cursor_->Begin(live, kHeadStart * context_.tuning.log_pass_bytes, wanted);
    if (!begun.ok()) Abandon(WithContext("the changes since its last event are gone", begun));
    if (!cursor_->destination()) return false;
  }
  for (uint64_t work = 0; cursor_->changes() != nullptr; work += ReplaySlice(*cursor_->changes())) {
    if (!HasRoom()) return false;
    if (work >= kHeadStart * context_.tuning.turn_work) return true;
  }
  cursor_->Finish();
  for (const auto& [session, count] : sessions_) session->EndPass(this);
  return true;
}

uint64_t Follower::ReplaySlice(const Changes& changes) {
  Replay& replay = replays_.at(changes.table);
  if (replay.index.size() < replay.conditions.size()) {
    replay.index.Add(*replay.conditions[replay.index.size()]);
    return kIndexingWork;
  }
  ShedSlowSessions();
  const uint32_t first = cursor_->row();
  const QueryIndex::Slice slice = context_.delivery.MatchAndDeliver(
      replay.index, changes, first,
      [&](QueryId query) { return members_[replay.members[Raw(query)]]; }, this);
  cursor_->ConsumeTo(slice.end);
  return slice.end - first + slice.candidates;
}

bool Follower::IsArrivingAt(const Position& live) const {
  return cursor_ && cursor_->destination() && *cursor_->destination() == live && HasRoom();
}

void Follower::JoinIfAt(const Position& live) {
  if (!cursor_ || cursor_->destination() || *cursor_->position() != live) return;
  ForEachMember([](Subscription& member) { member.session->Join(member); });
}

}  // namespace livegrid::gateway
