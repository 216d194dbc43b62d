#include "common/wire/etcd/client.h"

#include <fmt/format.h>
#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/impl/codegen/proto_utils.h>

#include <algorithm>
#include <chrono>
#include <limits>
#include <utility>

#include "common/wire/completion.h"
#include "common/wire/grpc_channel.h"

namespace livegrid::etcd {
namespace {

using std::chrono::milliseconds;

// A lease must outlast the interval between renewals and a timeout at each of two endpoints.
constexpr Duration kLeaseTimeout = milliseconds(500);
constexpr Duration kReadTimeout = milliseconds(1000);
constexpr Duration kWriteTimeout = milliseconds(2000);
constexpr Duration kProbeInterval = milliseconds(700);
constexpr Duration kConnectTimeout = milliseconds(4000);  // The calls' own timeouts come first.
constexpr Duration kPauseBetweenEndpoints = milliseconds(20);
constexpr Duration kPauseBetweenRounds = milliseconds(200);
constexpr size_t kLongestStretch = 4;
constexpr const char* kSilent = "it does not answer";

std::vector<ChannelSetting> Settings() {
  return {{GRPC_ARG_ENABLE_HTTP_PROXY, 0},
          // etcd hangs up on a client that pings more often than every five seconds.
          {GRPC_ARG_KEEPALIVE_TIME_MS, std::numeric_limits<int>::max()},
          // A watch that has fallen behind gets up to a thousand revisions in one response.
          {GRPC_ARG_MAX_RECEIVE_MESSAGE_LENGTH, -1}};
}

absl::Status Refusal(const grpc::Status& status) {
  const std::string cause = RootCause(status);
  const auto says = [&](const char* words) { return cause.find(words) != std::string::npos; };
  if (says("too many requests")) return Unavailable("etcd is overloaded: {}", cause);
  if (says("space exceeded")) {
    return LimitExceeded(
        "etcd has reached its space limit ({}); compact and defragment it, then run \"etcdctl "
        "alarm disarm\"",
        cause);
  }
  if (says("too large") || says("larger than max") || says("too many operations")) {
    return LimitExceeded("the change is over etcd's limit for one transaction: {}", cause);
  }
  if (says("user name is empty") || says("permission denied")) {
    return FailedPrecondition(
        "etcd admits only its users ({}); the common name in --etcd-cert must be one who may read "
        "and write the keys under --etcd-prefix",
        cause);
  }
  return MakeStatus(static_cast<absl::StatusCode>(status.error_code()), "etcd refused: " + cause);
}

}  // namespace

// Owned by its pending operations. It is in `calls_` for as long as it may need cancelling.
class Client::Call : public std::enable_shared_from_this<Call> {
 public:
  Call(Client& client, Route route) : client_(client), route_(std::move(route)) {
    // Otherwise a member that is cut off from the rest keeps its callers waiting.
    context_.AddMetadata("hasleader", "true");
    client_.calls_.insert(this);
  }
  virtual ~Call() = default;

  virtual void Cancel() {
    client_.calls_.erase(this);
    context_.TryCancel();
  }

 protected:
  absl::Status Conclude() {
    client_.calls_.erase(this);
    const grpc::StatusCode code = status_.error_code();
    if (code == grpc::DEADLINE_EXCEEDED) return client_.NoteFailure(route_, kSilent, true);
    if (code == grpc::UNIMPLEMENTED) {
      return client_.NoteFailure(route_, "it is not etcd; the port serves something else", false);
    }
    // The second is how a learner refuses what the other members would do.
    if (IsLostConnection(code) || code == grpc::FAILED_PRECONDITION) {
      return client_.NoteFailure(route_, RootCause(status_), false);
    }
    client_.NoteAnswer(route_);
    return status_.ok() ? absl::OkStatus() : Refusal(status_);
  }

  Client& client_;
  Route route_;
  grpc::ClientContext context_;
  grpc::Status status_;
};

template <typename Response>
class Client::UnaryCall final : public Call {
 public:
  using Call::Call;

