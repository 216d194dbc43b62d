#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <numeric>

#include "cli/bench/audience.h"
#include "cli/bench/feed_queries.h"
#include "cli/bench/scale_runs.h"
#include "cli/bench/sender.h"
#include "common/data/value_text.h"
#include "common/query/sql/lexer.h"

namespace livegrid::cli::bench {
namespace {

using Rows = FeedQuery::Rows;

constexpr size_t kChangesInBatch = 4096;

// The last column makes a line a change in every lap, even if it is its key's only one.
std::string CreateTable(const RecordedFeed& feed) {
  std::string text = "create table feed (";
  for (size_t i = 0; i < feed.names.size(); ++i) {
    text += fmt::format("{} {}{}, ", sql::QuoteName(feed.names[i]),
                        TypeName(feed.columns[i].type()), i == 0 ? " primary key" : "");
  }
  return text + "replay_lap int64)";
}

// Makes the feed's lines into batches, lap after lap, and says what the table must then hold.
class Player {
 public:
  Player(const RecordedFeed& feed, const Schema& schema)
      : feed_(feed), cells_(ViewsOf(feed.columns)) {
    std::vector<ColumnIndex> all(cells_.size() + 1);
    std::iota(all.begin(), all.end(), kFirstUserColumn);
    upserts_ = batch_.Group(schema, all);
    removes_ = batch_.Group(schema, schema.key);
  }

  // So many of even the longest line fit a batch.
  size_t BatchSize() const {
    size_t longest = 0;
    for (size_t line = 0; line < feed_.lines(); ++line) {
      size_t bytes = 0;
      for (const ColumnView& column : cells_) bytes += column.CellBytes(line);
      longest = std::max(longest, bytes);
    }
    return std::clamp<size_t>(limits::kBatchBytes / 2 / longest, 1, kChangesInBatch);
  }

  Buffer Next(size_t count) {
    for (; count > 0; --count) {
      if (feed_.removes[line_]) {
        batch_.columns(removes_).front().Append(cells_.front(), line_);
        batch_.Add({.kind = OperationKind::kRemove, .group = removes_});
      } else {
        const std::span columns = batch_.columns(upserts_);
        for (size_t i = 0; i < cells_.size(); ++i) columns[i].Append(cells_[i], line_);
        columns.back().AppendInt(lap_);
        batch_.Add({.kind = OperationKind::kUpsert, .group = upserts_});
      }
      if (++line_ < feed_.lines()) continue;
      line_ = 0;
      ++lap_;
    }
    return batch_.Finish();
  }

  // Each key's last line decides, and that is at most a lap ago.
  Rows Table() const {
    const size_t sent = (lap_ * feed_.lines()) + line_;
    absl::flat_hash_set<std::string> decided;
    Rows rows;
    for (size_t back = 1; back <= std::min(sent, feed_.lines()); ++back) {
      const size_t line = (sent - back) % feed_.lines();
      std::string key;
      EncodeKey({cells_.data(), 1}, line, key);
      if (!decided.insert(std::move(key)).second || feed_.removes[line]) continue;
      std::vector<Value>& row = rows.emplace_back();
      for (const ColumnView& column : cells_) row.push_back(column.Get(line));
      row.emplace_back(static_cast<int64_t>((sent - back) / feed_.lines()));
    }
    return rows;
  }

 private:
  const RecordedFeed& feed_;
  ColumnViews cells_;
  WriteBatchBuilder batch_;
  uint16_t upserts_ = 0;
  uint16_t removes_ = 0;
  size_t line_ = 0;
  int64_t lap_ = 0;
};

// The key is each row's first value.
absl::Status Check(const client::LiveCopy& copy, const Rows& expected, std::string_view query) {
  LG_RETURN_IF_ERROR(copy.status());
  const auto right = static_cast<size_t>(std::ranges::count_if(expected, [&](const auto& row) {
    const std::optional<size_t> found = copy.Find(std::span(row).first(1));
    return found && copy.Row(*found) == row;
  }));
  if (right == expected.size() && right == copy.size()) return absl::OkStatus();
  return DataLoss("a copy is wrong: it has {} rows, and {} of the {} that it should, for: {}",
                  copy.size(), right, expected.size(), Excerpt(query));
}

absl::Status Play(Testbed& testbed, const Load& load, Player& player, Audience& audience,
                  Report& report) {
  Sender sender(testbed, load,
                {.batch_size = player.BatchSize(),
                 .next_batch = [&](size_t count) { return player.Next(count); },
                 .on_failure = [&](const absl::Status& cause) { audience.Fail(cause); },
                 .on_all_answered = [&] { audience.Stop(); }});
  LG_ASSIGN_OR_RETURN(const ServerUsage before, testbed.Usage());
  sender.Start();
  LG_RETURN_IF_ERROR(audience.Run());
  LG_RETURN_IF_ERROR(audience.CatchUp());
  const double seconds = sender.Stop("changes", report);
  LG_ASSIGN_OR_RETURN(const ServerUsage after, testbed.Usage());

  const auto changes = static_cast<double>(sender.sent());
  report.Add("events_per_change", audience.events() / changes, 3);
  report.Add("events_per_second", audience.events() / seconds, 0);
  report.Add("server_cpu_ns_per_change", (after.cpu_seconds - before.cpu_seconds) * 1e9 / changes,
             0);
  report.Add("server_resident_mib", after.resident_bytes / limits::kMiB, 1);
  return absl::OkStatus();
}

}  // namespace

absl::Status MeasureReplay(Testbed& testbed, const Settings& settings, Report& report) {
  LG_ASSIGN_OR_RETURN(
      const RecordedFeed feed,
      RecordedFeed::Read({settings.file, settings.key, settings.removes}, testbed.stop()));
  LG_RETURN_IF_ERROR(testbed.client().Sql(CreateTable(feed)).error);
  LG_ASSIGN_OR_RETURN(const SchemaPtr schema, testbed.client().Describe("feed"));
  const std::vector<FeedQuery> queries = FeedQueries(feed, settings.QueriesOr(100));
  report.Add("row", fmt::format("{} columns", feed.columns.size() + 1));
  report.Add("lines", static_cast<int64_t>(feed.lines()));
  report.Add("queries", static_cast<int64_t>(queries.size()));

  Audience audience(testbed, testbed.client());
  std::vector<const client::LiveCopy*> copies;
  copies.reserve(queries.size());
  for (const FeedQuery& query : queries) {
    copies.push_back(&audience.Copy(query.text, query.parameters));
  }
  LG_RETURN_IF_ERROR(audience.CatchUp());
  Player player(feed, *schema);
  LG_RETURN_IF_ERROR(Play(testbed, settings.LoadOn(0), player, audience, report));

  constexpr std::string_view kWhole = "select * from feed";
  const client::LiveCopy& whole = audience.Copy(std::string(kWhole));
  LG_RETURN_IF_ERROR(audience.CatchUp());
  const Rows table = player.Table();
  LG_RETURN_IF_ERROR(Check(whole, table, kWhole));
  for (size_t i = 0; i < queries.size(); ++i) {
    LG_RETURN_IF_ERROR(Check(*copies[i], queries[i].answer(table), queries[i].text));
  }
  report.Add("rows_checked", static_cast<int64_t>(table.size()));
  report.Add("copies_checked", static_cast<int64_t>(copies.size()));
  return absl::OkStatus();
}

}  // namespace livegrid::cli::bench
