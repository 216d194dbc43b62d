// The evaluator's inner loops, on the best vector instructions that the CPU has. Each reads and
// writes whole groups of eight lanes, so the arrays extend that far, and may set mask bits there.
#pragma once

#include <cstdint>

#include "common/query/expression.h"
#include "common/query/lanes.h"

namespace livegrid::kernels {

struct Inputs {
  const uint64_t* a = nullptr;
  const uint64_t* b = nullptr;
  uint32_t count = 0;
};

void Fill(uint64_t word, uint32_t count, uint64_t* out);

// For the six comparisons.
LaneMask CompareIntegers(Opcode opcode, const Inputs& in);
LaneMask CompareDoubles(Opcode opcode, const Inputs& in);

// For kAdd and kSubtract. Returns the lanes that overflowed.
LaneMask AddIntegers(Opcode opcode, const Inputs& in, uint64_t* out);
// For kAdd, kSubtract, kMultiply and kDivide. Returns the lanes that are not finite.
LaneMask CombineDoubles(Opcode opcode, const Inputs& in, uint64_t* out);
void IntegersToDoubles(const uint64_t* in, uint32_t count, uint64_t* out);

}  // namespace livegrid::kernels
