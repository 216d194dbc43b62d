#include "client/cpp/session.h"

#include <chrono>
#include <cmath>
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

Position At(const std::vector<uint64_t>& sequences) {
  Position position{.history = HistoryId{9}};
  for (const uint64_t sequence : sequences) position.sequences.push_back(Sequence{sequence});
  return position;
}

std::string Spell(const SessionCommand& command) {
  if (const auto* subscribe = std::get_if<SubscribeCommand>(&command)) {
    return subscribe->query + (subscribe->binding.empty() ? "" : " as " + subscribe->binding);
  }
  if (const auto* modify = std::get_if<ModifyCommand>(&command)) return "modify " + modify->query;
  if (const auto* pace = std::get_if<PaceCommand>(&command)) {
    return fmt::format("pace {}", pace->max_rate);
  }
  if (const auto* resume = std::get_if<ResumeCommand>(&command)) {
    std::string text = "resume";
    for (const Sequence sequence : resume->position.sequences) {
      text += fmt::format(" {}", Raw(sequence));
    }
    return text;
  }
  return "other";
}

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
  void OnTotal(uint64_t rows) override { lines_.push_back(fmt::format("total {}", rows)); }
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
  void SayAt(const std::vector<uint64_t>& sequences, FrameMessage::Parts parts) {
    Far().Say(FrameMessage{.parts = std::move(parts), .position = At(sequences)});
  }
  Notice Bound(uint32_t subscription, std::string binding) const {
    Notice notice = Started(subscription, columns);
    notice.binding = std::move(binding);
    return notice;
  }
  // The commands on the newest stream.
  std::vector<std::string> Asked() {
    std::vector<std::string> asked;
    for (const SessionCommand& command : Far().commands) asked.push_back(Spell(command));
    return asked;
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

TEST_F(SessionTest, ResumesTheCopiesThatStandAtItsPosition) {
  session.SetMaxRate(2.5);
  session.Subscribe("loading", copy);
  session.Subscribe("live", diary);
  SayAt({1, 1}, {Bound(1, "A"), Bound(2, "B"), Says(2, Kind::kLive)});
  SayAt({4, 2}, {});
  Far().Say(FrameMessage{.parts = {Add(1, 2)}, .last = false});
  Heard();
  Outage(2s);
  EXPECT_THAT(Asked(), ElementsAre("pace 2.5", "live as B", "resume 4 2", "loading"));

  // Another gateway numbers the fields in its own way.
  Notice started = Bound(2, "B");
  auto layout = std::make_shared<ResultLayout>(*started.layout);
  layout->columns[1].field = FieldId{2};
  started.layout = layout;
  columns.push_back(columns[1]);
  SayAt({5, 2}, {started, Events(columns, {{2, EventKind::kAdd, {1, "not this", "b"}}}),
                 Says(2, Kind::kLive)});
  EXPECT_THAT(Heard(), ElementsAre("stale", "|", "add 1: 1 'b'", "live", "|"));
}

TEST_F(SessionTest, NeverTakesAResumedCopyBackOrAWaitingOneForward) {
  session.Subscribe("q", diary);
  SayAt({4, 2}, {Bound(1, "A"), Says(1, Kind::kLive)});
  Outage(1s);
  SayAt({9, 9}, {});
  Outage(1s);
  EXPECT_THAT(Asked(), ElementsAre("q as A", "resume 4 2"));
  SayAt({3, 7}, {Bound(1, "A")});
  Outage(1s);
  EXPECT_THAT(Asked(), ElementsAre("q as A", "resume 4 7"));

  // A copy that was rebuilt is where the gateway says, even if that is earlier.
  Heard();
  SayAt({1, 1}, {Says(1, Kind::kReset, Aborted("lost")), Bound(1, "B"), Says(1, Kind::kLive)});
  EXPECT_THAT(Heard(), ElementsAre("reset", "live", "|"));
  Outage(1s);
  EXPECT_THAT(Asked(), ElementsAre("q as B", "resume 1 1"));
}

TEST_F(SessionTest, ResetsAgainIfASnapshotAfterAResetIsCutShort) {
  session.Subscribe("q", diary);
  SayAt({1}, {Bound(1, "A"), Says(1, Kind::kLive), Says(1, Kind::kReset, Aborted("slow")), Add(1)});
  Outage(1s);
  Heard();
  EXPECT_THAT(Asked(), ElementsAre("q"));
  SayAt({2}, {Bound(1, "A")});
  EXPECT_THAT(Heard(), ElementsAre("reset", "|"));
}

TEST_F(SessionTest, CarriesAModifyThroughOutages) {
  std::vector<std::string> answers;
  const auto note = [&](const absl::Status& result) {
    answers.push_back(result.ok() ? "ok" : ErrorOf(result));
  };
  const SubscriptionId id = session.Subscribe("first", diary);
  SayAt({1}, {Bound(1, "A"), Says(1, Kind::kLive)});
  for (const char* query : {"bad", "second", "third"}) session.Modify(id, query, {7}, note);
  SayAt({1}, {Says(1, Kind::kRefused, InvalidArgument("no"))});
  Outage(1s);
  EXPECT_THAT(Asked(), ElementsAre("first as A", "resume 1", "modify second", "modify third"));

  Notice modified = Says(1, Kind::kModified);
  modified.binding = "B";
  SayAt({2}, {Bound(1, "A"), Says(1, Kind::kLive), modified, Says(1, Kind::kLive)});
  Outage(1s);
  EXPECT_THAT(Asked(), ElementsAre("second as B", "resume 2", "modify third"));

  SayAt({3}, {Bound(1, "B"), Says(1, Kind::kLive), modified});
  Outage(1s);
  EXPECT_THAT(Asked(), ElementsAre("third"));
  EXPECT_THAT(std::get<SubscribeCommand>(Far().commands[0]).parameters, ElementsAre(Value(7)));

  session.Modify(id, "fourth", {std::nan("")}, note);
  session.Modify(id, "fifth", {}, note);
  session.Cancel(id);
  session.Modify(id, "sixth", {}, note);
  Heard();
  EXPECT_THAT(answers, ElementsAre("no", "ok", "ok", "parameter $1 is not a finite number",
                                   "the subscription was cancelled", "there is no subscription 1"));
}

TEST_F(SessionTest, StartsFromTheTokenOfAnEarlierSession) {
  const SubscriptionId loading = session.Subscribe("loading", diary);
  const SubscriptionId live = session.Subscribe("live", copy);
  SayAt({300, 1ULL << 60}, {Bound(1, "A"), Bound(2, "B"), Add(1, 2), Says(2, Kind::kLive)});
  Heard();

  Session next(executor, gateway);
  ASSERT_TRUE(IsOk(next.ResumeFrom(session.Token())));
  next.Subscribe("live", copy, {.continues = live});
  next.Subscribe("loading", diary, {.continues = loading});
  EXPECT_THAT(Asked(), ElementsAre("live as B", "resume 300 1152921504606846976", "loading"));
  SayAt({301, 1ULL << 60}, {Bound(1, "B"), Add(2), Says(1, Kind::kLive), Bound(2, "A")});
  EXPECT_THAT(Heard(), ElementsAre("reset", "started with 2"));
  EXPECT_EQ(copy.size(), 2);
}

TEST(ResumeTokenTest, RefusesEveryDamagedText) {
  const ResumeToken token{At({1, 200, 70'000}), {{SubscriptionId{5}, std::string("a\0b", 3)}}};
  const std::string text = token.ToText();
  EXPECT_EQ(ResumeToken::FromText(text).value(), token);
  for (size_t i = 0; i < text.size(); ++i) {
    EXPECT_FALSE(ResumeToken::FromText(text.substr(0, i)).ok()) << i;
    std::string changed = text;
    changed[i] = changed[i] < 'a' ? 'w' : 'Q';
    EXPECT_FALSE(ResumeToken::FromText(changed).ok()) << i;
  }
  EXPECT_THAT(ErrorOf(ResumeToken::FromText("lg2.AAAA")), HasSubstr("has version 2"));
}

TEST_F(SessionTest, GivesAWindowsTotalBeforeLive) {
  session.Subscribe("q", diary);
  Far().SayFrame({Started(1, columns),
                  Notice{.kind = Kind::kLive, .id = SubscriptionId{1}, .total = 0},
                  Notice{.kind = Kind::kTotal, .id = SubscriptionId{1}, .total = 8}});
  EXPECT_THAT(Heard(), ElementsAre("started with 2", "total 0", "live", "total 8", "|"));
}

TEST_F(SessionTest, CopySortsByTheOrderAndThenByAKeyThatMayBeNull) {
  columns = {{"group", kStringType}, {"sum", kDoubleType}};
  const Buffer rows = Events(columns, {{1, EventKind::kAdd, {Null(), -1.5}},
                                       {1, EventKind::kAdd, {"b", Null()}},
                                       {1, EventKind::kAdd, {"c", -1.5}},
                                       {1, EventKind::kAdd, {"d", -2.5}},
                                       {1, EventKind::kAdd, {"", 3.0}}});
  session.Subscribe("q", copy);
  const auto sorted = [&](SortKey term) {
    Notice started = Started(1, columns);
    auto layout = std::make_shared<ResultLayout>(*started.layout);
    layout->order = {term};
    started.layout = layout;
    Far().SayFrame({Says(1, Kind::kReset), started, rows});
    Heard();
    return copy.Sorted();
  };
  EXPECT_THAT(sorted({.column = 1}), ElementsAre(3, 2, 0, 4, 1));
  EXPECT_THAT(sorted({.column = 1, .descending = true}), ElementsAre(4, 2, 0, 3, 1));
  EXPECT_THAT(sorted({.column = 1, .nulls_first = true}), ElementsAre(1, 3, 2, 0, 4));
  EXPECT_THAT(copy.Sorted(2), ElementsAre(1, 3));
  EXPECT_EQ(copy.Find(std::vector<Value>{Null()}), 0);
}

TEST_F(SessionTest, CopyHoldsTheOneRowOfAnEmptyKey) {
  Notice started = Started(1, columns);
  started.layout = std::make_shared<ResultLayout>(ResultLayout{.columns = started.layout->columns});
  session.Subscribe("q", copy);
  Far().SayFrame(
      {started, Add(1), Events(columns, {{1, EventKind::kUpdate, {std::nullopt, "b"}}})});
  Heard();
  EXPECT_THAT(copy.Row(copy.Find({}).value()), ElementsAre(Value(1), Value("b")));
  Far().SayFrame({Events(columns, {{1, EventKind::kExpired, {}}})});
  Heard();
  EXPECT_EQ(copy.size(), 0);
  EXPECT_TRUE(IsOk(copy.status()));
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

TEST_F(SessionTest, CopyKeepsEachCellOfAWideRowApart) {
  const auto cell = [](int64_t row, size_t column, size_t round) -> Value {
    const auto number = static_cast<int64_t>((row * 1000) + column + round);
    if (column > 0 && (row + column + round) % 3 == 0) return Null();
    return column % 2 == 0 ? Value(Decimal{.unscaled = Int128{number} << 64}) : Value(number);
  };
  columns.clear();
  for (size_t i = 0; i < 100; ++i) {
    columns.push_back({fmt::format("c{}", i), i % 2 == 0 ? DecimalType(38, 0) : kInt64Type});
  }
  const auto values = [&](int64_t row, size_t round) {
    std::vector<Value> all = {cell(row, 0, 0)};
    while (all.size() < columns.size()) all.push_back(cell(row, all.size(), round));
    return all;
  };
  std::vector<test::ScriptedEvent> events;
  for (const EventKind kind : {EventKind::kAdd, EventKind::kUpdate}) {
    for (int64_t row = 0; row < 9; ++row) {
      const std::vector<Value> all = values(row, kind == EventKind::kAdd ? 0 : 1);
      events.push_back({1, kind, {all.begin(), all.end()}});
    }
  }
  events.push_back({1, EventKind::kDeleted, {cell(0, 0, 0)}});
  session.Subscribe("q", copy);
  Far().SayFrame({Started(1, columns), Events(columns, events)});
  Heard();
  EXPECT_TRUE(IsOk(copy.status()));
  ASSERT_EQ(copy.size(), 8);
  for (int64_t row = 1; row < 9; ++row) {
    EXPECT_EQ(copy.Row(copy.Find(std::vector{cell(row, 0, 0)}).value()), values(row, 1));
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
