#include "cli/serve/serve_command.h"

#include <malloc.h>
#include <sys/resource.h>

#include <atomic>

#include "cli/process/allocations.h"
#include "cli/process/exit.h"
#include "cli/process/log.h"
#include "cli/process/signals.h"
#include "cli/serve/standalone_grid.h"
#include "common/wire/http/monitoring.h"

namespace livegrid::cli {
namespace {

void PrepareProcess() {
  // Each tick allocates and frees buffers of up to a few MiB. By default the allocator would hand
  // them back to the kernel and fault them in again every time.
  // NOLINTBEGIN(concurrency-mt-unsafe): no other thread has started.
  mallopt(M_MMAP_THRESHOLD, 4 * limits::kMiB);
  mallopt(M_TRIM_THRESHOLD, 16 * limits::kMiB);
  // NOLINTEND(concurrency-mt-unsafe)

  // Every connection is a file, and the usual soft limit is 1,024.
  if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
}

class ServeCommand final : public Command {
 public:
  Help help() const override {
    return {"serve", "Run a whole grid in one process",
            "  livegrid serve\n"
            "  livegrid serve --data-dir /var/lib/livegrid --listen 127.0.0.1:7400\n"};
  }

  void Declare(FlagSet& flags) override {
    flags.String("data-dir", settings_.data_dir, "DIR",
                 "Where the journal and checkpoints are kept");
    flags.String("listen", listen_, "ADDR", "The gRPC address; port 0 picks a free one");
    flags.String("http", http_, "ADDR", "The address of /healthz, /readyz and /metrics");
    flags.Bool("insecure", insecure_, "Allow addresses that other machines can reach, open to all");
    flags.Bool("sync", settings_.sync,
               "Acknowledge a write only once it would survive a power loss");
    flags.Bool("backpressure", settings_.backpressure,
               "Admit writes no faster than they are matched");
    flags.Integer("partitions", settings_.partitions, 1, limits::kPartitions,
                  "How many partitions a new grid has (default: 16)");
    flags.Integer("loops", settings_.loops, 1, 256,
                  "Serving threads (default: the cores less one)");
    flags.ByteSize("session-queue", settings_.limits.session_queue_bytes,
                   "How much may wait for one slow client");
    flags.ByteSize("query-memory", settings_.limits.result_bytes,
                   "How much one top-N, sort or aggregate may hold in a gateway");
    flags.ByteSize("journal-size", settings_.retention.bytes, "How much of the journal is kept");
    flags.Interval("journal-age", settings_.retention.age, "How long the journal is kept");
  }

  int Run() override {
    const absl::StatusOr<Address> listen = ParseAddress("--listen", listen_);
    const absl::StatusOr<Address> http = ParseAddress("--http", http_);
    if (!listen.ok()) return FailUsage("serve", Message(listen.status()));
    if (!http.ok()) return FailUsage("serve", Message(http.status()));
    return Finish(Serve(*listen, *http));
  }

 private:
  absl::StatusOr<Address> ParseAddress(std::string_view flag, std::string_view text) const {
    absl::StatusOr<Address> address = Address::Parse(text);
    if (!address.ok()) return WithContext(flag, address.status());
    if (address->IsLoopback() || insecure_) return address;
    return InvalidArgument(
        "{} {} is not a loopback address, and anyone who reaches it can read and write everything; "
        "add --insecure if that is intended",
        flag, Excerpt(text));
  }

  absl::Status Serve(Address listen, const Address& http) const {
    PrepareProcess();
    const StopSignal stop;
    Counters counters;
    std::atomic<bool> serving = false;
    absl::Status failure;  // Written by the journal's thread, and read once that has been joined.
    const auto ready = [&] {
      return serving ? absl::OkStatus() : Unavailable("starting or stopping");
    };
    LG_ASSIGN_OR_RETURN(
        const auto monitor,
        HttpServer::Start(http, MonitoringRoutes(counters, ready, AllocationCount)));
    LogInfo("monitoring on http://{}", monitor->address().ToString());

    StandaloneGrid grid(settings_, listen, counters, [&](const absl::Status& cause) {
      failure = cause;
      stop.Raise();
    });
    LG_ASSIGN_OR_RETURN(listen.port, grid.Start());
    serving = true;
    LogInfo("data in {}{}", settings_.data_dir,
            settings_.sync ? "" : "; not synced, so a power loss can lose acknowledged writes");
    LogInfo("listening on {}", listen.ToString());

    stop.Wait();
    serving = false;
    LogInfo("stopping");
    const absl::Status stopped = grid.Stop();
    return failure.ok() ? stopped : failure;
  }

  GridSettings settings_;
  std::string listen_ = "127.0.0.1:7400";
  std::string http_ = "127.0.0.1:7480";
  bool insecure_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeServeCommand() { return std::make_unique<ServeCommand>(); }

}  // namespace livegrid::cli
