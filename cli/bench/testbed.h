#pragma once

#include <filesystem>
#include <memory>
#include <optional>

#include "cli/bench/order_table.h"
#include "cli/bench/server_usage.h"
#include "cli/process/child_server.h"
#include "cli/process/signals.h"
#include "cli/process/temporary_directory.h"
#include "client/cpp/adapters/client.h"

namespace livegrid::cli::bench {

// A server in a process and a directory of its own, with the orders table, and a client of it.
class Testbed {
 public:
  // The directory is made in `parent`.
  static absl::StatusOr<std::unique_ptr<Testbed>> Start(const std::filesystem::path& parent,
                                                        bool sync);

  client::Client& client() { return *client_; }
  OrderTable& table() { return *table_; }

  // Adds rows until there are this many.
  absl::Status GrowTo(size_t rows);
  // Stops the server cleanly and starts it again, with a new client.
  absl::Status Restart();
  absl::StatusOr<ServerUsage> Usage() const { return ReadServerUsage(server_->http_address()); }

  const StopSignal& stop() const { return stop_; }
  absl::Status CheckNotInterrupted() const;

 private:
  Testbed(TemporaryDirectory directory, bool sync)
      : directory_(std::move(directory)), sync_(sync) {}

  StopSignal stop_{/*on_hangup=*/true};
  TemporaryDirectory directory_;
  bool sync_;
  std::unique_ptr<ChildServer> server_;
  std::unique_ptr<client::Client> client_;
  std::optional<OrderTable> table_;
};

// The error of a batch, or its first refusal.
absl::Status Applied(const absl::StatusOr<WriteOutcome>& outcome);

}  // namespace livegrid::cli::bench
