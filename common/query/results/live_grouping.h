#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "common/query/index/match.h"
#include "common/query/results/event_batch.h"
#include "common/query/results/group_table.h"

namespace livegrid::results {

// From changes to rows, to changes to groups. A change only updates its group's aggregates and
// marks it; however often that happens, the group's row is computed once, when it is published.
class LiveGrouping {
 public:
  // `format` is for the stage's outputs.
  LiveGrouping(const GroupingStage& stage, RowFormat format, bool is_result, MemoryMeter& meter);

  // At most a batch of matches.
  absl::Status Apply(const Changes& rows, std::span<const Match> matches);
  size_t marked() const { return marked_.size(); }
  // Sends how the marked groups differ from what was last published of them. Any beyond the
  // `most` stay marked.
  absl::Status Publish(EventSink sink, size_t most = SIZE_MAX);

  // These two are about what has been published.
  void Read(EventSink sink);
  uint64_t size() const { return shown_; }
  // How many groups were published with a fault since the last call.
  uint32_t TakeFaults() { return std::exchange(faults_, 0); }

 private:
  static constexpr uint32_t kUnmarked = ~uint32_t{0};

  struct Group {
    uint64_t rows = 0;
    uint32_t mark = kUnmarked;  // Its place in `marked_`.
    bool shown = false;
  };
  // The rows of a batch that join groups, or those that leave them.
  struct Members {
    void Add(uint32_t row) { row_list[size++] = row; }
    std::span<const uint32_t> rows() const { return std::span(row_list).first(size); }
    std::span<GroupNumber> groups() { return std::span(group_list).first(size); }

    size_t size = 0;
    std::array<uint32_t, limits::kResultBatchRows> row_list;
    std::array<GroupNumber, limits::kResultBatchRows> group_list;
  };

  void AddRows(std::span<const ColumnView> inputs, Members& joining);
  bool RemoveRows(std::span<const ColumnView> inputs, Members& leaving);
  void Prefetch(std::span<const GroupNumber> numbers) const;
  bool IsGone(const Group& group) const { return group.rows == 0 && table_.has_keys(); }
  void Mark(GroupNumber number);
  void DropAll(std::span<GroupNumber> numbers);
  void Drop(GroupNumber number);
  absl::Status PublishBatch(const GroupTable::Outputs& outputs, EventSink sink);
  void Show(GroupNumber number, bool was_shown, std::span<const ColumnView> columns, size_t row,
            EventSink sink);

  MeteredVector<GroupNumber> marked_;
  MeteredVector<Group> groups_;  // By their numbers in the table.
  CellRows published_;           // The same; valid for those that are shown.
  GroupTable table_;
  uint64_t shown_ = 0;
  uint32_t faults_ = 0;
  bool is_result_;  // Its rows go to clients, so their size is limited.
  RowFormat format_;
  EventBatch batch_;
};

}  // namespace livegrid::results
