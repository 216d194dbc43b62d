#include "common/query/results/live_grouping.h"

#include <algorithm>
#include <functional>

namespace livegrid::results {

LiveGrouping::LiveGrouping(const GroupingStage& stage, RowFormat format, bool is_result,
                           MemoryMeter& meter)
    : marked_(Metered<GroupNumber>(meter)),
      groups_(Metered<Group>(meter)),
      published_(format.types(), meter),
      table_(stage, Retraction::kPossible, meter),
      is_result_(is_result),
      format_(std::move(format)),
      batch_(format_, meter) {
  if (table_.has_keys()) return;
  groups_.emplace_back();
  published_.AddRow();
  Mark(0);
}

// All that join go first, so that no group is asked for a row that it has yet to get.
absl::Status LiveGrouping::Apply(const Changes& rows, std::span<const Match> matches) {
  Members joining;
  Members leaving;
  for (const auto [row, query, kind] : matches) {
    if (kind == EventKind::kUpdate && ChangesNothing(rows, row)) continue;
    if (kind == EventKind::kAdd || kind == EventKind::kUpdate) joining.Add(row);
    if (kind != EventKind::kAdd) leaving.Add(row);
  }
  AddRows(rows.after, joining);
  if (!RemoveRows(rows.before, leaving)) {
    return Internal("a change names a row that no group holds");
  }
  return table_.Settle();
}

void LiveGrouping::AddRows(std::span<const ColumnView> inputs, Members& joining) {
  table_.FindOrAdd(inputs, joining.rows(), joining.groups());
  while (groups_.size() < table_.size()) {
    groups_.emplace_back();
    published_.AddRow();
  }
  Prefetch(joining.groups());
  for (size_t i = 0; i < joining.size; ++i) {
    const GroupNumber number = joining.group_list[i];
    table_.AddRow(number, inputs, joining.row_list[i]);
    Mark(number);
    ++groups_[number].rows;
  }
}

bool LiveGrouping::RemoveRows(std::span<const ColumnView> inputs, Members& leaving) {
  if (!table_.Find(inputs, leaving.rows(), leaving.groups())) return false;
  Prefetch(leaving.groups());
  // Groups that come and go unseen must not pile up until they are published.
  absl::InlinedVector<GroupNumber, limits::kResultBatchRows> unseen;
  for (size_t i = 0; i < leaving.size; ++i) {
    const GroupNumber number = leaving.group_list[i];
    Group& group = groups_[number];
    if (group.rows == 0 || !table_.RemoveRow(number, inputs, leaving.row_list[i])) return false;
    Mark(number);
    --group.rows;
    if (!group.shown && IsGone(group)) unseen.push_back(number);
  }
  DropAll(unseen);
  return true;
}

void LiveGrouping::Prefetch(std::span<const GroupNumber> numbers) const {
  for (const GroupNumber number : numbers) __builtin_prefetch(&groups_[number]);
}

void LiveGrouping::Mark(GroupNumber number) {
  Group& group = groups_[number];
  if (group.mark != kUnmarked) return;
  group.mark = static_cast<uint32_t>(marked_.size());
  marked_.push_back(number);
}

// From the highest number down, so that none of them is renumbered before its turn.
void LiveGrouping::DropAll(std::span<GroupNumber> numbers) {
  std::ranges::sort(numbers, std::greater());
  for (const GroupNumber number : numbers) Drop(number);
}

void LiveGrouping::Drop(GroupNumber number) {
  if (const uint32_t mark = groups_[number].mark; mark != kUnmarked) {
    groups_[marked_.back()].mark = mark;
    SwapRemove(marked_, mark);
  }
  table_.RemoveGroup(number);
  published_.RemoveRow(number);
  SwapRemove(groups_, number);
  if (number < groups_.size() && groups_[number].mark != kUnmarked) {
    marked_[groups_[number].mark] = number;
  }
}

absl::Status LiveGrouping::Publish(EventSink sink, size_t most) {
  if (marked_.empty()) return absl::OkStatus();
  const size_t waiting = marked_.size() - std::min(most, marked_.size());
  const std::span<GroupNumber> due = std::span(marked_).subspan(waiting);
  LG_RETURN_IF_ERROR(table_.Project(
      due, [&](const GroupTable::Outputs& outputs) { return PublishBatch(outputs, sink); }));
  batch_.Send(sink);

  DropAll(
      std::ranges::partition(due, [&](GroupNumber number) { return !IsGone(groups_[number]); }));
  marked_.resize(waiting);
  if (waiting == 0 && marked_.capacity() > 2 * limits::kResultBatchRows) marked_.shrink_to_fit();
  return absl::OkStatus();
}

absl::Status LiveGrouping::PublishBatch(const GroupTable::Outputs& outputs, EventSink sink) {
  outputs.faults.ForEach(
      [&](uint32_t row) { faults_ += IsGone(groups_[outputs.groups[row]]) ? 0 : 1; });
  Prefetch(outputs.groups);
  for (const GroupNumber number : outputs.groups) published_.Prefetch(number);
  for (size_t row = 0; row < outputs.groups.size(); ++row) {
    const GroupNumber number = outputs.groups[row];
    Group& group = groups_[number];
    group.mark = kUnmarked;
    const bool was_shown = std::exchange(group.shown, !IsGone(group) && outputs.Passes(row));
    if (group.shown) {
      if (is_result_) LG_RETURN_IF_ERROR(format_.CheckSize(outputs.columns, row));
      Show(number, was_shown, outputs.columns, row, sink);
    } else if (was_shown) {
      --shown_;
      batch_.Add(IsGone(group) ? EventKind::kDeleted : EventKind::kFiltered, published_, number,
                 sink);
      published_.ClearRow(number);
    }
  }
  return absl::OkStatus();
}

void LiveGrouping::Show(GroupNumber number, bool was_shown, std::span<const ColumnView> columns,
                        size_t row, EventSink sink) {
  bool differs = !was_shown;
  for (size_t i = 0; i < columns.size(); ++i) {
    if (was_shown && published_.Equals(number, i, columns[i], row)) continue;
    if (was_shown) batch_.SetOldValue(published_, number, i);
    published_.Set(number, i, columns[i], row);
    differs = true;
  }
  if (!was_shown) ++shown_;
  if (differs) {
    batch_.Add(was_shown ? EventKind::kUpdate : EventKind::kAdd, published_, number, sink);
  }
}

void LiveGrouping::Read(EventSink sink) {
  for (GroupNumber number = 0; number < groups_.size(); ++number) {
    if (groups_[number].shown) batch_.Add(EventKind::kAdd, published_, number, sink);
  }
  batch_.Send(sink);
}

}  // namespace livegrid::results
