// AND and OR of what conditions require. Either may forget a requirement, to stay small.
#pragma once

#include <vector>

#include "common/query/index/anchors.h"

namespace livegrid {

using Branches = std::vector<Anchors::Branch>;

// What every row satisfies.
inline Branches Anything() { return Branches(1); }

Branches Intersect(std::vector<Branches> parts);
Branches Unite(std::vector<Branches> parts);

}  // namespace livegrid
