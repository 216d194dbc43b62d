#include "common/query/results/native_states.h"

#include <algorithm>
#include <array>
#include <utility>

#include "common/query/functions/native_call.h"

namespace livegrid::results {
namespace {

// What a plugin says in one call. The first value stands, unless there is a failure.
struct Answer {
  void Give(uint32_t /*row*/, const LgValue& value) {
    if (awaited != nullptr && status.ok()) status = (*std::exchange(awaited, nullptr))(value);
  }
  void Fail(uint32_t /*row*/, std::string_view cause) {
    status.Update(FailedPrecondition("{}", Excerpt(cause)));
  }

  const absl::FunctionRef<absl::Status(const LgValue&)>* awaited = nullptr;
  absl::Status status;
};

}  // namespace

NativeStates::Batch::Batch(MemoryMeter& meter)
    : groups(Metered<GroupNumber>(meter)),
      states(Metered<void*>(meter)),
      rows(Metered<uint32_t>(meter)) {}

NativeStates::NativeStates(const NativeFunction& function, std::vector<uint32_t> arguments,
                           MemoryMeter& meter)
    : function_(function),
      code_(*function.aggregate),
      arguments_(std::move(arguments)),
      meter_(meter),
      groups_(Metered<Group>(meter)),
      added_(meter),
      removed_(meter) {}

NativeStates::~NativeStates() {
  for (Group& group : groups_) Destroy(group);
}

// Rows.

bool NativeStates::HasNull(std::span<const ColumnView> inputs, size_t row) const {
  return std::ranges::any_of(arguments_, [&](uint32_t input) { return inputs[input].IsNull(row); });
}

void NativeStates::Add(GroupNumber group, std::span<const ColumnView> inputs, size_t row) {
  if (HasNull(inputs, row) || !Create(groups_[group])) return;
  ++groups_[group].rows;
  Note(added_, group, inputs, row);
}

bool NativeStates::Remove(GroupNumber group, std::span<const ColumnView> inputs, size_t row) {
  if (HasNull(inputs, row) || !error_.ok()) return true;
  if (groups_[group].rows == 0) return false;
  --groups_[group].rows;
  Note(removed_, group, inputs, row);
  return true;
}

void NativeStates::Note(Batch& batch, GroupNumber group, std::span<const ColumnView> inputs,
                        size_t row) {
  batch.inputs = inputs;
  batch.groups.push_back(group);
  batch.states.push_back(groups_[group].state);
  batch.rows.push_back(static_cast<uint32_t>(row));
  if (batch.rows.size() == limits::kResultBatchRows) Flush();
}

absl::Status NativeStates::Settle() {
  Flush();
  return error_;
}

// Steps go first, so that a state is never asked to retract a row that it has yet to see.
void NativeStates::Flush() {
  Run(added_, code_.step);
  Run(removed_, code_.retract);
  for (Batch* batch : {&added_, &removed_}) {
    for (const GroupNumber group : batch->groups) Review(groups_[group]);
    batch->groups.clear();
    batch->states.clear();
    batch->rows.clear();
  }
}

void NativeStates::Run(const Batch& batch, decltype(LgAggregate::step) step) {
  if (batch.rows.empty()) return;
  std::array<LgColumn, limits::kFunctionParameters> columns;
  for (size_t i = 0; i < arguments_.size(); ++i) {
    columns[i] = ToAbi(batch.inputs[arguments_[i]]);
    columns[i].type = ToAbi(function_.parameters[i]);
  }
  Ask([&](const LgReply* reply) {
    step(batch.states.data(), columns.data(), batch.rows.data(),
         static_cast<uint32_t>(batch.rows.size()), reply);
  });
}

// Only saving a state shows how large it is. Doing so when its rows have doubled, or shrunk to a
// quarter, costs a constant for each row.
void NativeStates::Review(Group& group) {
  if (group.rows == 0) return Destroy(group);
  if (group.rows > 2 * group.rows_when_weighed || 4 * group.rows < group.rows_when_weighed) {
    group.rows_when_weighed = group.rows;
    Weigh(group);
  }
}

// Groups.

void NativeStates::RemoveGroup(GroupNumber group) {
  Flush();
  Destroy(groups_[group]);
  SwapRemove(groups_, group);
}

bool NativeStates::AppendResult(GroupNumber group, Column& out) const {
  bool fits = true;
  const uint32_t before = out.size();
  if (const void* state = groups_[group].state) {
    const auto append = [&](const LgValue& value) {
      // A number that does not fit is NULL, as a sum is.
      const absl::Status flaw = AppendFromAbi(value, out);
      fits = !absl::IsOutOfRange(flaw);
      return fits ? flaw : absl::OkStatus();
    };
    const Take take = append;
    Ask([&](const LgReply* reply) { code_.finish(state, reply); }, &take);
  }
  if (out.size() == before) out.AppendNull();
  return fits;
}

bool NativeStates::TakePartial(GroupNumber group, Column& out) {
  const uint32_t before = out.size();
  Save(groups_[group], [&](std::string_view saved) {
    if (saved.size() > limits::kAggregateStateBytes) {
      return LimitExceeded("a group's state of {} bytes is over the limit of {} MiB", saved.size(),
                           limits::kAggregateStateBytes / limits::kMiB);
    }
    out.AppendText(saved);
    return absl::OkStatus();
  });
  if (out.size() == before) out.AppendNull();
  Destroy(groups_[group]);
  return false;
}

// A cell that the plugin finds malformed is its failure, and so has a cause.
bool NativeStates::MergePartial(GroupNumber group, const ColumnView& cells, size_t row) {
  Group& merged = groups_[group];
  const bool is_first = merged.state == nullptr;
  if (!Create(merged)) return true;
  const std::string_view saved = cells.Text(row);
  Ask([&](const LgReply* reply) {
    code_.merge(merged.state, {saved.data(), saved.size()}, reply);
  });
  is_first ? Charge(merged, saved.size()) : Weigh(merged);
  return true;
}

// States.

bool NativeStates::Create(Group& group) {
  if (group.state != nullptr) return error_.ok();
  Ask([&](const LgReply* reply) {
    group.state = code_.create(reply);
    constexpr std::string_view kCause = "it made no state";
    if (group.state == nullptr) reply->fail(reply->host, 0, {kCause.data(), kCause.size()});
  });
  Charge(group, 0);
  return error_.ok();
}

void NativeStates::Destroy(Group& group) {
  if (group.state != nullptr) code_.destroy(group.state);
  meter_.Refund(group.bytes);
  group = {};
}

void NativeStates::Save(const Group& group,
                        absl::FunctionRef<absl::Status(std::string_view)> take) {
  if (group.state == nullptr) return;
  const auto take_bytes = [&](const LgValue& value) {
    if (value.kind != kLgBytes) return FailedPrecondition("it did not save its state as BYTES");
    return take({value.text, value.words[0]});
  };
  const Take take_value = take_bytes;
  Ask([&](const LgReply* reply) { code_.save(group.state, reply); }, &take_value);
}

void NativeStates::Weigh(Group& group) {
  Save(group, [&](std::string_view saved) {
    Charge(group, saved.size());
    return absl::OkStatus();
  });
}

void NativeStates::Charge(Group& group, size_t bytes) {
  meter_.Refund(std::exchange(group.bytes, std::max(bytes, code_.state_bytes)));
  meter_.Charge(group.bytes);
}

void NativeStates::Ask(absl::FunctionRef<void(const LgReply*)> call, const Take* take) const {
  if (!error_.ok()) return;
  Answer answer{.awaited = take};
  const LgReply reply = ReplyTo(answer);
  call(&reply);
  if (answer.awaited != nullptr) answer.Fail(0, "it gave no value");
  if (answer.status.ok()) return;
  error_ = WithContext(
      fmt::format("{}() of plugin \"{}\" failed", function_.name, Excerpt(function_.plugin)),
      answer.status);
}

}  // namespace livegrid::results
