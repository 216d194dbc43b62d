#include "client/cpp/session.h"

#include <chrono>
#include <functional>
#include <map>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "client/cpp/live_copy.h"
#include "common/base/limits.h"
#include "common/data/value_text.h"
#include "tests/support/scripted_gateway.h"
#include "tests/support/simulator.h"
#include "tests/support/status_matchers.h"

namespace livegrid::client {
namespace {

using namespace std::chrono_literals;  // NOLINT(google-build-using-namespace)
using test::ErrorOf;
using test::Events;
using test::IsOk;
using test::Says;
using test::Started;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using Kind = Notice::Kind;

// Writes a line for each callback.
class Diary final : public Subscriber {
 public:
  explicit Diary(std::vector<std::string>& lines) : lines_(lines) {}

  void OnStarted(const ResultLayout& layout) override {
    lines_.push_back(fmt::format("started with {}", layout.columns.size()));
  }
  void OnRow(const RowEvent& event) override {
    if (on_row) on_row();
    std::string line = event.is_remove()                 ? "remove "
                       : event.kind() == EventKind::kAdd ? "add "
                                                         : "update ";
    line += QuoteValue(event.key(0).Get()) + ":";
    for (size_t i = 0; i < event.layout().columns.size(); ++i) {
      if (event.column(i).column != nullptr) line += " " + QuoteValue(event.column(i).Get());
    }
    lines_.push_back(line);
  }
  void OnLive() override { lines_.emplace_back("live"); }
  void OnStale(const absl::Status& /*reason*/) override { lines_.emplace_back("stale"); }
  void OnReset(const absl::Status& /*reason*/) override { lines_.emplace_back("reset"); }
  void OnError(const absl::Status& reason) override {
    lines_.push_back("error: " + ErrorOf(reason));
  }

  std::function<void()> on_row;

 private:
  std::vector<std::string>& lines_;
};

class SessionTest : public testing::Test {
 public:
  std::vector<std::string> Heard() {
    simulator.RunReady();
    return std::exchange(lines, {});
  }
  test::ScriptedGateway::Session& Far() {
    simulator.RunReady();
    return gateway.sessions.back();
  }
  Buffer Add(int64_t id, uint32_t subscription = 1) const {
    return Events(columns, {{subscription, EventKind::kAdd, {id, "a"}}});
  }
  void Outage(Duration length) {
    gateway.outage = Unavailable("down");
    Far().Say(gateway.outage);
    simulator.RunFor(length);
    gateway.outage = absl::OkStatus();
    simulator.RunFor(1s);
  }

