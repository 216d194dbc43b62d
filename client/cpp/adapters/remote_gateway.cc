#include "client/cpp/adapters/remote_gateway.h"

#include <absl/container/flat_hash_set.h>
#include <absl/strings/str_join.h>

#include <chrono>
#include <deque>
#include <utility>
#include <variant>

#include "client/cpp/adapters/remote_call.h"
#include "client/cpp/adapters/scout.h"
#include "common/base/utf8.h"
#include "common/wire/admin_codec.h"
#include "common/wire/outbox.h"
#include "common/wire/proto_codec.h"
#include "common/wire/session_codec.h"
#include "grpc/health/v1/health.grpc.pb.h"

namespace livegrid::client {
namespace {

using grpc::health::v1::Health;
using grpc::health::v1::HealthCheckResponse;

class SessionCall final : public DuplexCall<v1::SessionRequest, v1::SessionResponse> {
 public:
  using DuplexCall::DuplexCall;

  void Send(SessionCommand command) {
    if (const auto* subscribe = std::get_if<SubscribeCommand>(&command)) {
      not_live_.insert(subscribe->id);
    }
    if (std::holds_alternative<BarrierCommand>(command)) ++barriers_;
    SetWaiting(IsOwed());
    Encode(std::move(command), commands_.Add());
    Flush();
  }

  void Receive(Callback<absl::StatusOr<FrameMessage>> done) {
    done_ = std::move(done);
    Read();
  }

 private:
  bool Fill(v1::SessionRequest& request) override {
    // A gateway parses a message in one go, and its other clients wait meanwhile.
    constexpr int kCommandsInMessage = 512;
    commands_.Fill(*request.mutable_commands(), kCommandsInMessage);
    return !request.commands().empty();
  }
  void OnResponse(v1::SessionResponse& response) override {
    absl::StatusOr<FrameMessage> message = Decode(response);
    if (message.ok()) {
      for (const FramePart& part : message->parts) {
        if (const auto* notice = std::get_if<Notice>(&part)) Note(*notice);
      }
      SetWaiting(IsOwed());
    }
    std::exchange(done_, nullptr)(std::move(message));
  }
  void OnEnd(const absl::Status& error) override { std::exchange(done_, nullptr)(error); }

  void Note(const Notice& notice) {
    using enum Notice::Kind;
    const Notice::Kind kind = notice.kind;
    if (kind == kStale || kind == kReset) not_live_.insert(notice.id);
    if (kind == kLive || kind == kError || kind == kCancelled) not_live_.erase(notice.id);
    if (kind == kBarrier && barriers_ > 0) --barriers_;
  }
  bool IsOwed() const { return !not_live_.empty() || barriers_ > 0; }

  absl::flat_hash_set<SubscriptionId> not_live_;
  size_t barriers_ = 0;  // Unanswered.
  Outbox<v1::SessionRequest::Command> commands_;
  Callback<absl::StatusOr<FrameMessage>> done_;
};

class WriteCall final : public DuplexCall<v1::WriteRequest, v1::WriteResponse> {
 public:
  using DuplexCall::DuplexCall;
  using DuplexCall::Read;

  void Send(const Attempt& attempt, const Buffer& batch,
            Callback<absl::StatusOr<WriteOutcome>> done) {
    unanswered_.push_back(std::move(done));
    if (!error_.ok()) return fail_.Pull();
    SetWaiting(true);
    v1::WriteRequest::Batch& message = batches_.Add();
    Encode(attempt, *message.mutable_attempt());
    message.set_transactions(batch.data(), batch.size());
    Flush();
  }

 private:
  bool Fill(v1::WriteRequest& request) override {
    batches_.Fill(*request.mutable_batches());
    return !request.batches().empty();
  }

