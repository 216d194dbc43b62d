#include "common/query/results/aggregate.h"

#include <utility>

#include "common/query/results/cell_codec.h"
#include "common/query/results/exact_sum.h"
#include "common/query/results/value_counts.h"

namespace livegrid::results {
namespace {

using Function = AggregateCall::Function;

// Adds a count that another process sent.
bool MergeCount(int64_t& count, int64_t more) {
  return more >= 0 && !__builtin_add_overflow(count, more, &count);
}

template <typename State>
class WithStates : public Aggregate {
 public:
  explicit WithStates(MemoryMeter& meter) : states_(Metered<State>(meter)) {}

  void RemoveGroup(GroupNumber group) override { SwapRemove(states_, group); }
  void Prefetch(std::span<const GroupNumber> groups) const override {
    for (const GroupNumber group : groups) {
      __builtin_prefetch(&states_[group]);
      __builtin_prefetch(reinterpret_cast<const char*>(&states_[group] + 1) - 1);
    }
  }

 protected:
  MemoryMeter& meter() const { return states_.get_allocator().meter(); }

  MeteredVector<State> states_;
};

class Count final : public WithStates<int64_t> {
 public:
  using WithStates::WithStates;

  void AddGroup() override { states_.push_back(0); }
  void Add(GroupNumber group, const ColumnView&, size_t) override { ++states_[group]; }
  bool Remove(GroupNumber group, const ColumnView&, size_t) override {
    return states_[group]-- > 0;
  }
  bool AppendResult(GroupNumber group, Column& out) const override {
    out.AppendInt(states_[group]);
    return true;
  }

  DataType partial_type() const override { return kInt64Type; }
  bool TakePartial(GroupNumber group, Column& out) override {
    out.AppendInt(std::exchange(states_[group], 0));
    return false;
  }
  bool MergePartial(GroupNumber group, const ColumnView& cells, size_t row) override {
    return MergeCount(states_[group], cells.Int(row));
  }
};

struct Total {
  ExactSum sum;
  int64_t count = 0;
};

// sum and avg.
class Sum final : public WithStates<Total> {
 public:
  Sum(const AggregateCall& call, MemoryMeter& meter)
      : WithStates(meter),
        is_average_(call.function == Function::kAvg),
        scale_(call.argument.type().scale) {}

  void AddGroup() override { states_.emplace_back(); }
  void RemoveGroup(GroupNumber group) override {
    meter().Refund(states_[group].sum.heap_bytes());
    WithStates::RemoveGroup(group);
  }
  void Add(GroupNumber group, const ColumnView& values, size_t row) override {
    Accumulate(states_[group], values, row, 1);
  }
  bool Remove(GroupNumber group, const ColumnView& values, size_t row) override {
    Accumulate(states_[group], values, row, -1);
    return states_[group].count >= 0;
  }

  bool AppendResult(GroupNumber group, Column& out) const override {
    const auto& [sum, count] = states_[group];
    if (count > 0 && out.type().is_decimal()) {
      if (const auto whole = sum.ToInteger()) {
        out.AppendUnscaled(*whole);
        return true;
      }
    } else if (count > 0) {
      if (const auto nearest = sum.ToDouble(is_average_ ? count : 1, scale_)) {
        out.AppendDouble(*nearest);
        return true;
      }
    }
    out.AppendNull();
    return count == 0;
  }

  DataType partial_type() const override { return kBytesType; }
  bool TakePartial(GroupNumber group, Column& out) override {
    const Total total = std::exchange(states_[group], {});
    meter().Refund(total.sum.heap_bytes());
    if (total.count == 0) {
      out.AppendNull();
      return false;
    }
    ByteWriter cell;
    cell.Put(total.count);
    total.sum.Write(cell);
    out.AppendText(cell.Finish().view());
    return false;
  }
  bool MergePartial(GroupNumber group, const ColumnView& cells, size_t row) override {
    Total& total = states_[group];
    ByteReader in(cells.Text(row));
    const size_t held = total.sum.heap_bytes();
    const bool valid = MergeCount(total.count, in.Get<int64_t>()) && total.sum.AddWritten(in);
    Meter(total, held);
    return valid && in.rest().empty();
  }

 private:
  void Accumulate(Total& total, const ColumnView& values, size_t row, int sign) {
    const size_t held = total.sum.heap_bytes();
    if (values.type.kind == TypeKind::kDouble) {
      total.sum.Add(values.Double(row) * sign);
    } else {
      total.sum.Add(sign * (values.type.is_decimal() ? values.DecimalAt(row).unscaled
                                                     : Int128{values.Int(row)}));
    }
    total.count += sign;
    Meter(total, held);
  }
  void Meter(const Total& total, size_t held_before) {
    if (total.sum.heap_bytes() == held_before) return;
    meter().Refund(held_before);
    meter().Charge(total.sum.heap_bytes());
  }

