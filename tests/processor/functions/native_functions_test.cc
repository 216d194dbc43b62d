#include <algorithm>
#include <functional>
#include <map>
#include <random>

#include "common/data/value_text.h"
#include "common/plugin/adapters/loader.h"
#include "gateway/session/bound_query.h"
#include "tests/gateway/rows_fixture.h"
#include "tests/processor/functions/linked_grid.h"
#include "tests/processor/functions/sample_plugin.h"

namespace livegrid::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

std::string ErrorAfter(const std::function<void(SamplePlugin&)>& change) {
  SamplePlugin plugin;
  change(plugin);
  return ErrorOf(plugin.Functions());
}

TEST(Registry, RefusesANameThatNoQueryCouldCall) {
  const std::string too_long(256, 'f');
  for (const auto& [name, cause] : std::vector<std::pair<const char*, const char*>>{
           {nullptr, "letters, digits and underscores"},
           {"2x", "no digit first"},
           {"a b", "letters, digits and underscores"},
           {too_long.c_str(), "up to 255"},
           {"SELECT", "function \"SELECT\": the name is a keyword"},
           {"abs", R"(plugin "sample": function "abs": a built-in function has that name)"},
           {"sum", "a built-in"},
           {"now", "a built-in"},
           {"cast", "a built-in"},
           {"wsum", "both a scalar function and an aggregate"},
           {"half", "cannot choose between half(INT64) -> INT64 and half(INT64) -> INT64"}}) {
    const char* const given = name;
    EXPECT_THAT(ErrorAfter([&](auto& plugin) { plugin.scalars[0].signature.name = given; }),
                HasSubstr(cause));
  }
}

TEST(Registry, RefusesAMalformedFunction) {
  EXPECT_THAT(ErrorAfter([](auto& plugin) { plugin.scalars[0].signature.parameter_count = 0; }),
              HasSubstr("it has 0 parameters, and must have from 1 to 32"));
  EXPECT_THAT(ErrorAfter([](auto& plugin) { plugin.scalars[0].signature.parameter_count = 33; }),
              HasSubstr("it has 33 parameters"));
  EXPECT_THAT(
      ErrorAfter([](auto& plugin) { plugin.scalars[0].signature.result = {kLgDecimal, 39, 0}; }),
      HasSubstr("its result has no valid type"));
  EXPECT_THAT(ErrorAfter([](auto& plugin) { plugin.scalars[0].run = nullptr; }),
              HasSubstr("lacks `run`"));
  EXPECT_THAT(ErrorAfter([](auto& plugin) { plugin.aggregates[0].merge = nullptr; }),
              HasSubstr("`merge`"));
  EXPECT_THAT(ErrorAfter([](auto& plugin) { plugin.aggregates[0].state_bytes = 1 << 21; }),
              HasSubstr("its state of 2097152 bytes is over the limit"));
}

TEST(Registry, RefusesTwoPluginsWithOneFunction) {
  SamplePlugin plugin;
  EXPECT_EQ(ErrorOf(NativeFunctions::Of(std::array{plugin.Named("a"), plugin.Named("b")})),
            "plugin \"b\": function \"twice\": plugin \"a\" has a function of that name too");
}

TEST(Loader, SaysWhyItCannotUseAPlugin) {
  EXPECT_THAT(ErrorOf(LoadPlugin("./absent.so")), HasSubstr("cannot open plugin ./absent.so"));
  EXPECT_THAT(ErrorOf(LoadPlugin("absent")), HasSubstr("there is no plugin \"absent\""));
  EXPECT_THAT(ErrorOf(LoadPlugin("./README.md")), HasSubstr("cannot load plugin ./README.md"));
  const LgPlugin later{.abi_version = 2};
  EXPECT_THAT(ErrorOf(Plugin::Of("p", &later)),
              HasSubstr("ABI version 2, but this program has version 1"));
}

