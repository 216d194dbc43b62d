#include "gateway/adapters/http/web_door.h"

#include <algorithm>
#include <array>
#include <utility>

#include "common/wire/system/run_on.h"
#include "gateway/adapters/http/web_call.h"
#include "gateway/console/files.h"

namespace livegrid::gateway {
namespace {

constexpr const char* kConsolePolicy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

HttpResponse WrongMethod(const std::string& allowed) {
  HttpResponse response = ErrorResponse(InvalidArgument("use {}", allowed));
  response.status = 405;
  response.headers = {{"Allow", allowed}};
  return response;
}

HttpResponse ServeFile(const ConsoleFile& file, const HttpRequest& request) {
  if (request.method != "GET" && request.method != "HEAD") return WrongMethod("GET, HEAD");
  return {.body = std::string(file.bytes),
          .content_type = std::string(file.content_type),
          .headers = {{"Content-Security-Policy", kConsolePolicy},
                      {"Referrer-Policy", "no-referrer"},
                      {"Cache-Control", "no-cache"},
                      {"Vary", "Origin"}}};
}

HttpResponse Preflight(std::string_view method) {
  return {.headers = {{"Access-Control-Allow-Methods", std::string(method)},
                      {"Access-Control-Allow-Headers",
                       "Authorization, Cache-Control, Content-Type, Last-Event-ID"},
                      {"Access-Control-Max-Age", "600"}}};
}

// For a request whose sender has been checked.
HttpHeaders OriginHeaders(const HttpRequest& request) {
  const std::string_view origin = request.Header("origin");
  if (origin.empty()) return {};
  return {{"Access-Control-Allow-Origin", std::string(origin)}};
}

HttpHeaders ApiHeaders(const HttpRequest& request) {
  HttpHeaders headers = OriginHeaders(request);
  headers.emplace_back("Cache-Control", "no-store");
  return headers;
}

void Respond(HttpExchange& exchange, HttpResponse response) {
  exchange.Respond(WithHeaders(std::move(response), ApiHeaders(exchange.request())));
}

}  // namespace

struct WebDoor::Route {
  std::string_view path;
  std::string_view method;
  absl::StatusOr<UrlArguments> (*parse)(std::string_view);
  std::unique_ptr<WebCall> (*make)(WebLane&, WebRequest);
};

std::unique_ptr<HttpExchange> WebDoor::Take(std::unique_ptr<HttpExchange> exchange) {
  static constexpr std::array<Route, 3> kRoutes = {{
      {"/v1/sql", "POST",
       [](std::string_view text) { return UrlArguments::Parse(text, {"parameters", "attempt"}); },
       MakeSqlCall},
      {"/v1/subscribe", "GET",
       [](std::string_view text) {
         return UrlArguments::Parse(text,
                                    {"query", "parameters", "once", "every_change", "max_rate"});
       },
       MakeEventsCall},
      {"/v1/ws", "GET", [](std::string_view text) { return UrlArguments::Parse(text, {"parts"}); },
       MakeSocketCall},
  }};
  const HttpRequest& request = exchange->request();
  const std::span<const ConsoleFile> files = ConsoleFiles();
  const auto file = std::ranges::find(files, request.path, &ConsoleFile::path);
  const auto* route = std::ranges::find(kRoutes, request.path, &Route::path);
  const bool own = file != files.end() || request.path.starts_with("/v1/");
  if (!own && request.Header("origin").empty()) return exchange;

  if (const absl::Status sender = CheckSender(request); !sender.ok()) {
    counters_.CountError(sender);
    Report(sender);
    exchange->Respond(ErrorResponse(sender));
  } else if (!own) {
    return exchange;
  } else if (file != files.end()) {
    exchange->Respond(WithHeaders(ServeFile(*file, request), OriginHeaders(request)));
  } else if (route == kRoutes.end()) {
    Respond(*exchange,
            ErrorResponse(NotFound("there is no route {}; try /v1/sql, /v1/subscribe or /v1/ws",
                                   Excerpt(request.path))));
  } else if (request.method != route->method) {
    Respond(*exchange, request.method == "OPTIONS" ? Preflight(route->method)
                                                   : WrongMethod(std::string(route->method)));
  } else {
    Dispatch(*route, std::move(exchange));
  }
  return nullptr;
}

absl::Status WebDoor::CheckSender(const HttpRequest& request) const {
  const std::string_view host = request.Header("host");
  if (!settings_.needs_token) LG_RETURN_IF_ERROR(settings_.origins.CheckHost(host, settings_.host));
  if (const std::string_view origin = request.Header("origin"); !origin.empty()) {
    return settings_.origins.CheckOrigin(origin, host);
  }
  // A page gives no origin when it loads a URL as an image or a script, but would still run a
  // query.
  if (request.path.starts_with("/v1/") && request.Header("sec-fetch-site").ends_with("-site")) {
    return PermissionDenied("a page of another site may not load this route");
  }
  return absl::OkStatus();
}

void WebDoor::Report(const absl::Status& refusal) {
  constexpr size_t kMostReported = 32;
  const std::lock_guard lock(mutex_);
  if (reported_.size() == kMostReported || !reported_.emplace(Message(refusal)).second) return;
  if (settings_.on_refused_page) settings_.on_refused_page(refusal);
}

void WebDoor::Dispatch(const Route& route, std::unique_ptr<HttpExchange> exchange) {
  const HttpRequest& request = exchange->request();
  absl::StatusOr<UrlArguments> arguments = route.parse(request.query);
  if (route.make == MakeSocketCall && !request.wants_websocket) {
    arguments = InvalidArgument("this route is a WebSocket");
  }
  if (!arguments.ok()) return Respond(*exchange, ErrorResponse(arguments.status()));

  const std::lock_guard lock(mutex_);
  const size_t limit = settings_.connections.Beside(counters_.Get(Counter::kConnections));
  const bool surplus = request.connections > limit;
  if (surplus || lanes_.empty()) {
    if (surplus) counters_.Add(Counter::kConnectionsRefused);
    const absl::Status cause =
        surplus ? Unavailable("the server is at its limit of {} connections", limit)
                : Unavailable("the server is {}", closed_ ? "stopping" : "starting; see /readyz");
    const bool retries = route.make == MakeEventsCall && !arguments->Flag("once").value_or(false);
    HttpResponse refusal = retries ? TryAgainEvents(cause) : ErrorResponse(cause);
    refusal.close = true;
    return Respond(*exchange, std::move(refusal));
  }
  HttpHeaders headers = ApiHeaders(request);
  const std::shared_ptr<WebLane>& lane = lanes_[turn_++ % lanes_.size()];
  lane->Post([lane, make = route.make,
              call = WebRequest{std::move(exchange), *std::move(arguments), std::move(headers),
                                settings_.needs_token}]() mutable {
    lane->Start(make(*lane, std::move(call)));
  });
}

void WebDoor::AddLoop(Executor& loop, GatewayHost& gateway) {
  const std::lock_guard lock(mutex_);
  lanes_.push_back(std::make_shared<WebLane>(loop, gateway));
}

void WebDoor::Close() {
  std::vector<std::shared_ptr<WebLane>> lanes;
  {
    const std::lock_guard lock(mutex_);
    closed_ = true;
    lanes.swap(lanes_);
  }
  // A call that was dealt to a lane has started before this runs.
  for (const std::shared_ptr<WebLane>& lane : lanes) RunOn(lane->loop(), [&] { lane->Close(); });
}

}  // namespace livegrid::gateway
