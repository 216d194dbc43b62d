#include "common/query/evaluator.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "common/base/limits.h"
#include "common/query/functions/call.h"
#include "common/query/functions/function.h"
#include "common/query/functions/native_call.h"
#include "common/query/kernels.h"
#include "common/query/operations.h"

namespace livegrid {
namespace {

bool IsCall(const Instruction& step) {
  return step.opcode == Opcode::kCall || step.opcode == Opcode::kNative;
}

// One run of a program on one tile.
class TileRun {
 public:
  TileRun(std::span<Operand> operands, uint64_t* scratch, uint32_t count)
      : operands_(operands), scratch_(scratch), count_(count), all_(LaneMask::First(count)) {}

  void Step(const Shape& shape, size_t term, Lanes members, std::span<const ColumnView> table,
            Lanes rows, CallMemory& memory) {
    const Instruction& step = shape.code()[term];
    Operand& result = operands_[term];
    switch (step.opcode) {
      case Opcode::kColumn:
        Load(table[step.a], rows, result);
        break;
      case Opcode::kConstant:
        Load(shape.constant(step.a), members, result);
        break;
      case Opcode::kCast:
      case Opcode::kNegate:
      case Opcode::kAdd:
      case Opcode::kSubtract:
      case Opcode::kMultiply:
      case Opcode::kDivide:
      case Opcode::kRemainder:
        Compute(step, result);
        break;
      case Opcode::kEqual:
      case Opcode::kNotEqual:
      case Opcode::kLess:
      case Opcode::kLessEqual:
      case Opcode::kGreater:
      case Opcode::kGreaterEqual:
        Compare(step, result);
        break;
      case Opcode::kAnd:
      case Opcode::kOr:
      case Opcode::kNot:
      case Opcode::kIsNull:
        Logic(step, result);
        break;
      case Opcode::kIn:
        In(step, shape, members, result);
        break;
      case Opcode::kMatch:
        Match(step, shape, members, result);
        break;
      case Opcode::kCall:
      case Opcode::kNative:
        Invoke(shape, term, memory);
        break;
      case Opcode::kArguments:
        break;
    }
  }

 private:
  void Load(const ColumnView& source, Lanes lanes, Operand& result) {
    result.cells = source;
    result.cells.nulls = nullptr;
    result.cells.words = LoadWords(source, lanes);
    result.nulls = result.faults = {};
    if (source.nulls != nullptr) {
      for (uint32_t i = 0; i < count_; ++i) result.nulls.Set(i, source.nulls[lanes[i]] != 0);
    }
    if (source.type.kind == TypeKind::kBool) {
      result.truth = {};
      for (uint32_t i = 0; i < count_; ++i) result.truth.Set(i, result.cells.words[i] != 0);
    }
  }

  void Logic(const Instruction& step, Operand& result) {
    const Operand& a = operands_[step.a];
    const Operand& b = operands_[step.arity() == 2 ? step.b : step.a];
    LaneMask falsity;
    if (step.opcode == Opcode::kAnd) {
      result.truth = a.truth & b.truth;
      falsity = Falsity(a) | Falsity(b);
    } else if (step.opcode == Opcode::kOr) {
      result.truth = a.truth | b.truth;
      falsity = Falsity(a) & Falsity(b);
    } else if (step.opcode == Opcode::kNot) {
      result.truth = Falsity(a);
      falsity = a.truth;
    } else {
      result.truth = a.nulls;
      falsity = ~a.nulls;
    }
    result.cells = {.type = kBoolType};
    result.nulls = all_ & ~(result.truth | falsity);
    result.faults = a.faults | b.faults;
    if (result.faults.Any()) [[unlikely]] {
      result.faults = result.faults & ~Excused(step.opcode, a, b);
    }
  }

  void In(const Instruction& step, const Shape& shape, Lanes members, Operand& result) {
    const operations::Tile tile = Begin(step, result);
    std::array<const ValueSet*, kTileLanes> sets;
    for (uint32_t i = 0; i < count_; ++i) sets[i] = &shape.set(step.b, members[i]);
    result.truth = ValueSet::Contain({sets.data(), count_}, CellsOf(step.a), tile.valid);
  }

