#include "lvc-node/reads/read_service.h"

#include <algorithm>
#include <deque>
#include <numeric>

#include "common/api/table_gone.h"
#include "lvc-node/reads/table_scan.h"

namespace livegrid::node {
namespace {

// Where to read from: see LogRequest::since. The times of a partition's records never go back.
absl::StatusOr<Sequence> Seek(const Journal& journal, LogRequest::Range range, Time since) {
  Sequence low = std::max(range.after, journal.Start(range.partition));
  for (Sequence high = range.last; Next(low) < high;) {
    const Sequence middle{std::midpoint(Raw(low), Raw(high))};
    LG_ASSIGN_OR_RETURN(const std::vector<ChangeRecord> next,
                        journal.Read(range.partition, middle, Next(middle), 0));
    (!next.empty() && next.front().time() < since ? low : high) = middle;
  }
  return low;
}

absl::StatusOr<std::vector<ChangeRecord>> ReadRanges(const Journal& journal,
                                                     const LogRequest& request) {
  std::vector<ChangeRecord> records;
  for (const LogRequest::Range& range : request.ranges) {
    auto [partition, after, last] = range;
    if (request.since) {
      LG_ASSIGN_OR_RETURN(after, Seek(journal, range, *request.since));
    }
    if (after >= last) continue;
    LG_ASSIGN_OR_RETURN(
        const std::vector<ChangeRecord> read,
        journal.Read(partition, after, last, request.max_bytes / request.ranges.size()));
    records.insert(records.end(), read.begin(), read.end());
  }
  return records;
}

}  // namespace

// A scan from its request to its last page. The snapshot is taken at once and shown once it is
// committed. It pins old chunks, so it is taken away at a deadline, if not before.
class ReadService::OpenScan final : public ScanStream, public SlowScans::Scan {
 public:
  OpenScan(ReadService& service, ScanRequest request)
      : service_(service), entry_(service.scans_, *this) {
    const MapVersion version = request.map_version;
    service.WhenMapReaches(version, lifetime_.Guard([this, request = std::move(request)] {
      if (const absl::Status status = Begin(request); !status.ok()) Release(status);
    }));
  }

  void Next(Callback<absl::StatusOr<ScanPage>> done) override {
    waited_ = Waited();
    waiting_since_.reset();
    waiting_ = std::move(done);
    Continue();
  }

  Duration Waited() const override { return waited_ + Silence(); }
  Duration Silence() const override {
    return waiting_since_ ? service_.context_.loop.Now() - *waiting_since_ : Duration();
  }
  size_t HeldBytes() const override {
    size_t bytes = 0;
    for (const TableScan& scan : scans_) bytes += scan.HeldBytes();
    return bytes;
  }
  void TakeAway(const absl::Status& cause) override {
    scans_.clear();
    error_.Update(cause);
    continue_.Pull();
  }

 private:
  void Continue() {
    if (!released_ || !waiting_) return;
    if (!error_.ok()) return std::exchange(waiting_, nullptr)(error_);
    absl::StatusOr<std::optional<ScanPage>> page =
        scans_.front().Advance(service_.context_.counters);
    if (!page.ok()) return std::exchange(waiting_, nullptr)(page.status());
    if (!page->has_value()) return continue_.PullInBackground();
    if ((*page)->last && scans_.size() > 1) {
      (*page)->last = false;
      scans_.pop_front();
    }
    waiting_since_ = service_.context_.loop.Now();
    std::exchange(waiting_, nullptr)(**std::move(page));
  }

  absl::Status Begin(const ScanRequest& request) {
    const Catalogue& catalogue = service_.replicas_.map()->catalogue;
    std::vector<SchemaPtr> tables = {catalogue.Find(request.table)};
    for (const TableId table : request.further_tables) tables.push_back(catalogue.Find(table));
    if (std::ranges::count(tables, nullptr) > 0) return TableGone();
    if (request.pushed_down && request.conditions.size() != 1) {
      return InvalidArgument("a query that is pushed down has one condition, not {}",
                             request.conditions.size());
    }
    std::vector<Replica*> replicas;
    std::vector<Partition*> partitions;
    for (const PartitionId id : request.partitions) {
      LG_ASSIGN_OR_RETURN(replicas.emplace_back(),
                          service_.replicas_.ForReading(id, request.map_version));
      partitions.push_back(&replicas.back()->partition());
    }
    const NodeContext& context = service_.context_;
    context.counters.Add(Counter::kScans);
    service_.pipeline_.Seal();
    for (SchemaPtr& table : tables) {
      scans_.emplace_back(std::move(table), request.conditions, request.pushed_down.get(),
                          partitions, context.tuning, context.loop);
    }
    deadline_ = service_.deadlines_.Add(context.loop.Now() + limits::kSnapshotDeadline, [this] {
      scans_.clear();
      Release(DeadlineExceeded("the snapshot was not read within the limit of {} minutes",
                               limits::kSnapshotDeadline.count()));
    });
    service_.pipeline_.AfterCommit(
        replicas, lifetime_.Guard([this](const absl::Status& status) { Release(status); }));
    return absl::OkStatus();
  }

