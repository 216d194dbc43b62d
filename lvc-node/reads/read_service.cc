#include "lvc-node/reads/read_service.h"

#include <algorithm>
#include <numeric>

#include "lvc-node/helper.h"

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

std::unique_ptr<ScanStream> ReadService::Scan(ScanRequest request) {
  auto scan = std::make_unique<OpenScan>(context_);
  scans_.Add(*scan);
  const MapVersion version = request.map_version;
  map_waiters_.Await(version, [this, handle = scan->handle(),
                               request = std::move(request)](const absl::Status& reached) {
    if (handle.expired()) return;
    OpenScan& open = **handle.lock();
    reached.ok() ? open.Begin(request, replicas_, pipeline_) : open.Fail(reached);
  });
  return scan;
}

void ReadService::ReadLog(LogRequest request, Callback<Records> done) {
  const MapVersion version = request.map_version;
  map_waiters_.Await(version, [this, request = std::move(request),
                               done = std::move(done)](const absl::Status& reached) mutable {
    reached.ok() ? ServeLog(std::move(request), std::move(done)) : done(reached);
  });
}

void ReadService::Heads(HeadsRequest request, Callback<absl::StatusOr<NodeHeads>> done) {
  const MapVersion version = request.map_version;
  map_waiters_.Await(version, [this, request = std::move(request),
                               done = std::move(done)](const absl::Status& reached) mutable {
    reached.ok() ? ServeHeads(request, std::move(done)) : done(reached);
  });
}

void ReadService::ServeLog(LogRequest request, Callback<Records> done) {
  if (const absl::Status status = KeepServable(request); !status.ok()) return done(status);
  context_.counters.Add(Counter::kLogReads);
  auto answer = [this, ranges = request.ranges, done = std::move(done)](Records records) mutable {
    if (absl::IsDataLoss(records.status())) NoteDamage(ranges, records.status());
    done(std::move(records));
  };
  auto read = [&journal = context_.journal, request = std::move(request)] {
    return ReadRanges(journal, request);
  };
  OnHelper(context_, std::move(read), lifetime_.Guard(std::move(answer)));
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

// Until there is a new checkpoint, a restart might need the damaged record.
void ReadService::NoteDamage(std::span<const LogRequest::Range> ranges, const absl::Status& cause) {
  context_.ReportFault("read the journal", cause);
  for (const LogRequest::Range& range : ranges) {
    Replica* replica = replicas_.Find(range.partition);
    if (replica != nullptr && range.after >= replica->damaged_through()) replica->NoteDamage();
  }
}

void ReadService::ServeHeads(const HeadsRequest& request,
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
