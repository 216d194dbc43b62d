#include "common/query/functions/call.h"

#include <algorithm>
#include <cmath>

#include "common/base/limits.h"

namespace livegrid {

Fault TextTooLong() {
  static const std::string kCause = fmt::format(
      "computed text over the limit of {} KiB more than twice its columns, or {} MiB in all",
      limits::kComputedTextBytes / limits::kKiB, limits::kRowBytes / limits::kMiB);
  return {kCause};
}

Call::Call(std::span<const Instruction> earlier, std::span<const Operand> operands,
           CallMemory& memory, uint32_t count, Output out)
    : earlier_(earlier),
      operands_(operands),
      memory_(memory),
      count_(count),
      lanes_(LaneMask::First(count)),
      out_(out) {
  out_.result.truth = out_.result.faults = {};
}

LaneMask Call::Strict() {
  LaneMask valid = lanes_;
  for (size_t i = 0; i < size(); ++i) {
    Consult(i, lanes_);
    valid = valid & ~argument(i).nulls;
  }
  return valid;
}

void Call::Consult(size_t index, const LaneMask& lanes) {
  (argument(index).faults & lanes).ForEach([&](uint32_t lane) {
    Accuse(lane, {.argument = memory_.arguments[index]});
  });
}

void Call::Pass(size_t index, const LaneMask& lanes) {
  Consult(index, lanes);
  const Operand& source = argument(index);
  const LaneMask valid = lanes & ~source.nulls;
  if (type().is_text()) {
    valid.ForEach([&](uint32_t lane) { Put(lane, source.cells.Text(lane)); });
    return;
  }
  const size_t width = type().width();
  valid.ForEach([&](uint32_t lane) {
    std::copy_n(source.cells.words + (lane * width), width, out_.words + (lane * width));
  });
  given_ = given_ | valid;
  if (type() == kBoolType) out_.result.truth = out_.result.truth | (valid & source.truth);
}

void Call::Put(uint32_t lane, bool value) {
  out_.result.truth.Set(lane, value);
  PutWord(lane, value ? 1 : 0);
}

void Call::Put(uint32_t lane, double value) {
  if (!std::isfinite(value)) return Put(lane, kOverflow);
  PutWord(lane, std::bit_cast<uint64_t>(value + 0.0));
}

void Call::Put(uint32_t lane, Decimal value) {
  const std::optional<Decimal> scaled = Rescale(value, type().scale);
  if (!scaled || !FitsPrecision(scaled->unscaled, type().precision)) return Put(lane, kOverflow);
  std::memcpy(out_.words + (size_t{2} * lane), &scaled->unscaled, sizeof scaled->unscaled);
  given_.Set(lane);
}

// Long text may come from the data, but a query cannot make it out of nothing.
size_t Call::TextLimit(uint32_t lane) const {
  size_t limit = limits::kComputedTextBytes;
  for (size_t term = 0; term < earlier_.size(); ++term) {
    if (earlier_[term].opcode == Opcode::kColumn && earlier_[term].type.is_text()) {
      limit += 2 * operands_[term].cells.Text(lane).size();
    }
  }
  return std::min(limit, limits::kRowBytes);
}

void Call::Put(uint32_t lane, std::string_view value) {
  if (value.size() > limits::kComputedTextBytes && value.size() > TextLimit(lane)) {
    return Put(lane, TextTooLong());
  }
  out_.text->AppendText(value);
  PutWord(lane, out_.text->view().words[out_.text->size() - 1]);
}

void Call::Fail(uint32_t lane, std::string cause) {
  std::list<std::string>& causes = memory_.causes;
  if (causes.empty() || causes.back() != cause) causes.push_back(std::move(cause));
  Accuse(lane, {.cause = causes.back()});
}

void Call::Accuse(uint32_t lane, Blame blame) {
  if (out_.result.faults.Test(lane)) return;
  out_.result.faults.Set(lane);
  out_.blames.resize(kTileLanes);
  out_.blames[lane] = blame;
}

void Call::Finish() {
  Operand& result = out_.result;
  result.nulls = lanes_ & ~given_;
  result.cells.words = out_.words;
  if (out_.text == nullptr) return;
  result.cells.heap = out_.text->view().heap;
  result.cells.heap_size = out_.text->view().heap_size;
}

}  // namespace livegrid
