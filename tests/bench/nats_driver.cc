// NATS core: one publisher, and subscribers in the same process.
#include <nats/nats.h>

#include <atomic>
#include <cstring>
#include <memory>
#include <optional>
#include <thread>

#include "cli/bench/stopwatch.h"
#include "tests/bench/drivers.h"
#include "tests/bench/topics.h"

namespace livegrid::peers {
namespace {

using std::chrono::milliseconds;

constexpr uint64_t kFanoutConnections = 1000;
constexpr size_t kChangesInBatch = 256;
// Deliveries on their way. With many more, the server would drop a subscriber as too slow.
constexpr uint64_t kWindow = 500'000;
constexpr int kBufferBytes = 256 * 1024;
constexpr Duration kTick = milliseconds(1);

template <auto Destroy>
struct Destroyer {
  void operator()(auto* object) const { Destroy(object); }
};
using Options = std::unique_ptr<natsOptions, Destroyer<natsOptions_Destroy>>;
using Connection = std::unique_ptr<natsConnection, Destroyer<natsConnection_Destroy>>;
using Subscription = std::unique_ptr<natsSubscription, Destroyer<natsSubscription_Destroy>>;

absl::Status Checked(natsStatus status) {
  return status == NATS_OK ? absl::OkStatus() : Unavailable("NATS: {}", natsStatus_GetText(status));
}

absl::StatusOr<Connection> Connect(uint64_t port) {
  natsOptions* made = nullptr;
  LG_RETURN_IF_ERROR(Checked(natsOptions_Create(&made)));
  const Options options(made);
  const std::string url = fmt::format("nats://127.0.0.1:{}", port);
  for (const natsStatus status :
       {natsOptions_SetURL(made, url.c_str()), natsOptions_SetAllowReconnect(made, false),
        natsOptions_SetIOBufSize(made, kBufferBytes),
        natsOptions_SetTimeout(made, milliseconds(kPatience).count()),
        // One thread for all subscriptions, instead of one for each.
        natsOptions_UseGlobalMessageDelivery(made, true)}) {
    LG_RETURN_IF_ERROR(Checked(status));
  }
  natsConnection* connection = nullptr;
  LG_RETURN_IF_ERROR(Checked(natsConnection_Connect(&connection, made)));
  return Connection(connection);
}

// Returns once the server has dealt with everything sent so far.
absl::Status Flush(const Connection& connection) {
  return Checked(natsConnection_FlushTimeout(connection.get(), milliseconds(kPatience).count()));
}

class NatsRun {
 public:
  NatsRun(const Settings& settings, Topics topics)
      : settings_(settings), topics_(std::move(topics)), stream_(settings.rows) {}
  NatsRun(const NatsRun&) = delete;
  NatsRun& operator=(const NatsRun&) = delete;
  // The library's threads call into this object until they have ended.
  ~NatsRun() {
    publisher_.reset();
    subscribers_.clear();
    subscriptions_.clear();
    nats_CloseAndWait(0);
  }

  // Each of the connections has all the subscriptions.
  absl::Status Run(uint64_t connections, Report& report) {
    for (uint64_t i = 0; i < connections; ++i) LG_RETURN_IF_ERROR(AddSubscriber());
    LG_ASSIGN_OR_RETURN(publisher_, Connect(settings_.port));

    const Time start = Now();
    const Time end = start + std::chrono::seconds(settings_.seconds);
    LG_RETURN_IF_ERROR(settings_.rate == 0 ? SendFlatOut(end) : SendAtRate(start, end));
    LG_RETURN_IF_ERROR(Flush(publisher_));
    LG_RETURN_IF_ERROR(AwaitAllBut(0));
    const Duration taken = Now() - start;

    report.Add("connections", static_cast<int64_t>(connections));
    report.Add("subscriptions", std::ssize(subscriptions_));
    ReportRates(taken, stream_.changes(), expected_, report);
    ReportLatencies(report);
    return CheckNoneIsExtra();
  }

 private:
  absl::Status AddSubscriber() {
    LG_ASSIGN_OR_RETURN(Connection connection, Connect(settings_.port));
    for (size_t topic = 0; topic < topics_.size(); ++topic) {
      for (uint32_t i = 0; i < topics_.subscriptions(topic); ++i) {
        natsSubscription* made = nullptr;
        LG_RETURN_IF_ERROR(Checked(natsConnection_Subscribe(
            &made, connection.get(), topics_.name(topic).data(), &OnMessage, this)));
        subscriptions_.emplace_back(made);
        LG_RETURN_IF_ERROR(Checked(natsSubscription_SetPendingLimits(made, -1, -1)));
      }
    }
    return Flush(subscribers_.emplace_back(std::move(connection)));
  }

