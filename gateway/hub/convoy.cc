#include "gateway/hub/convoy.h"

#include <algorithm>

#include "common/data/system_tables.h"

namespace livegrid::gateway {
namespace {

// A convoy has to outrun the live feed, so it reads and does more in a turn.
constexpr size_t kHeadStart = 4;
// A pass is gathered in one go, so beside a feed that has little to do it is this much shorter.
constexpr size_t kShortPasses = 32;
// Indexing a condition costs about as much as matching this many rows.
constexpr uint64_t kIndexingWork = 256;
constexpr uint64_t kJoiningWork = 16;
// Of a scan, in a row, on conditions whose subscriptions have ended or have had their share.
constexpr auto kMostWasted = std::chrono::milliseconds(500);

// Makes the matches of pairs of conditions, the new and the old, into events for the pairs.
void KeepDisagreements(std::vector<Match>& matches) {
  std::ranges::sort(matches, {},
                    [](const Match& match) { return std::pair(match.row, match.query); });
  size_t kept = 0;
  for (size_t i = 0; i < matches.size(); ++i) {
    const Match match = matches[i];
    const bool is_new = Raw(match.query) % 2 == 0;
    if (is_new && i + 1 < matches.size() && matches[i + 1] == Match{match.row, Next(match.query)}) {
      ++i;
    } else {
      matches[kept++] = {match.row, QueryId{Raw(match.query) / 2},
                         is_new ? EventKind::kAdd : EventKind::kFiltered};
    }
  }
  matches.resize(kept);
}

}  // namespace

// `action` may remove members.
template <typename Action>
void Convoy::ForEachMember(Action action) {
  for (Subscription* member : members_) {
    if (member != nullptr) action(*member);
  }
}

void Convoy::Add(Subscription& subscription) {
  subscription.convoy = this;
  subscription.place = static_cast<uint32_t>(members_.size());
  members_.push_back(&subscription);
  ++sinks_[subscription.sink];
  every_change_ |= subscription.every_change;
  computes_ |= subscription.projection->computes;
}

void Convoy::Remove(Subscription& subscription) {
  subscription.convoy = nullptr;
  members_[subscription.place] = nullptr;
  if (subscription.place < conditions_.size()) conditions_[subscription.place] = nullptr;
  if (--sinks_[subscription.sink] == 0) sinks_.erase(subscription.sink);
  if (empty()) context_.wake.Pull();
}

void Convoy::StartWithSnapshot() {
  std::erase(members_, nullptr);
  std::vector<ExpressionPtr> conditions;
  for (Subscription* member : members_) {
    member->place = static_cast<uint32_t>(conditions.size());
    conditions.push_back(member->Condition());
  }
  OpenSnapshot(std::move(conditions));
  joins_in_slices_ = stored_.has_value();
}

void Convoy::StartModifying(PositionPtr position) {
  if (!IsComputedTable(members_.front()->table->schema->id)) OpenCursor(std::move(position));
  std::vector<ExpressionPtr> conditions;
  for (Subscription* member : members_) {
    conditions.push_back(member->next_condition);
    conditions.push_back(member->Condition());
    member->TakeNextCondition();
  }
  modifying_ = true;
  OpenSnapshot(std::move(conditions));
}

void Convoy::OpenSnapshot(std::vector<ExpressionPtr> conditions) {
  using Use = Snapshot::Use;
  const Use use = modifying_ ? Use::kModify : members_.front()->once ? Use::kOnce : Use::kStart;
  ScanRequest request{.table = members_.front()->table->schema->id,
                      .conditions = std::move(conditions)};
  if (IsComputedTable(request.table)) {
    snapshot_ = &computed_.emplace(context_.computed, request, use, context_.tuning, context_.wake);
  } else {
    snapshot_ = &stored_.emplace(context_.router, std::move(request), use, context_.wake);
  }
}

void Convoy::CloseSnapshot() {
  if (stored_) {
    context_.feed.Hear(stored_->cut());
    OpenCursor(std::make_shared<const Position>(stored_->cut()));
    stored_.reset();
  }
  snapshot_ = nullptr;
  modifying_ = false;
}

void Convoy::OpenCursor(PositionPtr position) {
  cursor_.emplace(std::move(position), context_.feed.source(),
                  /*urgent=*/false);
  replays_.clear();
  conditions_.resize(members_.size());
  ForEachMember([&](Subscription& member) {
    Replay& replay = replays_[member.table->schema->id];
    if (!replay.table) {
      replay.table = member.table;
      replay.index = QueryIndex(context_.tuning.use_anchors, &context_.router.executor());
    }
    replay.unindexed.push_back(member.place);
    conditions_[member.place] = member.Condition();
  });
}

bool Convoy::HasRoom() const {
  return std::ranges::any_of(sinks_, [](const auto& entry) { return entry.first->HasRoom(); });
}

bool Convoy::CanReadLog() const {
  const auto can_merge = [](const auto& entry) { return entry.first->CanMerge(); };
  return HasRoom() || (IsMergeable() && std::ranges::any_of(sinks_, can_merge));
}

bool Convoy::HasSinkBehind() const {
  return std::ranges::any_of(sinks_, [](const auto& entry) { return entry.first->IsBehind(); });
}

void Convoy::ShedSlowSinks() {
  const auto slow = [](const auto& entry) {
    return !entry.first->HasRoom() && !entry.first->CheckPace().ok();
  };
  if (std::ranges::none_of(sinks_, slow)) return;
  ForEachMember([](Subscription& member) {
    if (member.sink->HasRoom()) return;
    const absl::Status pace = member.sink->CheckPace();
    if (!pace.ok()) member.sink->Restart(member, pace);
  });
}

void Convoy::Abandon(const absl::Status& cause) {
  ForEachMember([&](Subscription& member) {
    if (member.once || absl::IsNotFound(cause) || absl::IsUnimplemented(cause)) {
      member.sink->End(member, cause);
    } else {
      member.sink->Restart(member, cause);
    }
  });
}

bool Convoy::Advance(const Position* live, Pace live_pace) {
  const Tuning& tuning = context_.tuning;
  const Pace most{
      tuning.slice_work + (kHeadStart * live_pace.work),
      kHeadStart * std::max(live_pace.pass_bytes, 1 + (tuning.log_pass_bytes / kShortPasses))};
  if (snapshot_ == nullptr) return cursor_ && live != nullptr && ReadLog(*live, most);
  if (const absl::Status error = snapshot_->error(); !error.ok()) {
    Abandon(WithContext("the snapshot failed", error));
    return false;
  }
  return cursor_ ? ReadLogToSnapshot(most) : ReadSnapshot();
}

bool Convoy::ReadLogToSnapshot(Pace most) {
  if (!stored_->has_cut()) return false;
  if (*position() != stored_->cut()) return ReadLog(stored_->cut(), most);
  cursor_.reset();
  return true;
}

// A scan goes at the pace of its costliest condition, which only a new scan can leave out.
void Convoy::ChargeScan() {
  constexpr auto kNoticeable = std::chrono::milliseconds(1);
  Duration all{};
  Duration of_paused{};
  for (const auto& [query, faults, time] : page_->costs) {
    Subscription* member = members_[Raw(query) / (modifying_ ? 2 : 1)];
    if (member != nullptr) member->sink->Charge(*member, {time, modifying_ ? 0 : faults});
    all += time;
    if (member == nullptr || member->sink->IsPaused()) of_paused += time;
  }
  wasted_ = of_paused > kNoticeable && 10 * of_paused > 9 * all && HasRoom() ? wasted_ + of_paused
                                                                             : Duration();
}

void Convoy::DeliverSomeOfPage() {
  std::span matches = std::span<const Match>(page_->matches).subspan(delivered_);
  if (matches.empty()) return;
  const uint32_t first = matches.front().row;
  if (computes_) {
    matches = {matches.begin(),
               std::ranges::lower_bound(matches, first + page_stride_.rows(), {}, &Match::row)};
  }
  const Executor& clock = context_.router.executor();
  const Time start = clock.Now();
  context_.delivery.Deliver(
      Changes::Of({}, adds_, page_->rows.columns()), matches,
      [&](QueryId query) { return members_[Raw(query)]; }, this);
  page_stride_.Note(matches.back().row + 1 - first, clock.Now() - start);
  delivered_ += matches.size();
}

bool Convoy::ReadSnapshot() {
  if (!HasRoom()) return false;
  if (!page_) {
    page_ = snapshot_->Take();
    if (!page_) return false;
    ChargeScan();
    if (wasted_ > kMostWasted) {
      Abandon(Aborted("the snapshot was shared with a query that was too costly"));
      return false;
    }
    ShedSlowSinks();
    if (modifying_) KeepDisagreements(page_->matches);
    adds_.resize(page_->rows.rows(), ChangeKind::kAdd);
    delivered_ = 0;
  }
  DeliverSomeOfPage();
  if (delivered_ < page_->matches.size()) return true;
  page_.reset();
  if (!snapshot_->finished()) return true;

  ForEachMember([](Subscription& member) {
    if (member.once) member.sink->End(member, absl::OkStatus());
  });
  CloseSnapshot();
  return true;
}

// For work that served them all. They take turns.
void Convoy::ChargeAnyMember(Time since) {
  for (size_t tried = 0; tried < members_.size(); ++tried) {
    Subscription* member = members_[next_payer_++ % members_.size()];
    if (member != nullptr) {
      return member->sink->Charge(*member, {context_.router.executor().Now() - since});
    }
  }
}

bool Convoy::ReadLog(const Position& live, Pace most) {
  const auto wanted = [&](TableId table) {
    const auto replay = replays_.find(table);
    return replay == replays_.end() ? nullptr : replay->second.table->schema.get();
  };
  const auto may_go_on = [&] {
    for (const auto& [sink, count] : sinks_) sink->EndSlice(*this);
    return CanReadLog();
  };
  if (!may_go_on()) return false;
  if (!cursor_->destination()) {
    const Time start = context_.router.executor().Now();
    const absl::Status begun = cursor_->Begin(
        live,
        {.pass = most.pass_bytes, .journal_read = kHeadStart * context_.tuning.log_pass_bytes},
        wanted);
    ChargeAnyMember(start);
    if (!begun.ok()) Abandon(WithContext("the changes since its last event are gone", begun));
    if (!cursor_->destination()) return false;
  }
  for (uint64_t work = 0; cursor_->changes() != nullptr; work += ReplaySlice(*cursor_->changes())) {
    if (!may_go_on()) return false;
    if (work >= most.work) return true;
  }
  cursor_->Finish();
  for (const auto& [sink, count] : sinks_) sink->EndPass(*this);
  return true;
}

uint64_t Convoy::ReplaySlice(const Changes& changes) {
  Replay& replay = replays_.at(changes.table);
  indexing_ = !replay.unindexed.empty();
  if (indexing_) {
    const uint32_t member = replay.unindexed.front();
    replay.unindexed.pop_front();
    if (members_[member] == nullptr) return 1;
    const Time start = context_.router.executor().Now();
    replay.index.Add(*conditions_[member]);
    members_[member]->sink->Charge(*members_[member], {context_.router.executor().Now() - start});
    replay.members.push_back(member);
    return kIndexingWork;
  }
  ShedSlowSinks();
  const uint32_t first = cursor_->row();
  const Executor& clock = context_.router.executor();
  const Time start = clock.Now();
  const QueryIndex::Slice slice = context_.delivery.MatchAndDeliver(
      replay.index, changes, first, log_stride_.rows(),
      [&](QueryId query) { return members_[replay.members[Raw(query)]]; }, this);
  cursor_->ConsumeTo(slice.end);
  const Duration time = clock.Now() - start;
  log_stride_.Note(slice.end - first, time);
  return WorkOf(slice.work, time);
}

bool Convoy::IsArrivingAt(const Position& live) const {
  return cursor_ && !IsScanning() && !indexing_ && cursor_->destination() &&
         *cursor_->destination() == live && CanReadLog();
}

bool Convoy::JoinIfAt(const Position& live) {
  if (IsScanning() || empty()) return false;
  if (computed_) {
    const auto is_member = [](const Subscription* member) { return member != nullptr; };
    TableQueries& table = *(*std::ranges::find_if(members_, is_member))->table;
    context_.delivery.DeliverAll(table, computed_->Missed().View(), this);
  } else if (cursor_->destination() || *cursor_->position() != live) {
    return false;
  }
  for (uint64_t work = 0; joined_ < members_.size(); ++joined_) {
    if (joins_in_slices_ && work >= context_.tuning.slice_work) return true;
    Subscription* member = members_[joined_];
    if (member == nullptr) continue;
    member->sink->Join(*member);
    work += kJoiningWork;
  }
  return false;
}

}  // namespace livegrid::gateway
