#include "cli/bench/testbed.h"

#include <algorithm>

namespace livegrid::cli::bench {

absl::Status Applied(const absl::StatusOr<WriteOutcome>& outcome) {
  LG_RETURN_IF_ERROR(outcome.status());
  return outcome->refusals.empty() ? absl::OkStatus() : outcome->refusals.front().cause;
}

absl::StatusOr<std::unique_ptr<Testbed>> Testbed::Start(const std::filesystem::path& parent,
                                                        bool sync) {
  LG_ASSIGN_OR_RETURN(auto directory, TemporaryDirectory::Create("livegrid-bench", parent));
  std::unique_ptr<Testbed> testbed(new Testbed(std::move(directory), sync));
  LG_RETURN_IF_ERROR(testbed->Restart());
  LG_RETURN_IF_ERROR(testbed->client().Sql(std::string(OrderTable::kCreate)).error);
  LG_ASSIGN_OR_RETURN(const SchemaPtr schema, testbed->client().Describe("orders"));
  testbed->table_.emplace(*schema);
  return testbed;
}

absl::Status Testbed::Restart() {
  client_.reset();
  if (server_) LG_RETURN_IF_ERROR(server_->Stop());
  LG_ASSIGN_OR_RETURN(server_,
                      ChildServer::Start(directory_.path(), {fmt::format("--sync={}", sync_)}));
  LG_ASSIGN_OR_RETURN(client_, client::Client::Connect({.servers = {server_->address()}}));
  return absl::OkStatus();
}

absl::Status Testbed::GrowTo(size_t rows) {
  constexpr size_t kRowsInBatch = 8192;
  absl::Status status;
  while (status.ok() && table_->rows().size() < rows) {
    status.Update(client_->Send(
        table_->Add(std::min(kRowsInBatch, rows - table_->rows().size())),
        [&](const absl::StatusOr<WriteOutcome>& outcome) { status.Update(Applied(outcome)); }));
    status.Update(CheckNotInterrupted());
  }
  client_->Flush();
  return status;
}

absl::Status Testbed::CheckNotInterrupted() const {
  return stop_.WaitFor(Duration::zero()) ? Aborted("interrupted") : absl::OkStatus();
}

}  // namespace livegrid::cli::bench
