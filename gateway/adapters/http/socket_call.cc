#include <variant>

#include "common/base/limits.h"
#include "gateway/adapters/http/web_call.h"
#include "gateway/door/frame_pages.h"
#include "gateway/door/json_commands.h"
#include "gateway/door/json_writes.h"
#include "gateway/door/message_parts.h"
#include "gateway/door/notice_json.h"

namespace livegrid::gateway {
namespace {

constexpr auto kSlice = std::chrono::microseconds(250);

// A session, scripts and a writer on one WebSocket. Commands are taken in order, and only while
// their answers have room, so a client that does not read is not read from either.
class SocketCall final : public WebCall {
 public:
  using WebCall::WebCall;

 private:
  void Begin() override {
    // A browser shows a page nothing of a refused request, so the refusal is a message.
    exchange().Upgrade(R"({"op":"beat"})");
    const absl::StatusOr<bool> parts = arguments().Flag("parts");
    if (!parts.ok()) return End(parts.status());
    in_parts_ = *parts;
    if (!token().empty()) Enter(token());
    if (ended()) return;
    executor().PostAt(executor().Now() + limits::kSignInTime,
                      WhileOpen([this] { EnterWithoutToken(); }));
    Advance();
  }

  void Enter(std::string_view token) {
    if (const absl::Status refusal = Admit(token); !refusal.ok()) return End(refusal);
    writes_ = std::make_unique<JsonWrites>(visit(), advance_);
  }

  void EnterWithoutToken() {
    if (!admitted()) Enter("");
  }

  void Say(const absl::Status& cause) override {
    std::string message = R"({"op":"error",)";
    AppendError(cause, message);
    Write(message + '}', nullptr);
  }

  // Writes that are under way get their answers first, so those without one were not applied.
  void OnVisitEnded(const absl::Status& cause) override { EndAfterAnswers(cause); }

  void EndAfterAnswers(const absl::Status& cause) {
    ending_.Update(cause);
    advance_.Pull();
  }

  void Advance() {
    if (ended()) return;
    if (admitted()) WriteAnswers();
    if (ending_.ok()) {
      RunCommands();
      return Charge();
    }
    if (scripts_ == 0 && (!admitted() || !writes_->awaits_answers())) End(ending_);
  }

  // The session and the writes count their own time and bytes.
  void Charge() {
    if (!admitted()) return;
    if (busy_ > Duration::zero()) visit().Spend(std::exchange(busy_, {}));
    visit().Hold((message_ ? message_->bytes() : 0) + unwritten_result_bytes_ +
                 unwritten_answer_bytes_);
  }

  // Input.

  // A message may hold tens of thousands of queries to compile, or of rows to pack.
  void RunCommands() {
    const Time pause = executor().Now() + kSlice;
    while (!ended() && ending_.ok() && !reading_) {
      const Time now = executor().Now();
      if (now >= pause) return resume_.PullInBackground();
      if (admitted()) {
        if (const Time until = visit().paused_until(); until > now) return resume_.PullAt(until);
        if (writes_->packing()) {
          if (!writes_->Step()) return;
          busy_ += executor().Now() - now;
          continue;
        }
        if (scripts_ == limits::kSocketScripts || !writes_->HasRoom()) return;
      }
      if (next_command_ == last_command_) return Read();
      const Json& json = *next_command_;
      ++next_command_;
      absl::StatusOr<SocketCommand> command = DecodeCommand(json);
      if (!command.ok()) return EndAfterAnswers(command.status());
      if (!std::holds_alternative<TokenCommand>(*command)) EnterWithoutToken();
      if (!ended()) std::visit([this](auto& specific) { Run(std::move(specific)); }, *command);
    }
  }

  void Read() {
    reading_ = true;
    message_.reset();
    // Whoever has no token is refused after the first command, and gets no more room than it needs.
    const bool known = admitted() || !needs_token();
    exchange().Read(known ? limits::kMessageBytes : limits::kSignInBytes,
                    OnLoop([this](absl::StatusOr<std::string> text) {
                      const absl::Status taken = Take(std::move(text));
                      taken.ok() ? Advance() : EndAfterAnswers(taken);
                    }));
  }