  void Match(const Instruction& step, const Shape& shape, Lanes members, Operand& result) {
    const operations::Tile tile = Begin(step, result);
    const ColumnView& a = operands_[step.a].cells;
    result.truth = {};
    tile.valid.ForEach([&](uint32_t lane) {
      result.truth.Set(lane, shape.pattern(step.b, members[lane]).Matches(a.Text(lane)));
    });
  }

  void Invoke(const Shape& shape, size_t term, CallMemory& memory) {
    const std::span<const Instruction> code = shape.code();
    const Instruction& step = code[term];
    ListArguments(code, step, memory.arguments);
    for (const Term argument : memory.arguments) CellsOf(argument);
    if (memory.blames.size() <= term) memory.blames.resize(code.size());
    Operand& result = operands_[term];
    result.cells = {.type = step.type};
    Call call(code.first(term), operands_, memory, count_,
              {result, Allocate(step.type), step.type.is_text() ? &NextHeap(memory) : nullptr,
               memory.blames[term]});
    if (step.opcode == Opcode::kNative) {
      RunNative(shape.natives()->all()[step.b], call);
    } else {
      Functions()[step.b].run(call);
    }
    call.Finish();
  }

  void Compare(const Instruction& step, Operand& result) {
    const operations::Tile tile = Begin(step, result);
    result.truth =
        tile.valid & operations::Compare(step.opcode, CellsOf(step.a), CellsOf(step.b), tile);
  }

  void Compute(const Instruction& step, Operand& result) {
    const operations::Tile tile = Begin(step, result);
    uint64_t* out = Allocate(step.type);
    result.cells.words = out;
    const ColumnView& a = operands_[step.a].cells;
    LaneMask faults;
    if (step.opcode == Opcode::kCast) {
      faults = operations::Cast(a, step.type, tile, out);
    } else if (step.opcode == Opcode::kNegate) {
      faults = operations::Negate(a, tile, out);
    } else {
      faults = operations::Arithmetic(step.opcode, a, operands_[step.b].cells, tile, out);
    }
    faults = faults & tile.valid;
    result.nulls = result.nulls | faults;
    result.faults = result.faults | faults;
  }

  LaneMask Falsity(const Operand& operand) const { return all_ & ~(operand.truth | operand.nulls); }

  // A fault is none where the other operand decides, so `b <> 0 AND a / b > 1` is safe in a write,
  // and none where the question is whether there was one.
  LaneMask Excused(Opcode opcode, const Operand& a, const Operand& b) const {
    if (opcode == Opcode::kAnd) return (Falsity(a) & ~a.faults) | (Falsity(b) & ~b.faults);
    if (opcode == Opcode::kOr) return (a.truth & ~a.faults) | (b.truth & ~b.faults);
    return opcode == Opcode::kIsNull ? all_ : LaneMask();
  }

  Column& NextHeap(CallMemory& memory) {
    if (heaps_ == memory.texts.size()) memory.texts.emplace_back(kBytesType);
    Column& heap = memory.texts[heaps_++];
    const bool unusually_large = heap.bytes() > limits::kMiB;
    heap.Clear();
    if (unusually_large) heap.ShrinkToFit();
    return heap;
  }

  // Small tiles are packed, so that they touch few cache lines.
  uint64_t* Allocate(DataType type) {
    return std::exchange(scratch_, scratch_ + (PaddedSize(count_) * type.width()));
  }

  const uint64_t* LoadWords(const ColumnView& source, Lanes lanes) {
    const size_t width = source.type.width();
    const bool consecutive = lanes.rows == nullptr && lanes.step == 1;
    if (consecutive && lanes.first + PaddedSize(count_) <= source.size) {
      return source.words + (lanes.first * width);
    }
    uint64_t* out = Allocate(source.type);
    if (width == 2) {
      for (uint32_t i = 0; i < count_; ++i) {
        std::copy_n(source.words + (lanes[i] * width), 2, out + (i * width));
      }
    } else if (lanes.rows != nullptr) {
      for (uint32_t i = 0; i < count_; ++i) out[i] = source.words[lanes.rows[i]];
    } else if (consecutive) {
      std::copy_n(source.words + lanes.first, count_, out);
    } else {
      kernels::Fill(source.words[lanes.first], count_, out);
    }
    return out;
  }

