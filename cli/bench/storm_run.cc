#include <algorithm>
#include <deque>
#include <thread>

#include "cli/bench/audience.h"
#include "cli/bench/scale_runs.h"
#include "cli/bench/sender.h"
#include "cli/bench/table_check.h"

namespace livegrid::cli::bench {
namespace {

using Seconds = std::chrono::duration<double>;

constexpr size_t kChangesInBatch = 4096;
constexpr Duration kLongestStorm = std::chrono::minutes(2);  // Then the writes end.
// Of the time before the storm, which is not timed: the journal may still be busy with the rows.
constexpr double kWarmUpShare = 0.25;

// Writes at a fixed rate on a thread of its own, so that no subscriber delays an answer.
class SteadyWrites {
 public:
  SteadyWrites(Testbed& testbed, const Load& load)
      : client_(testbed.client()),
        rate_(load.rate),
        sender_(testbed,
                {.rows = load.rows, .length = load.length + kLongestStorm, .rate = load.rate},
                {.batch_size = kChangesInBatch,
                 .next_batch =
                     [&testbed](size_t count) { return testbed.table().Move(count, nullptr); },
                 .on_failure =
                     [this](const absl::Status& cause) {
                       status_.Update(cause);
                       client_.Stop();
                     },
                 .on_all_answered = [this] { client_.Stop(); },
                 .on_answer =
                     [this](size_t count) { answered_.insert(answered_.end(), count, Now()); }}),
        thread_([this] {
          start_ = Now();
          sender_.Start();
          client_.Run();
        }) {}
  ~SteadyWrites() {
    if (!thread_.joinable()) return;
    client_.Stop();
    thread_.join();
  }

  Time Now() const { return client_.executor().Now(); }

  // Waits for the last answer.
  absl::Status Finish() {
    sender_.Finish();
    thread_.join();
    return status_;
  }

  // After Finish: how long the changes that were due between these times waited for their answers.
  void AddLatencies(std::string_view phase, Time from, Time to, Report& report) const {
    Stopwatch stopwatch(start_, rate_, 0);
    const uint64_t end = std::min<uint64_t>(stopwatch.DueBy(to), answered_.size());
    for (uint64_t change = stopwatch.DueBy(from); change < end; ++change) {
      stopwatch.Applied(change, answered_[change]);
    }
    if (stopwatch.samples() == 0) return;
    for (const auto& [name, share] : {std::pair("p50", 0.5), {"p99", 0.99}, {"max", 1.0}}) {
      report.Add(fmt::format("write_{}_ms_{}", name, phase),
                 Seconds(stopwatch.Percentile(share)).count() * 1000, 2);
    }
  }

 private:
  client::Client& client_;
  uint64_t rate_;
  Time start_;
  std::deque<Time> answered_;  // By change.
  absl::Status status_;
  Sender sender_;
  std::thread thread_;
};

}  // namespace

absl::Status MeasureStorm(Testbed& testbed, const Settings& settings, Report& report) {
  const Load load = settings.LoadOn(1'000'000, /*usual_rate=*/100'000);
  const std::vector<Query> queries = OrderQueries(settings.QueriesOr(10'000));
  LG_RETURN_IF_ERROR(testbed.GrowTo(load.rows));
  LG_ASSIGN_OR_RETURN(const auto client, client::Client::Connect({.servers = {testbed.address()}}));
  Audience audience(testbed, *client);
  std::vector<const client::LiveCopy*> copies;
  copies.reserve(queries.size());

  SteadyWrites writes(testbed, load);
  const Time calm = writes.Now() + std::chrono::duration_cast<Duration>(kWarmUpShare * load.length);
  if (testbed.stop().WaitFor(load.length)) return testbed.CheckNotInterrupted();
  const Time storm = writes.Now();
  for (const Query& query : queries) copies.push_back(&audience.Copy(query.Text()));
  LG_RETURN_IF_ERROR(audience.CatchUp());
  const Time live = writes.Now();
  LG_RETURN_IF_ERROR(writes.Finish());
  LG_RETURN_IF_ERROR(audience.CatchUp());

  report.Add("rows", static_cast<int64_t>(load.rows));
  report.Add("queries", static_cast<int64_t>(queries.size()));
  report.Add("rate", static_cast<int64_t>(load.rate));
  report.Add("seconds_until_live", Seconds(live - storm).count(), 3);
  report.Add("events", static_cast<int64_t>(audience.events()));
  writes.AddLatencies("before", calm, storm, report);
  writes.AddLatencies("during", storm, live, report);
  const Answers answers(testbed.table());
  for (size_t i = 0; i < queries.size(); ++i) {
    LG_RETURN_IF_ERROR(answers.Check(queries[i], *copies[i]));
  }
  report.Add("copies_checked", static_cast<int64_t>(copies.size()));
  return CheckTable(testbed);
}

}  // namespace livegrid::cli::bench
