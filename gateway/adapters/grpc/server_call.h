// What every call of the gRPC server has in common. All of it runs on the call's loop.
#pragma once

#include <absl/container/flat_hash_set.h>
#include <grpcpp/server_context.h>
#include <grpcpp/support/async_stream.h>
#include <grpcpp/support/async_unary_call.h>

#include <functional>
#include <memory>
#include <optional>
#include <utility>

#include "common/wire/completion.h"
#include "common/wire/grpc_loop.h"
#include "gateway/adapters/grpc/acceptor.h"
#include "gateway/door/door_call.h"
#include "livegrid/v1/grid.grpc.pb.h"

namespace livegrid::gateway {

class ServerCall;

// One loop's share of the server.
struct ServerLoop {
  explicit ServerLoop(std::unique_ptr<grpc::ServerCompletionQueue> owned)
      : queue(owned.get()), executor(std::move(owned)) {}

  v1::Grid::AsyncService* grid = nullptr;
  const Acceptor* acceptor = nullptr;
  GatewayHost* gateway = nullptr;
  std::function<absl::Status()> excuse;  // For calls that come before there is a gateway.
  std::function<bool()> is_ready = [] { return false; };
  ServerLoop* next = nullptr;  // The loops form a ring.
  bool closed = false;
  size_t health_watches = 0;
  absl::flat_hash_set<ServerCall*> calls;  // Those that wait for a client too.
  Task on_no_calls;
  grpc::ServerCompletionQueue* queue;
  GrpcLoop executor;
};

// Waits for a client, serves it, and goes away when gRPC has finished with it.
class ServerCall : public DoorCall, public std::enable_shared_from_this<ServerCall> {
 public:
  // Keeps a Call waiting for a client from now on: always on `loop`, or if Call::kLongLived, on
  // each loop in turn.
  template <typename Call, typename... Args>
  static void Listen(ServerLoop& loop, Args... args) {
    if (loop.closed) return;
    const std::shared_ptr<ServerCall> call = std::make_shared<Call>(loop, args...);
    call->Await([&loop, args...] {
      ServerLoop& next = Call::kLongLived ? *loop.next : loop;
      next.executor.Post([&next, args...] { Listen<Call>(next, args...); });
    });
  }

  explicit ServerCall(ServerLoop& loop);
  ~ServerCall() override;

  // Ends the call because the server is stopping.
  void Close();

 protected:
  // Asks gRPC for the next call of this kind.
  virtual void Accept(void* tag) = 0;
  virtual bool NeedsGateway() const { return true; }
  virtual bool NeedsToken() const { return true; }
  virtual void Begin() = 0;
  void OnVisitEnded(const absl::Status& cause) override { End(cause); }
  virtual void OnWritten() {}
  virtual void Finish(const grpc::Status& status, void* tag) = 0;
  // Destroys whatever came from the gateway. Never called from one of the gateway's callbacks.
  virtual void Release() {}

  // Sends the status once the write in flight is done. Only the first End counts.
  void End(const absl::Status& status);
  bool writing() const { return written_.pending(); }
  void* WriteTag() { return written_.Arm(shared_from_this()); }

  ServerLoop& loop() { return loop_; }
  grpc::ServerContext* context() { return &context_; }

 private:
  void Await(Task on_accepted);
  void OnAccepted(bool ok);
  absl::Status Admit();
  void Leave();
  void OnWriteDone(bool ok);
  void OnGone();
  void FinishIfReady();

  ServerLoop& loop_;
  grpc::ServerContext context_;
  Task on_accepted_;
  std::optional<grpc::Status> unsent_status_;
  Completion accepted_{[this](bool ok) { OnAccepted(ok); }};
  Completion written_{[this](bool ok) { OnWriteDone(ok); }};
  Completion finished_;
  Completion gone_{[this](bool /*ok*/) { OnGone(); }};
};

// Begin fills in response() and calls End, at once or later.
template <typename Request, typename Response>
class UnaryCall : public ServerCall {
 public:
  static constexpr bool kLongLived = false;
  using ServerCall::ServerCall;

 protected:
  template <typename Service, typename Method>
  void AcceptWith(Service* service, Method method, void* tag) {
    (service->*method)(context(), &request_, &responder_, loop().queue, loop().queue, tag);
  }
  Request& request() { return request_; }
  Response& response() { return response_; }

 private:
  // A write that is under way is owed its outcome.
  void OnVisitEnded(const absl::Status& /*cause*/) final {}

  void Finish(const grpc::Status& status, void* tag) final {
    if (status.ok()) {
      responder_.Finish(response_, status, tag);
    } else {
      responder_.FinishWithError(status, tag);
    }
  }

  Request request_;
  Response response_;
  grpc::ServerAsyncResponseWriter<Response> responder_{context()};
};

// One request and a stream of responses, written one at a time.
template <typename Request, typename Response>
class StreamingCall : public ServerCall {
 public:
  static constexpr bool kLongLived = true;
  using ServerCall::ServerCall;

 protected:
  template <typename Service, typename Method>
  void AcceptWith(Service* service, Method method, void* tag) {
    (service->*method)(context(), &request_, &writer_, loop().queue, loop().queue, tag);
  }
  Request& request() { return request_; }
  void Write(const Response& response) { writer_.Write(response, WriteTag()); }

 private:
  void Finish(const grpc::Status& status, void* tag) final { writer_.Finish(status, tag); }

  Request request_;
  grpc::ServerAsyncWriter<Response> writer_{context()};
};

// A stream each way, with one read and one write at a time.
template <typename Request, typename Response>
class DuplexCall : public ServerCall {
 public:
  static constexpr bool kLongLived = true;
  using ServerCall::ServerCall;

 protected:
  virtual void OnRequest(Request& request) = 0;
  virtual void OnNoMoreRequests() {}

  template <typename Method>
  void AcceptWith(Method method, void* tag) {
    (loop().grid->*method)(context(), &stream_, loop().queue, loop().queue, tag);
  }
  bool reading() const { return read_.pending(); }
  void Read() { stream_.Read(&request_, read_.Arm(shared_from_this())); }
  void Write(const Response& response) { stream_.Write(response, WriteTag()); }

 private:
  void Finish(const grpc::Status& status, void* tag) final { stream_.Finish(status, tag); }
  void OnRead(bool ok) {
    if (ended()) return;
    if (ok) {
      Request request = std::move(request_);
      if (!request.token().empty()) visit().Renew(request.token());
      if (!ended()) OnRequest(request);
    } else {
      OnNoMoreRequests();
    }
  }

  Request request_;
  grpc::ServerAsyncReaderWriter<Response, Request> stream_{context()};
  Completion read_{[this](bool ok) { OnRead(ok); }};
};

// Each starts listening for one door's calls, and is called on every loop. Only the `first` loop
// waits for streams, which then move round the ring.
void OpenSimpleDoor(ServerLoop& loop, bool first);
void OpenFastDoor(ServerLoop& loop, bool first);
// It has only streams.
void OpenArchiveDoor(ServerLoop& first);

}  // namespace livegrid::gateway