std::string Shown(const std::vector<std::vector<Value>>& rows) {
  std::string text;
  for (const std::vector<Value>& row : rows) {
    for (const Value& value : row) text += QuoteValue(value) + (&value == &row.back() ? ";" : " ");
  }
  return text;
}

// A grid with the table t (id, g, v, w).
class Native : public testing::Test {
 protected:
  Native() { Start(functions_.get()); }
  ~Native() override {
    session_.reset();
    grid_.reset();
    EXPECT_EQ(Use().states, 0);
  }

  void Start(const NativeFunctions* of_last_node, gateway::GatewayLimits limits = {}) {
    session_.reset();
    grid_.emplace(functions_.get(), std::array{functions_.get(), reordered_.get(), of_last_node},
                  limits);
    session_.emplace(grid_->loop(), grid_->gateway());
    Use() = {};
    Ask("create table t (id int64 primary key, g int64, v int64, w int64)");
  }

  // The last statement's rows, or the error.
  std::string Ask(std::string statements) {
    std::optional<SqlResponse> response;
    grid_->gateway().RunSql({std::move(statements)},
                            [&](SqlResponse got) { response = std::move(got); });
    if (!grid_->simulator().RunUntil([&] { return response.has_value(); })) return "no answer";
    return response->error.ok() ? Shown(response->results.back().rows) : ErrorOf(response->error);
  }
  // Each of the rows has g = id % 3, v = id and w = 2.
  void Fill(int first, int count) {
    constexpr int kPerStatement = 5000;
    for (int end = first + count; first < end; first += kPerStatement) {
      std::string values;
      for (int id = first; id < std::min(end, first + kPerStatement); ++id) {
        values += fmt::format(",({0},{1},{0},2)", id, id % 3);
      }
      ASSERT_EQ(Ask("insert into t values " + values.substr(1)), "");
    }
  }

  CountingCopy& Subscribe(std::string query) {
    CountingCopy& copy = copies_.emplace_back();
    copy.id = session_->Subscribe(std::move(query), copy);
    return copy;
  }
  // Its rows once it is up to date, or its error.
  std::string Read(const CountingCopy& copy) {
    bool done = false;
    session_->Barrier([&](const absl::Status&) { done = true; });
    if (!grid_->simulator().RunUntil([&] { return done; })) return "no answer";
    std::vector<std::vector<Value>> rows;
    for (const uint32_t row : copy.Sorted()) rows.push_back(copy.Row(row));
    return copy.status().ok() ? Shown(rows) : ErrorOf(copy.status());
  }

  // The same functions, under other numbers.
  static SamplePlugin Reversed() {
    SamplePlugin plugin;
    std::ranges::reverse(plugin.scalars);
    std::ranges::reverse(plugin.aggregates);
    return plugin;
  }
  // The same but for the result of half().
  const NativeFunctions* WithAnotherHalf() {
    changed_plugin_.scalars[2].signature.result.kind = kLgTimestamp;
    return (changed_ = Unwrap(changed_plugin_.Functions())).get();
  }

  SamplePlugin plugin_;
  SamplePlugin reversed_plugin_ = Reversed();
  SamplePlugin changed_plugin_;
  std::unique_ptr<const NativeFunctions> functions_ = Unwrap(plugin_.Functions());
  std::unique_ptr<const NativeFunctions> reordered_ = Unwrap(reversed_plugin_.Functions());
  std::unique_ptr<const NativeFunctions> changed_;
  std::deque<CountingCopy> copies_;
  std::optional<LinkedGrid> grid_;
  std::optional<client::Session> session_;
};

// Scalar functions.

