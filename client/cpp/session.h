#pragma once

#include <absl/container/btree_map.h>
#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "client/cpp/retry.h"
#include "client/cpp/subscriber.h"
#include "common/api/gateway_api.h"
#include "common/base/executor.h"

namespace livegrid::client {

struct SubscribeOptions {
  bool every_change = false;  // When this client is slow, wait for it instead of resetting.
  bool once = false;          // Stop after the snapshot.
};

// Any number of subscriptions that advance together, a whole frame at a time.
//
// When the connection is lost every subscriber hears OnStale once, and the session tries for ever
// to subscribe again; OnReset precedes the new snapshot. A `once` query gets OnError instead if it
// has delivered rows, or when the outage outlasts kPatience.
//
// Used and destroyed on `executor`. Callbacks never run inside a call to the session. They may call
// any of its methods, but must not destroy it.
class Session {
 public:
  // `on_frame_end` runs after each run of callbacks, when the copies are consistent.
  Session(Executor& executor, GatewayApi& gateway, Task on_frame_end = nullptr);

  // `subscriber` must stay alive until the subscription ends or is cancelled, or the session goes.
  SubscriptionId Subscribe(std::string query, Subscriber& subscriber,
                           SubscribeOptions options = {});
  // The subscriber hears nothing more. Does nothing if the subscription has ended.
  void Cancel(SubscriptionId id);
  // Calls `done` once earlier subscriptions are live and have been given everything that was
  // committed before this call.
  void Barrier(Callback<absl::Status> done);

  // Subscriptions that have not ended.
  size_t size() const { return routes_.size(); }

 private:
  // What each row needs, apart from the rest so that the table of them stays small.
  struct Route {
    Subscriber* subscriber = nullptr;
    std::shared_ptr<const ResultLayout> layout;  // Null until the subscription first starts.
    bool has_rows = false;
  };
  struct Request {
    SubscribeCommand command;
    bool stale = false;
  };

  void Refuse(SubscriptionId id, Subscriber& subscriber, absl::Status reason);
  void Send(SessionCommand command);
  void Connect();
  void Receive();
  void OnMessage(absl::StatusOr<FrameMessage> message);
  absl::Status DeliverFrame();
  absl::Status DeliverRows(const Buffer& bytes);
  void DeliverNotice(const Notice& notice);
  void Start(SubscriptionId id, const std::shared_ptr<const ResultLayout>& layout);
  void MarkStale(SubscriptionId id, const absl::Status& reason);
  void Fail(SubscriptionId id, const absl::Status& reason);
  void AnswerBarrier(uint32_t id, const absl::Status& result);
  void OnOutage(const absl::Status& cause);
  void OnFatal(const absl::Status& cause);
  void EndFrame();
  Subscriber* Forget(SubscriptionId id);
  std::vector<SubscriptionId> Ids() const;

  Executor& executor_;
  GatewayApi& gateway_;
  Task on_frame_end_;

  absl::flat_hash_map<SubscriptionId, Route> routes_;
  absl::btree_map<SubscriptionId, Request> requests_;  // What to ask of each new stream.
  absl::btree_map<uint32_t, Callback<absl::Status>> barriers_;
  SubscriptionId last_id_{};
  uint32_t last_barrier_ = 0;

  std::unique_ptr<SessionStream> stream_;  // Null while there is no connection.
  std::vector<FramePart> frame_;           // The parts of a frame whose end has not arrived.
  absl::Status outage_;                    // Why the last stream ended.
  // Layouts of subscriptions that ended during this frame: an event may still borrow one.
  std::vector<std::shared_ptr<const ResultLayout>> retired_;
  Backoff backoff_;
  Trigger connect_;
  Lifetime lifetime_;
};

}  // namespace livegrid::client
