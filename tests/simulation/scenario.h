#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "tests/simulation/reference_database.h"

namespace livegrid::test {

// What some clients do, with the answers that the reference gave.
struct Scenario {
  struct Write {
    std::string sql;
    std::optional<uint64_t> rows;  // Nothing if some of it is refused.
  };
  struct Select {
    std::string sql;
    Rows rows;
  };
  // Nothing waits for it, so its snapshot races the writes that follow.
  struct Subscribe {
    int id = 0;
    std::string sql;
  };
  struct Cancel {
    int id = 0;
  };
  struct Check {
    std::map<int, Rows> copies;  // Of every subscription, with the key first.
  };

  std::vector<std::variant<Write, Select, Subscribe, Cancel, Check>> steps;
};

Scenario RandomScenario(uint64_t seed);

}  // namespace livegrid::test
