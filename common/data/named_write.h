// Writes spelt with column names and single values, for callers who prefer ease to speed.
#pragma once

#include <string>
#include <vector>

#include "common/base/ids.h"
#include "common/base/status.h"
#include "common/data/schema.h"
#include "common/data/value.h"
#include "common/data/write_batch.h"

namespace livegrid {

struct NamedValue {
  std::string column;
  Value value;
};

struct NamedOperation {
  OperationKind kind = OperationKind::kUpsert;
  std::string table;
  std::vector<NamedValue> row;  // The key, and the columns to set.
  Sequence required_version = kAnyVersion;
};

// Adds `operation`, whose table is `schema`, with each value converted to its column's type.
// `joined` puts it in the transaction of the operation before. An error leaves `batch` as it was.
absl::Status AddNamedOperation(const NamedOperation& operation, const Schema& schema, bool joined,
                               WriteBatchBuilder& batch);

}  // namespace livegrid