  // A computed BOOL has no cells until something compares it.
  const ColumnView& CellsOf(Term term) {
    Operand& operand = operands_[term];
    if (operand.cells.words == nullptr) {
      uint64_t* out = Allocate(kBoolType);
      for (uint32_t i = 0; i < count_; ++i) out[i] = operand.truth.Test(i) ? 1 : 0;
      operand.cells.words = out;
    }
    return operand.cells;
  }

  // Starts a result that is NULL wherever an operand is.
  operations::Tile Begin(const Instruction& step, Operand& result) const {
    const Operand& a = operands_[step.a];
    const Operand& b = operands_[step.arity() == 2 ? step.b : step.a];
    result.cells = {.type = step.type};
    result.nulls = a.nulls | b.nulls;
    result.faults = a.faults | b.faults;
    return {count_, all_ & ~result.nulls};
  }

  std::span<Operand> operands_;
  uint64_t* scratch_;
  uint32_t count_;
  LaneMask all_;
  size_t heaps_ = 0;
};

}  // namespace

Shape::Shape(const Expression& first)
    : code_(first.code),
      sets_(first.sets.size()),
      patterns_(first.patterns.size()),
      natives_(first.natives) {
  constants_.resize(first.constants.size(), Column(kInt64Type));
  for (const Instruction& step : code_) {
    if (step.opcode == Opcode::kConstant) constants_[step.a] = Column(step.type);
    scratch_words_ += size_t{kTileLanes} * step.type.width();
  }
  Add(first);
}

uint32_t Shape::Add(const Expression& expression) {
  for (size_t i = 0; i < constants_.size(); ++i) constants_[i].AppendValue(expression.constants[i]);
  for (size_t i = 0; i < sets_.size(); ++i) sets_[i].push_back(expression.sets[i]);
  for (size_t i = 0; i < patterns_.size(); ++i) patterns_[i].push_back(expression.patterns[i]);
  return size_++;
}

void Shape::SwapRemove(uint32_t member) {
  for (Column& constant : constants_) constant.SwapRemove(member);
  const auto remove = [&](auto& by_member) {
    std::swap(by_member[member], by_member.back());
    by_member.pop_back();
  };
  std::ranges::for_each(sets_, remove);
  std::ranges::for_each(patterns_, remove);
  --size_;
}

Expression Shape::Member(uint32_t member) const {
  Expression expression{.code = code_, .natives = natives_};
  expression.constants.reserve(constants_.size());
  for (const Column& column : constants_) expression.constants.push_back(column.view().Get(member));
  for (const auto& by_member : sets_) expression.sets.push_back(by_member[member]);
  for (const auto& by_member : patterns_) expression.patterns.push_back(by_member[member]);
  return expression;
}

Evaluator::Evaluator() : calls_(std::make_unique<CallMemory>()) {}
Evaluator::Evaluator(Evaluator&&) noexcept = default;
Evaluator& Evaluator::operator=(Evaluator&&) noexcept = default;
Evaluator::~Evaluator() = default;

const Operand& Evaluator::Run(const Shape& shape, Lanes members, std::span<const ColumnView> table,
                              Lanes rows, uint32_t count) {
  const size_t steps = shape.code().size();
  if (operands_.size() < steps) operands_.resize(steps);
  if (scratch_.size() < shape.scratch_words()) scratch_.resize(shape.scratch_words());
  calls_->causes.clear();
  TileRun run(operands_, scratch_.data(), count);
  for (size_t i = 0; i < steps; ++i) run.Step(shape, i, members, table, rows, *calls_);
  return operands_[steps - 1];
}

Evaluator::Truths Evaluator::Test(const Shape& shape, Lanes members,
                                  std::span<const ColumnView> before,
                                  std::span<const ColumnView> after, Lanes rows, uint32_t count) {
  const std::span<const Instruction> code = shape.code();
  if (operands_.size() < code.size()) operands_.resize(code.size());
  if (differs_.size() < code.size()) differs_.resize(code.size());
  if (scratch_.size() < 2 * shape.scratch_words()) scratch_.resize(2 * shape.scratch_words());
  calls_->causes.clear();
  TileRun run(operands_, scratch_.data(), count);
  for (size_t i = 0; i < code.size(); ++i) run.Step(shape, i, members, after, rows, *calls_);
  const Operand& result = operands_[code.size() - 1];
  Truths truths{.after = result.truth, .faults = result.faults};

  bool text_differs = false;  // How much text a call may make follows the text columns before it.
  for (size_t i = 0; i < code.size(); ++i) {
    const Instruction& step = code[i];
    const int arity = step.arity();
    bool differs = (arity >= 1 && differs_[step.a] != 0) || (arity == 2 && differs_[step.b] != 0);
    if (step.opcode == Opcode::kColumn) {
      differs = before[step.a].words != after[step.a].words;
      text_differs |= differs && step.type.is_text();
    } else if (IsCall(step) && step.type.is_text()) {
      differs |= text_differs;
    }
    differs_[i] = differs ? 1 : 0;
    if (differs) run.Step(shape, i, members, before, rows, *calls_);
  }
  truths.before = result.truth;
  return truths;
}

void Evaluator::Compute(const Shape& shape, std::span<const ColumnView> table, uint32_t first,
                        uint32_t count, Column& out, std::vector<uint32_t>* faulted) {
  for (uint32_t done = 0; done < count; done += kTileLanes) {
    const uint32_t lanes = std::min(kTileLanes, count - done);
    const Operand& result = Run(shape, Lanes::Repeat(0), table, Lanes::From(first + done), lanes);
    for (uint32_t lane = 0; lane < lanes; ++lane) result.AppendTo(out, lane);
    if (faulted == nullptr) continue;
    result.faults.ForEach([&](uint32_t lane) { faulted->push_back(first + done + lane); });
  }
}

Term Evaluator::FaultOrigin(const Shape& shape, uint32_t lane) const {
  auto term = static_cast<Term>(shape.code().size() - 1);
  while (true) {
    const Instruction& step = shape.code()[term];
    if (IsCall(step)) {
      const Blame& blame = calls_->blames[term][lane];
      if (!blame.cause.empty()) return term;
      term = blame.argument;
    } else if (step.arity() >= 1 && operands_[step.a].faults.Test(lane)) {
      term = step.a;
    } else if (step.arity() == 2 && operands_[step.b].faults.Test(lane)) {
      term = step.b;
    } else {
      return term;
    }
  }
}

std::string_view Evaluator::FaultCause(const Shape& shape, uint32_t lane) const {
  const Term origin = FaultOrigin(shape, lane);
  const Instruction* step = &shape.code()[origin];
  if (IsCall(*step)) return calls_->blames[origin][lane].cause;
  if (step->opcode == Opcode::kDivide || step->opcode == Opcode::kRemainder) {
    const ColumnView& divisor = operands_[step->b].cells;
    if (divisor.type.is_decimal() ? divisor.DecimalAt(lane).unscaled == 0
                                  : divisor.Int(lane) == 0) {
      return "division by zero";
    }
  }
  if (step->opcode == Opcode::kCast && step->type.kind == TypeKind::kInt64) {
    const ColumnView& number = operands_[step->a].cells;
    if (number.type.is_decimal()
            ? number.DecimalAt(lane).unscaled % kPowersOfTen[number.type.scale] != 0
            : number.Double(lane) != std::trunc(number.Double(lane))) {
      return "a fraction where an INT64 is needed";
    }
  }
  return "overflow";
}

absl::StatusOr<Value> EvaluateConstant(const Expression& expression, Term* at_fault) {
  const Shape shape(expression);
  Evaluator evaluator;
  const Operand& result = evaluator.Run(shape, Lanes::Repeat(0), {}, Lanes::From(0), 1);
  if (result.faults.Test(0)) {
    if (at_fault != nullptr) *at_fault = evaluator.FaultOrigin(shape, 0);
    return OutOfRange("{}", evaluator.FaultCause(shape, 0));
  }
  Column value(expression.type());
  result.AppendTo(value, 0);
  return value.view().Get(0);
}

}  // namespace livegrid
