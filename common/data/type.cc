#include "common/data/type.h"

#include <fmt/core.h>

namespace livegrid {

std::string TypeName(DataType type) {
  switch (type.kind) {
    case TypeKind::kBool:
      return "BOOL";
    case TypeKind::kInt64:
      return "INT64";
    case TypeKind::kDouble:
      return "DOUBLE";
    case TypeKind::kDecimal:
      return fmt::format("DECIMAL({},{})", type.precision, type.scale);
    case TypeKind::kString:
      return "STRING";
    case TypeKind::kBytes:
      return "BYTES";
    case TypeKind::kTimestamp:
      return "TIMESTAMP";
  }
  return "unknown";
}

}  // namespace livegrid
