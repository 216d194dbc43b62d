#include <fcntl.h>

#include <array>
#include <random>

#include "cli/admin/status_printer.h"
#include "cli/output/csv_events.h"
#include "cli/output/dashboard.h"
#include "cli/output/json_events.h"
#include "cli/process/signals.h"
#include "common/wire/system/descriptor.h"
#include "tests/support/status_matchers.h"

namespace livegrid::cli {
namespace {

using std::chrono::seconds;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

// An output that is never flushed, and is no terminal.
constexpr int kNowhere = -1;

// The key `id` is not selected.
const ResultLayout& Layout() {
  static const ResultLayout kLayout{
      .key = {{"id", kInt64Type, FieldId{1}}},
      .columns = {{"name", kStringType, FieldId{2}}, {"volume", kInt64Type, FieldId{3}}}};
  return kLayout;
}

// An update leaves out the values that are not given.
void Deliver(client::Subscriber& to, EventKind kind, int64_t id,
             const std::optional<Value>& name = {}, const std::optional<Value>& volume = {}) {
  const std::array<std::optional<Value>, 3> values = {id, name, volume};
  std::array columns = {Column(kInt64Type), Column(kStringType), Column(kInt64Type)};
  const std::array presence = {Presence::kChanged};
  std::vector<Deltas::Field> fields;
  for (uint32_t i = 0; i < values.size(); ++i) {
    if (!values[i]) continue;
    columns[i].AppendValue(*values[i]);
    fields.push_back({FieldId{i + 1}, presence, columns[i].view()});
  }
  const std::array subscriptions = {SubscriptionId{1}};
  const std::array<uint32_t, 1> rows = {0};
  const std::array kinds = {kind};
  const Deltas deltas =
      test::Unwrap(Deltas::Decode(Deltas::Encode(1, fields, {subscriptions, rows, kinds})));
  to.OnRow(RowEvent(deltas, 0, Layout()));
}

void TellStory(client::Subscriber& to) {
  to.OnStarted(Layout());
  Deliver(to, EventKind::kAdd, 7, std::string("A\"\n"), Null());
  Deliver(to, EventKind::kAdd, 8, std::string(), int64_t{1});
  to.OnLive();
  Deliver(to, EventKind::kUpdate, 8, {}, int64_t{9'007'199'254'740'993});
  Deliver(to, EventKind::kFiltered, 7);
  to.OnStale(Unavailable("away"));
  to.OnReset(Unavailable("back"));
}

TEST(JsonEvents, PrintsALineAnEvent) {
  Output output(kNowhere);
  Interner<JsonEvents::Labels> labels;
  JsonEvents events(output, labels, std::nullopt);
  TellStory(events);
  EXPECT_EQ(output.buffer(), R"({"op":"add","key":{"id":7},"row":{"name":"A\"\n","volume":null}}
{"op":"add","key":{"id":8},"row":{"name":"","volume":1}}
{"op":"live"}
{"op":"update","key":{"id":8},"row":{"volume":9007199254740993}}
{"op":"remove","key":{"id":7},"reason":"filtered"}
{"op":"stale","reason":"away"}
{"op":"reset","reason":"back"}
)");
}

TEST(JsonEvents, NumbersTheLinesOfAQueryFromAFile) {
  Output output(kNowhere);
  Interner<JsonEvents::Labels> labels;
  JsonEvents events(output, labels, 0);
  events.OnStarted(Layout());
  Deliver(events, EventKind::kDeleted, 7);
  events.OnLive();
  events.OnError(NotFound("no \"t\""));
  EXPECT_EQ(output.buffer(), R"({"op":"remove","key":{"id":7},"reason":"deleted","query":0}
{"op":"live","query":0}
{"op":"error","reason":"no \"t\"","query":0}
)");
}

TEST(JsonEvents, GivesAWindowsTotalWithLiveAndThenWhenItChanges) {
  Output output(kNowhere);
  Interner<JsonEvents::Labels> labels;
  JsonEvents events(output, labels, std::nullopt);
  events.OnStarted(Layout());
  events.OnTotal(0);
  events.OnLive();
  events.OnTotal(5);
  Deliver(events, EventKind::kExpired, 7);
  events.OnStale(Unavailable("away"));
  events.OnTotal(6);
  events.OnLive();
  EXPECT_EQ(output.buffer(), R"({"op":"live","rows":0}
{"op":"total","rows":5}
{"op":"remove","key":{"id":7},"reason":"expired"}
{"op":"stale","reason":"away"}
{"op":"live","rows":6}
)");
}

TEST(LiveTable, ShowsAWindowInItsOrderWithItsTotal) {
  ResultLayout layout = Layout();
  layout.unselected = 1;
  layout.order = {{.column = 1, .descending = true}};
  LiveTable table("q", "");
  table.OnStarted(layout);
  Deliver(table, EventKind::kAdd, 1, std::string("low"), int64_t{-5});
  Deliver(table, EventKind::kAdd, 2, std::string("none"), Null());
  Deliver(table, EventKind::kAdd, 3, std::string("high"), int64_t{5});
  table.OnTotal(1234);
  table.OnLive();
  std::vector<std::string> lines;
  for (const StyledLine& line : table.Draw({}, Time())) lines.push_back(line.text());
  EXPECT_THAT(lines, ElementsAre("● live  3 of 1,234 rows · 0 changes", "  q", "  id  name",
                                 "   3  high", "   1  low", "   2  none"));
}

TEST(CsvEvents, PrintsWholeRowsAndRemovesThemAtAReset) {
  Output output(kNowhere);
  CsvEvents events(output);
  TellStory(events);
  EXPECT_EQ(output.buffer(),
            "op,id,name,volume\nadd,7,\"A\"\"\n\",\nadd,8,\"\",1\nupdate,8,\"\",9007199254740993\n"
            "remove,7,\"A\"\"\n\",\nremove,8,\"\",9007199254740993\n");
}

std::string Printed(Format format) {
  const std::vector<ColumnSpec> columns = {{"text", kStringType}, {"n", kInt64Type}};
  const std::vector<std::vector<Value>> rows = {{std::string("日本e\u0301"), int64_t{-5}},
                                                {std::string("\x1b[2J"), Null()},
                                                {std::string("=1+1"), int64_t{0}}};
  Output output(kNowhere);
  PrintRows(format, columns, rows, output);
  return output.buffer();
}

TEST(RowPrinter, KeepsTextAsTextInEveryFormat) {
  EXPECT_EQ(Printed(Format::kTable),
            "text        n\n"
            "-------  ----\n"
            "日本e\u0301      -5\n"
            "\\x1b[2J  NULL\n"
            "=1+1        0\n");
  EXPECT_EQ(Printed(Format::kCsv), "text,n\n日本e\u0301,-5\n\x1b[2J,\n\"'=1+1\",0\n");
  EXPECT_EQ(Printed(Format::kJsonl),
            "{\"text\":\"日本e\u0301\",\"n\":-5}\n"
            "{\"text\":\"\\u001b[2J\",\"n\":null}\n"
            "{\"text\":\"=1+1\",\"n\":0}\n");
}

TEST(RowPrinter, PrintsCellsAsItPrintsTheirValues) {
  const std::vector<ColumnSpec> specs = {
      {"b", kBoolType},   {"i", kInt64Type}, {"d", kDoubleType},   {"m", DecimalType(38, 4)},
      {"s", kStringType}, {"y", kBytesType}, {"t", kTimestampType}};
  constexpr std::string_view kAlphabet = "=-'\",\\\n\x7f 1x";
  std::mt19937_64 random(1);
  for (const Format format : {Format::kTable, Format::kCsv, Format::kJsonl}) {
    for (int round = 0; round < 500; ++round) {
      const auto bits = static_cast<int64_t>(random());
      const int64_t number = bits >> (random() % 64);
      std::string text;
      for (size_t i = random() % 10; i > 0; --i) text += kAlphabet[random() % kAlphabet.size()];
      std::vector<Value> row = {
          number % 2 == 0, number,           number / 100.0, Decimal{Int128{number} * 999, 4}, text,
          Bytes{text},     Timestamp{number}};
      row[random() % row.size()] = Null();
      std::vector<Column> columns;
      for (size_t i = 0; i < row.size(); ++i) {
        columns.emplace_back(specs[i].type).AppendNull();
        columns.back().AppendValue(row[i]);
      }
      const ColumnViews views = ViewsOf(columns);
      std::vector<Cell> cells;
      for (const ColumnView& view : views) cells.push_back({.column = &view, .index = 1});

      Output of_values(kNowhere);
      PrintRows(format, specs, {&row, 1}, of_values);
      Output of_cells(kNowhere);
      const auto printer = RowPrinter::Make(format, specs, of_cells);
      printer->Print(cells);
      printer->End();
      ASSERT_EQ(of_cells.buffer(), of_values.buffer());
    }
  }
}

TEST(TerminalText, EscapesWhatATerminalWouldObeyAndCutsByCells) {
  EXPECT_EQ(Printable("a\n\t\x7f\xff\u009b\u2028é"), R"(a\n\t\x7f\xff\u009b\u2028é)");
  EXPECT_EQ(Truncate("日本語", 6), "日本語");
  EXPECT_EQ(Truncate("日本語", 4), "日…");
  EXPECT_EQ(Counted(1'234'567, "row"), "1,234,567 rows");
}

GridStatus GridWithADeadNode() {
  using NodeState = GridStatus::NodeState;
  using State = GridStatus::PartitionState;
  const NodeId a{7};
  const NodeId b{9};
  return {
      .nodes = {{a, "a", true, false, NodeState::kUp, "east", "h:1", 1, 1},
                {b, "b", false, true, NodeState::kDown, "", "h:2", 1, 1}},
      .partitions = {{PartitionId{0}, a, Sequence{5}, 3, 2, State::kMoving, Epoch{4}, {a}, {a, b}},
                     {PartitionId{1}, b, {}, {}, {}, State::kUnavailable, Epoch{1}, {b}, {b}}},
      .tables = {{"t", std::nullopt}},
      .reasons = {"node \"b\" is down"},
      .gateways = {"g"},
      .history = HistoryId{255}};
}

TEST(StatusPrinter, PrintsOneJsonObjectWithNullForWhatIsUnknown) {
  Output output(kNowhere);
  PrintStatus(GridWithADeadNode(), Format::kJsonl, output);
  EXPECT_EQ(output.buffer(),
            R"({"ready":false,"lag":null,"reasons":["node \"b\" is down"],"replicas":1,)"
            R"("min_in_sync":1,"history":"00000000000000ff","nodes":[)"
            R"({"id":7,"name":"a","alive":true,"draining":false,"state":"up","zone":"east",)"
            R"("address":"h:1","primaries":1,"replicas":1},)"
            R"({"id":9,"name":"b","alive":false,"draining":true,"state":"down","zone":"",)"
            R"("address":"h:2","primaries":1,"replicas":1}],"gateways":["g"],"partitions":[)"
            R"({"id":0,"primary":7,"committed":5,"rows":3,"lag":2,"state":"moving","epoch":4,)"
            R"("in_sync":[7],"target":[7,9]},)"
            R"({"id":1,"primary":9,"committed":null,"rows":null,"lag":null,)"
            R"("state":"unavailable","epoch":1,"in_sync":[9],"target":[9]}],)"
            R"("tables":[{"name":"t","rows":null}]})"
            "\n");
}

