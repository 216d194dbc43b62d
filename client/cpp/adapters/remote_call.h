// The client's connections, and the life of a gRPC call on one. All of it runs on the loop.
#pragma once

#include <absl/container/flat_hash_set.h>
#include <grpcpp/channel.h>
#include <grpcpp/client_context.h>
#include <grpcpp/support/async_stream.h>
#include <grpcpp/support/async_unary_call.h>

#include <cstddef>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "common/base/status.h"
#include "common/wire/completion.h"
#include "common/wire/grpc_loop.h"
#include "common/wire/system/address.h"
#include "common/wire/tls/tls_files.h"
#include "livegrid/v1/grid.grpc.pb.h"

namespace livegrid::client {

class RemoteCall;

// One attempt at a connection to one server. It is dropped at its first failure.
struct Link {
  size_t server = 0;
  std::shared_ptr<grpc::Channel> channel;
  std::unique_ptr<v1::Grid::Stub> grid;
  absl::Status left;  // Why the client has ended its calls, if it has.
};

// Which server the next call goes to, and the calls in progress.
class ServerLinks {
 public:
  ServerLinks(GrpcLoop& loop, std::vector<Address> servers, std::optional<TlsFiles> tls)
      : loop_(loop), servers_(std::move(servers)), tls_files_(std::move(tls)) {}

  GrpcLoop& loop() { return loop_; }
  const std::vector<Address>& servers() const { return servers_; }
  absl::flat_hash_set<RemoteCall*>& calls() { return calls_; }

  const std::string& token() const { return token_; }
  // For new calls, and for the streams that are open.
  void SetToken(std::string token);

  std::shared_ptr<Link> Dial(size_t server, Duration timeout);
  // Dials if there is no link.
  std::shared_ptr<Link> Current();
  void Use(std::shared_ptr<Link> link) { current_ = std::move(link); }
  // New calls go to the next server. Those in progress stay.
  void Drop(const Link& link);
  // Ends the link's calls with `cause`, which is kUnavailable.
  void Leave(Link& link, absl::Status cause);

 private:
  GrpcLoop& loop_;
  std::vector<Address> servers_;
  std::optional<TlsFiles> tls_files_;
  TlsMaterial tls_;  // The last that was whole.
  std::string token_;
  std::shared_ptr<Link> current_;
  size_t next_server_ = 0;
  absl::flat_hash_set<RemoteCall*> calls_;
};

class RemoteCall : public std::enable_shared_from_this<RemoteCall> {
 public:
  RemoteCall(std::shared_ptr<ServerLinks> links, std::shared_ptr<Link> link);
  virtual ~RemoteCall();

  // No callback runs after this.
  void Cancel();

  grpc::ClientContext* context() { return &context_; }
  grpc::CompletionQueue* queue() { return loop().queue(); }
  v1::Grid::Stub& grid() { return *link_->grid; }
  const std::shared_ptr<Link>& link() const { return link_; }
  // Whether the gateway has owed it an answer, or a current copy, all the time since then.
  bool HasWaitedSince(Time time) const {
    return !cancelled_ && waiting_since_.has_value() && *waiting_since_ <= time;
  }
  // After kUnavailable, as its status or inside a response: new calls go to the next server.
  virtual void MoveOn() { links_->Drop(*link_); }
  // Only a stream that goes both ways can take one.
  virtual void Renew(const std::string& /*token*/) {}

 protected:
  GrpcLoop& loop() { return links_->loop(); }
  bool cancelled() const { return cancelled_; }
  void SetWaiting(bool waiting);
  // What a finished call's status means. Whatever the transport calls a lost connection becomes
  // kUnavailable, which drops the link.
  absl::Status Conclude(const grpc::Status& status);

 private:
  std::shared_ptr<ServerLinks> links_;
  std::shared_ptr<Link> link_;
  grpc::ClientContext context_;
  bool cancelled_ = false;
  std::optional<Time> waiting_since_;
};

template <typename Response>
class UnaryCall : public RemoteCall {
 public:
  using RemoteCall::RemoteCall;

  // `reader` is this call, started on context() and queue().
  void Await(std::unique_ptr<grpc::ClientAsyncResponseReader<Response>> reader,
             Callback<absl::StatusOr<Response>> done) {
    SetWaiting(true);
    done_ = std::move(done);
    reader_ = std::move(reader);
    reader_->Finish(&response_, &status_, finished_.Arm(shared_from_this()));
  }

 private:
  void OnFinished() {
    if (cancelled()) return;
    const absl::Status status = Conclude(status_);
    done_(status.ok() ? absl::StatusOr<Response>(std::move(response_)) : status);
  }

  std::unique_ptr<grpc::ClientAsyncResponseReader<Response>> reader_;
  Response response_;
  grpc::Status status_;
  Callback<absl::StatusOr<Response>> done_;
  Completion finished_{[this](bool /*ok*/) { OnFinished(); }};
};

// A stream each way, with one read and one write at a time. Its end shows when it is read.
template <typename Request, typename Response>
class DuplexCall : public RemoteCall {
 public:
  using RemoteCall::RemoteCall;

  // `stream` is this call, prepared on context() and queue().
  void Start(std::unique_ptr<grpc::ClientAsyncReaderWriter<Request, Response>> stream) {
    stream_ = std::move(stream);
    stream_->StartCall(written_.Arm(shared_from_this()));
  }

  void Renew(const std::string& token) final {
    if (cancelled()) return;
    new_token_ = token;
    Flush();
  }

 protected:
  // False if there is nothing to send.
  virtual bool Fill(Request& request) = 0;
  virtual void OnResponse(Response& response) = 0;
  // Called once, with an error: the server does not end these streams otherwise.
  virtual void OnEnd(const absl::Status& error) = 0;

  void Flush() {
    if (written_.pending() || !writable_) return;
    Request request;
    request.set_token(std::exchange(new_token_, {}));
    if (Fill(request) || !request.token().empty()) {
      stream_->Write(request, written_.Arm(shared_from_this()));
    }
  }

  void Read() {
    if (read_.pending() || !readable_ || cancelled()) return;
    stream_->Read(&response_, read_.Arm(shared_from_this()));
  }

 private:
  void OnWritten(bool ok) {
    writable_ = writable_ && ok && !cancelled();
    Flush();
  }

  void OnRead(bool ok) {
    if (cancelled()) return;
    if (ok) {
      Response response = std::move(response_);
      OnResponse(response);
      return;
    }
    readable_ = writable_ = false;
    stream_->Finish(&status_, finished_.Arm(shared_from_this()));
  }

  void OnFinished() {
    if (cancelled()) return;
    OnEnd(Conclude(status_.ok() ? grpc::Status(grpc::UNAVAILABLE, "the stream ended") : status_));
  }

  std::unique_ptr<grpc::ClientAsyncReaderWriter<Request, Response>> stream_;
  Response response_;
  grpc::Status status_;
  std::string new_token_;
  bool readable_ = true;
  bool writable_ = true;
  Completion written_{[this](bool ok) { OnWritten(ok); }};
  Completion read_{[this](bool ok) { OnRead(ok); }};
  Completion finished_{[this](bool /*ok*/) { OnFinished(); }};
};

}  // namespace livegrid::client
