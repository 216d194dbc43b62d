// Calls to an etcd cluster. Like everything in this namespace, it is used on one loop only.
#pragma once

#include <absl/container/flat_hash_set.h>

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "common/base/latest.h"
#include "common/base/status.h"
#include "common/wire/etcd/etcd.pb.h"
#include "common/wire/grpc_loop.h"
#include "common/wire/system/address.h"
#include "common/wire/tls/tls_files.h"

namespace grpc {
class Channel;
}  // namespace grpc

namespace livegrid::etcd {

namespace pb = etcdserverpb;

// One attempt at a connection to one endpoint.
struct Route {
  size_t endpoint = 0;
  std::shared_ptr<grpc::Channel> channel;
};

template <typename Response>
using Reply = Callback<absl::StatusOr<Response>>;

// Stays with an endpoint until a call to it fails, and then takes the next. It repeats nothing.
// kUnavailable means that the endpoint is dead, silent, without a leader, a learner or not etcd;
// any other error is etcd's refusal. No reply runs inside a call.
class Client {
 public:
  // Destroying it cancels the watch.
  class Stream {
   public:
    virtual ~Stream() = default;
  };

  // `on_health` is told after each call whether any endpoint works, unless that is still open.
  // `on_moved` runs when the current route has been given up.
  Client(GrpcLoop& loop, std::vector<Address> endpoints, LatestPtr<TlsMaterial> tls,
         Callback<absl::Status> on_health, Task on_moved);
  // Only once the loop has stopped for good.
  ~Client();

  Executor& executor() { return loop_; }
  const Route& route();
  // After a failure: whether the round through the endpoints goes on.
  bool has_untried_endpoint() const { return failures_ % endpoints_.size() != 0; }
  // When to repeat a call that has just failed.
  Time RetryTime() const;

  void Range(const Route& route, const pb::RangeRequest& request, Reply<pb::RangeResponse> reply);
  void Txn(const Route& route, const pb::TxnRequest& request, Reply<pb::TxnResponse> reply);
  void Grant(std::chrono::seconds ttl, Reply<pb::LeaseResponse> reply);
  void KeepAlive(int64_t lease, Reply<pb::LeaseResponse> reply);
  void Revoke(int64_t lease, Reply<pb::LeaseResponse> reply);
  // Gives each response, and at the end an error. A stream that goes silent ends too.
  std::unique_ptr<Stream> Watch(const Route& route, const pb::WatchCreateRequest& request,
                                Reply<pb::WatchResponse> reply);

 private:
  class Call;
  template <typename Response>
  class UnaryCall;
  class WatchCall;

  template <typename Response>
  void Start(const Route& route, const char* method, const google::protobuf::Message& request,
             Duration timeout, Reply<Response> reply);
  Duration Stretch(Duration timeout) const;
  void NoteAnswer(const Route& route);
  absl::Status NoteFailure(const Route& route, std::string cause, bool timed_out);

  GrpcLoop& loop_;
  std::vector<Address> endpoints_;
  LatestPtr<TlsMaterial> tls_;
  Callback<absl::Status> on_health_;
  Task on_moved_;
  Route route_;  // Without a channel until it is needed.
  absl::flat_hash_set<Call*> calls_;
  std::vector<std::string> causes_;  // Of each endpoint's latest failure.
  size_t failures_ = 0;              // Routes given up since the last answer.
  size_t timeouts_ = 0;              // Those of them that were silent.
};

}  // namespace livegrid::etcd
