// Every counter, gauge and latency of a process, in one list. /metrics prints them all.
#pragma once

#include <absl/status/status.h>

#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <string_view>
#include <utility>

namespace livegrid {

// Counters end in _total; the rest are gauges.
#define LG_COUNTERS(X)                                                                             \
  X(kBatches, "batches_total", "Write batches and statements that nodes executed.")                \
  X(kChanges, "changes_total", "Row changes committed.")                                           \
  X(kRefusals, "refusals_total", "Transactions refused.")                                          \
  X(kRetries, "retries_total", "Retried writes that a partition answered from a receipt.")         \
  X(kAdmissionPauses, "admission_pauses_total", "Times writes waited for a gateway or the disk.")  \
  X(kSyncs, "journal_syncs_total", "Group commits.")                                               \
  X(kJournalBytes, "journal_bytes_total", "Bytes of records appended to the journal.")             \
  X(kCheckpoints, "checkpoints_total", "Checkpoints saved.")                                       \
  X(kScans, "scans_total", "Snapshots read from nodes.")                                           \
  X(kScannedRows, "scanned_rows_total", "Rows that snapshots and statements examined.")            \
  X(kLogReads, "log_reads_total", "Reads of the journal for gaps and slow subscribers.")           \
  X(kCandidates, "candidates_total", "Pairs of a change and a query that were evaluated.")         \
  X(kEvents, "events_total", "Adds, updates and removes queued for subscribers.")                  \
  X(kResets, "resets_total", "Subscriptions that were reset.")                                     \
  X(kMerged, "merged_total", "Events that were merged for a slow or paced session.")               \
  X(kResumes, "resumes_total", "Subscriptions that went on from a token.")                         \
  X(kExpired, "expired_total", "Rows that a TTL removed.")                                         \
  X(kFailovers, "failovers_total", "Partitions that this node gave a new primary for a dead one.") \
  X(kHandOvers, "hand_overs_total", "Primaries that this node handed over.")                       \
  X(kTruncations, "truncations_total", "Times a replica dropped records that were not committed.") \
  X(kCopies, "copies_total", "Replicas that this node filled from a checkpoint.")                  \
  X(kReplicasAdded, "replicas_added_total", "Replicas that this node found to be in sync.")        \
  X(kReplicasDropped, "replicas_dropped_total", "Replicas that moved away and were deleted here.") \
  X(kRepairs, "repairs_total", "Reads of the journal for what the live feed had missed.")          \
  X(kResends, "resends_total", "Writes that a gateway sent to a node again.")                      \
  X(kStalls, "stalls_total", "Times a gateway loop told its subscribers that they were stale.")    \
  X(kBusBytesSent, "bus_sent_bytes_total", "Bytes published, however many gateways listen.")       \
  X(kBusDrops, "bus_drops_total", "Publications dropped here as incomplete or over a limit.")      \
  X(kBusReopens, "bus_reopens_total", "Times a silent source was opened again.")                   \
  X(kLinkBytesSent, "link_sent_bytes_total", "Bytes that this node sent in answer to calls.")      \
  X(kProcessorChanges, "processor_changes_total", "Changes of inputs that processors were given.") \
  X(kProcessorWrites, "processor_writes_total", "Rows that processors wrote or removed.")          \
  X(kProcessorStarts, "processor_starts_total", "Times a share was started from its inputs.")      \
  X(kProcessorConflicts, "processor_conflicts_total", "Restarts of a share after a refusal.")      \
  X(kProcessorFailures, "processor_failures_total", "Times a processor or a view stopped.")        \
  X(kProcessorShares, "processor_shares", "Partitions and views that this process is computing.")  \
  X(kViewRows, "view_rows_total", "Rows of their first tables that views evaluated.")              \
  X(kResults, "results", "Top-N and aggregate results being kept.")                                \
  X(kResultBytes, "result_bytes", "Bytes that those results hold.")                                \
  X(kSessions, "sessions", "Open sessions.")                                                       \
  X(kSubscriptions, "subscriptions", "Open subscriptions.")                                        \
  X(kQueuedBytes, "session_queue_bytes", "Bytes waiting in session queues.")                       \
  X(kStarting, "subscriptions_waiting", "Subscriptions that are not live.")                        \
  X(kQueryCpu, "query_cpu_microseconds_total", "Time spent on behalf of queries.")                 \
  X(kConnections, "connections", "Open gRPC connections of clients.")                              \
  X(kHttpConnections, "http_connections", "Open HTTP connections, WebSockets included.")           \
  X(kCalls, "calls", "Open calls and streams of clients.")                                         \
  X(kConnectionsRefused, "connections_refused_total", "Connections over the limit.")               \
  X(kUnauthenticated, "unauthenticated_total", "Calls refused or ended for their token.")          \
  X(kDenied, "denied_total", "Statements, queries and writes that no role allowed.")               \
  X(kOverLimit, "over_limit_total", "Calls, queries and writes refused at a limit.")               \
  X(kOtherErrors, "other_errors_total", "Calls, queries and writes that failed otherwise.")        \
  X(kEndedForCpu, "ended_for_cpu_total", "Subscriptions ended at a limit on CPU.")                 \
  X(kKilled, "killed_total", "Subscriptions ended by KILL.")                                       \
  X(kFeedBacklogBytes, "feed_backlog_bytes", "Bytes of records received and not yet matched.")     \
  X(kFeedLag, "feed_lag_records", "Records committed and not yet matched, summed over loops.")     \
  X(kStaleLoops, "stale_loops", "Gateway loops whose subscribers are stale.")                      \
  X(kWaitingLogReads, "waiting_log_reads", "Reads of the journal that wait for their turn.")       \
  X(kParkedWrites, "parked_writes", "Writes that a gateway holds until there is a primary.")       \
  X(kWaitingWriteBytes, "waiting_write_bytes", "Bytes of writes not yet admitted by a node.")      \
  X(kUncommittedBytes, "uncommitted_bytes", "Bytes of records applied and not yet committed.")     \
  X(kReplicationLag, "replication_lag_records", "Records that followers lack, summed.")            \
  X(kPartitionsLed, "partitions_led", "Partitions whose primary is in this process.")              \
  X(kUnderReplicated, "partitions_under_replicated", "Those with too few replicas in sync.")       \
  X(kPartitionsStalled, "partitions_stalled", "Those that cannot commit.")                         \
  X(kStorageFaults, "storage_faults_total", "Failed checkpoints and trims, and damaged reads.")    \
  X(kHeals, "heals_total", "Times this node set damaged files aside to copy its peers'.")          \
  X(kEtcdOutage, "etcd_outage", "1 while etcd cannot be used.")                                    \
  X(kMemoryLimit, "max_memory_bytes", "The value of --max-memory, or 0.")                          \
  X(kMemoryShort, "memory_short", "1 while the process is over --max-memory.")                     \
  X(kDiskFree, "disk_free_bytes", "Free space where the data directory is.")                       \
  X(kDiskReserve, "disk_reserve_bytes", "The value of --disk-reserve, or 0 without a disk.")       \
  X(kDiskShort, "disk_short", "1 while the free space is below the reserve.")                      \
  X(kReloads, "reloads_total", "Times certificates or the access file were read again.")           \
  X(kReloadsFailing, "reloads_failing", "Changed files of those kinds that cannot be used.")       \
  X(kCertificateExpiry, "certificate_expiry_seconds", "When the first expires (Unix), or 0.")      \
  X(kBackups, "backups_total", "Backups that this gateway has sent to their end.")

// Each becomes a histogram in seconds.
#define LG_LATENCIES(X)                                                                   \
  X(kWrite, "write_seconds", "From a gateway's sending a write until it is committed.")   \
  X(kSync, "journal_write_seconds", "Appending and syncing one group commit.")            \
  X(kFeed, "feed_delay_seconds", "From a write on its node until its events are queued.") \
  X(kSql, "sql_seconds", "Running a script.")                                             \
  X(kUntilLive, "until_live_seconds", "From a subscription's start until it is first live.")

enum class Counter : uint8_t {
#define LG_COUNTER_ID(id, name, help) id,
  LG_COUNTERS(LG_COUNTER_ID)
#undef LG_COUNTER_ID
};

struct CounterInfo {
  Counter counter;
  std::string_view name;
  std::string_view help;
};

inline constexpr std::array kCounterList = {
#define LG_COUNTER_INFO(id, name, help) CounterInfo{Counter::id, name, help},
    LG_COUNTERS(LG_COUNTER_INFO)
#undef LG_COUNTER_INFO
};

enum class Latency : uint8_t {
#define LG_LATENCY_ID(id, name, help) id,
  LG_LATENCIES(LG_LATENCY_ID)
#undef LG_LATENCY_ID
};

struct LatencyInfo {
  Latency latency;
  std::string_view name;
  std::string_view help;
};

inline constexpr std::array kLatencyList = {
#define LG_LATENCY_INFO(id, name, help) LatencyInfo{Latency::id, name, help},
    LG_LATENCIES(LG_LATENCY_INFO)
#undef LG_LATENCY_INFO
};

struct Histogram {
  static constexpr size_t kBounds = 18;
  static constexpr std::chrono::nanoseconds Bound(size_t bucket) {
    return std::chrono::microseconds(int64_t{125} << bucket);
  }