  absl::Status Take(absl::StatusOr<std::string> text) {
    LG_RETURN_IF_ERROR(text.status());
    if (admitted()) LG_RETURN_IF_ERROR(visit().CheckRoomFor(text->size()));
    const Time start = executor().Now();
    absl::StatusOr<std::unique_ptr<JsonDocument>> parsed = JsonDocument::Parse(*std::move(text));
    busy_ += executor().Now() - start;
    Charge();
    LG_ASSIGN_OR_RETURN(message_, std::move(parsed));
    const Json& root = message_->root();
    next_command_ = root.kind() == Json::Kind::kArray ? root.begin() : Json::Iterator(&root);
    last_command_ = root.end();
    reading_ = false;
    return absl::OkStatus();
  }

  void Run(const TokenCommand& command) {
    if (admitted()) return visit().Renew(command.token);
    Enter(command.token);
  }

  void Run(SessionCommand command) {
    if (!session_) {
      session_ = visit().OpenSession();
      WritePage();
    }
    if (const auto* subscribe = std::get_if<SubscribeCommand>(&command)) pages_.Expect(*subscribe);
    session_->Send(std::move(command));
  }

  void Run(const WriteCommand& command) { writes_->Begin(command); }

  void Run(SqlCommand command) {
    ++scripts_;
    if (!command.request.ok()) return WriteResult(command.id, {.error = command.request.status()});
    visit().RunSql(*std::move(command.request),
                   WhileOpen([this, id = command.id](const SqlResponse& response) {
                     WriteResult(id, response);
                   }));
  }

  // Output.

  void Write(std::string message, Task written) {
    if (!in_parts_) return exchange().Write(std::move(message), std::move(written));
    std::vector<std::string> parts = PartsOf(std::move(message));
    for (size_t i = 0; i + 1 < parts.size(); ++i) exchange().Write(std::move(parts[i]), nullptr);
    exchange().Write(std::move(parts.back()), std::move(written));
  }

  void WriteResult(uint64_t id, const SqlResponse& response) {
    std::string message = fmt::format(R"({{"op":"result","id":{},)", id);
    AppendResults(response, arguments().numbers(), message).IgnoreError();
    const size_t bytes = message.size();
    unwritten_result_bytes_ += bytes;
    Charge();
    Write(std::move(message += '}'), OnLoop([this, bytes] {
            unwritten_result_bytes_ -= bytes;
            --scripts_;
            Advance();
          }));
  }

  void WriteAnswers() {
    while (unwritten_answer_bytes_ < kPageBytes) {
      absl::StatusOr<std::string> answer = writes_->TakeAnswer();
      if (!answer.ok()) return End(answer.status());
      const size_t bytes = answer->size();
      if (bytes == 0) return;
      unwritten_answer_bytes_ += bytes;
      Write(*std::move(answer), OnLoop([this, bytes] {
        unwritten_answer_bytes_ -= bytes;
        advance_.Pull();
      }));
    }
  }

  void WritePage() {
    if (!ending_.ok()) return;
    const Time start = executor().Now();
    absl::StatusOr<std::string> page = pages_.Next();
    ChargeSince(start);
    if (!page.ok()) return EndAfterAnswers(page.status());
    if (!page->empty()) {
      return Write(*std::move(page), OnLoop([this] { AfterShortPause([this] { WritePage(); }); }));
    }
    session_->Receive(WhileOpen([this](absl::StatusOr<FrameMessage> message) {
      if (!message.ok()) return EndAfterAnswers(message.status());
      pages_.Add(*std::move(message));
      WritePage();
    }));
  }

  bool in_parts_ = false;
  absl::Status ending_;
  Trigger advance_{executor(), [this] { Advance(); }};
  Trigger resume_{executor(),
                  [this] { Advance(); }};  // Apart, so that a pause holds back no answer.

  Duration busy_{};  // Not yet charged.

  bool reading_ = false;
  std::unique_ptr<JsonDocument> message_;
  Json::Iterator next_command_;
  Json::Iterator last_command_;

  std::unique_ptr<SessionStream> session_;  // Null until it is needed.
  FramePages pages_{arguments().numbers()};
  size_t scripts_ = 0;  // Until their results are written.
  size_t unwritten_result_bytes_ = 0;
  std::unique_ptr<JsonWrites> writes_;
  size_t unwritten_answer_bytes_ = 0;
};

}  // namespace

std::unique_ptr<WebCall> MakeSocketCall(WebLane& lane, WebRequest request) {
  return std::make_unique<SocketCall>(lane, std::move(request));
}

}  // namespace livegrid::gateway
