// A GatewayApi that only takes notes. A test reads what was asked and gives the answers itself.
#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/api/gateway_api.h"

namespace livegrid::test {

// Used on one executor, where it also runs the callbacks.
class ScriptedGateway final : public GatewayApi {
 public:
  class Session {
   public:
    explicit Session(Executor& executor) : deliver_(executor, [this] { Deliver(); }) {}

    // Queues a message until the client asks for one.
    void Say(absl::StatusOr<FrameMessage> message);
    void SayFrame(FrameMessage::Parts parts) { Say(FrameMessage{.parts = std::move(parts)}); }
    void Ask(Callback<absl::StatusOr<FrameMessage>> done);
    size_t unread() const { return messages_.size(); }

    bool open = true;
    std::vector<SessionCommand> commands;

   private:
    void Deliver();

    std::deque<absl::StatusOr<FrameMessage>> messages_;
    Callback<absl::StatusOr<FrameMessage>> done_;
    Trigger deliver_;
  };

  struct Write {
    Attempt attempt;
    Buffer batch;
    Callback<absl::StatusOr<WriteOutcome>> done;
  };
  struct Stream {
    // Answers the first unanswered batch, at once.
    void Answer(absl::StatusOr<WriteOutcome> answer);

    bool open = true;
    std::deque<Write> writes;
    size_t answered = 0;
  };

  explicit ScriptedGateway(Executor& executor) : executor_(executor) {}

  std::unique_ptr<SessionStream> OpenSession() override;
  std::unique_ptr<WriteStream> OpenWriteStream() override;
  void RunSql(SqlRequest request, Callback<SqlResponse> done) override;
  void Describe(std::string table, Callback<absl::StatusOr<SchemaPtr>> done) override;
  void GetStatus(Callback<absl::StatusOr<GridStatus>> done) override;
  void Administer(AdminRequest request, Callback<absl::StatusOr<AdminResponse>> done) override;

  // All that were ever opened or asked, in order.
  std::deque<Session> sessions;
  std::deque<Stream> streams;
  std::vector<SqlRequest> scripts;
  std::vector<AdminRequest> admin_requests;
  size_t status_calls = 0;

  absl::Status outage;                           // If set, the answer to everything new.
  std::vector<FrameMessage> greeting;            // What each new session says.
  std::optional<WriteOutcome> standing_outcome;  // If set, the answer to each new batch.
  SqlResponse sql_response;
  SchemaPtr schema;
  GridStatus grid;
  AdminResponse admin_response;

 private:
  class OpenedSession;
  class OpenedStream;

  Executor& executor_;
};

// One event. `cells` has a value for each field from 0, and is empty where none is sent.
struct ScriptedEvent {
  uint32_t subscription = 1;
  EventKind kind = EventKind::kAdd;
  std::vector<std::optional<Value>> cells;
};

// The first column is the key as well, and each column's field is its place.
Notice Started(uint32_t subscription, const std::vector<ColumnSpec>& columns);
Notice Says(uint32_t subscription, Notice::Kind kind, absl::Status reason = {});
// In an update, every cell that is sent has changed, apart from the key.
Buffer Events(const std::vector<ColumnSpec>& columns, const std::vector<ScriptedEvent>& events);

}  // namespace livegrid::test
