#pragma once

#include <memory>
#include <string>
#include <vector>

#include "client/cpp/adapters/credentials.h"
#include "common/api/archive_api.h"
#include "common/api/gateway_api.h"
#include "common/wire/grpc_loop.h"
#include "common/wire/system/address.h"

namespace livegrid::client {

class Scout;
class ServerLinks;

// A GatewayApi on the far side of gRPC's fast door. It never repeats a call: a broken connection is
// kUnavailable, and after any kUnavailable the next call goes to the next server in the list. Calls
// that wait at a gateway which is cut off from nodes end the same way, if another gateway is not.
class RemoteGateway final : public GatewayApi, public ArchiveApi {
 public:
  RemoteGateway(GrpcLoop& loop, std::vector<Address> servers, Credentials credentials = {});
  // Cancels the calls in progress and drops their callbacks.
  ~RemoteGateway() override;

  // Tries all servers at once, and keeps the connection of the first that answers.
  void Connect(Duration timeout, Callback<absl::Status> done);

  std::unique_ptr<SessionStream> OpenSession() override;
  std::unique_ptr<WriteStream> OpenWriteStream() override;
  void RunSql(SqlRequest request, Callback<SqlResponse> done) override;
  void Describe(std::string table, Callback<absl::StatusOr<SchemaPtr>> done) override;
  void GetStatus(Callback<absl::StatusOr<GridStatus>> done) override;
  void Administer(AdminRequest request, Callback<absl::StatusOr<AdminResponse>> done) override;

  std::unique_ptr<PageStream<Buffer>> OpenBackup() override;
  std::unique_ptr<PageStream<HistoryPage>> OpenHistory(HistoryRequest request) override;

 private:
  void LookForNewToken();

  std::shared_ptr<ServerLinks> links_;  // Shared with calls, which outlive this until gRPC lets go.
  std::unique_ptr<Scout> scout_;
  std::function<std::string()> latest_token_;
  Trigger look_;
  Lifetime lifetime_;
};

}  // namespace livegrid::client
