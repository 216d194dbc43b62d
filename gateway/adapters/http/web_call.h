// What every request to the HTTP door has in common. All of it runs on the call's loop.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>

#include "common/wire/http/exchange.h"
#include "gateway/door/door_call.h"
#include "gateway/door/url_arguments.h"

namespace livegrid::gateway {

class WebCall;

// One loop's share of the door.
class WebLane : public std::enable_shared_from_this<WebLane> {
 public:
  WebLane(Executor& loop, GatewayHost& gateway) : loop_(loop), gateway_(gateway) {}

  Executor& loop() const { return loop_; }

  // For any thread. After Close the task is dropped, and the loop need not exist.
  void Post(Task task);

  void Start(std::unique_ptr<WebCall> call);
  // Ends every call and destroys it. The gateway is not used again.
  void Close();

 private:
  friend class WebCall;

  Executor& loop_;
  GatewayHost& gateway_;
  absl::flat_hash_map<const WebCall*, std::unique_ptr<WebCall>> calls_;
  std::mutex mutex_;
  bool closed_ = false;
};

// A request that the door has found a route for.
struct WebRequest {
  std::unique_ptr<HttpExchange> exchange;
  UrlArguments arguments;
  HttpHeaders headers;  // For whatever response it gets.
  bool needs_token = false;
};

class WebCall : public DoorCall {
 public:
  WebCall(WebLane& lane, WebRequest request)
      : DoorCall(lane.loop_), lane_(lane), request_(std::move(request)) {}

 protected:
  virtual void Begin() = 0;
  // Tells the client why the call ends. By default that is the response.
  virtual void Say(const absl::Status& cause);
  void OnVisitEnded(const absl::Status& cause) override { End(cause); }

  // From the header or the URL. Empty if there is none.
  std::string_view token() const;
  bool needs_token() const { return request_.needs_token; }
  absl::Status Admit(std::string_view token) { return StartVisit(lane_.gateway_, token); }

  // The call ends when it has been sent. Only the first counts.
  void Respond(HttpResponse response);
  // The call is destroyed soon after. Only the first End counts, and only an error is said.
  void End(const absl::Status& cause = absl::OkStatus());

  // As WhileOpen, for the exchange, which calls it once, on another thread.
  template <typename Function>
  auto OnLoop(Function function) {
    return [lane = lane_.shared_from_this(),
            function = WhileOpen(std::move(function))](auto... args) mutable {
      lane->Post([function = std::move(function), ... args = std::move(args)]() mutable {
        function(std::move(args)...);
      });
    };
  }

  HttpExchange& exchange() const { return *request_.exchange; }
  const UrlArguments& arguments() const { return request_.arguments; }
  const HttpHeaders& headers() const { return request_.headers; }

 private:
  friend class WebLane;

  WebLane& lane_;
  WebRequest request_;
  bool responded_ = false;
};

// With the status that stands for `outcome`.
HttpResponse JsonResponse(const absl::Status& outcome, std::string body);
HttpResponse ErrorResponse(const absl::Status& error);
HttpResponse WithHeaders(HttpResponse response, const HttpHeaders& more);

std::unique_ptr<WebCall> MakeSqlCall(WebLane& lane, WebRequest request);
std::unique_ptr<WebCall> MakeEventsCall(WebLane& lane, WebRequest request);
std::unique_ptr<WebCall> MakeSocketCall(WebLane& lane, WebRequest request);

// For a stream of events that cannot be served now. EventSource gives up for good on any status but
// 200, and tries again when a stream ends.
HttpResponse TryAgainEvents(const absl::Status& cause);

}  // namespace livegrid::gateway
