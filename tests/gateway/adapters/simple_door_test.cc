#include <google/protobuf/descriptor.h>
#include <google/protobuf/util/json_util.h>
#include <google/protobuf/util/message_differencer.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "common/data/system_tables.h"
#include "grpc/health/v1/health.grpc.pb.h"
#include "livegrid/v1/grid.grpc.pb.h"
#include "tests/gateway/adapters/served_gateway.h"

namespace livegrid::test {
namespace {

using testing::HasSubstr;
using testing::StartsWith;
using Kind = Notice::Kind;

constexpr const char* kLeast = R"({"i": "-9223372036854775808", "b": false, "d": 5e-324,
    "n": "-999999999999999999999999999999999999.99", "s": "", "y": "",
    "t": "1677-09-21T00:12:43.145224192Z"})";
constexpr const char* kGreatest = R"({"i": "9223372036854775807", "b": true,
    "d": 1.7976931348623157e308, "n": "999999999999999999999999999999999999.99",
    "s": "Zürich \"\n", "y": "AP8=", "t": "2262-04-11T23:47:16.854775807Z"})";
constexpr const char* kNulls =
    R"({"i": "0", "b": null, "d": null, "n": null, "s": null, "y": null, "t": null})";

template <typename Proto>
Proto FromJson(const std::string& json) {
  Proto message;
  EXPECT_TRUE(google::protobuf::util::JsonStringToMessage(json, &message).ok()) << json;
  return message;
}

template <typename Proto>
testing::AssertionResult IsJson(const Proto& message, const std::string& json) {
  if (google::protobuf::util::MessageDifferencer::Equals(message, FromJson<Proto>(json))) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << message.DebugString();
}

std::shared_ptr<grpc::Channel> StockChannel(const std::string& address) {
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  return grpc::CreateCustomChannel(address, grpc::InsecureChannelCredentials(), arguments);
}

class SimpleDoorTest : public testing::Test {
 public:
  grpc::Status Sql(const std::string& json, v1::SqlResponse& response) {
    grpc::ClientContext context;
    return grid.Sql(&context, FromJson<v1::SqlRequest>(json), &response);
  }
  grpc::Status Transact(const std::string& json) {
    grpc::ClientContext context;
    v1::TransactResponse response;
    return grid.Transact(&context, FromJson<v1::TransactRequest>(json), &response);
  }
  // Reads to its end a subscription whose session says `messages`.
  grpc::Status Subscribe(const std::vector<FrameMessage>& messages,
                         const std::string& json = "{}") {
    served.With([&](ScriptedGateway& gateway) { gateway.greeting = messages; });
    grpc::ClientContext context;
    pages.clear();
    const auto reader = grid.Subscribe(&context, FromJson<v1::SubscribeRequest>(json));
    while (reader->Read(&pages.emplace_back())) {
    }
    pages.pop_back();
    return reader->Finish();
  }

  ServedGateway served;
  std::shared_ptr<grpc::Channel> channel = StockChannel(served.address());
  v1::Grid::Stub grid{channel};
  std::vector<v1::SubscribeResponse> pages;
};

TEST_F(SimpleDoorTest, SqlSpellsEveryTypeWithEveryDigit) {
  served.With([](ScriptedGateway& gateway) {
    gateway.sql_response.results = {
        {EveryType(), ExtremeRows()},
        {{{"x", kBoolType}, {"x", kBoolType}, {"x_2", kBoolType}}, {{true, false, Null()}}}};
  });
  v1::SqlResponse response;
  ASSERT_TRUE(Sql(R"({"statements": "q", "attempt": {"writer": 5, "number": 6}})", response).ok());
  ASSERT_EQ(response.results_size(), 2);
  ASSERT_EQ(response.results(0).rows_size(), 3);
  EXPECT_TRUE(IsJson(response.results(0).columns(3),
                     R"({"name": "n", "type": "TYPE_DECIMAL", "precision": 38, "scale": 2})"));
  EXPECT_TRUE(IsJson(response.results(0).rows(0), kLeast));
  EXPECT_TRUE(IsJson(response.results(0).rows(1), kGreatest));
  EXPECT_TRUE(IsJson(response.results(0).rows(2), kNulls));
  EXPECT_TRUE(IsJson(response.results(1).rows(0), R"({"x": true, "x_3": false, "x_2": null})"));
  const Attempt attempt = served.With([](auto& gateway) { return gateway.scripts.at(0).attempt; });
  EXPECT_EQ(attempt.writer, WriterId{5});
  EXPECT_EQ(attempt.number, BatchNumber{6});
}

