#include <absl/container/flat_hash_map.h>

#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "common/base/limits.h"
#include "common/data/read_only.h"
#include "common/wire/admin_codec.h"
#include "common/wire/proto_codec.h"
#include "gateway/adapters/grpc/event_pager.h"
#include "gateway/adapters/grpc/named_rows.h"
#include "gateway/adapters/grpc/server_call.h"

namespace livegrid::gateway {
namespace {

using Service = v1::Grid::AsyncService;

class SqlCall final : public UnaryCall<v1::SqlRequest, v1::SqlResponse> {
 public:
  using UnaryCall::UnaryCall;

 private:
  void Accept(void* tag) override { AcceptWith(loop().grid, &Service::RequestSql, tag); }

  void Begin() override {
    absl::StatusOr<SqlRequest> script = DecodeSql(request());
    if (!script.ok()) return End(script.status());
    visit().RunSql(*std::move(script), WhileOpen([this](const SqlResponse& result) {
      End(result.error.ok() ? EncodeResults(result.results, response()) : result.error);
    }));
  }
};

class TransactCall final : public UnaryCall<v1::TransactRequest, v1::TransactResponse> {
 public:
  using UnaryCall::UnaryCall;

 private:
  void Accept(void* tag) override { AcceptWith(loop().grid, &Service::RequestTransact, tag); }
  void Release() override { stream_.reset(); }

  void Begin() override {
    if (request().operations().empty()) {
      return End(InvalidArgument("the transaction has no operations"));
    }
    AddOperations();
  }

  // Pauses at each table that it has not met, to ask for its schema.
  void AddOperations() {
    while (std::cmp_less(batch_.size(), request().operations_size())) {
      const v1::TransactRequest::Operation& message =
          request().operations(static_cast<int>(batch_.size()));
      const auto table = tables_.find(message.table());
      if (table == tables_.end()) return Describe(message.table());
      const absl::Status added = Add(message, *table->second);
      if (!added.ok()) return EndAt(batch_.size(), added);
    }
    Send();
  }

  absl::Status Add(const v1::TransactRequest::Operation& message, const Schema& schema) {
    LG_ASSIGN_OR_RETURN(const NamedOperation operation, DecodeOperation(message, schema));
    if (IsWrite(operation.kind)) LG_RETURN_IF_ERROR(CheckWritable(schema));
    return AddNamedOperation(operation, schema, /*joined=*/batch_.size() > 0, batch_);
  }

  void Describe(const std::string& table) {
    visit().Describe(table, WhileOpen([this, table](absl::StatusOr<SchemaPtr> schema) {
                       if (!schema.ok()) return EndAt(batch_.size(), schema.status());
                       tables_[table] = *std::move(schema);
                       AddOperations();
                     }));
  }

  void Send() {
    Buffer bytes = batch_.Finish();
    if (bytes.size() > limits::kBatchBytes) {
      return End(LimitExceeded("the transaction has {} bytes, over the limit of {}", bytes.size(),
                               limits::kBatchBytes));
    }
    stream_ = visit().OpenWriteStream();
    stream_->Send(Decode(request().attempt()), std::move(bytes),
                  WhileOpen([this](const absl::StatusOr<WriteOutcome>& outcome) {
                    if (!outcome.ok()) return End(outcome.status());
                    if (!outcome->refusals.empty()) {
                      return EndAt(outcome->refusals[0].operation, outcome->refusals[0].cause);
                    }
                    response().set_rows_written(outcome->rows);
                    End(absl::OkStatus());
                  }));
  }

  void EndAt(size_t operation, const absl::Status& error) {
    End(WithContext(fmt::format("operations[{}]", operation), error));
  }

  absl::flat_hash_map<std::string, SchemaPtr> tables_;
  WriteBatchBuilder batch_;
  std::unique_ptr<WriteStream> stream_;
};

class SubscribeCall final : public StreamingCall<v1::SubscribeRequest, v1::SubscribeResponse> {
 public:
  using StreamingCall::StreamingCall;

 private:
  void Accept(void* tag) override { AcceptWith(loop().grid, &Service::RequestSubscribe, tag); }
  void Release() override { query_.reset(); }
  void OnWritten() override {
    AfterShortPause([this] { Advance(); });
  }

  void Begin() override {
    AfterPause([this] {
      const absl::Status opened = Open();
      opened.ok() ? Advance() : End(opened);
    });
  }

  absl::Status Open() {
    LG_ASSIGN_OR_RETURN(std::vector<Value> parameters, Decode(request().parameters()));
    LG_ASSIGN_OR_RETURN(query_,
                        SingleQuery::Open(visit(), {.query = std::move(*request().mutable_query()),
                                                    .parameters = std::move(parameters),
                                                    .once = request().once(),
                                                    .every_change = request().every_change(),
                                                    .max_rate = request().max_rate(),
                                                    .resume_token = request().resume_token()}));
    return absl::OkStatus();
  }

  void Advance() {
    const Time start = executor().Now();
    const absl::StatusOr<std::optional<v1::SubscribeResponse>> page = pager_.Next(*query_);
    ChargeSince(start);
    if (!page.ok()) return End(page.status());
    if (const std::optional<v1::SubscribeResponse>& message = *page) return Write(*message);
    if (const std::optional<absl::Status>& end = query_->end()) return End(*end);
    query_->Receive(WhileOpen([this] { Advance(); }));
  }

  std::unique_ptr<SingleQuery> query_;
  EventPager pager_;
};

class DescribeCall final : public UnaryCall<v1::DescribeRequest, v1::DescribeResponse> {
 public:
  using UnaryCall::UnaryCall;

 private:
  void Accept(void* tag) override { AcceptWith(loop().grid, &Service::RequestDescribe, tag); }

  void Begin() override {
    visit().Describe(request().table(), WhileOpen([this](const absl::StatusOr<SchemaPtr>& table) {
                       if (table.ok()) Encode(**table, response());
                       End(table.status());
                     }));
  }
};

class StatusCall final : public UnaryCall<v1::StatusRequest, v1::StatusResponse> {
 public:
  using UnaryCall::UnaryCall;

 private:
  void Accept(void* tag) override { AcceptWith(loop().grid, &Service::RequestStatus, tag); }

  void Begin() override {
    visit().GetStatus(WhileOpen([this](const absl::StatusOr<GridStatus>& grid) {
      if (grid.ok()) Encode(*grid, response());
      End(grid.status());
    }));
  }
};

class AdministerCall final : public UnaryCall<v1::AdministerRequest, v1::AdministerResponse> {
 public:
  using UnaryCall::UnaryCall;

 private:
  void Accept(void* tag) override { AcceptWith(loop().grid, &Service::RequestAdminister, tag); }

  void Begin() override {
    absl::StatusOr<AdminRequest> decoded = Decode(request());
    if (!decoded.ok()) return End(decoded.status());
    visit().Administer(*std::move(decoded),
                       WhileOpen([this](const absl::StatusOr<AdminResponse>& answer) {
                         if (answer.ok()) Encode(*answer, response());
                         End(answer.status());
                       }));
  }
};

}  // namespace

void OpenSimpleDoor(ServerLoop& loop, bool first) {
  ServerCall::Listen<SqlCall>(loop);
  ServerCall::Listen<TransactCall>(loop);
  ServerCall::Listen<DescribeCall>(loop);
  ServerCall::Listen<StatusCall>(loop);
  ServerCall::Listen<AdministerCall>(loop);
  if (first) ServerCall::Listen<SubscribeCall>(loop);
}

}  // namespace livegrid::gateway
