#pragma once

#include <cstdint>
#include <string>

#include "common/data/schema.h"
#include "tests/simulation/dice.h"

namespace livegrid::test {

struct TwinQuery {
  std::string sql;
  std::string reference;           // With ties in its order broken by the key.
  std::string reference_with_key;  // The key columns come first.
  std::string reference_total;     // Counts the rows without the window, if there is one.
  bool is_ordered = false;
};

// Seeds. Queries of one form differ only in the constants of their conditions and windows, and a
// query can be modified into any other that differs only in `condition`.
struct QueryForm {
  static QueryForm Any(Dice& dice) { return {dice.Bits(), dice.Bits(), dice.Bits()}; }

  uint64_t select = 0;
  uint64_t select_constants = 0;
  uint64_t condition = 0;
};

// Plain rows, a top-N, groups, or a top-N of groups. Literals are among `spread` common values.
TwinQuery RandomQuery(const Schema& table, int spread, const QueryForm& form, Dice& dice);

}  // namespace livegrid::test