  // Each has the times up to its bound that no earlier one has. The last has no bound.
  std::array<std::atomic<uint64_t>, kBounds + 1> buckets{};
  std::atomic<uint64_t> nanos = 0;
};

// Thread-safe. Add once a batch, not once a row.
class Counters {
 public:
  void Add(Counter counter, uint64_t amount = 1) {
    values_[static_cast<size_t>(counter)].fetch_add(amount, std::memory_order_relaxed);
  }
  void Subtract(Counter counter, uint64_t amount = 1) { Add(counter, -amount); }
  // For a gauge that has one writer.
  void Set(Counter counter, uint64_t value) {
    values_[static_cast<size_t>(counter)].store(value, std::memory_order_relaxed);
  }
  uint64_t Get(Counter counter) const {
    return values_[static_cast<size_t>(counter)].load(std::memory_order_relaxed);
  }

  // Counts an error that a client is given, by its cause.
  void CountError(const absl::Status& error);

  void Observe(Latency latency, std::chrono::nanoseconds time);
  const Histogram& Get(Latency latency) const { return latencies_[static_cast<size_t>(latency)]; }

 private:
  std::array<std::atomic<uint64_t>, kCounterList.size()> values_{};
  std::array<Histogram, kLatencyList.size()> latencies_{};
};

// One object's part of a gauge that is a sum.
class GaugePart {
 public:
  GaugePart(Counters& counters, Counter gauge) : counters_(counters), gauge_(gauge) {}
  GaugePart(const GaugePart&) = delete;
  GaugePart& operator=(const GaugePart&) = delete;
  ~GaugePart() { Set(0); }

  void Set(uint64_t value) {
    if (value != value_) counters_.Add(gauge_, value - std::exchange(value_, value));
  }

 private:
  Counters& counters_;
  Counter gauge_;
  uint64_t value_ = 0;
};

}  // namespace livegrid
