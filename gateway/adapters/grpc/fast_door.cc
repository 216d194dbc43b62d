#include <google/protobuf/arena.h>

#include <array>
#include <deque>
#include <memory>
#include <utility>

#include "common/base/limits.h"
#include "common/wire/outbox.h"
#include "common/wire/proto_codec.h"
#include "common/wire/session_codec.h"
#include "gateway/adapters/grpc/server_call.h"

namespace livegrid::gateway {
namespace {

using Service = v1::Grid::AsyncService;

class SessionCall final : public DuplexCall<v1::SessionRequest, v1::SessionResponse> {
 public:
  using DuplexCall::DuplexCall;

 private:
  void Accept(void* tag) override { AcceptWith(&Service::RequestSession, tag); }
  void Release() override { session_.reset(); }
  void OnWritten() override { Receive(); }

  void Begin() override {
    session_ = visit().OpenSession();
    Read();
    Receive();
  }

  void OnRequest(v1::SessionRequest& request) override {
    request_ = std::move(request);
    next_command_ = 0;
    RunCommands();
  }

  // A request may hold tens of thousands of queries to compile.
  void RunCommands() {
    constexpr auto kSlice = std::chrono::microseconds(250);
    const Time pause = executor().Now() + kSlice;
    while (next_command_ < request_.commands_size()) {
      const Time now = executor().Now();
      if (now >= pause) return run_commands_.PullInBackground();
      if (const Time until = visit().paused_until(); until > now) {
        return run_commands_.PullAt(until);
      }
      absl::StatusOr<SessionCommand> command = Decode(*request_.mutable_commands(next_command_++));
      if (!command.ok()) return End(command.status());
      session_->Send(*std::move(command));
    }
    request_ = {};
    // A request with only a token has its cost too.
    const Time until = visit().paused_until();
    until > executor().Now() ? run_commands_.PullAt(until) : Read();
  }

  void Receive() {
    session_->Receive([this](const absl::StatusOr<FrameMessage>& frame) {
      if (!ended()) Send(frame);
    });
  }

  void Send(const absl::StatusOr<FrameMessage>& frame) {
    if (!frame.ok()) return End(frame.status());
    alignas(8) std::array<char, 2 * limits::kKiB> room;
    google::protobuf::Arena arena(room.data(), room.size());
    auto& response = *google::protobuf::Arena::CreateMessage<v1::SessionResponse>(&arena);
    Encode(*frame, response);
    Write(response);
  }

  std::unique_ptr<SessionStream> session_;
  v1::SessionRequest request_;
  int next_command_ = 0;
  Trigger run_commands_{executor(), [this] {
                          if (!ended()) RunCommands();
                        }};
};

// A batch counts against the window until its answer is written, so a client that does not read
// its answers is not read from either.
class WriteCall final : public DuplexCall<v1::WriteRequest, v1::WriteResponse> {
 public:
  using DuplexCall::DuplexCall;

 private:
  void Accept(void* tag) override { AcceptWith(&Service::RequestWrite, tag); }
  void Release() override { stream_.reset(); }
  void OnWritten() override { Advance(); }

  void Begin() override {
    stream_ = visit().OpenWriteStream();
    Advance();
  }

  void OnRequest(v1::WriteRequest& request) override {
    request_ = std::move(request);
    admitted_ = 0;
    Advance();
  }

  void OnNoMoreRequests() override {
    more_requests_ = false;
    Advance();
  }

  // Batches that are under way get their answers first, so those without one were not applied.
  void OnVisitEnded(const absl::Status& cause) override {
    visit_end_ = cause;
    advance_.Pull();
  }

  void Advance() {
    if (ended()) return;
    if (!writing() && !answers_.empty()) WriteAnswers();
    if (!visit_end_.ok()) {
      if (window_.empty()) End(visit_end_);
      return;
    }
    const Time until = visit().paused_until();
    if (admitted_ < request_.batches_size() && until > executor().Now()) {
      return advance_.PullAt(until);
    }
    while (admitted_ < request_.batches_size() && HasRoomFor(request_.batches(admitted_))) {
      Admit(*request_.mutable_batches(admitted_++));
    }
    if (admitted_ < request_.batches_size()) return;
    if (!more_requests_) {
      if (window_.empty()) End(absl::OkStatus());
    } else if (!reading()) {
      Read();
    }
  }

  bool HasRoomFor(const v1::WriteRequest::Batch& batch) const {
    static_assert(limits::kMessageBytes <= limits::kBatchBytesInFlight);
    return window_.size() < limits::kBatchesInFlight &&
           window_bytes_ + batch.transactions().size() <= limits::kBatchBytesInFlight;
  }

  void Admit(v1::WriteRequest::Batch& batch) {
    Buffer bytes(std::move(*batch.mutable_transactions()));
    window_.push_back(bytes.size());
    window_bytes_ += bytes.size();
    stream_->Send(Decode(batch.attempt()), std::move(bytes),
                  WhileOpen([this](const absl::StatusOr<WriteOutcome>& answer) {
                    Encode(answer, answers_.Add());
                    advance_.Pull();
                  }));
  }

  void WriteAnswers() {
    v1::WriteResponse response;
    answers_.Fill(*response.mutable_answers());
    for (int i = 0; i < response.answers_size(); ++i) {
      window_bytes_ -= window_.front();
      window_.pop_front();
    }
    Write(response);
  }

  std::unique_ptr<WriteStream> stream_;
  v1::WriteRequest request_;
  int admitted_ = 0;  // Of the batches in `request_`.
  bool more_requests_ = true;
  absl::Status visit_end_;
  std::deque<size_t> window_;  // The size of each batch.
  size_t window_bytes_ = 0;
  Outbox<v1::WriteResponse::Answer> answers_;
  Trigger advance_{executor(), [this] { Advance(); }};
};

class RunScriptCall final : public UnaryCall<v1::RunScriptRequest, v1::RunScriptResponse> {
 public:
  using UnaryCall::UnaryCall;

 private:
  void Accept(void* tag) override { AcceptWith(loop().grid, &Service::RequestRunScript, tag); }

  void Begin() override {
    absl::StatusOr<SqlRequest> script = DecodeSql(request());
    if (!script.ok()) return End(script.status());
    visit().RunSql(*std::move(script), WhileOpen([this](const SqlResponse& result) {
      Encode(result, response());
      End(absl::OkStatus());
    }));
  }
};

}  // namespace

void OpenFastDoor(ServerLoop& loop, bool first) {
  ServerCall::Listen<RunScriptCall>(loop);
  if (!first) return;
  ServerCall::Listen<SessionCall>(loop);
  ServerCall::Listen<WriteCall>(loop);
}

}  // namespace livegrid::gateway
