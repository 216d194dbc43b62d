#include "cli/bench/change_run.h"

#include <algorithm>

#include "common/base/limits.h"

namespace livegrid::cli::bench {
namespace {

using Seconds = std::chrono::duration<double>;

constexpr size_t kChangesInBatch = 4096;
// More at once would only wait in queues, at both ends.
constexpr size_t kSubscriptionsAtOnce = 100'000;
constexpr Duration kLeastChurnPause = std::chrono::milliseconds(1);

void AddServerUsage(const ServerUsage& before, const ServerUsage& after, double changes,
                    double seconds, Report& report) {
  const double cpu = after.cpu_seconds - before.cpu_seconds;
  report.Add("candidates_per_change", (after.candidates - before.candidates) / changes, 3);
  report.Add("syncs_per_second", (after.syncs - before.syncs) / seconds, 0);
  report.Add("server_cores_used", cpu / seconds, 2);
  report.Add("server_cpu_ns_per_change", cpu * 1e9 / changes, 0);
  if (after.allocations > 0) {
    report.Add("server_allocations_per_change", (after.allocations - before.allocations) / changes,
               3);
  }
  report.Add("server_resident_mib", after.resident_bytes / limits::kMiB, 1);
}

}  // namespace

ChangeRun::ChangeRun(Testbed& testbed, const Load& load)
    : testbed_(testbed),
      loop_(testbed.client().executor()),
      load_(load),
      sender_(testbed, load,
              {.batch_size = kChangesInBatch,
               .next_batch = [this](size_t count) { return NextBatch(count); },
               .held_back = [this] { return HeldBack(); },
               .on_failure = [this](const absl::Status& cause) { Note(cause); },
               .on_all_answered =
                   [this] {
                     Churn();
                     StopAtBarrier();
                   }}),
      subscribers_(testbed, load, sender_, [this](const absl::Status& cause) { Note(cause); }) {}

absl::Status ChangeRun::Subscribe(std::span<const Query> queries, Report& report) {
  report.Add("rows", static_cast<int64_t>(load_.rows));
  report.Add("queries", std::ssize(queries));
  report.Add("connections", std::ssize(testbed_.Gateways()));
  subscribers_.Expect(queries.size());
  do {
    const size_t count = std::min(queries.size(), kSubscriptionsAtOnce);
    for (const Query& query : queries.first(count)) subscribers_.Subscribe(query);
    queries = queries.subspan(count);
    StopAtBarrier();
    LG_RETURN_IF_ERROR(Run());
  } while (!queries.empty());
  return absl::OkStatus();
}

absl::Status ChangeRun::Drive(Report& report, std::span<const Query> replacements) {
  if (load_.churn != 0 && (subscribers_.size() == 0 || replacements.empty())) {
    return InvalidArgument("--churn needs some --queries to replace");
  }
  Subscribers::Counts& counts = subscribers_.counts();
  counts.events = 0;
  counts.went_live = 0;
  replacements_ = replacements;
  start_ = loop_.Now();
  throttle_.emplace(start_);
  sender_.Start();
  Churn();
  const absl::Status ran = Run();
  seconds_ = sender_.Stop("changes", report);
  LG_RETURN_IF_ERROR(ran);

  const auto events = static_cast<double>(counts.events);
  report.Add("events_per_change", events / static_cast<double>(sender_.sent()), 3);
  report.Add("events_per_second", events / seconds_, 0);
  if (load_.churn != 0) {
    report.Add("replaced", static_cast<int64_t>(replaced_));
    report.Add("replacements_gone_live", counts.went_live);
  }
  return absl::OkStatus();
}

absl::Status ChangeRun::Check(Report& report) {
  OrderCopy whole;
  client::Session session(loop_, testbed_.client().gateway());
  session.Subscribe(Query().Text(testbed_.table().name()), whole, {.once = true});
  session.Barrier([this](const absl::Status& status) {
    status_.Update(status);
    StopAtBarrier();
  });
  LG_RETURN_IF_ERROR(Run());
  const Answers answers(testbed_.table());
  LG_RETURN_IF_ERROR(subscribers_.Check(answers));
  LG_RETURN_IF_ERROR(answers.Check(Query(), whole));
  report.Add("copies_checked", static_cast<int64_t>(subscribers_.size()));
  if (!testbed_.is_one_server()) report.Add("stale_events", subscribers_.counts().stales);
  if (load_.allow_resets) report.Add("resets", subscribers_.counts().resets);
  return absl::OkStatus();
}

absl::Status ChangeRun::Run() {
  testbed_.client().Run();
  LG_RETURN_IF_ERROR(testbed_.CheckNotInterrupted());
  return status_;
}

void ChangeRun::Note(const absl::Status& status) {
  status_.Update(status);
  if (!status.ok()) testbed_.client().Stop();
}

void ChangeRun::StopAtBarrier() {
  subscribers_.Barrier([this] { testbed_.client().Stop(); });
}

Buffer ChangeRun::NextBatch(size_t count) {
  Stopwatch* const stopwatch = sender_.stopwatch();
  return testbed_.table().Move(count, stopwatch != nullptr ? &stopwatch->log() : nullptr);
}

bool ChangeRun::HeldBack() {
  if (const uint64_t answered = sender_.answered();
      throttle_->ShouldAsk(sender_.sent(), answered)) {
    subscribers_.SampleBarrier([this, answered] {
      throttle_->Delivered(answered, loop_.Now());
      sender_.Send();
    });
  }
  sender_.set_batch_size(throttle_->batch_size());
  return throttle_->HoldsBack(sender_.sent());
}

// An open loop, like a load with a rate: it does not wait for the replacements to go live.
void ChangeRun::Churn() {
  if (load_.churn == 0) return;
  const Time now = loop_.Now();
  const Duration elapsed = std::min(now - start_, load_.length);
  for (const auto due = static_cast<uint64_t>(Seconds(elapsed).count() * load_.churn);
       replaced_ < due; ++replaced_) {
    subscribers_.Replace(replacements_[replaced_ % replacements_.size()]);
  }
  const Duration pause = Duration(std::chrono::seconds(1)) / static_cast<int64_t>(load_.churn);
  if (elapsed < load_.length) churn_.PullAt(now + std::max(pause, kLeastChurnPause));
}

absl::Status RunChanges(Testbed& testbed, std::span<const Query> queries, const Load& load,
                        Report& report, std::span<const Query> replacements) {
  LG_RETURN_IF_ERROR(testbed.GrowTo(load.rows));
  ChangeRun run(testbed, load);
  LG_RETURN_IF_ERROR(run.Subscribe(queries, report));
  LG_ASSIGN_OR_RETURN(const ServerUsage before, testbed.Usage());
  const double own_cpu_before = OwnCpuSeconds();
  LG_RETURN_IF_ERROR(run.Drive(report, replacements));
  const double own_cpu = OwnCpuSeconds() - own_cpu_before;
  LG_ASSIGN_OR_RETURN(const ServerUsage after, testbed.Usage());

  const auto changes = static_cast<double>(run.sender().sent());
  if (testbed.has_usage()) {
    AddServerUsage(before, after, changes, run.seconds(), report);
    report.Add("merged_events", static_cast<int64_t>(after.merged - before.merged));
  }
  report.Add("client_cpu_ns_per_change", own_cpu * 1e9 / changes, 0);
  return run.Check(report);
}

}  // namespace livegrid::cli::bench
