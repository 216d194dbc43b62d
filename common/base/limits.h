// Every bound in the system. An error at one of them says "limit" and gives the value.
#pragma once

#include <chrono>
#include <cstddef>

namespace livegrid::limits {

inline constexpr size_t kKiB = 1024;
inline constexpr size_t kMiB = 1024 * kKiB;

// Messages.
inline constexpr size_t kQuotedCharacters = 200;
inline constexpr size_t kMessageBytes = 4 * kMiB;  // gRPC's default, which clients enforce.
inline constexpr size_t kSqlResultBytes = 3 * kMiB;

// Schemas.
inline constexpr size_t kPartitions = 1024;
inline constexpr size_t kTables = 4096;
inline constexpr size_t kColumns = 1000;
inline constexpr size_t kNameBytes = 255;

// SQL.
inline constexpr size_t kSqlBytes = 3 * kMiB;
inline constexpr size_t kStatementsPerCall = 1000;
inline constexpr size_t kExpressionDepth = 200;
inline constexpr size_t kExpressionTerms = 10'000;
inline constexpr size_t kInListValues = 100'000;
inline constexpr size_t kParameters = 10'000;
// What one statement's constants take, once parameters, aliases and patterns are written out.
inline constexpr size_t kConstantBytes = 32 * kMiB;
// One value that a function makes, beyond twice the text of the columns that its expression reads.
inline constexpr size_t kComputedTextBytes = 32 * kKiB;
// Text that one expression makes, and columns of such text in one result. These bound the
// evaluator's memory.
inline constexpr size_t kComputedTexts = 32;
inline constexpr size_t kPatternBytes = 4 * kKiB;
inline constexpr size_t kCompiledPatternBytes = 512 * kKiB;
inline constexpr size_t kCachedPatterns = 256;       // Those read from rows, in one evaluator.
inline constexpr size_t kExplainedRows = 1'000'000;  // EXPLAIN counts candidates on about so many.
inline constexpr auto kExplainTime = std::chrono::milliseconds(50);  // Or on those that take this.
inline constexpr size_t kLookupKeys = 100'000;  // A query that names more keys scans instead.

// Writes.
inline constexpr size_t kRowBytes = 1 * kMiB;
inline constexpr size_t kBatchBytes = 3 * kMiB;
inline constexpr size_t kBatchOperations = 65'536;
inline constexpr size_t kBatchGroups = 4096;
inline constexpr size_t kBatchesInFlight = 256;           // On one write stream.
inline constexpr size_t kBatchBytesInFlight = 8 * kMiB;   // On one write stream.
inline constexpr size_t kStatementBytes = 256 * kMiB;     // Rows one UPDATE changes in a partition.
inline constexpr size_t kWaitingWriteBytes = 256 * kMiB;  // On a node, not yet admitted.
inline constexpr size_t kUncommittedBytes = 16 * kMiB;    // On a node; admission pauses above it.
// CPU time for one UPDATE, DELETE or transaction to find its rows in a partition, which it holds
// up.
inline constexpr auto kStatementTime = std::chrono::milliseconds(5000);
inline constexpr auto kMeteredStatementTime = std::chrono::milliseconds(100);  // With a CPU limit.

// The journal.
inline constexpr size_t kJournalSegmentBytes = 16 * kMiB;
inline constexpr auto kJournalSegmentSpan = std::chrono::minutes(5);

// The cluster.
inline constexpr size_t kReplicas = 9;
inline constexpr size_t kNodes = 1024;
inline constexpr size_t kEpochsKept = 256;  // A replica that has missed more is copied anew.
inline constexpr size_t kConnectionMessageBytes = 2 * kMiB;  // Longer calls go in fragments.
inline constexpr size_t kBusQueueBytes = 64 * kMiB;
inline constexpr size_t kCatchUpBytes = 8 * kMiB;  // Kept in memory for a replica that is behind.
inline constexpr size_t kAppendBytes = 4 * kMiB;   // Past it, a call takes one record a partition.
inline constexpr size_t kTransfers = 2;  // Replicas that a node fills at once, unless writes wait.
inline constexpr size_t kHeldJournalBytes = 4096 * kMiB;  // Kept beyond its size while it does.
inline constexpr auto kTransferSilence = std::chrono::seconds(60);  // Then one starts again.
inline constexpr size_t kMapStamps = 256;      // Versions over which a fork of the map is noticed.
inline constexpr size_t kSpareWriters = 1024;  // Ids that a gateway loop keeps for lending.
inline constexpr auto kLease = std::chrono::seconds(2);
inline constexpr auto kHeartbeatInterval = std::chrono::milliseconds(200);
// Then it is out of sync.
inline constexpr auto kFollowerSilence = std::chrono::milliseconds(1400);
inline constexpr auto kCommitStall = std::chrono::seconds(3);  // Then the partition refuses calls.
inline constexpr auto kLinkSilence = std::chrono::seconds(3);  // Then a node's calls fail.
inline constexpr auto kFeedSilence = std::chrono::milliseconds(1600);  // Then copies are stale.
inline constexpr auto kPrimaryPatience = std::chrono::seconds(8);  // Of a gateway, for a primary.
inline constexpr auto kReadPatience = std::chrono::seconds(60);  // Likewise, for a one-shot query.
inline constexpr auto kNodeHang = std::chrono::seconds(20);  // Of its disk or loop; then it exits.
inline constexpr auto kHandOverTime = std::chrono::seconds(10);  // After SIGTERM.

// HTTP.
inline constexpr size_t kHttpHeaderBytes = 16 * kKiB;
inline constexpr size_t kUrlBytes = 64 * kKiB;  // More, on a gateway, where one may hold a query.
inline constexpr size_t kHttpConnections = 256;
inline constexpr auto kHttpTimeout = std::chrono::seconds(30);
inline constexpr size_t kSignInBytes = 64 * kKiB;  // A WebSocket's message, until it has a token.
inline constexpr auto kSignInTime = std::chrono::seconds(10);
inline constexpr size_t kSocketScripts = 8;       // Under way on one WebSocket.
inline constexpr size_t kJsonValues = 1'048'576;  // More than a message of the smallest rows has.

// Access. The defaults of a user's limits are here; the access file may set others.
inline constexpr size_t kTokenBytes = 16 * kKiB;
inline constexpr size_t kSecretBytes = 32;  // At least.
inline constexpr size_t kSecurityFileBytes = 4 * kMiB;
inline constexpr size_t kCachedTokens = 4096;  // For each gateway loop.
inline constexpr size_t kUserCalls = 20'000;
inline constexpr size_t kUserSubscriptions = 1'000'000;
inline constexpr size_t kUserBytes = 2048 * kMiB;
inline constexpr auto kCpuBurst = std::chrono::milliseconds(250);  // Of a share, used at once.
inline constexpr auto kCpuBar = std::chrono::seconds(10);  // After queries are ended for it.

// A process. All but the first two are the defaults of flags.
inline constexpr size_t kCalls = 500'000;
inline constexpr size_t kHealthWatches = 1000;  // For each gateway loop. They need no token.
inline constexpr size_t kConnections = 50'000;
inline constexpr size_t kSubscriptions = 10'000'000;
inline constexpr size_t kDiskReserveBytes = 128 * kMiB;

// Backups.
inline constexpr size_t kBackupPieceBytes = 3 * kMiB;
inline constexpr size_t kStagedTables = 100;        // In one step of a restore,
inline constexpr size_t kStagedBytes = 512 * kKiB;  // and one more table may pass this.

// Retries.
inline constexpr auto kRetryHorizon = std::chrono::minutes(10);
inline constexpr size_t kReceiptsPerWriter = 1024;
inline constexpr size_t kWritersPerPartition = 100'000;
inline constexpr size_t kReceiptsPerPartition = 1'000'000;
// Room for a full window of the smallest operations, all refused in one partition.
inline constexpr size_t kRefusalBytesPerWriter = 32 * kBatchBytesInFlight;
inline constexpr size_t kRefusalBytesOfOthers = 2 * kMiB;  // Of all but the writer refused last.
inline constexpr size_t kCatalogueReceipts = 256;

// Subscriptions.
inline constexpr size_t kSubscriptionsPerSession = 1'000'000;
inline constexpr size_t kSessionQueueBytes = 64 * kMiB;
inline constexpr size_t kUnreadAnswerBytes = 512 * kMiB;   // Past a session's queue limit.
inline constexpr size_t kGatewayQueueBytes = 1024 * kMiB;  // All the queues of a process.
inline constexpr size_t kResultBytes = 512 * kMiB;  // What one top-N, sort or aggregate holds.
inline constexpr size_t kEventBytes = 3 * kMiB;     // The selected values of one row.
inline constexpr size_t kAncestors = 64;            // Restarts that a resume token outlives.
inline constexpr size_t kBindingBytes = 4 * kKiB;
inline constexpr size_t kResultRowBytes = kRowBytes + (64 * kKiB);  // One row of such a result.
inline constexpr size_t kResultBatchRows = 256;          // What its operators pass on at a time.
inline constexpr size_t kResultBatchBytes = 256 * kKiB;  // The same; one more row may pass it.
inline constexpr size_t kSelectListBytes = 512 * kKiB;
inline constexpr size_t kConcurrentScans = 2;  // For each gateway loop.
inline constexpr size_t kFeedRingBytes = 16 * kMiB;
inline constexpr size_t kFeedBacklogBytes = 4 * kMiB;  // With backpressure, writes wait above it.
inline constexpr size_t kConcurrentLogReads = 4;
// Old rows that a node keeps for snapshots which are read slowly, or as much as its tables take.
inline constexpr size_t kSlowSnapshotBytes = 256 * kMiB;
inline constexpr auto kSnapshotDeadline = std::chrono::minutes(10);

// Views and system tables.
inline constexpr size_t kViewJoins = 15;
inline constexpr size_t kViewDefinitionBytes = 64 * kKiB;
inline constexpr size_t kViewSliceRows = 16'384;  // What a view does before others have a turn.
inline constexpr auto kSystemTableRefresh = std::chrono::milliseconds(500);

// Plugins and processors.
inline constexpr size_t kNativeFunctions = 4096;  // Of all the plugins in a process.
inline constexpr size_t kFunctionParameters = 32;
inline constexpr size_t kAggregateStateBytes = 1 * kMiB;  // Of one group, as a node sends it.
inline constexpr size_t kPluginCounters = 256;
inline constexpr size_t kPluginMessageCharacters = 2000;   // Of a failure's cause or a log line.
inline constexpr size_t kMirrorColumnBytes = 2048 * kMiB;  // One column of one share's input.
inline constexpr auto kProcessorHeartbeat = std::chrono::milliseconds(500);
inline constexpr auto kProcessorLease = std::chrono::seconds(4);  // Then its shares go to others.

// Files that the program reads.
inline constexpr size_t kLoadLineBytes = 8 * kMiB;  // Room for the largest row, escaped.
inline constexpr size_t kCsvHeadLines = 100;        // In which its header must be, as in the next.
inline constexpr size_t kCsvHeadBytes = 1 * kMiB;
inline constexpr size_t kJsonDepth = 64;
inline constexpr size_t kQueryFileBytes = 256 * kMiB;
inline constexpr size_t kReplayBytes = 1024 * kMiB;  // A feed that `bench replay` holds, as cells.

// The shell.
inline constexpr size_t kHistoryEntries = 1000;
inline constexpr size_t kCompletedTables = 50;  // Whose columns one key press asks for.
inline constexpr size_t kListedCompletions = 200;

}  // namespace livegrid::limits