TEST_F(SimpleDoorTest, SqlErrorsFitTheTrailersAndResultsTheMessage) {
  served.With([](auto& gateway) { gateway.sql_response.error = NotFound("{:ü<20000}", "no "); });
  v1::SqlResponse response;
  const grpc::Status error = Sql("{}", response);
  EXPECT_EQ(error.error_code(), grpc::NOT_FOUND);
  EXPECT_THAT(error.error_message(), StartsWith("no üü"));

  served.With([](ScriptedGateway& gateway) {
    gateway.sql_response = {{{{{std::string(250, 'c'), kBoolType}}, {20'000, {true}}}}};
  });
  EXPECT_THAT(Sql("{}", response).error_message(), HasSubstr("limit of 4194304"));
}

TEST_F(SimpleDoorTest, TransactPacksNamedValuesIntoOneTransaction) {
  served.With([](ScriptedGateway& gateway) {
    gateway.schema = TableOfEveryType();
    gateway.standing_outcome.emplace();
  });
  const grpc::Status status = Transact(fmt::format(
      R"({{"operations": [{{"table": "t", "add": {}}}, {{"table": "t", "update": {}}},
          {{"table": "t", "upsert": {}}},
          {{"table": "t", "check": {{"i": 7}}, "required_version": 0}}]}})",
      kLeast, kGreatest, kNulls));
  ASSERT_TRUE(status.ok()) << status.error_message();
  const WriteBatch batch = Unwrap(WriteBatch::Decode(
      served.With([](auto& gateway) { return gateway.streams.at(0).writes.at(0).batch; })));
  ASSERT_EQ(batch.operations().size(), 4);
  for (size_t row = 0; row < 3; ++row) {
    EXPECT_EQ(Raw(batch.operations()[row].kind), row);
    EXPECT_EQ(batch.operations()[row].joined, row > 0);
    EXPECT_EQ(batch.required_version(row), kAnyVersion);
    for (size_t i = 0; i < 7; ++i) {
      EXPECT_EQ(batch.groups()[0].rows[i].Get(row), ExtremeRows()[row][i]) << row << ", " << i;
    }
  }
  EXPECT_EQ(batch.required_version(3), kNoRow);
  EXPECT_EQ(batch.groups()[1].rows[0].Get(0), Value(7));
  EXPECT_TRUE(served.Reaches([](ScriptedGateway& gateway) { return !gateway.streams[0].open; }));
}

TEST_F(SimpleDoorTest, TransactMayExpectARowOfASystemTableButNotWriteOne) {
  served.With([](ScriptedGateway& gateway) {
    gateway.schema = std::make_shared<Schema>(SystemTable(kFencesTable));
    gateway.standing_outcome.emplace();
  });
  const auto transact = [&](std::string_view kind) {
    return Transact(fmt::format(
        R"({{"operations": [{{"table": "sys.fences", "{}": {{"slot": 1, "name": "n"}}}}]}})",
        kind));
  };
  EXPECT_THAT(transact("remove").error_message(), HasSubstr("is a system table"));
  ASSERT_EQ(transact("expect").error_message(), "");
  const WriteBatch batch = Unwrap(WriteBatch::Decode(
      served.With([](auto& gateway) { return gateway.streams.at(0).writes.at(0).batch; })));
  EXPECT_EQ(batch.operations()[0].kind, OperationKind::kExpect);
}

TEST_F(SimpleDoorTest, TransactNamesThePlaceOfAFault) {
  served.With([](ScriptedGateway& gateway) {
    gateway.schema = TableOfEveryType();
    gateway.standing_outcome = WriteOutcome{.refusals = {{0, AlreadyExists("already exists")}}};
  });
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", "no operations"},
      {R"({"table": "t", "add": {"i": 1}})", "operations[0]: already exists"},
      {R"({"table": "t", "add": {"i": 1}}, {"table": "u"})", "operations[1]: no table"},
      {R"({"table": "t"})", "one of add, update"},
      {R"({"table": "t", "add": {"i": 1, "z": 1}})", "no writable column \"z\""},
      {R"({"table": "t", "add": {"i": 9007199254740992}})", "write it as a string"},
      {R"({"table": "t", "add": {"i": 1.5}})", "column \"i\": "},
      {R"({"table": "t", "add": {"i": 1, "t": "noon"}})", "noon"},
      {R"({"table": "t", "add": {"i": 1, "s": [1]}})", "column \"s\": a value must be"},
  };
  for (const auto& [operations, error] : cases) {
    EXPECT_THAT(Transact(R"({"operations": [)" + operations + "]}").error_message(),
                HasSubstr(error));
  }
}

