// Random schemas, writes, queries and modifications, on sessions that stall, break and resume: live
// copies and one-shot results must equal the reference's.
// LIVEGRID_SEED=N runs one seed; with LIVEGRID_SEEDS=COUNT it is the first of that many.
#include <fmt/format.h>
#include <hwy/targets.h>

#include <algorithm>
#include <cstdlib>
#include <iterator>
#include <map>
#include <stdexcept>

#include "client/cpp/live_copy.h"
#include "tests/simulation/environment.h"
#include "tests/simulation/scenario.h"
#include "tests/simulation/simulated_user.h"
#include "tests/support/status_matchers.h"

namespace livegrid::test {
namespace {

constexpr uint64_t kUsualSeeds = 24;

// A live copy that also refuses an update with nothing new in it.
class StrictCopy : public client::LiveCopy {
 public:
  void OnRow(const RowEvent& event) override {
    if (event.kind() == EventKind::kUpdate) CheckIsNews(event);
    LiveCopy::OnRow(event);
  }

  void OnTotal(uint64_t rows) override { told_total = rows; }

  Rows Lines() const {
    Rows lines;
    for (size_t row = 0; row < size(); ++row) {
      std::vector<Value> values = Key(row);
      std::ranges::copy(Row(row), std::back_inserter(values));
      lines.push_back(RowText(std::span(values).first(values.size() - layout().unselected)));
    }
    std::ranges::sort(lines);
    return lines;
  }

  std::string query;
  std::string complaint;
  uint64_t told_total = 0;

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
  explicit Player(const GridOptions& options) : gateways_(options.gateways), user_(options) {}

  Counters& counters() { return user_.grid().counters(); }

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
    Rows expected = select.rows;
    const bool same_order = rows == expected;
    std::ranges::sort(rows);
    std::ranges::sort(expected);
    ExpectRows(select.sql, rows, expected);
    Expect(same_order || !select.in_order, select.sql, "is out of order");
  }

  void operator()(const Scenario::Subscribe& subscribe) {
    Subscription& subscription = subscriptions_[subscribe.id];
    subscription.copy.query = subscribe.sql;
    subscription.id =
        user_.session(subscribe.id)
            .Subscribe(subscribe.sql, subscription.copy, {.every_change = subscribe.id % 3 == 0});
  }

  void operator()(const Scenario::Modify& modify) {
    Subscription& subscription = subscriptions_.at(modify.id);
    subscription.copy.query = modify.sql;
    user_.session(modify.id).Modify(subscription.id, modify.sql, {},
                                    [this, id = modify.id](const absl::Status& answer) {
                                      const auto found = subscriptions_.find(id);
                                      if (!answer.ok() && found != subscriptions_.end()) {
                                        found->second.copy.complaint = ErrorOf(answer);
                                      }
                                    });
  }

  void operator()(const Scenario::Trouble& trouble) {
    using enum Scenario::Trouble::Kind;
    Viewer& viewer = user_.viewer(trouble.session);
    if (trouble.kind == kBreak) viewer.link().BreakAfter(trouble.amount - 1);
    if (trouble.kind == kOutage) viewer.link().Disconnect();
    if (trouble.kind == kStall) viewer.link().SetStalled(true);
    if (trouble.kind == kCrawl) viewer.link().SetDelay(std::chrono::milliseconds(trouble.amount));
    if (trouble.kind == kPace) viewer.session().SetMaxRate(trouble.amount);
    if (trouble.kind == kRestart) user_.Restart();
    if (trouble.kind != kRecover) return;
    // Until it has heard something again. The rest races the writes that follow.
    Recover(trouble.session);
    const size_t heard = viewer.link().traffic().bytes;
    user_.grid().simulator().RunUntil([&] { return viewer.link().traffic().bytes > heard; },
                                      std::chrono::seconds(2));
  }

  void operator()(const Scenario::Cancel& cancel) {
    user_.session(cancel.id).Cancel(subscriptions_.at(cancel.id).id);
    subscriptions_.erase(cancel.id);
  }

  void operator()(const Scenario::Check& check) {
    for (const int session : {0, 1}) {
      Recover(session);
      user_.viewer(session).link().SetDelay({});
    }
    user_.CatchUp();
    for (const auto& [id, total] : check.totals) {
      const StrictCopy& copy = subscriptions_.at(id).copy;
      ExpectRows("the total of " + copy.query, {std::to_string(copy.told_total)}, total);
    }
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

  // Each time on the next gateway.
  void Recover(int session) {
    user_.viewer(session).link().SetStalled(false);
    user_.viewer(session).link().Connect(++recoveries_ / 3 % gateways_);
  }

  size_t gateways_;
  size_t recoveries_ = 0;
  std::map<int, Subscription> subscriptions_;
  SimulatedUser user_;
};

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

TEST(RandomQueries, MeetMergingResumptionResetsAndTheJournal) {
  std::map<Counter, uint64_t> seen = {{Counter::kMerged, 0},
                                      {Counter::kResumes, 0},
                                      {Counter::kResets, 0},
                                      {Counter::kLogReads, 0}};
  for (uint64_t seed = 1; seed <= 4; ++seed) {
    Player player(AllSettings(seed).back().options);
    for (const auto& step : RandomScenario(seed).steps) std::visit(player, step);
    for (auto& [counter, count] : seen) count += player.counters().Get(counter);
  }
  for (const auto& [counter, count] : seen) EXPECT_GT(count, 20) << kCounterList[Raw(counter)].name;
}

}  // namespace
}  // namespace livegrid::test
