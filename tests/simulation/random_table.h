#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "common/data/schema.h"
#include "tests/simulation/dice.h"
#include "tests/simulation/random_expressions.h"
#include "tests/simulation/random_query.h"
#include "tests/simulation/twin.h"

namespace livegrid::test {

struct TwinWrite {
  std::string sql;
  // Scripts for the reference, each applied wholly or not at all. The write fails if any does.
  std::vector<std::string> atoms;
};

// A table of random columns, and random statements about it.
class RandomTable {
 public:
  // Each column has about `spread` common values.
  RandomTable(std::string name, int spread, Dice& dice);

  const std::string& name() const { return schema_.name; }

  TwinWrite Create() const;
  TwinWrite Fill(int rows);
  TwinWrite AnyWrite();
  TwinQuery Query(const QueryForm& form) { return RandomQuery(schema_, spread_, form, dice_); }

 private:
  // A literal for each PARTITION BY column. Where it is optional, empty means any.
  using PartitionValue = std::vector<Twin>;

  void ChooseKey();
  std::string Names(const std::vector<ColumnIndex>& columns) const;
  RandomExpressions Expressions(bool arithmetic);
  Twin ValueFor(ColumnIndex column);
  PartitionValue AnyPartitionValue();
  Twin WriteCondition(const PartitionValue& within);
  std::string ReferenceInsert(bool upsert, const std::vector<ColumnIndex>& columns,
                              const std::vector<Twin>& row) const;

  TwinWrite Insert(bool upsert, int rows, const PartitionValue& within);
  TwinWrite Update(const PartitionValue& within);
  TwinWrite Delete(const PartitionValue& within);
  TwinWrite Statement(const PartitionValue& within);
  TwinWrite Transaction();

  Schema schema_;
  std::vector<ColumnIndex> others_;  // The user's columns that are not in the key.
  int spread_;
  Dice& dice_;
};

}  // namespace livegrid::test
