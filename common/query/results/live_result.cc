#include "common/query/results/live_result.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "common/query/results/live_grouping.h"
#include "common/query/results/live_ranking.h"
#include "common/query/results/stages.h"

namespace livegrid {

using results::ChangeMemo;
using results::LiveGrouping;
using results::RowFormat;

// The stages are the groupings and then the ranking. Groups without a window need no ranking: the
// last grouping is the result, and every window shows all of it.
class LiveResult::Pipeline {
 public:
  Pipeline(const SelectPlan& plan, size_t max_bytes) : meter_(max_bytes) {
    meter_.Charge(sizeof(Pipeline));
    const results::Stages stages = results::Stages::Of(plan);
    if (plan.window || plan.groupings.empty()) ranking_.emplace(stages.result, meter_);
    for (const results::GroupingStage& stage : stages.groupings) {
      const bool is_result = !ranking_ && &stage == &stages.groupings.back();
      meter_.Charge(sizeof(LiveGrouping));
      groupings_.push_back(std::make_unique<LiveGrouping>(
          stage, is_result ? stages.result : RowFormat::Plain(results::TypesOf(stage.outputs)),
          is_result, meter_));
    }
  }

  absl::Status Apply(const Changes& inputs, std::span<const Match> matches, ChangeMemo* memo) {
    while (!matches.empty() && error_.ok()) {
      const size_t count = std::min(matches.size(), limits::kResultBatchRows);
      ApplyAt(0, inputs, matches.first(count), memo);
      matches = matches.subspan(count);
    }
    return error_;
  }

  absl::Status Flush(Emit emit, size_t most_groups = SIZE_MAX) {
    flushed_ = true;
    for (size_t stage = 0; stage < groupings_.size() && FeedsAnother(stage); ++stage) PassOn(stage);
    if (!error_.ok()) return error_;
    if (ranking_) {
      ranking_->Flush(emit);
    } else {
      const auto sink = [&](const Changes& rows, std::span<const EventKind> events) {
        for (const WindowId window : whole_windows_) emit(window, rows, events);
      };
      Keep(groupings_.back()->Publish(sink, most_groups));
    }
    Keep(meter_.Check());
    return error_;
  }

  absl::StatusOr<bool> Prepare(Window window) {
    return ranking_ ? ranking_->Prepare(window) : true;
  }

  void StopPreparing() {
    if (ranking_) ranking_->StopPreparing();
  }

  WindowId Open(Window window) {
    const WindowId id = std::exchange(next_window_, Next(next_window_));
    if (ranking_) {
      ranking_->Open(id, window);
    } else {
      Require(window == Window(), "a window on groups that are kept in no order");
      whole_windows_.push_back(id);
    }
    return id;
  }

  void Close(WindowId window) {
    if (ranking_) return ranking_->Close(window);
    std::erase(whole_windows_, window);
  }

  void Read(WindowId window, Emit emit) {
    // A grouping without keys has a row from the start. An error stays for the next call to return.
    if (!flushed_) Flush([](WindowId, const Changes&, std::span<const EventKind>) {}).IgnoreError();
    const auto sink = [&](const Changes& rows, std::span<const EventKind> events) {
      emit(window, rows, events);
    };
    if (ranking_) return ranking_->Read(window, sink);
    groupings_.back()->Read(sink);
  }

  uint32_t TakeFaults() {
    uint32_t faults = 0;
    for (const auto& grouping : groupings_) faults += grouping->TakeFaults();
    return faults;
  }

  size_t groups_left() const { return ranking_ ? 0 : groupings_.back()->marked(); }
  uint64_t total() const { return ranking_ ? ranking_->size() : groupings_.back()->size(); }
  size_t bytes() const { return meter_.bytes(); }

 private:
  void Keep(absl::Status status) {
    if (!status.ok() && error_.ok()) [[unlikely]] {
      error_ = std::move(status);
    }
  }

  bool FeedsAnother(size_t stage) const { return ranking_ || stage + 1 < groupings_.size(); }

  void ApplyAt(size_t stage, const Changes& rows, std::span<const Match> matches,
               ChangeMemo* memo) {
    if (stage == groupings_.size()) {
      Keep(ranking_->Apply(rows, matches, memo));
    } else {
      Keep(groupings_[stage]->Apply(rows, matches));
      // What waits for a flush is then bounded by the windows, not by the number of groups.
      if (groupings_[stage]->marked() >= limits::kResultBatchRows && FeedsAnother(stage)) {
        PassOn(stage);
      }
    }
    Keep(meter_.Check());
  }

  void PassOn(size_t stage) {
    if (!error_.ok()) return;
    Keep(groupings_[stage]->Publish([&](const Changes& rows, std::span<const EventKind> events) {
      absl::InlinedVector<Match, limits::kResultBatchRows> matches;
      for (uint32_t row = 0; row < events.size(); ++row) matches.push_back({row, {}, events[row]});
      if (error_.ok()) ApplyAt(stage + 1, rows, matches, nullptr);
    }));
  }

  results::MemoryMeter meter_;
  absl::Status error_;
  absl::InlinedVector<std::unique_ptr<LiveGrouping>, 2> groupings_;
  WindowId next_window_{};
  bool flushed_ = false;
  std::optional<results::LiveRanking> ranking_;
  std::vector<WindowId> whole_windows_;  // If there is no ranking.
};

LiveResult::LiveResult(const SelectPlan& plan, size_t max_bytes)
    : pipeline_(std::make_unique<Pipeline>(plan, max_bytes)) {}
LiveResult::~LiveResult() = default;

absl::Status LiveResult::Apply(const Changes& inputs, std::span<const Match> matches,
                               ChangeMemo* memo) {
  return pipeline_->Apply(inputs, matches, memo);
}
absl::Status LiveResult::Flush(Emit emit, size_t most_groups) {
  return pipeline_->Flush(emit, most_groups);
}
size_t LiveResult::groups_left() const { return pipeline_->groups_left(); }
uint32_t LiveResult::TakeFaults() { return pipeline_->TakeFaults(); }

absl::StatusOr<bool> LiveResult::Prepare(Window window) { return pipeline_->Prepare(window); }
void LiveResult::StopPreparing() { pipeline_->StopPreparing(); }
WindowId LiveResult::Open(Window window) { return pipeline_->Open(window); }
void LiveResult::Close(WindowId window) { pipeline_->Close(window); }
void LiveResult::Read(WindowId window, Emit emit) { pipeline_->Read(window, emit); }
uint64_t LiveResult::total() const { return pipeline_->total(); }
size_t LiveResult::bytes() const { return pipeline_->bytes(); }

}  // namespace livegrid
