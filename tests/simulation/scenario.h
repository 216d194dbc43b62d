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
    bool in_order = false;
  };
  // Nothing waits for it, so its snapshot races the writes that follow.
  struct Subscribe {
    int id = 0;
    std::string sql;
  };
  // Nothing waits for this either.
  struct Modify {
    int id = 0;
    std::string sql;
  };
  // What befalls a session. It lasts until the next check, at most.
  struct Trouble {
    enum class Kind : uint8_t { kBreak, kOutage, kStall, kCrawl, kPace, kRecover, kRestart };

    Kind kind = Kind::kBreak;
    int session = 0;
    int amount = 0;  // Messages until the break, milliseconds a message, or frames a second.
  };
  struct Cancel {
    int id = 0;
  };
  struct Check {
    std::map<int, Rows> copies;  // Of every subscription, with the key first.
    std::map<int, Rows> totals;  // Of every window.
  };

  std::vector<std::variant<Write, Select, Subscribe, Modify, Trouble, Cancel, Check>> steps;
};

Scenario RandomScenario(uint64_t seed);

}  // namespace livegrid::test
