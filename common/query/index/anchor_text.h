#pragma once

#include <span>
#include <string>
#include <vector>

#include "common/query/expression.h"

namespace livegrid {

// What an index files `condition` under, for people to read: a line for each branch, or one that
// says why there are none. `columns` names the table's.
std::vector<std::string> DescribeAnchors(const Expression& condition,
                                         std::span<const std::string> columns);

}  // namespace livegrid
