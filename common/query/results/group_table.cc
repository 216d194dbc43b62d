#include "common/query/results/group_table.h"

#include <algorithm>
#include <numeric>

#include "common/query/results/native_states.h"

namespace livegrid::results {
namespace {

// What count(*) reads: no row of it is NULL.
constexpr ColumnView kAnyValues;

std::vector<Expression> OutputsAndHaving(const GroupingStage& stage) {
  std::vector<Expression> expressions = stage.outputs;
  if (stage.having) expressions.push_back(*stage.having);
  return expressions;
}

}  // namespace

const ColumnView& GroupTable::Call::ValuesIn(std::span<const ColumnView> inputs) const {
  return input ? inputs[*input] : kAnyValues;
}

GroupTable::GroupTable(const GroupingStage& stage, Retraction retraction, MemoryMeter& meter)
    : key_inputs_(stage.keys.begin(), stage.keys.end()),
      keys_(std::span(stage.row_types).first(stage.keys.size()), meter),
      index_(meter),
      row_types_(stage.row_types),
      rows_(row_types_, meter),
      has_having_(stage.having.has_value()),
      projector_(OutputsAndHaving(stage), meter) {
  for (const auto& [call, inputs] : stage.calls) {
    if (call.native != nullptr) {
      auto native = std::make_unique<NativeStates>(*call.native, inputs, meter);
      natives_.push_back(native.get());
      states_.push_back(std::move(native));
      continue;
    }
    std::unique_ptr<Aggregate> aggregate = Aggregate::For(call, retraction, meter);
    calls_.push_back({aggregate.get(), inputs.empty() ? std::nullopt : std::optional(inputs[0])});
    states_.push_back(std::move(aggregate));
  }
  if (!has_keys()) FindOrAdd({}, 0);
}

uint32_t GroupTable::HashOf(Keys keys, size_t row) {
  uint64_t hash = 0;
  for (const uint32_t place : keys.places) {
    const ColumnView& column = keys.columns[place];
    hash = HashCell(column, row, column.IsNull(row) ? ~hash : hash);
  }
  return static_cast<uint32_t>(hash);
}

void GroupTable::HashAll(Keys keys, std::span<const uint32_t> rows, Hashes& hashes) const {
  for (size_t i = 0; i < rows.size(); ++i) {
    hashes[i] = HashOf(keys, rows[i]);
    index_.Prefetch(hashes[i]);
  }
  for (size_t i = 0; i < rows.size(); ++i) {
    const GroupNumber likely = index_.Find(hashes[i], [](GroupNumber) { return true; });
    if (likely != GroupIndex::kNone) keys_.Prefetch(likely);
  }
}

GroupNumber GroupTable::Find(Keys keys, size_t row, uint32_t hash) const {
  return index_.Find(hash, [&](GroupNumber group) {
    for (size_t i = 0; i < keys.places.size(); ++i) {
      if (!keys_.Equals(group, i, keys.columns[keys.places[i]], row)) return false;
    }
    return true;
  });
}

GroupNumber GroupTable::FindOrAdd(Keys keys, size_t row, uint32_t hash) {
  if (const GroupNumber held = Find(keys, row, hash); held != GroupIndex::kNone) return held;
  const GroupNumber group = index_.Add(hash);
  keys_.AddRow();
  for (size_t i = 0; i < keys.places.size(); ++i) {
    keys_.Set(group, i, keys.columns[keys.places[i]], row);
  }
  for (const auto& states : states_) states->AddGroup();
  return group;
}

GroupNumber GroupTable::FindOrAdd(std::span<const ColumnView> inputs, size_t row) {
  const Keys keys{inputs, key_inputs_};
  return FindOrAdd(keys, row, HashOf(keys, row));
}

void GroupTable::FindOrAdd(std::span<const ColumnView> inputs, std::span<const uint32_t> rows,
                           std::span<GroupNumber> groups) {
  const Keys keys{inputs, key_inputs_};
  Hashes hashes;
  HashAll(keys, rows, hashes);
  for (size_t i = 0; i < rows.size(); ++i) groups[i] = FindOrAdd(keys, rows[i], hashes[i]);
  PrefetchStates(groups);
}

bool GroupTable::Find(std::span<const ColumnView> inputs, std::span<const uint32_t> rows,
                      std::span<GroupNumber> groups) const {
  const Keys keys{inputs, key_inputs_};
  Hashes hashes;
  HashAll(keys, rows, hashes);
  for (size_t i = 0; i < rows.size(); ++i) {
    groups[i] = Find(keys, rows[i], hashes[i]);
    if (groups[i] == GroupIndex::kNone) return false;
  }
  PrefetchStates(groups);
  return true;
}

void GroupTable::PrefetchStates(std::span<const GroupNumber> groups) const {
  for (const auto& states : states_) states->Prefetch(groups);
}

void GroupTable::RemoveGroup(GroupNumber group) {
  index_.Remove(group);
  keys_.RemoveRow(group);
  for (const auto& states : states_) states->RemoveGroup(group);
}

void GroupTable::AddRow(GroupNumber group, std::span<const ColumnView> inputs, size_t row) {
  for (const Call& call : calls_) {
    const ColumnView& values = call.ValuesIn(inputs);
    if (!values.IsNull(row)) call.aggregate->Add(group, values, row);
  }
  for (NativeStates* native : natives_) native->Add(group, inputs, row);
}

bool GroupTable::RemoveRow(GroupNumber group, std::span<const ColumnView> inputs, size_t row) {
  for (const Call& call : calls_) {
    const ColumnView& values = call.ValuesIn(inputs);
    if (!values.IsNull(row) && !call.aggregate->Remove(group, values, row)) return false;
  }
  return std::ranges::all_of(
      natives_, [&](NativeStates* native) { return native->Remove(group, inputs, row); });
}

absl::Status GroupTable::Settle() {
  absl::Status status;
  for (NativeStates* native : natives_) status.Update(native->Settle());
  return status;
}

void GroupTable::AppendKey(GroupNumber group, std::span<Column> out) const {
  for (size_t i = 0; i < key_inputs_.size(); ++i) keys_.AppendTo(group, i, out[i]);
}

absl::Status GroupTable::Project(std::span<const GroupNumber> groups,
                                 absl::FunctionRef<absl::Status(const Outputs&)> visit) {
  absl::Status status;
  while (!groups.empty() && status.ok()) {
    const size_t most = std::min(groups.size(), limits::kResultBatchRows);
    for (const GroupNumber group : groups.first(most)) keys_.Prefetch(group);
    PrefetchStates(groups.first(most));
    uint32_t count = 0;
    LaneMask faults;
    do {
      const GroupNumber group = groups[count];
      AppendKey(group, rows_.columns());
      size_t column = key_inputs_.size();
      for (const auto& states : states_) {
        if (!states->AppendResult(group, rows_[column++])) faults.Set(count);
      }
    } while (++count < most && rows_.bytes() < limits::kResultBatchBytes);
    LG_RETURN_IF_ERROR(Settle());

    const ColumnViews columns = projector_.Run(rows_.views(), count, &faults);
    status = visit({groups.first(count),
                    {columns.data(), columns.size() - (has_having_ ? 1 : 0)},
                    has_having_ ? &columns.back() : nullptr,
                    faults});
    groups = groups.subspan(count);
    projector_.Clear();
    rows_.Clear();
  }
  return status;
}

std::vector<DataType> GroupTable::PartialTypes() const {
  std::vector<DataType> types = row_types_;
  types.resize(key_inputs_.size());
  for (const auto& states : states_) types.push_back(states->partial_type());
  return types;
}

void GroupTable::TakePartialRow(std::span<Column> out) {
  const GroupNumber group = size() - 1;
  AppendKey(group, out);
  size_t column = key_inputs_.size();
  size_t bytes = 0;
  bool more = false;
  for (const auto& states : states_) {
    Column& cells = out[column++];
    if (bytes >= limits::kResultBatchBytes) {
      cells.AppendNull();
      more = true;
      continue;
    }
    more |= states->TakePartial(group, cells);
    const ColumnView taken = cells.view();
    if (!taken.IsNull(taken.size - 1)) bytes += taken.CellBytes(taken.size - 1);
  }
  if (!more) RemoveGroup(group);
}

bool GroupTable::MergePartialRow(std::span<const ColumnView> partial, size_t row) {
  absl::InlinedVector<uint32_t, 4> places(key_inputs_.size());
  std::iota(places.begin(), places.end(), 0);
  const Keys keys{partial, places};
  const GroupNumber group = FindOrAdd(keys, row, HashOf(keys, row));
  size_t column = places.size();
  for (const auto& states : states_) {
    const ColumnView& cells = partial[column++];
    if (!cells.IsNull(row) && !states->MergePartial(group, cells, row)) return false;
  }
  return true;
}

}  // namespace livegrid::results
