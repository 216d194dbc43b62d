// Statements after binding: names resolved, types checked, expressions compiled.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "common/data/column.h"
#include "common/data/schema.h"
#include "common/data/write_batch.h"
#include "common/query/expression.h"

namespace livegrid {

struct SelectPlan {
  struct Output {
    std::string name;  // Unique within the query, so that a row can be a JSON object.
    Expression expression;
  };

  SchemaPtr table;
  std::vector<Output> outputs;
  Expression condition;  // BOOL; the constant TRUE if there is no WHERE.
};

struct InsertPlan {
  SchemaPtr table;
  OperationKind kind = OperationKind::kAdd;  // Or kUpsert.
  std::vector<ColumnIndex> columns;          // The key among them.
  std::vector<Column> rows;                  // One for each of `columns`, of its type.
};

// An UPDATE or a DELETE. The node evaluates it, on the rows as they are then.
struct MutationPlan {
  struct Assignment {
    ColumnIndex column = 0;  // Not part of the key.
    Expression value;        // Of exactly the column's type; reads the old row.
  };

  SchemaPtr table;
  std::vector<Assignment> assignments;  // None for a DELETE.
  Expression condition;
};

struct WritePlan {
  std::vector<std::variant<InsertPlan, MutationPlan>> writes;
  bool transaction = false;  // BEGIN ... COMMIT. Otherwise there is exactly one write.
};

struct CreateTablePlan {
  Schema schema;  // Valid, and without an id. Whether the name is free is not yet known.
  bool if_not_exists = false;
};

struct DropTablePlan {
  std::string name;  // Whether it exists is not yet known.
  bool if_exists = false;
};

struct ShowTablesPlan {};

struct DescribePlan {
  SchemaPtr table;
};

using Plan = std::variant<SelectPlan, WritePlan, CreateTablePlan, DropTablePlan, ShowTablesPlan,
                          DescribePlan>;

}  // namespace livegrid
