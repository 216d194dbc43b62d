#include "gateway/adapters/grpc/server_call.h"

#include "common/api/client_input.h"
#include "common/wire/grpc_settings.h"
#include "common/wire/proto_codec.h"

namespace livegrid::gateway {
namespace {

// Clients refuse over 8 KiB of trailers, where a byte of the message may take three.
constexpr size_t kStatusMessageBytes = 2000;

// Empty if there is none.
std::string_view TokenOf(const grpc::ServerContext& context) {
  const auto found = context.client_metadata().find("authorization");
  if (found == context.client_metadata().end()) return {};
  return BearerToken({found->second.data(), found->second.size()});
}

}  // namespace

ServerCall::ServerCall(ServerLoop& loop) : DoorCall(loop.executor), loop_(loop) {
  loop_.calls.insert(this);
}

ServerCall::~ServerCall() {
  loop_.calls.erase(this);
  if (loop_.calls.empty() && loop_.on_no_calls) {
    loop_.executor.Post(std::exchange(loop_.on_no_calls, nullptr));
  }
}

void ServerCall::Await(Task on_accepted) {
  on_accepted_ = std::move(on_accepted);
  // gRPC returns this tag only for a call that was accepted, so it is armed then.
  context_.AsyncNotifyWhenDone(&gone_);
  Accept(accepted_.Arm(shared_from_this()));
}

void ServerCall::OnAccepted(bool ok) {
  if (!ok) return;
  gone_.Arm(shared_from_this());
  if (loop_.closed) {
    Close();
    return;
  }
  on_accepted_();
  const absl::Status admitted = Admit();
  admitted.ok() ? Begin() : End(admitted);
}

absl::Status ServerCall::Admit() {
  LG_RETURN_IF_ERROR(loop_.acceptor->Check([this] { return context_.peer(); }));
  if (loop_.gateway == nullptr && NeedsGateway()) return loop_.excuse();
  return NeedsToken() ? StartVisit(*loop_.gateway, TokenOf(context_)) : absl::OkStatus();
}

void ServerCall::Leave() {
  Release();
  EndVisit();
}

void ServerCall::Close() {
  if (!gone_.pending()) return;
  End(Unavailable("the server is stopping"));
  Leave();
}

void ServerCall::End(const absl::Status& status) {
  if (!MarkEnded()) return;
  if (!status.ok()) context_.AddTrailingMetadata(kGatewayErrorTrailer, "1");
  unsent_status_.emplace(static_cast<grpc::StatusCode>(status.code()),
                         FitText(Message(status), kStatusMessageBytes));
  FinishIfReady();
}

void ServerCall::FinishIfReady() {
  if (writing() || !unsent_status_.has_value()) return;
  Finish(*unsent_status_, finished_.Arm(shared_from_this()));
  unsent_status_.reset();
}

void ServerCall::OnWriteDone(bool ok) {
  if (ended()) {
    FinishIfReady();
  } else if (ok) {
    OnWritten();
  } else {
    End(Unavailable("the connection was lost"));
  }
}

void ServerCall::OnGone() {
  MarkEnded();
  unsent_status_.reset();
  Leave();
}

}  // namespace livegrid::gateway