  void OnResponse(v1::WriteResponse& response) override {
    if (std::cmp_greater(response.answers_size(), unanswered_.size())) {
      return OnEnd(DataLoss("the server answered a batch that was not sent"));
    }
    for (const v1::WriteResponse::Answer& answer : response.answers()) {
      if (!cancelled()) Answer(Decode(answer));
    }
    SetWaiting(false);  // The wait starts over with each answer.
    SetWaiting(!unanswered_.empty());
    Read();
  }

  void OnEnd(const absl::Status& error) override {
    error_ = error;
    fail_.Pull();
  }

  void FailUnanswered() {
    const std::shared_ptr<RemoteCall> self = shared_from_this();  // A callback may drop the stream.
    while (!unanswered_.empty() && !cancelled()) Answer(error_);
  }

  void Answer(absl::StatusOr<WriteOutcome> answer) {
    Callback<absl::StatusOr<WriteOutcome>> done = std::move(unanswered_.front());
    unanswered_.pop_front();
    if (absl::IsUnavailable(answer.status())) MoveOn();
    done(std::move(answer));
  }

  Outbox<v1::WriteRequest::Batch> batches_;
  std::deque<Callback<absl::StatusOr<WriteOutcome>>> unanswered_;
  absl::Status error_;
  Trigger fail_{loop(), [this] { FailUnanswered(); }};
};

class RemoteSession final : public SessionStream {
 public:
  explicit RemoteSession(const std::shared_ptr<ServerLinks>& links)
      : call_(std::make_shared<SessionCall>(links, links->Current())) {
    call_->Start(call_->grid().PrepareAsyncSession(call_->context(), call_->queue()));
  }
  ~RemoteSession() override { call_->Cancel(); }

  void Send(SessionCommand command) override { call_->Send(std::move(command)); }
  void Receive(Callback<absl::StatusOr<FrameMessage>> done) override {
    call_->Receive(std::move(done));
  }

 private:
  std::shared_ptr<SessionCall> call_;
};

class RemoteWriteStream final : public WriteStream {
 public:
  explicit RemoteWriteStream(const std::shared_ptr<ServerLinks>& links)
      : call_(std::make_shared<WriteCall>(links, links->Current())) {
    call_->Start(call_->grid().PrepareAsyncWrite(call_->context(), call_->queue()));
    call_->Read();
  }
  ~RemoteWriteStream() override { call_->Cancel(); }

  void Send(const Attempt& attempt, Buffer batch,
            Callback<absl::StatusOr<WriteOutcome>> done) override {
    call_->Send(attempt, batch, std::move(done));
  }

