#include <algorithm>
#include <ctime>
#include <deque>

#include "cli/bench/runs.h"
#include "cli/bench/stopwatch.h"
#include "client/cpp/session.h"
#include "common/wire/direct/thread_loop.h"

namespace livegrid::cli::bench {
namespace {

using Seconds = std::chrono::duration<double>;

constexpr size_t kChangesInBatch = 4096;
constexpr client::WriteWindow kFlatOutWindow{.batches = 8};
constexpr Duration kTick = std::chrono::milliseconds(1);
constexpr size_t kPriceColumn = 4;

double OwnCpuSeconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

class ChangeRun {
 public:
  ChangeRun(Testbed& testbed, const Load& load)
      : testbed_(testbed),
        loop_(testbed.client().executor()),
        load_(load),
        writer_(loop_, testbed.client().gateway(),
                load.rate == 0 ? kFlatOutWindow : client::WriteWindow()),
        session_(loop_, testbed.client().gateway()) {}

  absl::Status Subscribe(std::span<const Query> queries) {
    for (const Query& query : queries) {
      session_.Subscribe(query.Text(), copies_.emplace_back(*this, query), {.every_change = true});
    }
    StopAtBarrier();
    return Run();
  }

  absl::Status Measure(Report& report) {
    LG_ASSIGN_OR_RETURN(const ServerUsage before, testbed_.Usage());
    const double own_cpu_before = OwnCpuSeconds();
    events_ = 0;
    start_ = loop_.Now();
    if (load_.rate != 0) {
      stopwatch_.emplace(start_, load_.rate, load_.rows);
      Tick(metronome_.Now());
    }
    Send();
    const absl::Status ran = Run();
    metronome_.Stop();
    LG_RETURN_IF_ERROR(ran);
    const double seconds = Seconds(loop_.Now() - start_).count();
    const double own_cpu = OwnCpuSeconds() - own_cpu_before;
    LG_ASSIGN_OR_RETURN(const ServerUsage after, testbed_.Usage());

    const auto changes = static_cast<double>(changes_);
    const double server_cpu = after.cpu_seconds - before.cpu_seconds;
    report.Add("seconds", seconds, 2);
    report.Add("changes", changes, 0);
    report.Add("changes_per_second", changes / seconds, 0);
    ReportLatency(report);
    report.Add("events_per_change", events_ / changes, 3);
    report.Add("candidates_per_change", (after.candidates - before.candidates) / changes, 3);
    report.Add("syncs_per_second", (after.syncs - before.syncs) / seconds, 0);
    report.Add("server_cores_used", server_cpu / seconds, 2);
    report.Add("server_cpu_ns_per_change", server_cpu * 1e9 / changes, 0);
    report.Add("client_cpu_ns_per_change", own_cpu * 1e9 / changes, 0);
    if (after.allocations > 0) {
      report.Add("server_allocations_per_change",
                 (after.allocations - before.allocations) / changes, 3);
    }
    return absl::OkStatus();
  }

  // Every copy, and the table itself, against what the generator wrote.
  absl::Status Check() {
    stopwatch_.reset();
    Copy& whole = copies_.emplace_back(*this, Query());
    session_.Subscribe(whole.query().Text(), whole, {.once = true});
    StopAtBarrier();
    LG_RETURN_IF_ERROR(Run());
    const Answers answers(testbed_.table());
    for (const Copy& copy : copies_) LG_RETURN_IF_ERROR(answers.Check(copy.query(), copy));
    return absl::OkStatus();
  }

 private:
  class Copy final : public client::LiveCopy {
   public:
    Copy(ChangeRun& run, Query query) : run_(run), query_(std::move(query)) {}

    const Query& query() const { return query_; }

    void OnRow(const RowEvent& event) override {
      LiveCopy::OnRow(event);
      ++run_.events_;
      if (run_.stopwatch_) Time(event);
    }
    // Work that is dropped or interrupted would make the figures meaningless.
    void OnStale(const absl::Status& reason) override { run_.Note(reason); }
    void OnReset(const absl::Status& reason) override { run_.Note(reason); }
    void OnError(const absl::Status& reason) override { run_.Note(reason); }