TEST(StatusPrinter, NamesNodesInATableAndLeavesPlacementOutForOneProcess) {
  const auto csv = [](const GridStatus& status) {
    Output output(kNowhere);
    PrintStatus(status, Format::kCsv, output);
    return output.buffer();
  };
  GridStatus status = GridWithADeadNode();
  EXPECT_EQ(csv(status),
            "id,primary,committed,rows,lag,state,epoch,in_sync,target\n"
            "0,a,5,3,2,moving,4,a,a b\n"
            "1,b,,,,unavailable,1,b,b\n");
  for (GridStatus::Node& node : status.nodes) node.address.clear();
  EXPECT_EQ(csv(status), "id,primary,committed,rows,lag\n0,a,5,3,2\n1,b,,,\n");
}

LiveTable& AddLiveTable(Dashboard& dashboard, std::initializer_list<int64_t> ids,
                        std::string_view title = "", bool beside = false) {
  LiveTable& table =
      dashboard.Add(title.empty() ? "select name,\n  volume from t" : "", title, beside);
  table.OnStarted(Layout());
  for (const int64_t id : ids) Deliver(table, EventKind::kAdd, id, std::string("日本語 text"), id);
  table.OnLive();
  return table;
}

TEST(Dashboard, ShowsTheFirstRowsByKey) {
  Dashboard dashboard;
  AddLiveTable(dashboard, {10, 9, 200, -1});
  EXPECT_THAT(dashboard.Draw({.width = 40, .height = 7}, Time()),
              ElementsAre("● live  first 3 of 4 rows · 0 changes",  //
                          "  select name, volume from t",           //
                          "  id  name         volume",              //
                          "  -1  日本語 text      -1",              //
                          "   9  日本語 text       9",              //
                          "  10  日本語 text      10", ""));
}

