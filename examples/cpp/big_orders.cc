// Keeps a live copy of the large orders while it writes some. Start `livegrid serve` first.
//
//   big_orders [HOST:PORT]
#include <fmt/core.h>

#include <cstddef>
#include <cstdio>
#include <utility>
#include <vector>

#include "client/cpp/adapters/client.h"
#include "client/cpp/live_copy.h"
#include "client/cpp/session.h"

namespace {

using livegrid::client::Client;
using livegrid::client::ClientOptions;

absl::Status Run(const ClientOptions& options) {
  LG_ASSIGN_OR_RETURN(const auto client, Client::Connect(options));
  LG_RETURN_IF_ERROR(
      client->Sql("create table if not exists example (id int64 primary key, volume int64)").error);

  livegrid::client::LiveCopy copy;
  livegrid::client::Session session(client->executor(), client->gateway());
  session.Subscribe("select id, volume from example where volume > 1000", copy);

  const std::vector<livegrid::NamedOperation> rows = {
      {.table = "example", .row = {{"id", 7}, {"volume", 1200}}},
      {.table = "example", .row = {{"id", 8}, {"volume", 300}}},
  };
  LG_ASSIGN_OR_RETURN(const livegrid::WriteOutcome outcome, client->Write(rows));
  if (!outcome.refusals.empty()) return outcome.refusals.front().cause;

  // Once the barrier is answered, the copy has everything that was committed before it.
  LG_RETURN_IF_ERROR(
      client->Await<absl::Status>([&](auto done) { session.Barrier(std::move(done)); }));
  for (size_t row = 0; row < copy.size(); ++row) {
    fmt::print("order {} has volume {}\n", copy.column(0).Int(row), copy.column(1).Int(row));
  }
  return copy.status();
}

}  // namespace

int main(int argc, char** argv) {
  ClientOptions options;
  if (argc > 1) options.servers = {argv[1]};
  const absl::Status status = Run(options);
  if (!status.ok()) fmt::print(stderr, "error: {}\n", livegrid::Message(status));
  return status.ok() ? 0 : 1;
}