TEST_F(Native, AScalarStandsWhereverAnExpressionMay) {
  Fill(1, 6);
  EXPECT_EQ(Ask("select id, TWICE(v) from t where odd(v) and twice(v) > 2 order by id"),
            "3 6;5 10;");
  EXPECT_EQ(Ask("select odd(v), sum(twice(v)) from t group by odd(v) order by 1"),
            "FALSE 24;TRUE 18;");
  EXPECT_EQ(Ask("select g from t group by g having twice(count(*)) = 4 order by twice(-g)"),
            "2;1;0;");
  EXPECT_EQ(Ask("update t set w = twice(v) where not odd(v); delete from t where odd(v);"
                "insert into t values (twice(5), 0, 0, 0); select id, w from t order by id"),
            "2 4;4 8;6 12;10 0;");
}

TEST_F(Native, ArgumentsAreConvertedAndChooseTheForm) {
  Fill(3, 1);
  EXPECT_EQ(Ask("select twice(v), twice('größer ' || cast(v as string)), twice(null) from t"),
            "6 'größer 3größer 3' NULL;");
  EXPECT_EQ(Ask("select ratio(v, 1.5), cents(v), cents(v * 0.125), cents(v * 5000.00) from t"),
            "2 300 38 NULL;");
}

TEST_F(Native, AMistakeIsFoundWhenTheQueryIsMade) {
  EXPECT_THAT(Ask("select twice(1.5) from t"),
              HasSubstr("twice() takes (INT64) or (STRING), not (DECIMAL)"));
  EXPECT_THAT(Ask("select wsum(v) from t"), HasSubstr("wsum() takes (INT64, INT64), not (INT64)"));
  EXPECT_THAT(Ask("select median() from t"), HasSubstr("not ()"));
  EXPECT_THAT(Ask("select twise(v) from t"),
              AllOf(HasSubstr("--plugin"), HasSubstr("did you mean \"twice\"?")));
  for (const char* statement : {"select id from t where median(v) > 1",
                                "update t set v = median(v)", "select median(wsum(v, w)) from t"}) {
    EXPECT_THAT(Ask(statement), HasSubstr("an aggregate cannot stand here"));
  }
  for (const char* function : {"median", "twice", "abs"}) {
    EXPECT_THAT(Ask(fmt::format("select {}(distinct v) from t", function)),
                HasSubstr("take DISTINCT"));
  }
  EXPECT_THAT(Ask("select twice(v) filter (where true) from t"), HasSubstr("only an aggregate"));
  EXPECT_THAT(Ask("select id, median(v) from t"), HasSubstr("must be in GROUP BY"));
  EXPECT_THAT(Read(Subscribe("select median(v) from t")),
              HasSubstr("median() cannot be used in a live query"));
  EXPECT_THAT(Ask("create view m as select median(v) x from t"), HasSubstr("no way to retract"));
}

TEST_F(Native, AFailedRowIsNullInAQueryAndAnErrorInAWrite) {
  Fill(0, 3);
  EXPECT_EQ(Ask("select half(v) from t order by id"), "NULL;NULL;1;");
  EXPECT_THAT(Ask("update t set w = 1 + abs(half(v)) where id = 1"),
              HasSubstr("a failure of half() (1 is odd)"));
  EXPECT_THAT(Ask("insert into t values (9, 0, 0, half(7))"), HasSubstr("7 is odd"));
  EXPECT_THAT(Ask("update t set w = half(2 / v) where id = 0"), HasSubstr("division by zero"));
  EXPECT_EQ(Ask("update t set w = half(v) where id <> 1; select w from t order by id"),
            "NULL;2;1;");
}

