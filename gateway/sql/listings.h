#pragma once

#include "common/api/gateway_api.h"
#include "gateway/access/rights.h"

namespace livegrid::gateway {

// The rows of SHOW TABLES: the tables that `rights` may name.
StatementResult ShowTables(const Catalogue& catalogue, const Rights& rights);

// The rows of DESCRIBE.
StatementResult DescribeTable(const Schema& table);

}  // namespace livegrid::gateway
