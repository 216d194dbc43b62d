#pragma once

#include <cstdint>

#include "common/data/schema.h"
#include "tests/simulation/dice.h"
#include "tests/simulation/twin.h"

namespace livegrid::test {

DataType RandomType(Dice& dice);

// Well-typed expressions over one table. The seed decides their form and `values` their literals,
// so one seed gives queries that differ only in their constants.
class RandomExpressions {
 public:
  struct Options {
    int spread = 0;          // Of the literals.
    bool arithmetic = true;  // Without it nothing can fault.
  };

  RandomExpressions(const Schema& table, Options options, uint64_t seed, Dice& values)
      : table_(table), options_(options), form_(seed), values_(values) {}

  Twin Condition(int depth);
  // A value that can be compared with one of `type`, or stored in its place.
  Twin Like(DataType type, int depth);
  // A value of the type of some column.
  Twin Any(int depth);
  // Equalities and lists on the key columns, which can be answered without a scan.
  Twin KeyLookup();

 private:
  const ColumnSpec& AnyColumn();
  Twin Literal(DataType type);
  Twin Operand(DataType type, int depth);
  Twin Computation(DataType type, int depth);
  Twin Test(int depth);

  const Schema& table_;
  Options options_;
  Dice form_;
  Dice& values_;
};

}  // namespace livegrid::test