  // On the library's one delivery thread.
  static void OnMessage(natsConnection*, natsSubscription*, natsMsg* message, void* closure) {
    NatsRun& run = *static_cast<NatsRun*>(closure);
    Payload payload;
    Require(natsMsg_GetDataLength(message) == sizeof payload, "a message of another publisher");
    std::memcpy(&payload, natsMsg_GetData(message), sizeof payload);
    natsMsg_Destroy(message);
    if (run.stopwatch_) run.stopwatch_->Applied(payload.change, Now());
    ++run.received_;
  }

  absl::Status SendFlatOut(Time end) {
    while (Now() < end) {
      LG_RETURN_IF_ERROR(AwaitAllBut(kWindow));
      LG_RETURN_IF_ERROR(Send(kChangesInBatch));
    }
    return absl::OkStatus();
  }

  absl::Status SendAtRate(Time start, Time end) {
    stopwatch_.emplace(start, settings_.rate, settings_.rows);
    const uint64_t all = stopwatch_->DueBy(end);
    for (Time tick = start; stream_.changes() < all; tick = std::max(tick + kTick, Now())) {
      std::this_thread::sleep_for(tick - Now());
      const uint64_t due = std::min(stopwatch_->DueBy(Now()), all);
      while (stream_.changes() < due) {
        LG_RETURN_IF_ERROR(Send(std::min<uint64_t>(due - stream_.changes(), kChangesInBatch)));
      }
      // Left to itself, the library would hold the messages for another millisecond.
      LG_RETURN_IF_ERROR(Flush(publisher_));
    }
    return absl::OkStatus();
  }

  absl::Status Send(size_t count) {
    uint64_t change = stream_.changes();
    for (const Order& order : stream_.Next(count)) {
      const size_t topic = topics_.Of(order.row);
      const Payload payload = Payload::Of(change++, order);
      expected_ += topics_.subscriptions(topic) * subscribers_.size();
      LG_RETURN_IF_ERROR(Checked(natsConnection_Publish(
          publisher_.get(), topics_.name(topic).data(), &payload, sizeof payload)));
    }
    return absl::OkStatus();
  }

  absl::Status AwaitAllBut(uint64_t outstanding) const {
    const Time deadline = Now() + kPatience;
    while (received_ + outstanding < expected_) {
      if (Now() > deadline) return Miscount(received_);
      std::this_thread::sleep_for(kTick);
    }
    return absl::OkStatus();
  }

  // By the library's own count, which is complete after a flush.
  absl::Status CheckNoneIsExtra() const {
    natsStatistics* made = nullptr;
    LG_RETURN_IF_ERROR(Checked(natsStatistics_Create(&made)));
    const std::unique_ptr<natsStatistics, Destroyer<natsStatistics_Destroy>> statistics(made);
    uint64_t total = 0;
    for (const Connection& connection : subscribers_) {
      uint64_t count = 0;
      LG_RETURN_IF_ERROR(Flush(connection));
      LG_RETURN_IF_ERROR(Checked(natsConnection_GetStats(connection.get(), made)));
      LG_RETURN_IF_ERROR(
          Checked(natsStatistics_GetCounts(made, &count, nullptr, nullptr, nullptr, nullptr)));
      total += count;
    }
    return total == expected_ ? absl::OkStatus() : Miscount(total);
  }

  absl::Status Miscount(uint64_t count) const {
    return DataLoss("NATS delivered {} messages instead of {}", count, expected_);
  }

  void ReportLatencies(Report& report) {
    if (!stopwatch_ || stopwatch_->samples() == 0) return;
    for (const auto& [name, share] :
         {std::pair("p50_ms", 0.5), {"p99_ms", 0.99}, {"p999_ms", 0.999}, {"max_ms", 1.0}}) {
      const std::chrono::duration<double, std::milli> time = stopwatch_->Percentile(share);
      report.Add(name, time.count(), 2);
    }
  }

  Settings settings_;
  Topics topics_;
  OrderStream stream_;
  std::optional<cli::bench::Stopwatch> stopwatch_;
  uint64_t expected_ = 0;
  alignas(64) std::atomic<uint64_t> received_ = 0;
  alignas(64) Connection publisher_;
  std::vector<Connection> subscribers_;
  std::vector<Subscription> subscriptions_;
};

}  // namespace

absl::Status RunNatsOrders(const Settings& settings, Report& report) {
  return NatsRun(settings, Topics::OfQueries(settings.queries)).Run(1, report);
}

absl::Status RunNatsFanout(const Settings& settings, Report& report) {
  return NatsRun(settings, Topics::OfFanout())
      .Run(settings.connections != 0 ? settings.connections : kFanoutConnections, report);
}

}  // namespace livegrid::peers
