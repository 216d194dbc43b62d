#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "common/data/value.h"

struct sqlite3;

namespace livegrid::test {

// A result as lines, one for each row.
using Rows = std::vector<std::string>;

// The line that the reference gives for the same values.
std::string RowText(std::span<const Value> row);

// SQLite, holding a BOOL or a TIMESTAMP as an integer and a DECIMAL as text. Where Livegrid is
// meant to differ, these functions give its answer a row at a time, with NULL for a fault:
//
//   whole(x), finite(x)      x, unless integer or floating-point arithmetic overflowed
//   nearest(x), fmod(x, y)   a number or its text as a double; the remainder of doubles
//   decimal(op, x, y)        exact arithmetic to 38 digits
//   compare(x, y)            exactly; negative, zero or positive
//   compare_constant(x, y)   a decimal and a DOUBLE constant, exactly if the scale holds it;
//   to_int(x), to_decimal(x, precision, scale)   as a column stores a computed number;
//   exact_sum(x)             the aggregate, of integers or decimals;
//   refuse()                 fails the statement.
//
// The collation `number` orders decimals.
class ReferenceDatabase {
 public:
  ReferenceDatabase();

  // Applies all of the statements or, if a constraint or refuse() stops one, none. Returns how many
  // rows they wrote.
  std::optional<uint64_t> Apply(const std::string& statements);
  // Sorted as text, unless they are to stay in the query's order.
  Rows Query(const std::string& select, bool in_order = false);

 private:
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> database_;
};

}  // namespace livegrid::test