  std::vector<ColumnSpec> columns = {{"id", kInt64Type}, {"name", kStringType}};
  test::Simulator simulator;
  Executor& executor = simulator.NewExecutor();
  test::ScriptedGateway gateway{executor};
  std::vector<std::string> lines;
  Diary diary{lines};
  LiveCopy copy;
  Session session{executor, gateway, [this] {
                    if (!lines.empty() && lines.back() != "|") lines.emplace_back("|");
                  }};
};

TEST_F(SessionTest, DeliversAFrameOnlyWhenItIsWhole) {
  session.Subscribe("q", diary);
  Far().Say(FrameMessage{.parts = {Started(1, columns), Add(7)}, .last = false});
  EXPECT_THAT(Heard(), IsEmpty());
  Far().SayFrame({Says(1, Kind::kLive), Events(columns, {{1, EventKind::kUpdate, {7, Null()}},
                                                         {1, EventKind::kFiltered, {7, "x"}}})});
  EXPECT_THAT(Heard(), ElementsAre("started with 2", "add 7: 7 'a'", "live", "update 7: NULL",
                                   "remove 7:", "|"));
}

TEST_F(SessionTest, RidesThroughALongOutageWithOneStaleAndAReset) {
  session.Subscribe("q", diary, {.every_change = true});
  Far().SayFrame({Started(1, columns), Says(1, Kind::kLive)});
  Far().Say(FrameMessage{.parts = {Add(1)}, .last = false});
  Heard();
  Outage(300s);
  EXPECT_THAT(Heard(), ElementsAre("stale", "|"));
  EXPECT_GE(gateway.sessions.size(), 300);
  ASSERT_EQ(Far().commands.size(), 1);
  EXPECT_TRUE(std::get<SubscribeCommand>(Far().commands[0]).every_change);

  Far().SayFrame({Started(1, columns), Add(2), Says(1, Kind::kLive)});
  EXPECT_THAT(Heard(), ElementsAre("reset", "add 2: 2 'a'", "live", "|"));

  Outage(1s);
  Far().SayFrame({Started(1, {{"id", kInt64Type}})});
  EXPECT_THAT(Heard(), ElementsAre("stale", "|", "reset", "started with 1", "|"));
}

TEST_F(SessionTest, RepeatsAOnceQueryOnlyIfItHasDeliveredNoRows) {
  session.Subscribe("has rows", diary, {.once = true});
  session.Subscribe("has none", copy, {.once = true});
  Far().SayFrame({Started(1, columns), Started(2, columns), Add(1)});
  Heard();
  Outage(1s);
  EXPECT_THAT(Heard(), ElementsAre("error: the result is incomplete: down", "|"));
  ASSERT_EQ(Far().commands.size(), 1);
  EXPECT_EQ(std::get<SubscribeCommand>(Far().commands[0]).query, "has none");
  Far().SayFrame({Started(2, columns), Add(5, 2), Says(2, Kind::kLive)});
  Heard();
  EXPECT_EQ(copy.size(), 1);
  EXPECT_EQ(session.size(), 0);
}

TEST_F(SessionTest, GivesUpOnAOnceQueryAfterAMinute) {
  gateway.outage = Unavailable("down");
  session.Subscribe("q", diary, {.once = true});
  simulator.RunFor(59s);
  EXPECT_THAT(Heard(), ElementsAre("stale", "|"));
  simulator.RunFor(2s);
  EXPECT_THAT(Heard(), ElementsAre("error: no answer for 60 s: down", "|"));
}

TEST_F(SessionTest, AsksABarrierAgainAfterTheSubscriptions) {
  int answers = 0;
  session.Subscribe("q", diary);
  session.Barrier([&](const absl::Status& result) { answers += result.ok() ? 1 : 100; });
  Outage(1s);
  ASSERT_EQ(Far().commands.size(), 2);
  EXPECT_EQ(answers, 0);
  Far().SayFrame({Says(std::get<BarrierCommand>(Far().commands[1]).id, Kind::kBarrier)});
  Heard();
  EXPECT_EQ(answers, 1);
}

TEST_F(SessionTest, LetsACallbackCancelAndSubscribe) {
  const SubscriptionId id = session.Subscribe("q", diary);
  diary.on_row = [&] {
    session.Cancel(id);
    for (int i = 0; i < 100; ++i) session.Subscribe("other", copy);
  };
  Far().SayFrame({Started(1, columns), Add(1), Add(2), Says(1, Kind::kLive)});
  EXPECT_THAT(Heard(), ElementsAre("started with 2", "add 1: 1 'a'", "|"));
  EXPECT_EQ(std::get<CancelCommand>(Far().commands.at(1)).id, id);
  EXPECT_EQ(session.size(), 100);
}

TEST_F(SessionTest, EndsOnlyTheQueryThatFailed) {
  session.Subscribe("bad", diary);
  session.Subscribe("good", copy);
  session.Subscribe(std::string(limits::kSqlBytes + 1, ' '), diary);
  EXPECT_THAT(Heard(), ElementsAre(HasSubstr("over the limit of 3145728"), "|"));
  Far().SayFrame({Says(1, Kind::kError, NotFound("no table"))});
  EXPECT_THAT(Heard(), ElementsAre("error: no table", "|"));
  EXPECT_EQ(session.size(), 1);
  EXPECT_EQ(Far().commands.size(), 2);
}

TEST_F(SessionTest, EndsEverythingWhenAnEventLacksAColumn) {
  absl::Status barrier;
  session.Subscribe("q", diary);
  session.Barrier([&](const absl::Status& result) { barrier = result; });
  Far().SayFrame({Started(1, columns), Events(columns, {{1, EventKind::kAdd, {1}}})});
  EXPECT_THAT(Heard(), ElementsAre("started with 2", HasSubstr("column \"name\""), "|"));
  EXPECT_TRUE(absl::IsDataLoss(barrier));
  EXPECT_FALSE(Far().open);
}

TEST_F(SessionTest, CopyReportsEventsThatDoNotFitIt) {
  const std::vector<std::pair<test::ScriptedEvent, std::string>> cases = {
      {{1, EventKind::kAdd, {1, "b"}}, "an add of a row that the copy already holds: id = 1"},
      {{2, EventKind::kUpdate, {2, "b"}}, "an update of a row that the copy does not hold: id = 2"},
      {{3, EventKind::kDeleted, {2}}, "a remove of a row that the copy does not hold: id = 2"},
  };
  for (const auto& [event, error] : cases) {
    LiveCopy strict;
    const SubscriptionId id = session.Subscribe("q", strict);
    Far().SayFrame({Started(Raw(id), columns), Add(1, Raw(id)), Events(columns, {event})});
    Heard();
    EXPECT_EQ(ErrorOf(strict.status()), error);
    ASSERT_EQ(strict.size(), 1);
    EXPECT_THAT(strict.Row(0), ElementsAre(Value(1), Value("a")));
    session.Cancel(id);
  }
}

TEST_F(SessionTest, CopyAgreesWithAMapUnderRandomEvents) {
  columns = {{"key", kStringType}, {"n", kInt64Type}, {"text", kStringType}};
  std::map<std::string, std::vector<Value>> model;
  std::vector<test::ScriptedEvent> events;
  std::mt19937_64& random = simulator.random();
  for (int64_t step = 0; step < 5000; ++step) {
    const std::string key = std::string(random() % 12, 'k') + std::to_string(random() % 20);
    const Value text = random() % 4 == 0 ? Value() : Value(std::string(random() % 20, 't'));
    if (!model.contains(key)) {
      model[key] = {key, step, text};
      events.push_back({1, EventKind::kAdd, {key, step, text}});
    } else if (random() % 2 == 0) {
      model[key][2] = text;
      events.push_back({1, EventKind::kUpdate, {key, std::nullopt, text}});
    } else {
      model.erase(key);
      events.push_back({1, EventKind::kDeleted, {key}});
    }
  }
  session.Subscribe("q", copy);
  Far().SayFrame({Started(1, columns), Events(columns, events), Says(1, Kind::kLive)});
  Heard();
  EXPECT_TRUE(IsOk(copy.status()));
  EXPECT_EQ(copy.state(), LiveCopy::State::kLive);
  ASSERT_EQ(copy.size(), model.size());
  for (const auto& [key, row] : model) {
    EXPECT_EQ(copy.Row(copy.Find(std::vector<Value>{key}).value()), row);
  }
  EXPECT_FALSE(copy.Find(std::vector<Value>{"absent"}).has_value());

  Far().SayFrame({Says(1, Kind::kReset, LimitExceeded("slow"))});
  Heard();
  EXPECT_EQ(copy.size(), 0);
  EXPECT_EQ(copy.state(), LiveCopy::State::kLoading);
}

}  // namespace
}  // namespace livegrid::client
