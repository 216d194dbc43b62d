// Functions that give one of their arguments. A fault in an argument that they had no need to look
// at is none of theirs.
#include <vector>

#include "common/query/functions/call.h"
#include "common/query/functions/function.h"
#include "common/query/operations.h"

namespace livegrid {
namespace {

// The arguments are each condition and its result, and then the ELSE.
void Case(Call& call) {
  LaneMask open = call.lanes();
  for (size_t i = 0; i + 1 < call.size(); i += 2) {
    call.Consult(i, open);
    call.Pass(i + 1, open & call.argument(i).truth);
    open = open & ~call.argument(i).truth;
  }
  call.Pass(call.size() - 1, open);
}

void Coalesce(Call& call) {
  LaneMask open = call.lanes();
  for (size_t i = 0; i < call.size(); ++i) {
    call.Pass(i, open);
    open = open & call.argument(i).nulls;
  }
}

// Those of `lanes` in which neither argument is NULL and the comparison holds.
LaneMask Where(const Call& call, size_t left, Opcode opcode, size_t right, const LaneMask& lanes) {
  const Operand& a = call.argument(left);
  const Operand& b = call.argument(right);
  const operations::Tile tile{call.count(), lanes & ~(a.nulls | b.nulls)};
  return tile.valid & operations::Compare(opcode, a.cells, b.cells, tile);
}

void NullIf(Call& call) {
  call.Strict();
  call.Pass(0, call.lanes() & ~Where(call, 0, Opcode::kEqual, 1, call.lanes()));
}

// Leaves NULLs out.
template <Opcode kBeats>
void Extreme(Call& call) {
  call.Strict();
  struct Leader {
    size_t argument;
    LaneMask lanes;
  };
  std::vector<Leader> leaders;
  LaneMask open = call.lanes();
  for (size_t i = 0; i < call.size(); ++i) {
    LaneMask won = open & ~call.argument(i).nulls;
    open = open & ~won;
    for (Leader& leader : leaders) {
      const LaneMask lost = Where(call, i, kBeats, leader.argument, leader.lanes);
      leader.lanes = leader.lanes & ~lost;
      won = won | lost;
    }
    leaders.push_back({i, won});
    std::erase_if(leaders, [](const Leader& leader) { return !leader.lanes.Any(); });
  }
  for (const Leader& leader : leaders) call.Pass(leader.argument, leader.lanes);
}

}  // namespace

std::vector<Function> ChoiceFunctions() {
  using enum Function::Typing;
  return {
      {"CASE", Case, kOperator},
      {"coalesce", Coalesce, kCommon},
      {"nullif", NullIf, kPair},
      {"least", Extreme<Opcode::kLess>, kCommon},
      {"greatest", Extreme<Opcode::kGreater>, kCommon},
  };
}

}  // namespace livegrid
