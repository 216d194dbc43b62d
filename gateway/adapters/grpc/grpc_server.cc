#include "gateway/adapters/grpc/grpc_server.h"

#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/resource_quota.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>
#include <pthread.h>

#include <atomic>
#include <chrono>
#include <future>
#include <thread>
#include <utility>
#include <vector>

#include "common/wire/grpc_settings.h"
#include "common/wire/grpc_tls.h"
#include "common/wire/system/address.h"
#include "common/wire/system/run_on.h"
#include "gateway/adapters/grpc/server_call.h"
#include "grpc/health/v1/health.grpc.pb.h"

namespace livegrid::gateway {
namespace {

// How long clients have to take their last status before their connections are cut.
constexpr auto kGracePeriod = std::chrono::milliseconds(500);
// Reflection is gRPC's own, and holds a thread for each call. Those threads do not poll.
constexpr int kReflectionThreads = 16;
constexpr auto kHealthInterval = std::chrono::milliseconds(500);

// gRPC's own health service is built on callbacks, whose threads would poll beside the loops.
using Health = grpc::health::v1::Health::AsyncService;
using grpc::health::v1::HealthCheckRequest;
using grpc::health::v1::HealthCheckResponse;

bool IsServed(const std::string& service) {
  return service.empty() || service == v1::Grid::service_full_name();
}

HealthCheckResponse::ServingStatus StatusOf(const ServerLoop& loop) {
  return loop.is_ready() ? HealthCheckResponse::SERVING : HealthCheckResponse::NOT_SERVING;
}

class HealthCheckCall final : public UnaryCall<HealthCheckRequest, HealthCheckResponse> {
 public:
  HealthCheckCall(ServerLoop& loop, Health* health) : UnaryCall(loop), health_(health) {}

 private:
  void Accept(void* tag) override { AcceptWith(health_, &Health::RequestCheck, tag); }
  bool NeedsGateway() const override { return false; }
  bool NeedsToken() const override { return false; }

  void Begin() override {
    if (!IsServed(request().service())) {
      return End(NotFound("there is no service \"{}\"", Excerpt(request().service())));
    }
    response().set_status(StatusOf(loop()));
    End(absl::OkStatus());
  }

  Health* health_;
};

// Sends the status, and then each change of it, until the server stops.
class HealthWatchCall final : public StreamingCall<HealthCheckRequest, HealthCheckResponse> {
 public:
  HealthWatchCall(ServerLoop& loop, Health* health) : StreamingCall(loop), health_(health) {}

 private:
  void Accept(void* tag) override { AcceptWith(health_, &Health::RequestWatch, tag); }
  bool NeedsGateway() const override { return false; }
  bool NeedsToken() const override { return false; }

  void Release() override { loop().health_watches -= std::exchange(counted_, false) ? 1 : 0; }

  void Begin() override {
    if (loop().health_watches >= limits::kHealthWatches) {
      return End(LimitExceeded("the server is at its limit of {} health watches for each loop",
                               limits::kHealthWatches));
    }
    ++loop().health_watches;
    counted_ = true;
    Look();
  }

  void Look() {
    if (ended()) return;
    const auto status =
        IsServed(request().service()) ? StatusOf(loop()) : HealthCheckResponse::SERVICE_UNKNOWN;
    if (status != sent_.status() && !writing()) {
      sent_.set_status(status);
      Write(sent_);
    }
    look_.PullAt(executor().Now() + kHealthInterval);
  }