TEST(Dashboard, PutsTablesSideBySideWhileTheyFit) {
  Dashboard dashboard;
  AddLiveTable(dashboard, {1}, "Bids");
  AddLiveTable(dashboard, {2, 3}, "Asks", /*beside=*/true);
  EXPECT_THAT(
      dashboard.Draw({.width = 80}, Time()),
      ElementsAre("● live  Bids  1 row · 0 changes          ● live  Asks  2 rows · 0 changes",
                  "  id  name         volume                  id  name         volume",
                  "   1  日本語 text       1                   2  日本語 text       2",
                  "                                            3  日本語 text       3", ""));
  EXPECT_THAT(dashboard.Draw({.width = 79}, Time()), Contains("● live  Asks  2 rows · 0 changes"));
}

TEST(Dashboard, CutsNoNumberToKeepATableBesideAnother) {
  Dashboard dashboard;
  constexpr int64_t kWide = 1'234'567'890'123'456'789;
  AddLiveTable(dashboard, {kWide}, "Bids");
  AddLiveTable(dashboard, {1}, "Asks", /*beside=*/true);
  EXPECT_THAT(dashboard.Draw({.width = 80}, Time()),
              Contains(fmt::format("  {0}  日本語 text  {0}", kWide)));
}

TEST(Dashboard, FitsAnyWindow) {
  Dashboard dashboard;
  dashboard.SetHeadline("A headline");
  dashboard.SetFooter({"A footer"});
  for (int i = 0; i < 3; ++i) AddLiveTable(dashboard, {1, 2, 3, 4, 5});
  for (const bool beside : {false, true}) {
    AddLiveTable(dashboard, {1}, "日本語 and a long title", beside);
  }
  for (size_t width = 1; width < 85; ++width) {
    for (size_t height = 1; height < 35; ++height) {
      const std::vector<std::string> lines = dashboard.Draw({width, height}, Time());
      ASSERT_LE(lines.size(), height);
      for (const std::string& line : lines) ASSERT_LE(DisplayWidth(line), width) << line;
    }
  }
  EXPECT_THAT(dashboard.Draw({80, 14}, Time()), Contains("2 of 5 queries fit in this window"));
}

