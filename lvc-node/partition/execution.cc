#include "lvc-node/partition/execution.h"

#include <algorithm>
#include <array>
#include <optional>

#include "common/api/table_gone.h"
#include "common/base/limits.h"
#include "lvc-node/partition/mutation.h"

namespace livegrid::node {
namespace {

// The cache misses of this many operations overlap.
constexpr size_t kPrefetchWindow = 16;
// Fewer writes than this are quicker one by one than by column.
constexpr size_t kShortestRun = 3;

absl::Status BatchTooLarge(size_t limit) {
  return LimitExceeded(
      "the batch has changed {} of rows in one partition; send the rest in another",
      StatementLimitText(limit));
}

}  // namespace

WriteOutcome Execution::Run(PartitionId partition) && {
  const WriteWork& work = *write_.request().work;
  if (work.transaction) {
    RunTransaction(write_.StepsOf(partition), work.mutations);
  } else if (work.mutations.empty()) {
    RunBatch(write_.StepsOf(partition));
  } else if (const WriteWork::Mutation& statement = work.mutations.front();
             statement.refusal.ok()) {
    RunStatement(statement.plan);
  } else {
    outcome_.refusals.push_back({0, statement.refusal});
  }
  return std::move(outcome_);
}

void Execution::RunBatch(Steps steps) {
  // A record holds whole rows, so a small batch of updates to wide ones could fill the memory.
  const size_t most_bytes = tables_.open_bytes() + write_.most_bytes();
  bool full = false;
  size_t prefetched = 0;
  std::optional<size_t> refused_before_fence;
  for (size_t first = 0, end = 0; first < steps.size(); first = end) {
    if (first >= prefetched) {
      full = first > 0 && tables_.open_bytes() > most_bytes;
      const size_t room = full ? 0 : (most_bytes - tables_.open_bytes()) / limits::kRowBytes;
      const Steps run = LeadingOverwrites(steps.subspan(first), std::min(room, RowRun::kMost));
      if (run.size() >= kShortestRun) {
        end = first + RunOverwrites(run);
        if (end > first) continue;
      }
      prefetched = std::min(first + kPrefetchWindow, steps.size());
      Prefetch(steps.subspan(first, prefetched - first));
    }
    do {
      if (write_.OperationOf(steps[end]).kind == OperationKind::kFence) [[unlikely]] {
        refused_before_fence = outcome_.refusals.size();
      }
      ++end;
    } while (end < steps.size() && write_.OperationOf(steps[end]).joined != 0);
    if (full) [[unlikely]] {
      outcome_.refusals.push_back({steps[first].operation, BatchTooLarge(write_.most_bytes())});
    } else if (end == first + 1) {
      RunSingle(steps[first]);
    } else {
      RunTransaction(steps.subspan(first, end - first), {});
    }
    // Behind a fence, one refusal stands for all the transactions that follow it.
    if (refused_before_fence && outcome_.refusals.size() > *refused_before_fence) return;
  }
}

// Those that are transactions of their own, and only set the same columns of one table.
Execution::Steps Execution::LeadingOverwrites(Steps steps, size_t most) const {
  const uint16_t group = write_.OperationOf(steps.front()).group;
  size_t count = 0;
  for (const PreparedWrite::Step step : steps.first(std::min(steps.size(), most))) {
    const Operation& operation = write_.OperationOf(step);
    if (operation.group != group || operation.joined != 0 ||
        (operation.kind != OperationKind::kUpdate && operation.kind != OperationKind::kUpsert)) {
      break;
    }
    ++count;
  }
  if (count > 0 && count < steps.size() && write_.OperationOf(steps[count]).joined != 0) --count;
  return steps.first(count);
}

// Stops before the first write that is not sure to succeed whatever the earlier ones do, and
// returns how many it has applied.
size_t Execution::RunOverwrites(Steps steps) {
  const RowSource* source = write_.WriteOf(steps.front()).source;
  if (source == nullptr || write_.WriteOf(steps.front()).guard != nullptr) return 0;
  TableWriter& table = *tables_.Find(write_.TableOf(steps.front()));
  if (table.table().schema().version_by) return 0;

  std::array<uint32_t, RowRun::kMost> rows;
  std::array<Slot, RowRun::kMost> slots;
  std::ranges::transform(steps, rows.begin(), &PreparedWrite::Step::row);
  table.table().FindAll(*source, std::span(rows).first(steps.size()), slots);
  size_t count = 0;
  for (; count < steps.size() && slots[count] != kNoSlot; ++count) {
    const RowWrite write = write_.WriteOf(steps[count]);
    if (write.required_version != kAnyVersion) break;
    if (source->needs_checks() && !table.Check(write, slots[count]).ok()) break;
  }
  if (count == 0) return 0;
  table.Overwrite(*source, std::span(rows).first(count), std::span(slots).first(count), stamp_);
  outcome_.rows += count;
  return count;
}

void Execution::Prefetch(Steps steps) {
  std::array<std::pair<const Table*, uint64_t>, kPrefetchWindow> keys;
  size_t count = 0;
  for (const PreparedWrite::Step step : steps) {
    const RowWrite write = write_.WriteOf(step);
    if (write.source == nullptr) continue;
    const Table& table = tables_.Find(write_.TableOf(step))->table();
    table.PrefetchIndex(write.source->hash(write.row));
    keys[count++] = {&table, write.source->hash(write.row)};
  }
  for (const auto& [table, hash] : std::span(keys).first(count)) table->PrefetchRow(hash);
}

// One operation can be checked before it is applied, so it needs no way back.
void Execution::RunSingle(PreparedWrite::Step step) {
  const RowWrite write = write_.WriteOf(step);
  if (write.source == nullptr) {
    outcome_.refusals.push_back({step.operation, TableGone()});
    return;
  }
  TableWriter& table = *tables_.Find(write_.TableOf(step));
  const Slot slot = table.Locate(write);
  if (table.IsStale(write, slot)) return;
  if (absl::Status refusal = table.Check(write, slot); !refusal.ok()) {
    outcome_.refusals.push_back({step.operation, std::move(refusal)});
    return;
  }
  if (!write.Affects(slot)) return;
  table.Apply(write, slot, stamp_);
  ++outcome_.rows;
}

void Execution::RunTransaction(Steps steps, std::span<const WriteWork::Mutation> mutations) {
  transaction_.Begin(stamp_, write_.most_bytes());
  const auto run_mutation = [&](const WriteWork::Mutation& statement) -> absl::Status {
    LG_RETURN_IF_ERROR(statement.refusal);
    TableWriter* table = tables_.Find(statement.plan.table->id);
    if (table == nullptr) return TableGone();
    Mutation mutation(statement.plan, *table, write_.GuardOf(statement.plan.table->id), evaluator_,
                      budget_, write_.most_bytes());
    counters_.Add(Counter::kScannedRows, mutation.rows_examined());
    return mutation.ApplyIn(transaction_);
  };
  const auto run_step = [&](PreparedWrite::Step step) {
    const RowWrite write = write_.WriteOf(step);
    if (write.source == nullptr) return TableGone();
    return transaction_.Write(*tables_.Find(write_.TableOf(step)), write);
  };

  Refusal refusal;
  while (refusal.cause.ok() && (!steps.empty() || !mutations.empty())) {
    if (!mutations.empty() &&
        (steps.empty() || mutations.front().before_operation <= steps.front().operation)) {
      refusal = {mutations.front().before_operation, run_mutation(mutations.front())};
      mutations = mutations.subspan(1);
    } else {
      refusal = {steps.front().operation, run_step(steps.front())};
      steps = steps.subspan(1);
    }
  }
  if (refusal.cause.ok()) {
    outcome_.rows += transaction_.rows();
    transaction_.Commit();
  } else {
    transaction_.RollBack();
    outcome_.refusals.push_back(std::move(refusal));
  }
}

void Execution::RunStatement(const MutationPlan& plan) {
  TableWriter* table = tables_.Find(plan.table->id);
  if (table == nullptr) {
    outcome_.refusals.push_back({0, TableGone()});
    return;
  }
  Mutation mutation(plan, *table, write_.GuardOf(plan.table->id), evaluator_, budget_,
                    write_.most_bytes());
  counters_.Add(Counter::kScannedRows, mutation.rows_examined());
  outcome_ = mutation.Apply(stamp_);
}

}  // namespace livegrid::node