TEST_F(Native, WhatAPluginReturnsIsChecked) {
  Fill(0, 4);
  EXPECT_EQ(Ask("select ratio(v, 0), ratio(0, -v), odd(v) = true, price(v * 4000), text(v) from t "
                "order by id"),
            "NULL NULL FALSE 0.00 NULL;NULL 0 TRUE 40.00 NULL;NULL 0 FALSE 80.00 NULL;NULL 0 TRUE "
            "NULL 'xxx';");
  EXPECT_EQ(Ask("select count(distinct ratio(0, v - 1.5)) from t"), "1;");
  Ask("create table s (k int64 primary key, s string); insert into s values (1, '')");
  for (const auto& [number, cause] :
       std::map<int, std::string>{{0, "it gave no result"},
                                  {1, "is not UTF-8"},
                                  {2, "a bad result of text()"},
                                  {40'000, "computed text over the limit"},
                                  {2'000'000, "2000000 bytes is over the limit"}}) {
    EXPECT_THAT(Ask(fmt::format("update s set s = text(k * {})", number)), HasSubstr(cause));
  }
}

TEST_F(Native, FunctionsTakeManyRowsACall) {
  Fill(0, 9000);
  EXPECT_EQ(Ask("select wsum(v, w) from t where twice(v) >= 0"), fmt::format("{};", 9000 * 8999));
  // Each of three nodes begins with a few short steps, to learn what a row costs.
  EXPECT_LT(Use().scalar_calls, 50 + (3 * 6));
  EXPECT_LT(Use().step_calls, 50);
}

TEST_F(Native, LiveQueriesThatDifferInAFunctionStayApart) {
  Fill(1, 4);
  const CountingCopy& doubled = Subscribe("select id, twice(w) from t where twice(v) = 4");
  const CountingCopy& halved = Subscribe("select id, half(w) from t where half(v) = 4");
  EXPECT_EQ(Read(doubled), "2 4;");
  EXPECT_EQ(Read(halved), "");
  Ask("update t set v = 8, w = 10 where id = 2; update t set v = 2 where id = 3");
  EXPECT_EQ(Read(doubled), "3 4;");
  EXPECT_EQ(Read(halved), "2 5;");
}

TEST_F(Native, ExplainShowsCallsAndTheirAnchors) {
  EXPECT_THAT(Ask("explain select wsum(v, w + 1) from t where ratio(v, w) = 4"),
              AllOf(HasSubstr("'anchor' 'points: ratio(CAST(v AS DOUBLE), CAST(w AS DOUBLE)) = 4"),
                    HasSubstr("'aggregate' 'wsum(v, w + 1)'")));
}

TEST_F(Native, AResumeTokenIsTiedToTheSignatures) {
  const auto plan = Unwrap(Compile("create table t (v int64 primary key)", {}));
  const Catalogue catalogue{
      .tables = {std::make_shared<const Schema>(std::get<CreateTablePlan>(plan).schema)}};
  const auto binding = [&](const NativeFunctions* functions) {
    return Unwrap(gateway::BindQuery("select half(v), twice(v) from t", {.functions = functions},
                                     catalogue, {}))
        .binding;
  };
  EXPECT_EQ(binding(functions_.get()), binding(reordered_.get()));
  EXPECT_NE(binding(functions_.get()), binding(WithAnotherHalf()));
  EXPECT_TRUE(binding(functions_.get()).IsOf("select half(v), twice(v) from t", {}));
}

// Aggregates.

TEST_F(Native, NodesReduceTheirRowsAndTheGatewayMergesThem) {
  Fill(0, 9);
  EXPECT_EQ(Ask("select g, wsum(v, w), count(*), median(v), wsum(v, 1) from t group by g "
                "having median(v) > 3 order by wsum(v, -1)"),
            "2 30 3 5 15;1 24 3 4 12;");
  EXPECT_EQ(Ask("select distinct wsum(1, 5) from t group by g"), "15;");
  EXPECT_EQ(Ask("select wsum(v, w) filter (where g = 2) from t"), "30;");
  EXPECT_EQ(Use().states, 0);
}

TEST_F(Native, RowsWithANullAreSkippedAndNoneGiveNull) {
  EXPECT_EQ(Ask("select wsum(v, w), median(v) from t"), "NULL NULL;");
  Ask("insert into t values (1, 1, 5, null), (2, 1, null, 7), (3, 2, 2, 3), (4, 2, -2, null)");
  EXPECT_EQ(Ask("select g, wsum(v, w), inverse(v) from t group by g order by g"),
            "1 NULL 0.2;2 6 NULL;");
}

TEST_F(Native, WhatNodesSendDoesNotGrowWithTheRows) {
  const auto bytes_for = [&](int rows) {
    const uint64_t before = grid_->Count(Counter::kLinkBytesSent);
    EXPECT_EQ(Ask("select wsum(v, w) from t"), fmt::format("{};", rows * (rows - 1)));
    return grid_->Count(Counter::kLinkBytesSent) - before;
  };
  Fill(0, 50);
  const uint64_t few = bytes_for(50);
  Fill(50, 950);
  EXPECT_GT(few, 0);
  EXPECT_EQ(bytes_for(1000), few);
}

TEST_F(Native, ALiveAggregateEqualsTheBuiltInOne) {
  const CountingCopy& groups = Subscribe("select g, wsum(v, w) from t group by g");
  const CountingCopy& whole = Subscribe("select wsum(w, v), wsum(v, v) from t");
  std::mt19937 random(1);
  const auto value = [&](unsigned below) {
    return random() % 6 == 0 ? "null" : std::to_string(random() % below);
  };
  for (int round = 0; round < 150; ++round) {
    std::string writes;
    for (int i = 0; i < 4; ++i) {
      writes += random() % 3 == 0 ? fmt::format("delete from t where g = {};", random() % 5)
                                  : fmt::format("upsert into t values ({}, {}, {}, {});",
                                                random() % 20, value(5), value(10), value(10));
    }
    if (round % 5 == 0) writes += "update t set g = v % 5, v = w, w = v";
    ASSERT_EQ(Ask(writes), "");
    ASSERT_EQ(Read(groups), Ask("select g, sum(v * w) from t group by g order by g"));
    ASSERT_EQ(Read(whole), Ask("select sum(v * w), sum(v * v) from t"));
  }
  Ask("delete from t");
  EXPECT_EQ(Read(whole), "NULL NULL;");
  EXPECT_EQ(Use().states, 0);
}

TEST_F(Native, AFailedAggregateEndsItsQueryAlone) {
  Fill(0, 30);
  const CountingCopy& failing = Subscribe("select g, wsum(v, w) from t group by g");
  const CountingCopy& other = Subscribe("select wsum(w, 1) from t");
  EXPECT_EQ(Read(other), "60;");
  Ask("update t set w = 13 where id = 7");
  const std::string cause = "wsum() of plugin \"sample\" failed: an unlucky weight";
  EXPECT_EQ(Read(failing), cause);
  EXPECT_EQ(Ask("select g, wsum(v, w) from t group by g"), cause);
  EXPECT_EQ(Read(other), "71;");
  grid_->simulator().RunFor(std::chrono::seconds(1));
  EXPECT_EQ(Use().states, 1);
}

TEST_F(Native, AStateThatBreaksTheRulesIsAnError) {
  Fill(0, 9);
  LgAggregate& wsum = plugin_.aggregates.front();
  const LgAggregate sound = wsum;
  wsum.create = [](const LgReply*) -> void* { return nullptr; };
  EXPECT_THAT(Ask("select wsum(v, w) from t"), HasSubstr("failed: it made no state"));
  wsum = sound;
  wsum.save = sound.finish;
  EXPECT_THAT(Ask("select wsum(v, w) from t where id = 1 or g < 9"),
              HasSubstr("did not save its state as BYTES"));
  wsum = sound;
  wsum.finish = [](const void*, const LgReply*) {};
  EXPECT_THAT(Ask("select wsum(v, w) from t"), HasSubstr("failed: it gave no value"));
  wsum.finish = sound.save;
  EXPECT_THAT(Ask("select wsum(v, w) from t"), HasSubstr("wsum() of plugin \"sample\" failed"));
  wsum = sound;
  wsum.save = [](const void*, const LgReply* reply) {
    const std::string large(limits::kAggregateStateBytes + 1, 'x');
    const LgValue value{.words = {large.size(), 0}, .text = large.data(), .kind = kLgBytes};
    reply->give(reply->host, 0, &value);
  };
  EXPECT_THAT(Ask("select wsum(v, w) from t"),
              HasSubstr("state of 1048577 bytes is over the limit of 1 MiB"));
}

TEST_F(Native, AStateThatGrowsCountsTowardsTheMemoryLimit) {
  Start(functions_.get(), {.result_bytes = 100'000});
  Fill(0, 30'000);
  EXPECT_EQ(Ask("select median(v) from t where id < 101"), "50;");
  EXPECT_THAT(Ask("select median(v) from t"), HasSubstr("over the memory limit of 100000 bytes"));

  plugin_.aggregates[1].retract = plugin_.aggregates[1].step;
  EXPECT_EQ(Read(Subscribe("select median(v) from t where id < 101")), "50;");
  EXPECT_THAT(Read(Subscribe("select median(v) from t")), HasSubstr("over the memory limit"));
}

// A node that lacks a function.

TEST_F(Native, OnlyTheQueriesThatNeedAMissingFunctionEnd) {
  Start(WithAnotherHalf());
  Fill(1, 4);
  EXPECT_EQ(Ask("select count(*) from t"), "4;");
  const size_t connections = grid_->connections();
  const CountingCopy& plain = Subscribe("select id from t where v = 2");
  const CountingCopy& lacking = Subscribe("select id from t where half(v) = 2");
  const CountingCopy& ranked = Subscribe("select id from t where half(v) = 2 order by v limit 1");
  const CountingCopy& present = Subscribe("select id from t where twice(v) = 2");
  const auto names_both =
      AllOf(HasSubstr("node-2"), HasSubstr("--plugin"),
            HasSubstr("it has no function half(INT64) -> INT64, only half(INT64) -> TIMESTAMP"));
  EXPECT_THAT(Read(lacking), names_both);
  EXPECT_THAT(Read(ranked), names_both);
  EXPECT_THAT(Ask("select id from t where half(v) = 2"), names_both);
  EXPECT_EQ(Read(plain), "2;");
  EXPECT_EQ(Read(present), "1;");

  session_->Modify(plain.id, "select id from t where half(v) = 1", {}, [](const absl::Status&) {});
  session_->Modify(present.id, "select id from t where v = 3", {}, [](const absl::Status&) {});
  EXPECT_THAT(Read(plain), names_both);
  EXPECT_EQ(Read(present), "3;");
  EXPECT_EQ(grid_->Count(Counter::kResets), 0);
  EXPECT_EQ(grid_->connections(), connections);
}

TEST_F(Native, ANodeWithoutThePluginRefusesItsShare) {
  Start(nullptr);
  Fill(0, 30);
  EXPECT_THAT(Ask("select wsum(v, w) from t"),
              AllOf(HasSubstr("node-2"), HasSubstr("no aggregate wsum(INT64, INT64) -> INT64")));
  EXPECT_THAT(Ask("update t set w = twice(w)"),
              AllOf(HasSubstr("node-2"), HasSubstr("no function twice(INT64) -> INT64"),
                    HasSubstr("did write")));
  EXPECT_EQ(Ask("select distinct _partition, w from t order by 1"), "0 4;1 4;2 2;");

  std::string id = Ask("select min(id) from t where _partition = 2");
  id.pop_back();
  EXPECT_THAT(Ask(fmt::format("begin; update t set v = -1 where id = {0};"
                              "update t set w = twice(w) where id = {0}; commit",
                              id)),
              HasSubstr("no function twice"));
  EXPECT_EQ(Ask("select count(*) from t where v = -1"), "0;");
}

}  // namespace
}  // namespace livegrid::test
