#include "gateway/adapters/http/web_call.h"

#include "common/api/client_input.h"
#include "gateway/door/notice_json.h"

namespace livegrid::gateway {
namespace {

unsigned HttpStatusOf(absl::StatusCode code) {
  using enum absl::StatusCode;
  switch (code) {
    case kOk:
      return 200;
    case kUnauthenticated:
      return 401;
    case kPermissionDenied:
      return 403;
    case kNotFound:
      return 404;
    case kAlreadyExists:
    case kAborted:
      return 409;
    case kResourceExhausted:
      return 429;
    case kInternal:
    case kUnknown:
    case kDataLoss:
      return 500;
    case kUnavailable:
      return 503;
    default:
      return 400;
  }
}

}  // namespace

void WebLane::Post(Task task) {
  const std::lock_guard lock(mutex_);
  if (!closed_) loop_.Post(std::move(task));
}

void WebLane::Start(std::unique_ptr<WebCall> call) {
  WebCall& started = *call;
  calls_[&started] = std::move(call);
  started.exchange().WatchEnd(started.OnLoop([&started] { started.End(); }));
  started.Begin();
}

void WebLane::Close() {
  for (const auto& [address, call] : calls_) call->End(Unavailable("the server is stopping"));
  calls_.clear();
  const std::lock_guard lock(mutex_);
  closed_ = true;
}

void WebCall::Say(const absl::Status& cause) { Respond(ErrorResponse(cause)); }

std::string_view WebCall::token() const {
  const std::string_view bearer = BearerToken(exchange().request().Header("authorization"));
  return bearer.empty() ? arguments().Text("access_token") : bearer;
}

void WebCall::Respond(HttpResponse response) {
  if (std::exchange(responded_, true)) return;
  exchange().Respond(WithHeaders(std::move(response), headers()));
}

void WebCall::End(const absl::Status& cause) {
  if (!MarkEnded()) return;
  if (!cause.ok()) Say(cause);
  executor().Post(lifetime().Guard([this] { lane_.calls_.extract(this); }));
}

HttpResponse JsonResponse(const absl::Status& outcome, std::string body) {
  HttpResponse response{.status = HttpStatusOf(outcome.code()),
                        .body = std::move(body),
                        .content_type = "application/json"};
  if (absl::IsUnauthenticated(outcome)) response.headers = {{"WWW-Authenticate", "Bearer"}};
  return response;
}

HttpResponse ErrorResponse(const absl::Status& error) {
  std::string body = "{";
  AppendErrorMember(error, body);
  return JsonResponse(error, body + "}\n");
}

HttpResponse WithHeaders(HttpResponse response, const HttpHeaders& more) {
  response.headers.insert(response.headers.end(), more.begin(), more.end());
  return response;
}

}  // namespace livegrid::gateway
