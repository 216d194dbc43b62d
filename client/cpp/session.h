#pragma once

#include <absl/container/btree_map.h>
#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "client/cpp/retry.h"
#include "client/cpp/subscriber.h"
#include "common/api/gateway_api.h"
#include "common/api/resume_token.h"
#include "common/base/executor.h"

namespace livegrid::client {

struct SubscribeOptions {
  bool every_change = false;      // When this client is slow, wait for it instead of merging.
  bool once = false;              // Stop after the snapshot.
  std::vector<Value> parameters;  // $1, $2, ...
  // The subscriber holds the copy of this subscription of the session given to ResumeFrom. It hears
  // OnStarted and what it has missed, or else OnReset first and a snapshot.
  std::optional<SubscriptionId> continues;
};

// Any number of subscriptions that advance together, a whole frame at a time.
//
// When the connection is lost every subscriber hears OnStale once, and the session tries for ever
// to resume. A subscriber then hears exactly what it missed, and OnLive. Where that cannot be done
// (a top-N or an aggregate, an unfinished snapshot or modify, a trimmed journal) it hears OnReset
// and a snapshot. A `once` query gets OnError instead if it has delivered rows, or when the outage
// outlasts kPatience.
//
// Used and destroyed on `executor`. Callbacks never run inside a call to the session. They may call
// any of its methods, but must not destroy it.
class Session {
 public:
  // `on_frame_end` runs after each run of callbacks, when the copies are consistent.
  Session(Executor& executor, GatewayApi& gateway, Task on_frame_end = nullptr);

  // `subscriber` must stay alive until the subscription ends or is cancelled, or the session goes.
  // Ids count from 1.
  SubscriptionId Subscribe(std::string query, Subscriber& subscriber,
                           SubscribeOptions options = {});
  // Changes a subscription's WHERE, HAVING, LIMIT or OFFSET. If `done` is given OK, the subscriber
  // hears the difference and then OnLive; otherwise the query is as it was, or has ended.
  void Modify(SubscriptionId id, std::string query, std::vector<Value> parameters,
              Callback<absl::Status> done);
  // The subscriber hears nothing more. Does nothing if the subscription has ended.
  void Cancel(SubscriptionId id);
  // Calls `done` once earlier subscriptions are live and have been given everything that was
  // committed before this call.
  void Barrier(Callback<absl::Status> done);
  // Asks for at most this many frames of changes a second, merged per key; 0 for no limit.
  void SetMaxRate(double frames_per_second);
  // While paused the session delivers no further frame, and the gateway sees a slow client.
  void SetPaused(bool paused);

  // Where the copies stand, as opaque text. Not from a Subscriber's method: that is mid-frame.
  std::string Token() const;
  // Call it first of all, and then subscribe with `continues` before the executor's next turn.
  absl::Status ResumeFrom(std::string_view token);

  // Subscriptions that have not ended.
  size_t size() const { return routes_.size(); }

 private:
  // What each row needs, apart from the rest so that the table of them stays small.
  struct Route {
    Subscriber* subscriber = nullptr;
    std::shared_ptr<const ResultLayout> layout;  // Null until the subscription first starts.
    bool has_rows = false;
  };
  // Consecutive events of a Deltas, whose routes are looked up together.
  struct Stretch;
  struct Modification {
    ModifyCommand command;
    Callback<absl::Status> done;
  };
  struct Request {
    SubscribeCommand command;  // As the gateway last accepted it, with the binding that it gave.
    std::vector<Modification> unanswered;
    Standing standing = Standing::kNowhere;
    bool holds_copy = false;  // Even an empty one, so a new snapshot needs OnReset.
    bool stale = false;
  };

  // Connections.
  void Send(SessionCommand command);
  void Connect();
  void Receive();
  void OnMessage(absl::StatusOr<FrameMessage> message);
  ResumeToken CurrentToken() const;
  void OnOutage(const absl::Status& cause);
  void OnFatal(const absl::Status& cause);

  // Frames.
  absl::Status DeliverFrame(Position position);
  absl::Status DeliverRows(const Buffer& bytes);
  absl::Status FindRoutes(Stretch& stretch);
  void DeliverNotice(const Notice& notice);
  void Start(const Notice& notice);
  void GoLive(const Notice& notice);
  void AnswerModify(const Notice& notice);
  void MarkStale(SubscriptionId id, const absl::Status& reason);
  void Fail(SubscriptionId id, const absl::Status& reason);
  void Answer(Callback<absl::Status> done, absl::Status result);
  void EndFrame();

  Subscriber* Forget(SubscriptionId id, const absl::Status& reason);
  std::vector<SubscriptionId> Ids() const;

  Executor& executor_;
  GatewayApi& gateway_;
  Task on_frame_end_;

  absl::flat_hash_map<SubscriptionId, Route> routes_;
  uint64_t routes_edits_ = 0;                          // Each may move the routes.
  std::shared_ptr<const ResultLayout> last_layout_;    // Equal ones share it, to stay in the cache.
  absl::btree_map<SubscriptionId, Request> requests_;  // What to ask of each new stream.
  absl::btree_map<uint32_t, Callback<absl::Status>> barriers_;
  SubscriptionId last_id_{};
  uint32_t last_barrier_ = 0;
  double max_rate_ = 0;
  ResumeToken inherited_;  // From ResumeFrom, until the first stream opens.

  std::unique_ptr<SessionStream> stream_;  // Null while there is no connection.
  StreamProgress progress_;
  std::vector<FramePart> frame_;  // The parts of a frame whose end has not arrived.
  bool delivering_ = false;
  bool paused_ = false;
  std::optional<absl::StatusOr<FrameMessage>> held_;  // It arrived during a pause.
  absl::Status outage_;                               // Why the last stream ended.
  // Layouts of subscriptions that ended during this frame: an event may still borrow one.
  std::vector<std::shared_ptr<const ResultLayout>> retired_;
  std::vector<Task> answers_;  // To barriers and modifies. They wait until the frame is whole.
  Backoff backoff_;
  Trigger connect_;
  Trigger end_frame_;
  Trigger release_;
};

}  // namespace livegrid::client