  void Start(const char* method, const google::protobuf::Message& request, Duration timeout,
             Reply<Response> reply) {
    reply_ = std::move(reply);
    context_.set_deadline(gpr_time_add(gpr_now(GPR_CLOCK_MONOTONIC),
                                       gpr_time_from_nanos(timeout.count(), GPR_TIMESPAN)));
    reader_ = grpc::TemplatedGenericStub<google::protobuf::Message, Response>(route_.channel)
                  .PrepareUnaryCall(&context_, method, request, client_.loop_.queue());
    reader_->StartCall();
    reader_->Finish(&response_, &status_, finished_.Arm(shared_from_this()));
  }

 private:
  void OnFinished() {
    const absl::Status status = Conclude();
    reply_(status.ok() ? absl::StatusOr<Response>(std::move(response_)) : status);
  }

  std::unique_ptr<grpc::ClientAsyncResponseReader<Response>> reader_;
  Response response_;
  Reply<Response> reply_;
  Completion finished_{[this](bool /*ok*/) { OnFinished(); }};
};

class Client::WatchCall final : public Call {
 public:
  class Handle final : public Stream {
   public:
    explicit Handle(std::weak_ptr<Call> call) : call_(std::move(call)) {}
    ~Handle() override {
      if (const std::shared_ptr<Call> call = call_.lock()) call->Cancel();
    }

   private:
    std::weak_ptr<Call> call_;
  };

  using Call::Call;

  void Start(const pb::WatchCreateRequest& request, Reply<pb::WatchResponse> reply) {
    reply_ = std::move(reply);
    *unsent_.mutable_create_request() = request;
    stream_ = grpc::TemplatedGenericStub<pb::WatchRequest, pb::WatchResponse>(route_.channel)
                  .PrepareCall(&context_, "/etcdserverpb.Watch/Watch", client_.loop_.queue());
    stream_->StartCall(written_.Arm(shared_from_this()));
    stream_->Read(&response_, read_.Arm(shared_from_this()));
    ProbeLater();
  }

  void Cancel() override {
    if (!std::exchange(over_, true)) Call::Cancel();
  }

 private:
  void Flush() {
    if (over_ || !open_ || written_.pending() || unsent_.ByteSizeLong() == 0) return;
    stream_->Write(std::exchange(unsent_, {}), written_.Arm(shared_from_this()));
  }

  void ProbeLater() { probe_.PullAt(client_.loop_.Now() + client_.Stretch(kProbeInterval)); }

  void Probe() {
    if (over_) return;
    if (!std::exchange(heard_, false)) {
      return End([this] { return client_.NoteFailure(route_, kSilent, true); });
    }
    unsent_.mutable_progress_request();
    Flush();
    ProbeLater();
  }

  void OnRead(bool ok) {
    if (over_) return;
    if (!ok) {
      open_ = false;
      return stream_->Finish(&status_, finished_.Arm(shared_from_this()));
    }
    heard_ = true;
    pb::WatchResponse response = std::exchange(response_, {});
    stream_->Read(&response_, read_.Arm(shared_from_this()));
    reply_(std::move(response));
  }

  void OnFinished() {
    if (status_.ok()) status_ = {grpc::UNAVAILABLE, "it ended the watch"};
    End([this] { return Conclude(); });
  }

  // Finding the cause tells the client's owner, who may cancel this call.
  void End(absl::FunctionRef<absl::Status()> find_cause) {
    if (over_) return;
    const absl::Status cause = find_cause();
    if (over_) return;
    Cancel();
    reply_(cause);
  }