 private:
  std::shared_ptr<WriteCall> call_;
};

template <typename Response, typename Method, typename Request>
void CallGrid(const std::shared_ptr<ServerLinks>& links, Method method, const Request& request,
              Callback<absl::StatusOr<Response>> done) {
  const auto call = std::make_shared<UnaryCall<Response>>(links, links->Current());
  call->Await((call->grid().*method)(call->context(), request, call->queue()), std::move(done));
}

// The race between the servers to answer first.
struct Race {
  Callback<absl::Status> done;  // Null once it is decided.
  std::vector<std::string> failures;
  size_t running = 0;
};

}  // namespace

RemoteGateway::RemoteGateway(GrpcLoop& loop, std::vector<Address> servers, Credentials credentials)
    : links_(std::make_shared<ServerLinks>(loop, std::move(servers), std::move(credentials.tls))),
      scout_(std::make_unique<Scout>(links_)),
      latest_token_(std::move(credentials.latest_token)),
      look_(loop, [this] { LookForNewToken(); }) {
  links_->SetToken(std::move(credentials.token));
  if (latest_token_) look_.Pull();
}

void RemoteGateway::LookForNewToken() {
  look_.PullAt(links_->loop().Now() + std::chrono::seconds(1));
  std::string token = latest_token_();
  if (!token.empty() && token != links_->token() && CanBeSent(token)) {
    links_->SetToken(std::move(token));
  }
}

RemoteGateway::~RemoteGateway() {
  for (RemoteCall* call : links_->calls()) call->Cancel();
}

void RemoteGateway::Connect(Duration timeout, Callback<absl::Status> done) {
  const size_t servers = links_->servers().size();
  const auto race =
      std::make_shared<Race>(Race{std::move(done), std::vector<std::string>(servers), servers});
  for (size_t server = 0; server < servers; ++server) {
    const std::shared_ptr<Link> link = links_->Dial(server, timeout);
    const auto call = std::make_shared<UnaryCall<HealthCheckResponse>>(links_, link);
    call->context()->set_deadline(std::chrono::system_clock::now() + timeout);
    call->Await(Health::Stub(link->channel).AsyncCheck(call->context(), {}, call->queue()),
                [this, race, link](const absl::StatusOr<HealthCheckResponse>& answer) {
                  if (!race->done) return;
                  if (answer.ok()) {
                    links_->Use(link);
                    return std::exchange(race->done, nullptr)(absl::OkStatus());
                  }
                  race->failures[link->server] = Message(answer.status());
                  if (--race->running > 0) return;
                  race->done(Unavailable("{}", absl::StrJoin(race->failures, "; ")));
                });
  }
}

std::unique_ptr<SessionStream> RemoteGateway::OpenSession() {
  return std::make_unique<RemoteSession>(links_);
}

std::unique_ptr<WriteStream> RemoteGateway::OpenWriteStream() {
  return std::make_unique<RemoteWriteStream>(links_);
}

void RemoteGateway::RunSql(SqlRequest request, Callback<SqlResponse> done) {
  v1::RunScriptRequest message;
  message.set_statements(std::move(request.statements));
  Encode(request.attempt, *message.mutable_attempt());
  Encode(request.parameters, *message.mutable_parameters());
  CallGrid<v1::RunScriptResponse>(links_, &v1::Grid::Stub::AsyncRunScript, message,
                                  [this, link = links_->Current(), done = std::move(done)](
                                      absl::StatusOr<v1::RunScriptResponse> encoded) mutable {
                                    SqlResponse response =
                                        encoded.ok() ? Decode(*encoded)
                                                     : SqlResponse{.error = encoded.status()};
                                    if (absl::IsUnavailable(response.error)) links_->Drop(*link);
                                    done(std::move(response));
                                  });
}

void RemoteGateway::Describe(std::string table, Callback<absl::StatusOr<SchemaPtr>> done) {
  if (!IsUtf8(table)) {
    links_->loop().Post(
        lifetime_.Guard([table = std::move(table), done = std::move(done)]() mutable {
          done(InvalidArgument("the table name \"{}\" is not UTF-8", Excerpt(table)));
        }));
    return;
  }
  v1::DescribeRequest message;
  message.set_table(std::move(table));
  CallGrid<v1::DescribeResponse>(
      links_, &v1::Grid::Stub::AsyncDescribe, message,
      [done = std::move(done)](const absl::StatusOr<v1::DescribeResponse>& response) mutable {
        done(response.ok() ? Decode(*response) : response.status());
      });
}

void RemoteGateway::GetStatus(Callback<absl::StatusOr<GridStatus>> done) {
  CallGrid<v1::StatusResponse>(
      links_, &v1::Grid::Stub::AsyncStatus, v1::StatusRequest(),
      [done = std::move(done)](const absl::StatusOr<v1::StatusResponse>& response) mutable {
        if (!response.ok()) return done(response.status());
        done(Decode(*response));
      });
}

void RemoteGateway::Administer(AdminRequest request, Callback<absl::StatusOr<AdminResponse>> done) {
  v1::AdministerRequest message;
  Encode(request, message);
  CallGrid<v1::AdministerResponse>(
      links_, &v1::Grid::Stub::AsyncAdminister, message,
      [done = std::move(done)](const absl::StatusOr<v1::AdministerResponse>& response) mutable {
        if (!response.ok()) return done(response.status());
        done(Decode(*response));
      });
}

}  // namespace livegrid::client
