// Which vector instructions this process uses: the best that the CPU has, or with LG_PORTABLE=true
// in its environment only those that every CPU of the architecture has.
#pragma once

#include <string_view>

namespace livegrid::kernels {

// Reads the environment. The kernels call it before main; returns whether it set the limit.
bool LimitInstructionSet();

// What the kernels are running on, by Highway's name for it, such as "AVX2".
std::string_view InstructionSet();

}  // namespace livegrid::kernels