  std::unique_ptr<grpc::ClientAsyncReaderWriter<pb::WatchRequest, pb::WatchResponse>> stream_;
  pb::WatchRequest unsent_;
  pb::WatchResponse response_;
  Reply<pb::WatchResponse> reply_;
  bool open_ = true;
  bool over_ = false;
  bool heard_ = false;  // Since the last probe.
  Trigger probe_{client_.loop_, [this] { Probe(); }};
  Completion written_{[this](bool ok) {
    open_ = open_ && ok;
    Flush();
  }};
  Completion read_{[this](bool ok) { OnRead(ok); }};
  Completion finished_{[this](bool /*ok*/) { OnFinished(); }};
};

Client::Client(GrpcLoop& loop, std::vector<Address> endpoints, LatestPtr<TlsMaterial> tls,
               Callback<absl::Status> on_health, Task on_moved)
    : loop_(loop),
      endpoints_(std::move(endpoints)),
      tls_(std::move(tls)),
      on_health_(std::move(on_health)),
      on_moved_(std::move(on_moved)),
      causes_(endpoints_.size()) {
  Require(!endpoints_.empty(), "etcd needs an endpoint");
}

Client::~Client() {
  while (!calls_.empty()) (*calls_.begin())->Cancel();
}

const Route& Client::route() {
  if (route_.channel == nullptr) {
    route_.channel = OpenChannel(endpoints_[route_.endpoint], kConnectTimeout, Settings(),
                                 tls_ ? tls_->Get().get() : nullptr);
  }
  return route_;
}

// On a common beat, so that all who are waiting share the next connection.
Time Client::RetryTime() const {
  const Duration beat = has_untried_endpoint() ? kPauseBetweenEndpoints : kPauseBetweenRounds;
  const Time now = loop_.Now();
  return now + beat - (now.time_since_epoch() % beat);
}

// An etcd that is merely slow everywhere gets more time with each round.
Duration Client::Stretch(Duration timeout) const {
  return timeout * std::min(kLongestStretch, 1 + (timeouts_ / endpoints_.size()));
}

void Client::NoteAnswer(const Route& route) {
  if (route.channel != route_.channel) return;
  failures_ = timeouts_ = 0;
  on_health_(absl::OkStatus());
}

absl::Status Client::NoteFailure(const Route& route, std::string cause, bool timed_out) {
  cause = fmt::format("{}: {}", endpoints_[route.endpoint].ToString(), cause);
  if (route.channel == route_.channel) {
    causes_[route.endpoint] = cause;
    route_ = {.endpoint = (route.endpoint + 1) % endpoints_.size()};
    if (timed_out) ++timeouts_;
    if (++failures_ >= endpoints_.size()) {
      on_health_(Unavailable("cannot use etcd at {}", fmt::join(causes_, "; at ")));
    }
    on_moved_();
  }
  return Unavailable("cannot use etcd at {}", cause);
}

template <typename Response>
void Client::Start(const Route& route, const char* method, const google::protobuf::Message& request,
                   Duration timeout, Reply<Response> reply) {
  std::make_shared<UnaryCall<Response>>(*this, route)
      ->Start(method, request, Stretch(timeout), std::move(reply));
}

void Client::Range(const Route& route, const pb::RangeRequest& request,
                   Reply<pb::RangeResponse> reply) {
  Start(route, "/etcdserverpb.KV/Range", request, kReadTimeout, std::move(reply));
}

void Client::Txn(const Route& route, const pb::TxnRequest& request, Reply<pb::TxnResponse> reply) {
  Start(route, "/etcdserverpb.KV/Txn", request, kWriteTimeout, std::move(reply));
}

void Client::Grant(std::chrono::seconds ttl, Reply<pb::LeaseResponse> reply) {
  pb::LeaseGrantRequest request;
  request.set_ttl(ttl.count());
  Start(route(), "/etcdserverpb.Lease/LeaseGrant", request, kReadTimeout, std::move(reply));
}

// A stream of one request and one response is the same on the wire as a unary call.
void Client::KeepAlive(int64_t lease, Reply<pb::LeaseResponse> reply) {
  pb::LeaseRequest request;
  request.set_id(lease);
  Start(route(), "/etcdserverpb.Lease/LeaseKeepAlive", request, kLeaseTimeout, std::move(reply));
}

void Client::Revoke(int64_t lease, Reply<pb::LeaseResponse> reply) {
  pb::LeaseRequest request;
  request.set_id(lease);
  Start(route(), "/etcdserverpb.Lease/LeaseRevoke", request, kLeaseTimeout, std::move(reply));
}

std::unique_ptr<Client::Stream> Client::Watch(const Route& route,
                                              const pb::WatchCreateRequest& request,
                                              Reply<pb::WatchResponse> reply) {
  const auto call = std::make_shared<WatchCall>(*this, route);
  call->Start(request, std::move(reply));
  return std::make_unique<WatchCall::Handle>(call);
}

}  // namespace livegrid::etcd
