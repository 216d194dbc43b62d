// Random schemas, writes and queries: live copies and one-shot results must equal the reference's.
// LIVEGRID_SEED=N runs one seed; with LIVEGRID_SEEDS=COUNT it is the first of that many.
#include <fmt/format.h>
#include <hwy/targets.h>

#include <algorithm>
#include <cstdlib>
#include <iterator>
#include <map>
#include <stdexcept>

#include "client/cpp/live_copy.h"
#include "tests/simulation/scenario.h"
#include "tests/simulation/simulated_user.h"
#include "tests/support/status_matchers.h"

namespace livegrid::test {
namespace {

constexpr uint64_t kUsualSeeds = 30;

// A live copy that also refuses an update with nothing new in it.
class StrictCopy : public client::LiveCopy {
 public:
  void OnRow(const RowEvent& event) override {
    if (event.kind() == EventKind::kUpdate) CheckIsNews(event);
    LiveCopy::OnRow(event);
  }

  Rows Lines() const {
    Rows lines;
    for (size_t row = 0; row < size(); ++row) {
      lines.push_back(RowText(Key(row)) + ", " + RowText(Row(row)));
    }
    std::ranges::sort(lines);
    return lines;
  }

  std::string query;
  std::string complaint;

 private:
  void CheckIsNews(const RowEvent& event) {
    std::vector<Value> key(layout().key.size());
    for (size_t i = 0; i < key.size(); ++i) key[i] = event.key(i).Get();
    const std::optional<size_t> row = Find(key);
    if (!row) return;
    size_t sent = 0;
    size_t differing = 0;
    for (size_t i = 0; i < layout().columns.size(); ++i) {
      if (event.column(i).column == nullptr) continue;
      ++sent;
      if (event.column(i).Get() != column(i).Get(*row)) ++differing;
    }
    if (sent == 0 || differing != sent) complaint = "an update repeats the row " + RowText(key);
  }
};

void Expect(bool holds, const std::string& sql, std::string_view otherwise) {
  if (!holds) throw std::runtime_error(fmt::format("{}\n{}", sql, otherwise));
}

void ExpectRows(const std::string& sql, const Rows& actual, const Rows& expected) {
  if (actual == expected) return;
  const auto only_in = [](const Rows& a, const Rows& b) {
    Rows only;
    std::ranges::set_difference(a, b, std::back_inserter(only));
    only.resize(std::min<size_t>(only.size(), 5));
    return fmt::format("{}", fmt::join(only, "\n  "));
  };
  Expect(false, sql,
         fmt::format("lacks:\n  {}\nshould not have:\n  {}", only_in(expected, actual),
                     only_in(actual, expected)));
}

// Takes a scenario's steps on a real grid, and throws at the first wrong answer.
class Player {
 public:
  explicit Player(const GridOptions& options) : user_(options) {}

  void operator()(const Scenario::Write& write) {
    const SqlResponse response = user_.Sql(write.sql);
    Expect(response.error.ok() == write.rows.has_value(), write.sql, ErrorOf(response.error));
    if (!write.rows) return;
    const uint64_t rows = response.results.at(0).rows_written;
    Expect(rows == *write.rows, write.sql, fmt::format("wrote {} rows, not {}", rows, *write.rows));
  }

  void operator()(const Scenario::Select& select) {
    const SqlResponse response = user_.Sql(select.sql);
    Expect(response.error.ok(), select.sql, ErrorOf(response.error));
    Rows rows;
    for (const std::vector<Value>& row : response.results.at(0).rows) rows.push_back(RowText(row));
    std::ranges::sort(rows);
    ExpectRows(select.sql, rows, select.rows);
  }

  void operator()(const Scenario::Subscribe& subscribe) {
    Subscription& subscription = subscriptions_[subscribe.id];
    subscription.copy.query = subscribe.sql;
    subscription.id =
        user_.session(subscribe.id)
            .Subscribe(subscribe.sql, subscription.copy, {.every_change = subscribe.id % 3 == 0});
  }

  void operator()(const Scenario::Cancel& cancel) {
    user_.session(cancel.id).Cancel(subscriptions_.at(cancel.id).id);
    subscriptions_.erase(cancel.id);
  }

  void operator()(const Scenario::Check& check) {
    user_.CatchUp();
    for (const auto& [id, rows] : check.copies) {
      const StrictCopy& copy = subscriptions_.at(id).copy;
      Expect(copy.status().ok(), copy.query, ErrorOf(copy.status()));
      Expect(copy.complaint.empty(), copy.query, copy.complaint);
      Expect(copy.state() == StrictCopy::State::kLive, copy.query, "is not live");
      ExpectRows(copy.query, copy.Lines(), rows);
    }
  }

 private:
  struct Subscription {
    SubscriptionId id{};
    StrictCopy copy;
  };

  std::map<int, Subscription> subscriptions_;
  SimulatedUser user_;
};

uint64_t FromEnvironment(const char* name, uint64_t otherwise) {
  const char* text = std::getenv(name);
  return text == nullptr ? otherwise : std::stoull(text);
}

testing::AssertionResult Plays(const Scenario& scenario, const Setting& setting, int64_t target,
                               uint64_t seed) {
  hwy::SetSupportedTargetsForTest(target);
  testing::AssertionResult result = testing::AssertionSuccess();
  try {
    Player player(setting.options);
    for (const auto& step : scenario.steps) std::visit(player, step);
  } catch (const std::runtime_error& error) {
    result = testing::AssertionFailure()
             << fmt::format("LIVEGRID_SEED={} ({}, {})\n{}", seed, setting.name,
                            hwy::TargetName(target), error.what());
  }
  hwy::SetSupportedTargetsForTest(0);
  return result;
}

TEST(RandomQueries, AgreeWithTheReferenceUnderEverySettingAndInstructionSet) {
  const uint64_t first = FromEnvironment("LIVEGRID_SEED", 1);
  const uint64_t count =
      FromEnvironment("LIVEGRID_SEEDS", std::getenv("LIVEGRID_SEED") ? 1 : kUsualSeeds);
  const std::vector<int64_t> targets = hwy::SupportedAndGeneratedTargets();
  for (uint64_t seed = first; seed < first + count; ++seed) {
    const Scenario scenario = RandomScenario(seed);
    uint64_t turn = seed;
    for (const Setting& setting : AllSettings(seed)) {
      ASSERT_TRUE(Plays(scenario, setting, targets[turn++ % targets.size()], seed));
    }
  }
}

// Agreement on empty results and refused writes would show nothing.
TEST(RandomQueries, OftenHaveRowsAndSometimesRefusals) {
  size_t selects = 0;
  size_t with_rows = 0;
  size_t writes = 0;
  size_t effective = 0;
  size_t refused = 0;
  for (uint64_t seed = 1; seed <= 5; ++seed) {
    for (const auto& step : RandomScenario(seed).steps) {
      if (const auto* select = std::get_if<Scenario::Select>(&step)) {
        if (select->sql.find("where") == std::string::npos) continue;
        ++selects;
        with_rows += select->rows.empty() ? 0 : 1;
      } else if (const auto* write = std::get_if<Scenario::Write>(&step)) {
        ++writes;
        effective += write->rows > 0 ? 1 : 0;
        refused += write->rows ? 0 : 1;
      }
    }
  }
  EXPECT_GT(with_rows, selects / 2);
  EXPECT_GT(effective, writes / 3);
  EXPECT_GT(refused, writes / 20);
}

}  // namespace
}  // namespace livegrid::test