TEST_F(SimpleDoorTest, SubscribeSpellsEventsAndEndsWithTheQuerysError) {
  const Buffer changes = Events(EveryType(), {{1, EventKind::kUpdate, {0, std::nullopt, 1.5}},
                                              {1, EventKind::kFiltered, {0, true}},
                                              {1, EventKind::kDeleted, {1}},
                                              {1, EventKind::kExpired, {2}}});
  const grpc::Status status = Subscribe(
      {{.parts = {Started(1, EveryType()), AddsOfExtremeRows()}, .last = false},
       {},
       {},
       {.parts = {Says(1, Kind::kLive), changes, Says(1, Kind::kReset, LimitExceeded("slow"))}},
       {.parts = {Says(1, Kind::kError, NotFound("dropped"))}}});
  EXPECT_EQ(status.error_code(), grpc::NOT_FOUND);
  EXPECT_EQ(status.error_message(), "dropped");
  ASSERT_EQ(pages.size(), 3);
  EXPECT_FALSE(pages[0].frame_end());
  ASSERT_EQ(pages[0].events_size(), 3);
  EXPECT_TRUE(IsJson(pages[0].events(2),
                     fmt::format(R"({{"op": "add", "key": {{"i": "0"}}, "row": {}}})", kNulls)));
  EXPECT_TRUE(IsJson(pages[1], R"({"frame_end": true})"));
  EXPECT_TRUE(IsJson(pages[2], R"({"frame_end": true, "events": [
      {"op": "live"},
      {"op": "update", "key": {"i": "0"}, "row": {"d": 1.5}},
      {"op": "remove", "key": {"i": "0"}, "reason": "filtered"},
      {"op": "remove", "key": {"i": "1"}, "reason": "deleted"},
      {"op": "remove", "key": {"i": "2"}, "reason": "expired"},
      {"op": "reset", "reason": "slow"}]})"));
}

TEST_F(SimpleDoorTest, SpellingEventsIsOnTheUsersAccountButNoDebtStopsThem) {
  served.WithHost([](OpenHost& host) { host.PauseOnceCharged(); });
  ASSERT_TRUE(Subscribe({{.parts = {Started(1, EveryType()), AddsOfExtremeRows()}},
                         {.parts = {Says(1, Kind::kLive)}}},
                        R"({"once": true})")
                  .ok());
  EXPECT_EQ(pages.size(), 2);
  EXPECT_GT(served.WithHost([](OpenHost& host) { return host.spent(); }), Duration::zero());
}

TEST_F(SimpleDoorTest, SubscribeGivesAWindowsOrderAndTotals) {
  Notice started = Started(1, {{"id", kInt64Type}, {"id", kInt64Type}});
  auto layout = std::make_shared<ResultLayout>(*started.layout);
  layout->unselected = 1;
  layout->order = {{.column = 1, .descending = true}, {.column = 0, .nulls_first = true}};
  started.layout = layout;
  ASSERT_TRUE(Subscribe({{.parts = {started, Notice{.kind = Kind::kTotal, .total = 3},
                                    Notice{.kind = Kind::kLive, .total = 0}}}},
                        R"({"once": true})")
                  .ok());
  ASSERT_EQ(pages.size(), 1);
  EXPECT_TRUE(IsJson(pages[0], R"({"frame_end": true,
      "events": [{"op": "total", "rows": 3}, {"op": "live", "rows": 0}],
      "order": {"key": ["id"], "terms": [{"column": "id_2", "descending": true, "unselected": true},
                                         {"column": "id", "nulls_first": true}]}})"));
}

TEST_F(SimpleDoorTest, SubscribeResumesFromATokenUnlessAResetHasVoidedIt) {
  const auto at = [](uint64_t sequence) { return Position{HistoryId{1}, {Sequence{sequence}}}; };
  const auto commands = [&] {
    return served.With([](auto& gateway) { return gateway.sessions.back().commands; });
  };
  Notice started = Started(1, EveryType());
  started.binding = "B";
  const FrameMessage end{.parts = {Says(1, Kind::kError, NotFound("dropped"))}};
  Subscribe({{.parts = {started, AddsOfExtremeRows()}, .position = at(1)},
             {.parts = {Says(1, Kind::kLive)}, .position = at(2)},
             {.position = at(5)},
             {.parts = {Says(1, Kind::kReset, LimitExceeded("slow"))}, .position = at(6)},
             {.position = at(7)},
             end});
  ASSERT_EQ(pages.size(), 4);
  EXPECT_EQ(pages[0].resume_token(), "");
  const std::string quiet = pages[2].resume_token();
  const std::string voided = pages[3].resume_token();

  Subscribe({end}, fmt::format(R"({{"resume_token": "{}", "max_rate": 0.5}})", quiet));
  EXPECT_THAT(pages, testing::IsEmpty());
  ASSERT_EQ(commands().size(), 3);
  EXPECT_EQ(std::get<PaceCommand>(commands()[0]).max_rate, 0.5);
  EXPECT_EQ(std::get<SubscribeCommand>(commands()[1]).binding, "B");
  EXPECT_EQ(std::get<ResumeCommand>(commands()[2]).position, at(5));

  Subscribe({end}, fmt::format(R"({{"resume_token": "{}"}})", voided));
  EXPECT_EQ(pages.at(0).events(0).op(), "reset");
  EXPECT_EQ(commands().size(), 1);
}