TEST(Dashboard, MarksAChangeForAMomentAndThenRests) {
  const Canvas canvas{.styled = true};
  const auto marked_as_risen = Contains(HasSubstr("\x1b[1;32m     5"));
  Dashboard dashboard;
  LiveTable& table = AddLiveTable(dashboard, {1});
  dashboard.Draw(canvas, Time());
  EXPECT_FALSE(dashboard.NeedsDrawing());

  Deliver(table, EventKind::kUpdate, 1, {}, int64_t{5});
  EXPECT_THAT(dashboard.Draw(canvas, Time(seconds(1))), marked_as_risen);
  EXPECT_TRUE(dashboard.NeedsDrawing());
  EXPECT_THAT(dashboard.Draw(canvas, Time(seconds(2))), Not(marked_as_risen));
  EXPECT_FALSE(dashboard.NeedsDrawing());

  table.OnStale(Unavailable("no route"));
  EXPECT_TRUE(dashboard.NeedsDrawing());
  EXPECT_THAT(dashboard.Draw({}, Time(seconds(3))), Contains("○ stale  1 row · no route"));
}

TEST(Output, TellsAClosedPipeFromAFailedWrite) {
  IgnoreWriteSignals();
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe(ends.data()), 0);
  close(ends[0]);
  const auto flush_to = [](const Descriptor& fd) {
    Output output(fd.get());
    output.buffer() += 'x';
    return output.Flush();
  };
  EXPECT_TRUE(IsReaderGone(flush_to(Descriptor(ends[1]))));
  EXPECT_THAT(test::ErrorOf(flush_to(Descriptor(open("/dev/full", O_WRONLY)))),
              HasSubstr("No space left"));
}

}  // namespace
}  // namespace livegrid::cli
