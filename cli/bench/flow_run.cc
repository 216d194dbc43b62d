#include "cli/bench/flow_run.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "common/base/limits.h"

namespace livegrid::cli::bench {
namespace {

constexpr auto kWatchPause = std::chrono::milliseconds(200);
constexpr auto kPatience = std::chrono::seconds(120);
constexpr size_t kBatchesInWindow = 4;

}  // namespace

void FlowRun::Copy::OnRow(const RowEvent& event) {
  LiveCopy::OnRow(event);
  ++run_.events_;
  Stopwatch* const stopwatch = run_.sender_.stopwatch();
  run_.flow_.OnEvent(event, stopwatch, stopwatch != nullptr ? run_.loop_.Now() : Time());
}

// A processor that fell behind would be given merged changes, and so be spared work. The window
// keeps the writer from running ahead of it.
FlowRun::FlowRun(Testbed& testbed, const Load& load, Flow& flow, const ChildServer* processor)
    : testbed_(testbed),
      loop_(testbed.client().executor()),
      load_(load),
      flow_(flow),
      processor_(processor),
      session_(loop_, testbed.client().gateway(), [this] { OnProgress(); }),
      sender_(testbed, load,
              {.batch_size = flow.shape().window / kBatchesInWindow,
               .next_batch =
                   [this](size_t count) { return flow_.NextBatch(count, sender_.stopwatch()); },
               .held_back =
                   [this, window = flow.shape().window] {
                     return std::cmp_greater(flow_.Behind(), window - window / kBatchesInWindow);
                   },
               .on_failure = [this](const absl::Status& cause) { Note(cause); },
               .on_all_answered =
                   [this] {
                     all_answered_ = true;
                     OnProgress();
                   }}) {}

absl::Status FlowRun::Measure(Report& report) {
  session_.Subscribe(std::string(flow_.shape().query), derived_, {.every_change = true});
  LG_RETURN_IF_ERROR(RunUntil(
      [&] { return derived_.state() == client::LiveCopy::State::kLive && flow_.Behind() <= 0; }));
  LG_RETURN_IF_ERROR(Drive(report));
  flow_.AddTo(report);
  return Check();
}

absl::Status FlowRun::Drive(Report& report) {
  const std::string_view unit = flow_.shape().unit;
  LG_ASSIGN_OR_RETURN(const Usage before, ReadUsage());
  events_ = 0;
  sender_.Start();
  const absl::Status ran = RunUntil([&] { return all_answered_ && flow_.Behind() <= 0; });
  const double seconds = sender_.Stop(fmt::format("{}s", unit), report);
  LG_RETURN_IF_ERROR(ran);
  LG_ASSIGN_OR_RETURN(const Usage after, ReadUsage());

  const auto add_each = [&](std::string_view name, double total, int digits) {
    report.Add(fmt::format("{}_per_{}", name, unit), total / static_cast<double>(sender_.sent()),
               digits);
  };
  const auto inputs = [](const Usage& usage) {
    return usage.server.processor_changes + usage.processor.processor_changes;
  };
  add_each("inputs", inputs(after) - inputs(before), 3);
  add_each("events", static_cast<double>(events_), 3);
  report.Add("events_per_second", static_cast<double>(events_) / seconds, 0);
  add_each("server_cpu_ns", (after.server.cpu_seconds - before.server.cpu_seconds) * 1e9, 0);
  if (after.server.allocations > 0) {
    add_each("server_allocations", after.server.allocations - before.server.allocations, 3);
  }
  report.Add("server_resident_mib", after.server.resident_bytes / limits::kMiB, 1);
  add_each("client_cpu_ns", (after.own_cpu_seconds - before.own_cpu_seconds) * 1e9, 0);
  if (processor_ == nullptr) return absl::OkStatus();
  add_each("processor_cpu_ns", (after.processor.cpu_seconds - before.processor.cpu_seconds) * 1e9,
           0);
  if (after.processor.allocations > 0) {
    add_each("processor_allocations", after.processor.allocations - before.processor.allocations,
             3);
  }
  return absl::OkStatus();
}

absl::Status FlowRun::Check() {
  bool current = false;
  session_.Subscribe("select * from orders", orders_, {.once = true});
  session_.Barrier([&](const absl::Status& status) {
    current = true;
    Note(status);
    OnProgress();
  });
  LG_RETURN_IF_ERROR(RunUntil([&] { return current; }));
  LG_RETURN_IF_ERROR(derived_.status());
  LG_RETURN_IF_ERROR(orders_.status());
  return flow_.Check(derived_, orders_);
}

absl::StatusOr<FlowRun::Usage> FlowRun::ReadUsage() const {
  Usage usage{.own_cpu_seconds = OwnCpuSeconds()};
  LG_ASSIGN_OR_RETURN(usage.server, testbed_.Usage());
  if (processor_ == nullptr) return usage;
  LG_ASSIGN_OR_RETURN(usage.processor, ReadServerUsage(processor_->http_address));
  return usage;
}

absl::Status FlowRun::RunUntil(std::function<bool()> done) {
  done_ = std::move(done);
  last_progress_ = loop_.Now();
  watch_.Pull();
  testbed_.client().Run();
  return status_;
}

void FlowRun::OnProgress() {
  last_progress_ = loop_.Now();
  if (load_.rate == 0) sender_.Send();
  if (!done_ || !done_()) return;
  done_ = nullptr;
  testbed_.client().Stop();
}

void FlowRun::Watch() {
  Note(testbed_.CheckNotInterrupted());
  if (processor_ != nullptr) Note(processor_->process->CheckRunning());
  if (loop_.Now() - last_progress_ > kPatience) {
    Note(DeadlineExceeded("no event has come for {} s, for: {}", kPatience.count(),
                          flow_.shape().query));
  }
  watch_.PullAt(loop_.Now() + kWatchPause);
}

void FlowRun::Note(const absl::Status& status) {
  status_.Update(status);
  if (!status.ok()) testbed_.client().Stop();
}

}  // namespace livegrid::cli::bench