  bool is_average_;
  int scale_;
};

// An aggregate whose state is some of the values themselves, encoded. They are its partial result.
template <typename State>
class OfValues : public WithStates<State> {
 public:
  // For max the order is descending, so that the wanted value is always the first.
  OfValues(const AggregateCall& call, MemoryMeter& meter)
      : WithStates<State>(meter),
        type_(call.argument.type()),
        descending_(call.function == Function::kMax) {}

  DataType partial_type() const override { return type_; }
  bool MergePartial(GroupNumber group, const ColumnView& cells, size_t row) override {
    this->Add(group, cells, row);
    return true;
  }

 protected:
  std::string_view Encode(const ColumnView& values, size_t row, CellWriter& out) const {
    out.Put(values, row, {.descending = descending_});
    return out.bytes();
  }
  // No bytes at all give NULL.
  void Decode(std::string_view cell, Column& out) const {
    if (cell.empty()) return out.AppendNull();
    AppendCell(cell, descending_, out);
  }

 private:
  DataType type_;
  bool descending_;
};

// min and max, when values only arrive.
class BestValue final : public OfValues<MeteredString> {
 public:
  using OfValues::OfValues;

  void AddGroup() override { states_.emplace_back(Metered<char>(meter())); }
  void Add(GroupNumber group, const ColumnView& values, size_t row) override {
    CellWriter bytes;
    const std::string_view value = Encode(values, row, bytes);
    if (states_[group].empty() || value < states_[group]) states_[group] = value;
  }
  bool Remove(GroupNumber, const ColumnView&, size_t) override { return false; }
  bool AppendResult(GroupNumber group, Column& out) const override {
    Decode(states_[group], out);
    return true;
  }
  bool TakePartial(GroupNumber group, Column& out) override {
    AppendResult(group, out);
    states_[group].clear();
    return false;
  }
};

// Keeps every value. By itself it is min or max. With an `inner` aggregate it is DISTINCT: that one
// is given a value when its first copy comes, and loses it when the last goes.
class AllValues final : public OfValues<ValueCounts> {
 public:
  AllValues(const AggregateCall& call, std::unique_ptr<Aggregate> inner, MemoryMeter& meter)
      : OfValues(call, meter), inner_(std::move(inner)) {}

  void AddGroup() override {
    states_.emplace_back(meter());
    if (inner_) inner_->AddGroup();
  }
  void RemoveGroup(GroupNumber group) override {
    OfValues::RemoveGroup(group);
    if (inner_) inner_->RemoveGroup(group);
  }
  void Add(GroupNumber group, const ColumnView& values, size_t row) override {
    CellWriter bytes;
    const uint64_t copies = states_[group].Add(Encode(values, row, bytes));
    if (copies == 1 && inner_) inner_->Add(group, values, row);
  }
  bool Remove(GroupNumber group, const ColumnView& values, size_t row) override {
    CellWriter bytes;
    const std::optional<uint64_t> copies = states_[group].Remove(Encode(values, row, bytes));
    return copies && (*copies > 0 || !inner_ || inner_->Remove(group, values, row));
  }
  bool AppendResult(GroupNumber group, Column& out) const override {
    if (inner_) return inner_->AppendResult(group, out);
    AppendFirst(states_[group], out);
    return true;
  }
  bool TakePartial(GroupNumber group, Column& out) override {
    ValueCounts& values = states_[group];
    AppendFirst(values, out);
    if (!values.empty()) values.EraseFirst();
    return !values.empty();
  }

 private:
  void AppendFirst(const ValueCounts& values, Column& out) const {
    Decode(values.empty() ? std::string_view() : values.first(), out);
  }

  std::unique_ptr<Aggregate> inner_;
};

template <typename Kind, typename... Arguments>
std::unique_ptr<Aggregate> Make(MemoryMeter& meter, Arguments&&... arguments) {
  meter.Charge(sizeof(Kind));
  return std::make_unique<Kind>(std::forward<Arguments>(arguments)..., meter);
}

}  // namespace

std::unique_ptr<Aggregate> Aggregate::For(const AggregateCall& call, Retraction retraction,
                                          MemoryMeter& meter) {
  if (call.function == Function::kMin || call.function == Function::kMax) {
    return retraction == Retraction::kNever ? Make<BestValue>(meter, call)
                                            : Make<AllValues>(meter, call, nullptr);
  }
  std::unique_ptr<Aggregate> plain =
      call.function == Function::kCount ? Make<Count>(meter) : Make<Sum>(meter, call);
  if (!call.distinct) return plain;
  return Make<AllValues>(meter, call, std::move(plain));
}

}  // namespace livegrid::results