  Health* health_;
  bool counted_ = false;
  HealthCheckResponse sent_;
  Trigger look_{executor(), [this] { Look(); }};
};

void AwaitNoCalls(ServerLoop& loop) {
  std::promise<void> promise;
  const std::future<void> gone = promise.get_future();
  RunOn(loop.executor, [&] {
    if (loop.calls.empty()) return promise.set_value();
    loop.on_no_calls = [promise = std::move(promise)]() mutable { promise.set_value(); };
  });
  gone.wait();
}

}  // namespace

struct GrpcServer::Parts {
  std::string address;
  DoorSettings settings;
  std::shared_ptr<grpc::ServerCredentials> credentials;
  std::unique_ptr<Acceptor> acceptor;
  v1::Grid::AsyncService grid;
  Health health;
  grpc::ServerBuilder builder;
  std::vector<std::unique_ptr<ServerLoop>> loops;
  std::vector<std::thread> threads;
  std::atomic<bool> stopping = false;
  std::unique_ptr<grpc::Server> server;  // Null unless it is listening.
};

GrpcServer::GrpcServer(std::string address, size_t loops, DoorSettings settings) {
  Require(loops > 0, "a server needs a loop");
  PrepareGrpc();
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  parts_ = std::make_unique<Parts>();
  parts_->address = std::move(address);
  parts_->settings = std::move(settings);
  for (size_t i = 0; i < loops; ++i) {
    parts_->loops.push_back(std::make_unique<ServerLoop>(parts_->builder.AddCompletionQueue()));
  }
  for (size_t i = 0; i < loops; ++i) {
    ServerLoop& loop = *parts_->loops[i];
    loop.grid = &parts_->grid;
    loop.next = parts_->loops[(i + 1) % loops].get();
    parts_->threads.emplace_back([&loop, &stopping = parts_->stopping, i] {
      pthread_setname_np(pthread_self(), fmt::format("loop-{}", i).c_str());
      loop.executor.RunUntil([&] { return stopping.load(); });
    });
  }
}

GrpcServer::~GrpcServer() { Stop(); }

size_t GrpcServer::loop_count() const { return parts_->loops.size(); }

GrpcLoop& GrpcServer::executor(size_t loop) { return parts_->loops[loop]->executor; }

std::vector<Executor*> GrpcServer::executors() {
  std::vector<Executor*> all(loop_count());
  for (size_t i = 0; i < all.size(); ++i) all[i] = &executor(i);
  return all;
}

absl::StatusOr<uint16_t> GrpcServer::Start(std::span<GatewayHost* const> gateways) {
  Serve(gateways);
  return Listen(nullptr);
}

void GrpcServer::Serve(std::span<GatewayHost* const> gateways,
                       const std::function<bool(size_t)>& is_ready) {
  Require(gateways.size() == loop_count(), "each loop needs a gateway");
  for (size_t i = 0; i < loop_count(); ++i) {
    ServerLoop& loop = *parts_->loops[i];
    RunOn(loop.executor, [&] {
      loop.gateway = gateways[i];
      loop.is_ready = [is_ready, i] { return !is_ready || is_ready(i); };
    });
  }
}

absl::StatusOr<uint16_t> GrpcServer::Listen(const std::function<absl::Status()>& excuse) {
  LG_ASSIGN_OR_RETURN(const Address address, Address::Parse(parts_->address));
  const DoorSettings& settings = parts_->settings;
  LG_ASSIGN_OR_RETURN(parts_->acceptor,
                      Acceptor::Bind(address, settings.connections, settings.counters));

  grpc::ServerBuilder& builder = parts_->builder;
  parts_->credentials = ServerCredentialsOf(settings.tls);
  using Entrance = grpc::experimental::ExternalConnectionAcceptor;
  const std::shared_ptr<Entrance> entrance = builder.experimental().AddExternalConnectionAcceptor(
      grpc::ServerBuilder::experimental_type::ExternalConnectionType::FROM_FD, parts_->credentials);
  for (const auto& [name, value] : ServerSettings()) builder.AddChannelArgument(name, value);
  builder.SetResourceQuota(grpc::ResourceQuota().SetMaxThreads(kReflectionThreads));
  builder.RegisterService(&parts_->grid).RegisterService(&parts_->health);
  parts_->server = builder.BuildAndStart();
  if (parts_->server == nullptr) return FailedPrecondition("cannot listen on {}", parts_->address);

  for (size_t i = 0; i < loop_count(); ++i) {
    ServerLoop& loop = *parts_->loops[i];
    RunOn(loop.executor, [&] {
      loop.excuse = excuse;
      loop.acceptor = parts_->acceptor.get();
    });
  }
  // Only now, since a stream that one loop accepts makes the next loop listen.
  for (size_t i = 0; i < loop_count(); ++i) {
    ServerLoop& loop = *parts_->loops[i];
    loop.executor.Post([&loop, health = &parts_->health, first = i == 0] {
      OpenSimpleDoor(loop, first);
      OpenFastDoor(loop, first);
      if (first) OpenArchiveDoor(loop);
      ServerCall::Listen<HealthCheckCall>(loop, health);
      if (first) ServerCall::Listen<HealthWatchCall>(loop, health);
    });
  }
  parts_->acceptor->Start([entrance](int listener, int connection) {
    Entrance::NewConnectionParameters parameters{listener, connection};
    entrance->HandleNewConnection(&parameters);
  });
  return parts_->acceptor->port();
}

void GrpcServer::Close() {
  if (parts_->server == nullptr) return;
  parts_->acceptor->Stop();
  for (const std::unique_ptr<ServerLoop>& loop : parts_->loops) {
    RunOn(loop->executor, [&] {
      loop->closed = true;
      for (ServerCall* call : loop->calls) call->Close();
    });
  }
  parts_->server->Shutdown(std::chrono::system_clock::now() + kGracePeriod);
  for (const std::unique_ptr<ServerLoop>& loop : parts_->loops) AwaitNoCalls(*loop);
  parts_->server.reset();
}

void GrpcServer::Stop() {
  Close();
  parts_->stopping = true;
  for (const std::unique_ptr<ServerLoop>& loop : parts_->loops) loop->executor.Post([] {});
  for (std::thread& thread : parts_->threads) thread.join();
  parts_->threads.clear();
  // Only now, and in turn: what one loop's task owns may belong to another.
  for (const std::unique_ptr<ServerLoop>& loop : parts_->loops) loop->executor.DiscardTasks();
}

}  // namespace livegrid::gateway
