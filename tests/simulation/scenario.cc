#include "tests/simulation/scenario.h"

#include <iterator>
#include <utility>

#include "tests/simulation/dice.h"
#include "tests/simulation/random_table.h"

namespace livegrid::test {
namespace {

constexpr int kRounds = 8;

class Author {
 public:
  explicit Author(uint64_t seed) : dice_(seed) {}

  Scenario Compose() && {
    // Now and then a table outgrows the evaluator's tile.
    const bool large = dice_.OneIn(12);
    for (int i = 0, count = dice_.Between(1, 2); i < count; ++i) {
      tables_.emplace_back("t" + std::to_string(i), large ? 400 : dice_.Pick({5, 9, 20}), dice_);
      Write(tables_.back().Create());
    }
    SubscribeSome();
    for (RandomTable& table : tables_) Write(table.Fill(large ? 700 : 40));
    for (int round = 0; round < kRounds; ++round) {
      for (int left = dice_.Between(1, 12); left > 0; --left) Act();
      Check();
    }
    return std::move(scenario_);
  }

 private:
  RandomTable& AnyTable() { return tables_[dice_.Below(tables_.size())]; }

  void Act() {
    if (dice_.OneIn(4)) SubscribeSome();
    if (dice_.OneIn(3) && !live_.empty()) {
      const auto leaving = std::next(live_.begin(), dice_.Below(live_.size()));
      scenario_.steps.emplace_back(Scenario::Cancel{leaving->first});
      live_.erase(leaving);
    }
    RandomTable& table = AnyTable();
    Write(table.AnyWrite());
    // Otherwise a wrong write would be blamed on some later step, or be overwritten unseen.
    const std::string everything = "select * from " + table.name();
    scenario_.steps.emplace_back(Scenario::Select{everything, reference_.Query(everything)});
    if (dice_.OneIn(2)) {
      const TwinQuery query = AnyTable().Query(dice_.Bits());
      scenario_.steps.emplace_back(Scenario::Select{query.sql, reference_.Query(query.reference)});
    }
  }

  void Write(const TwinWrite& write) {
    std::optional<uint64_t> total = 0;
    for (const std::string& atom : write.atoms) {
      const std::optional<uint64_t> rows = reference_.Apply(atom);
      total = total && rows ? std::optional(*total + *rows) : std::nullopt;
    }
    scenario_.steps.emplace_back(Scenario::Write{write.sql, total});
  }

  // Queries of one shape are evaluated together, and equal ones may be shared.
  void SubscribeSome() {
    RandomTable& table = AnyTable();
    const uint64_t form = dice_.Bits();
    TwinQuery query = table.Query(form);
    for (int left = dice_.Pick({1, 1, 2, 3, 11}); left > 0; --left) {
      scenario_.steps.emplace_back(Scenario::Subscribe{++last_id_, query.sql});
      live_[last_id_] = query.reference_with_key;
      if (!dice_.OneIn(4)) query = table.Query(form);
    }
  }

  void Check() {
    Scenario::Check check;
    for (const auto& [id, query] : live_) check.copies[id] = reference_.Query(query);
    scenario_.steps.emplace_back(std::move(check));
  }

  Dice dice_;
  ReferenceDatabase reference_;
  std::vector<RandomTable> tables_;
  std::map<int, std::string> live_;  // The reference's query for each subscription.
  int last_id_ = 0;
  Scenario scenario_;
};

}  // namespace

Scenario RandomScenario(uint64_t seed) { return Author(seed).Compose(); }

}  // namespace livegrid::test