  void Release(const absl::Status& status) {
    error_.Update(status);
    released_ = true;
    Continue();
  }

  ReadService& service_;
  SlowScans::Entry entry_;
  Duration waited_{};
  std::optional<Time> waiting_since_;  // For the next call.
  std::deque<TableScan> scans_;        // One for each table that is left.
  bool released_ = false;
  absl::Status error_;
  Callback<absl::StatusOr<ScanPage>> waiting_;
  Trigger continue_{service_.context_.loop, [this] { Continue(); }};
  Deadlines::Handle deadline_;
  Lifetime lifetime_;
};

void ReadService::Resume() {
  for (MapWaiter& waiter : std::exchange(map_waiters_, {})) {
    WhenMapReaches(waiter.version, std::move(waiter.task));
  }
}

void ReadService::WhenMapReaches(MapVersion version, Task task) {
  if (version <= replicas_.map()->version) {
    task();
  } else {
    map_waiters_.push_back({version, std::move(task)});
  }
}

std::unique_ptr<ScanStream> ReadService::Scan(ScanRequest request) {
  return std::make_unique<OpenScan>(*this, std::move(request));
}

// Committed records never change, so even a deposed primary may serve them.
absl::Status ReadService::KeepServable(LogRequest& request) const {
  LG_RETURN_IF_ERROR(replicas_.CheckHistory(request.map_version));
  absl::Status refusal;
  std::erase_if(request.ranges, [&](const LogRequest::Range& range) {
    Replica* replica = replicas_.Find(range.partition);
    if (replica != nullptr && replica->lead() && range.after < replica->committed()) return false;
    refusal = Unavailable("record {} of partition {} is not committed on this node",
                          Raw(Next(range.after)), Raw(range.partition));
    return true;
  });
  for (LogRequest::Range& range : request.ranges) {
    range.last = std::min(range.last, replicas_.Find(range.partition)->committed());
  }
  return request.ranges.empty() ? refusal : absl::OkStatus();
}

void ReadService::ReadLog(LogRequest request,
                          Callback<absl::StatusOr<std::vector<ChangeRecord>>> done) {
  const MapVersion version = request.map_version;
  WhenMapReaches(version, [this, request = std::move(request), done = std::move(done)]() mutable {
    if (const absl::Status status = KeepServable(request); !status.ok()) return done(status);
    context_.counters.Add(Counter::kLogReads);
    Callback<Records> read = lifetime_.Guard(
        [this, ranges = request.ranges, done = std::move(done)](Records records) mutable {
          if (absl::IsDataLoss(records.status())) NoteDamage(ranges, records.status());
          done(std::move(records));
        });
    context_.helper.Post([&journal = context_.journal, request = std::move(request),
                          read = PostingTo(context_.loop, std::move(read))]() mutable {
      read(ReadRanges(journal, request));
    });
  });
}

// Until there is a new checkpoint, a restart might need the damaged record.
void ReadService::NoteDamage(std::span<const LogRequest::Range> ranges, const absl::Status& cause) {
  context_.counters.Add(Counter::kStorageFaults);
  context_.warn(WithContext("cannot read the journal", cause));
  for (const LogRequest::Range& range : ranges) {
    Replica* replica = replicas_.Find(range.partition);
    if (replica != nullptr && range.after >= replica->damaged_through()) replica->NoteDamage();
  }
}

void ReadService::Heads(HeadsRequest request, Callback<absl::StatusOr<NodeHeads>> done) {
  const MapVersion version = request.map_version;
  WhenMapReaches(version, [this, request = std::move(request), done = std::move(done)]() mutable {
    ReportHeads(request, std::move(done));
  });
}

void ReadService::ReportHeads(const HeadsRequest& request,
                              Callback<absl::StatusOr<NodeHeads>> done) {
  pipeline_.Seal();
  NodeHeads heads;
  std::vector<Replica*> served;
  absl::Status refusal;
  for (const PartitionId id : request.partitions) {
    const absl::StatusOr<Replica*> replica = replicas_.ForReading(id, request.map_version);
    refusal.Update(replica.status());
    if (!replica.ok()) continue;
    Partition& partition = served.emplace_back(*replica)->partition();
    NodeHeads::Partition& report = heads.partitions.emplace_back();
    report.head = {id, partition.head()};
    partition.tables().ForEach([&](const TableWriter& writer) {
      report.tables.push_back(
          {writer.table().schema().id, writer.table().size(), writer.logged_changes()});
    });
  }
  if (served.empty() && !refusal.ok()) return done(refusal);
  pipeline_.AfterCommit(served, [heads = std::move(heads),
                                 done = std::move(done)](const absl::Status& status) mutable {
    status.ok() ? done(std::move(heads)) : done(status);
  });
}

}  // namespace livegrid::node
