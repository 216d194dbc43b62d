#pragma once

#include <span>
#include <string>

#include "common/query/expression.h"

namespace livegrid {

// The program as SQL, for people to read: cut short if it is long. `columns` names what it reads.
std::string ExpressionText(const Expression& expression, std::span<const std::string> columns);

// "1, 2, 3", and past a few values how many more there are.
std::string ValuesText(const ColumnView& values);

}  // namespace livegrid
