#pragma once

#include <cstdint>

namespace livegrid::cli {

enum class Format : uint8_t { kTable, kCsv, kJsonl };

}  // namespace livegrid::cli
