// What each computing opcode does to a tile. Only `valid` lanes, those where no operand is NULL,
// need an answer. Cells are written to `out`, which has room for a whole tile.
#pragma once

#include <cstdint>

#include "common/query/expression.h"
#include "common/query/lanes.h"

namespace livegrid::operations {

struct Tile {
  uint32_t count = 0;
  LaneMask valid;
};

// Returns the lanes where the comparison holds.
LaneMask Compare(Opcode opcode, const ColumnView& a, const ColumnView& b, const Tile& tile);

// These return the lanes that faulted.
LaneMask Cast(const ColumnView& a, DataType to, const Tile& tile, uint64_t* out);
LaneMask Negate(const ColumnView& a, const Tile& tile, uint64_t* out);
LaneMask Arithmetic(Opcode opcode, const ColumnView& a, const ColumnView& b, const Tile& tile,
                    uint64_t* out);

}  // namespace livegrid::operations
