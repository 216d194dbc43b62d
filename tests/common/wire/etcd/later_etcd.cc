#include "tests/common/wire/etcd/later_etcd.h"

#include <grpcpp/generic/async_generic_service.h>
#include <grpcpp/impl/codegen/proto_utils.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include <chrono>
#include <utility>

#include "common/wire/etcd/etcd.pb.h"
#include "common/wire/grpc_settings.h"

namespace livegrid::test {
namespace {

namespace pb = etcdserverpb;
using Codec = grpc::SerializationTraits<google::protobuf::Message>;

constexpr int64_t kRevision = 5;

// gRPC runs its callbacks one after another, since one operation is pending at a time.
class Call : public grpc::ServerGenericBidiReactor {
 public:
  void OnDone() final { delete this; }

 protected:
  template <typename Response>
  const grpc::ByteBuffer* Encode(Response response) {
    response.mutable_header()->set_revision(kRevision);
    bool owned = false;
    response_.Clear();
    Require(Codec::Serialize(response, &response_, &owned).ok(), "cannot encode a response");
    return &response_;
  }

 private:
  grpc::ByteBuffer response_;
};

class RefusedCall final : public Call {
 public:
  RefusedCall() {
    Finish({grpc::FAILED_PRECONDITION, "etcdserver: rpc not supported for learner"});
  }
};

class RangeCall final : public Call {
 public:
  RangeCall() { StartWriteAndFinish(Encode(pb::RangeResponse()), {}, grpc::Status::OK); }
};

class WatchCall final : public Call {
 public:
  explicit WatchCall(Task& on_progress) : on_progress_(on_progress) { StartRead(&bytes_); }

  void OnWriteDone(bool ok) override { ok ? StartRead(&bytes_) : Finish(grpc::Status::CANCELLED); }

  void OnReadDone(bool ok) override {
    pb::WatchRequest request;
    if (!ok || !Codec::Deserialize(&bytes_, &request).ok()) return Finish(grpc::Status::CANCELLED);
    pb::WatchResponse response;
    if (request.has_create_request()) {
      start_ = request.create_request().start_revision();
      response.set_created(true);
    } else if (start_ > kRevision) {
      return StartRead(&bytes_);
    } else {
      on_progress_();
    }
    StartWrite(Encode(response));
  }

 private:
  Task& on_progress_;
  grpc::ByteBuffer bytes_;
  int64_t start_ = 0;
};

class Server final : public LaterEtcd, private grpc::CallbackGenericService {
 public:
  // It is a learner without `on_progress`.
  explicit Server(Task on_progress) : on_progress_(std::move(on_progress)) {
    PrepareGrpc();
    server_ = grpc::ServerBuilder()
                  .AddListeningPort("127.0.0.1:0", grpc::InsecureServerCredentials(), &port_)
                  .RegisterCallbackGenericService(this)
                  .BuildAndStart();
  }
  ~Server() override { server_->Shutdown(std::chrono::system_clock::now()); }

  Address endpoint() const override { return {"127.0.0.1", static_cast<uint16_t>(port_)}; }

 private:
  Call* CreateReactor(grpc::GenericCallbackServerContext* context) override {
    if (!on_progress_) return new RefusedCall;
    if (context->method() == "/etcdserverpb.KV/Range") return new RangeCall;
    return new WatchCall(on_progress_);
  }

  Task on_progress_;
  int port_ = 0;
  std::unique_ptr<grpc::Server> server_;
};

}  // namespace

std::unique_ptr<LaterEtcd> LaterEtcd::StartLearner() { return std::make_unique<Server>(nullptr); }

std::unique_ptr<LaterEtcd> LaterEtcd::StartVoter(Task on_progress) {
  return std::make_unique<Server>(std::move(on_progress));
}

}  // namespace livegrid::test
