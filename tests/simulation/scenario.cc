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
  struct Live {
    RandomTable* table = nullptr;
    QueryForm form;
    TwinQuery query;
  };

  RandomTable& AnyTable() { return tables_[dice_.Below(tables_.size())]; }

  void Act() {
    if (dice_.OneIn(4)) SubscribeSome();
    if (dice_.OneIn(3) && !live_.empty()) {
      const auto leaving = std::next(live_.begin(), dice_.Below(live_.size()));
      scenario_.steps.emplace_back(Scenario::Cancel{leaving->first});
      live_.erase(leaving);
    }
    for (int left = dice_.Pick({0, 0, 1, 3}); left > 0 && !live_.empty(); --left) ModifyOne();
    if (dice_.OneIn(3)) {
      using enum Scenario::Trouble::Kind;
      scenario_.steps.emplace_back(
          Scenario::Trouble{dice_.Pick({kBreak, kBreak, kOutage, kStall, kStall, kCrawl, kPace,
                                        kRecover, kRecover, kRestart}),
                            dice_.Below(2), dice_.Pick({1, 2, 3, 10, 50})});
    }
    RandomTable& table = AnyTable();
    Write(table.AnyWrite());
    // Otherwise a wrong write would be blamed on some later step, or be overwritten unseen.
    const std::string everything = "select * from " + table.name();
    scenario_.steps.emplace_back(Scenario::Select{everything, reference_.Query(everything)});
    if (dice_.OneIn(2)) {
      const TwinQuery query = AnyTable().Query(QueryForm::Any(dice_));
      scenario_.steps.emplace_back(Scenario::Select{
          query.sql, reference_.Query(query.reference, query.is_ordered), query.is_ordered});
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
    QueryForm form = QueryForm::Any(dice_);
    TwinQuery query = table.Query(form);
    for (int left = dice_.Pick({1, 1, 2, 3, 11}); left > 0; --left) {
      scenario_.steps.emplace_back(Scenario::Subscribe{++last_id_, query.sql});
      live_[last_id_] = {&table, form, query};
      if (dice_.OneIn(4)) continue;
      form.select_constants = dice_.Bits();
      query = table.Query(form);
    }
  }

  void ModifyOne() {
    auto& [id, live] = *std::next(live_.begin(), dice_.Below(live_.size()));
    if (dice_.OneIn(2)) live.form.condition = dice_.Bits();
    live.query = live.table->Query(live.form);
    scenario_.steps.emplace_back(Scenario::Modify{id, live.query.sql});
  }

  void Check() {
    Scenario::Check check;
    for (const auto& [id, live] : live_) {
      check.copies[id] = reference_.Query(live.query.reference_with_key);
      const std::string& total = live.query.reference_total;
      if (!total.empty()) check.totals[id] = reference_.Query(total);
    }
    scenario_.steps.emplace_back(std::move(check));
  }

  Dice dice_;
  ReferenceDatabase reference_;
  std::vector<RandomTable> tables_;
  std::map<int, Live> live_;
  int last_id_ = 0;
  Scenario scenario_;
};

}  // namespace

Scenario RandomScenario(uint64_t seed) { return Author(seed).Compose(); }

}  // namespace livegrid::test
