// Expressions written twice: for Livegrid, and for the ReferenceDatabase by the rules of
// docs/sql.md.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "common/data/schema.h"
#include "tests/simulation/dice.h"

namespace livegrid::test {

struct Twin {
  DataType type;
  std::string sql;
  std::string reference;
  std::string faults = "0";  // For the reference: whether a fault has made the value NULL.
  bool is_constant = false;
  bool is_literal = false;
};

// One spelling of each, with commas between.
std::string List(const std::vector<Twin>& values, std::string Twin::* text);

Twin ColumnTwin(const ColumnSpec& column);
Twin NullTwin(DataType type);
// A value that fits `type`. Most are among `spread` ordinary ones, so that they meet; the rest are
// extreme. Equal values have the same `reference`.
Twin RandomLiteral(DataType type, int spread, Dice& dice);

Twin Negate(const Twin& a);
Twin Arithmetic(const Twin& a, char op, const Twin& b);
Twin Comparison(const Twin& a, std::string_view op, const Twin& b);
Twin Logic(const Twin& a, std::string_view op, const Twin& b);
Twin Not(const Twin& a);
Twin IsNullTest(const Twin& a, bool negated);
Twin Between(const Twin& a, const Twin& low, const Twin& high, bool negated);
Twin In(const Twin& a, const std::vector<Twin>& items, bool negated);
// A computed value as a column of `type` stores it.
Twin Stored(const Twin& a, DataType type);

}  // namespace livegrid::test
