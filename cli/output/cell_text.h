// What AppendValueText and AppendValueJson give for a cell's value, without copying it into one.
#pragma once

#include <string>

#include "common/data/deltas.h"

namespace livegrid::cli {

using Cell = Deltas::Cell;

// The cell is numeric and not NULL.
void AppendCellNumber(const Cell& cell, std::string& out);
void AppendCellJson(const Cell& cell, std::string& out);

}  // namespace livegrid::cli
