#include "common/query/sql/ast.h"

namespace livegrid::sql {

bool Expressions::IsNow(const Node& node) const {
  return node.kind == NodeKind::kCall && node.operands == 0 &&
         SameName(names[node.name].column.text, "now");
}

std::vector<uint32_t> Expressions::Starts(Expr expr) const {
  std::vector<uint32_t> starts;
  starts.reserve(expr.size());
  for (uint32_t i = expr.first; i < expr.end; ++i) {
    uint32_t start = i;
    for (uint32_t k = 0; k < nodes[i].operands; ++k) start = starts[start - 1 - expr.first];
    starts.push_back(start);
  }
  return starts;
}

}  // namespace livegrid::sql
