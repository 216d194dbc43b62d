#pragma once

#include <cstdint>

#include "common/data/column.h"
#include "common/query/lanes.h"

namespace livegrid {

// The result of one instruction on one tile. Lanes past the tile's count hold nothing of meaning.
struct Operand {
  ColumnView cells;  // Unless the type is BOOL. Its `nulls` is unused; NULL lanes hold any cell.
  LaneMask truth;    // If the type is BOOL: the lanes that are TRUE, so never a NULL one.
  LaneMask nulls;
  LaneMask faults;  // The lanes whose result follows from an overflow, a zero divisor or the like.

  void AppendTo(Column& out, uint32_t lane) const {
    if (nulls.Test(lane)) {
      out.AppendNull();
    } else if (cells.type.kind == TypeKind::kBool) {
      out.AppendInt(truth.Test(lane) ? 1 : 0);
    } else if (cells.type.kind == TypeKind::kDouble) {
      out.AppendDouble(cells.Double(lane));
    } else {
      out.Append(cells, lane);
    }
  }
};

}  // namespace livegrid