   private:
    // A new price tells which change caused an event. A row may enter a window with its old one.
    void Time(const RowEvent& event) const {
      if (query_.shape == Query::Shape::kVolumeBySymbol) return;
      if (query_.shape == Query::Shape::kTopByVolume && event.kind() == EventKind::kAdd) return;
      const RowEvent::Cell price = event.column(kPriceColumn);
      if (price.column == nullptr) return;
      const RowEvent::Cell id = event.key(0);
      run_.stopwatch_->Applied(static_cast<uint32_t>(id.column->Int(id.index)),
                               price.column->Double(price.index), run_.loop_.Now());
    }

    ChangeRun& run_;
    Query query_;
  };

  absl::Status Run() {
    testbed_.client().Run();
    LG_RETURN_IF_ERROR(testbed_.CheckNotInterrupted());
    return status_;
  }

  void Note(const absl::Status& status) {
    status_.Update(status);
    if (!status.ok()) testbed_.client().Stop();
  }

  void StopAtBarrier() {
    session_.Barrier([this](const absl::Status& status) {
      status_.Update(status);
      testbed_.client().Stop();
    });
  }

  // The client's own timers are only good to a millisecond.
  void Tick(Time when) {
    metronome_.PostAt(when, [this, when] {
      loop_.Post([this] { Send(); });
      Tick(std::max(when + kTick, metronome_.Now()));
    });
  }

  void Send() {
    while (!finished_ && status_.ok() && writer_.HasRoom()) {
      const Time now = std::min(loop_.Now(), start_ + load_.length);
      const uint64_t due = stopwatch_ ? stopwatch_->DueBy(now) - changes_ : kChangesInBatch;
      if (due > 0) SendBatch(std::min<uint64_t>(due, kChangesInBatch));
      if (due > kChangesInBatch) continue;
      finished_ = now == start_ + load_.length;
      if (finished_) writer_.WhenIdle([this] { StopAtBarrier(); });
      if (stopwatch_) return;
    }
  }

  void SendBatch(size_t count) {
    changes_ += count;
    Note(writer_.Send(testbed_.table().Move(count, stopwatch_ ? &stopwatch_->log() : nullptr),
                      [this](const absl::StatusOr<WriteOutcome>& outcome) {
                        Note(Applied(outcome));
                        if (load_.rate == 0) Send();
                      }));
  }

  void ReportLatency(Report& report) {
    if (!stopwatch_ || stopwatch_->samples() == 0) return;
    for (const auto& [name, share] :
         {std::pair("p50_ms", 0.5), {"p99_ms", 0.99}, {"p999_ms", 0.999}, {"max_ms", 1.0}}) {
      report.Add(name, Seconds(stopwatch_->Percentile(share)).count() * 1000, 2);
    }
    report.Add("timed_events", static_cast<int64_t>(stopwatch_->samples()));
  }

  Testbed& testbed_;
  Executor& loop_;
  Load load_;
  std::deque<Copy> copies_;
  client::Writer writer_;
  client::Session session_;
  std::optional<Stopwatch> stopwatch_;
  Time start_;
  uint64_t changes_ = 0;
  uint64_t events_ = 0;
  bool finished_ = false;
  absl::Status status_;
  ThreadLoop metronome_{"metronome"};
  StopWatcher watcher_{testbed_.stop(), [this] { testbed_.client().Stop(); }};
};

}  // namespace

absl::Status RunChanges(Testbed& testbed, std::span<const Query> queries, const Load& load,
                        Report& report) {
  report.Add("rows", static_cast<int64_t>(load.rows));
  report.Add("queries", static_cast<int64_t>(queries.size()));
  LG_RETURN_IF_ERROR(testbed.GrowTo(load.rows));
  ChangeRun run(testbed, load);
  LG_RETURN_IF_ERROR(run.Subscribe(queries));
  LG_RETURN_IF_ERROR(run.Measure(report));
  LG_RETURN_IF_ERROR(run.Check());
  report.Add("copies_checked", static_cast<int64_t>(queries.size()));
  return absl::OkStatus();
}

}  // namespace livegrid::cli::bench