TEST_F(SimpleDoorTest, SubscribeNamesWhatIsWrongWithARequest) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {R"({"resume_token": "lg1.AAAA"})", "damaged"},
      {R"({"resume_token": "x", "once": true})", "`once`"},
      {R"({"max_rate": -1})", "max_rate is -1"},
      {R"({"max_rate": "NaN"})", "max_rate is nan"},
      {R"({"parameters": [{}, {"decimal": "1,5"}]})", "parameter $2: "},
      {R"({"parameters": [{"timestamp": "noon"}]})", "noon"},
      {R"({"parameters": [{"double": "Infinity"}]})", "$1 is not a finite number"},
  };
  for (const auto& [request, error] : cases) {
    EXPECT_THAT(Subscribe({}, request).error_message(), HasSubstr(error));
  }
}

TEST_F(SimpleDoorTest, SubscribeSplitsDeltasThatExpandPastAMessage) {
  const std::vector<ColumnSpec> columns = {{std::string(250, 'k'), kInt64Type}};
  std::vector<ScriptedEvent> events(20'000);
  for (size_t i = 0; i < events.size(); ++i) events[i].cells = {static_cast<int64_t>(i)};
  ASSERT_TRUE(
      Subscribe({{.parts = {Started(1, columns), Events(columns, events), Says(1, Kind::kLive)}}},
                R"({"once": true})")
          .ok());
  int adds = 0;
  for (const v1::SubscribeResponse& page : pages) {
    EXPECT_EQ(page.frame_end(), &page == &pages.back());
    for (const auto& event : page.events()) {
      if (event.op() != "add") continue;
      ASSERT_EQ(event.key().fields().at(columns[0].name).string_value(), std::to_string(adds++));
    }
  }
  EXPECT_EQ(adds, 20'000);
}

TEST_F(SimpleDoorTest, SubscribeRefusesARowThatNoMessageHolds) {
  const std::vector<ColumnSpec> columns = {{"y", kBytesType}};
  const Buffer row = Events(columns, {{.cells = {Bytes{std::string(2'000'000, 'x')}}}});
  EXPECT_THAT(
      Subscribe({{.parts = {Started(1, columns), row}}}, R"({"once": true})").error_message(),
      HasSubstr("limit of 4194304"));
}

TEST(ReflectionTest, FindsTheServicesByName) {
  for (const char* service : {"livegrid.v1.Grid", "grpc.health.v1.Health"}) {
    EXPECT_NE(google::protobuf::DescriptorPool::generated_pool()->FindServiceByName(service),
              nullptr);
  }
}

TEST_F(SimpleDoorTest, HealthServesUntilTheServerStops) {
  using grpc::health::v1::HealthCheckRequest;
  using grpc::health::v1::HealthCheckResponse;
  grpc::health::v1::Health::Stub health(channel);
  HealthCheckResponse response;
  const auto check = [&](const std::string& json) {
    grpc::ClientContext context;
    return health.Check(&context, FromJson<HealthCheckRequest>(json), &response).error_code();
  };
  EXPECT_EQ(check(R"({"service": "other"})"), grpc::NOT_FOUND);
  EXPECT_EQ(check(R"({"service": "livegrid.v1.Grid"})"), grpc::OK);

  grpc::ClientContext context;
  const auto watch = health.Watch(&context, {});
  ASSERT_TRUE(watch->Read(&response));
  EXPECT_EQ(response.status(), HealthCheckResponse::SERVING);
  served.server().Close();
  EXPECT_FALSE(watch->Read(&response));
  EXPECT_EQ(watch->Finish().error_code(), grpc::UNAVAILABLE);
}

}  // namespace
}  // namespace livegrid::test
