#pragma once

#include <absl/functional/function_ref.h>

#include <cstdint>
#include <span>
#include <vector>

#include "common/query/functions/native_functions.h"
#include "common/query/results/aggregate.h"

namespace livegrid::results {

// A plugin's aggregate. A group has a state only while it has a row without a NULL argument, and
// its result is otherwise NULL. Once the plugin has failed, it is called only to destroy states.
class NativeStates final : public GroupStates {
 public:
  // `arguments` are places among the inputs.
  NativeStates(const NativeFunction& function, std::vector<uint32_t> arguments, MemoryMeter& meter);
  NativeStates(const NativeStates&) = delete;
  NativeStates& operator=(const NativeStates&) = delete;
  ~NativeStates() override;

  // These two only note the row. Each takes the same `inputs` until Settle, which they must
  // outlive.
  void Add(GroupNumber group, std::span<const ColumnView> inputs, size_t row);
  // False if it is clear that the group had no such row.
  bool Remove(GroupNumber group, std::span<const ColumnView> inputs, size_t row);
  // Hands the rows to the plugin. An error is its first failure in any call.
  absl::Status Settle();

  void AddGroup() override { groups_.emplace_back(); }
  void RemoveGroup(GroupNumber group) override;
  bool AppendResult(GroupNumber group, Column& out) const override;

  DataType partial_type() const override { return kBytesType; }
  bool TakePartial(GroupNumber group, Column& out) override;
  bool MergePartial(GroupNumber group, const ColumnView& cells, size_t row) override;

 private:
  struct Group {
    void* state = nullptr;
    size_t bytes = 0;  // As charged to the meter.
    uint64_t rows = 0;
    uint64_t rows_when_weighed = 1;
  };
  struct Batch {
    explicit Batch(MemoryMeter& meter);

    std::span<const ColumnView> inputs;
    MeteredVector<GroupNumber> groups;
    MeteredVector<void*> states;
    MeteredVector<uint32_t> rows;
  };
  using Take = absl::FunctionRef<absl::Status(const LgValue&)>;

  bool HasNull(std::span<const ColumnView> inputs, size_t row) const;
  void Note(Batch& batch, GroupNumber group, std::span<const ColumnView> inputs, size_t row);
  void Flush();
  void Run(const Batch& batch, decltype(LgAggregate::step) step);
  void Review(Group& group);

  bool Create(Group& group);
  void Destroy(Group& group);
  void Save(const Group& group, absl::FunctionRef<absl::Status(std::string_view)> take);
  void Weigh(Group& group);
  void Charge(Group& group, size_t bytes);

  // Makes a call, unless one has failed. With `take`, it must give a value.
  void Ask(absl::FunctionRef<void(const LgReply*)> call, const Take* take = nullptr) const;

  const NativeFunction& function_;
  const LgAggregate& code_;
  std::vector<uint32_t> arguments_;
  MemoryMeter& meter_;
  MeteredVector<Group> groups_;
  Batch added_;
  Batch removed_;
  mutable absl::Status error_;
};

}  // namespace livegrid::results
