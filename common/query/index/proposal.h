#pragma once

#include <cstdint>

#include "common/query/index/match.h"

namespace livegrid {

// A changed row that may concern a query.
struct Proposal {
  uint32_t row = 0;
  QueryId query{};
};

}  // namespace livegrid
