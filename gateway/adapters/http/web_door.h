#pragma once

#include <absl/container/flat_hash_set.h>

#include <cstddef>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "common/api/visit.h"
#include "common/base/counters.h"
#include "common/wire/http/exchange.h"
#include "common/wire/system/connection_limit.h"
#include "gateway/door/origins.h"

namespace livegrid::gateway {

class WebLane;

// Serves the console and the routes under /v1. Each call is dealt to a loop and stays there; the
// HTTP server's thread only moves its bytes. Every method is thread-safe.
class WebDoor {
 public:
  struct Settings {
    Origins origins;
    std::string host;             // That the server listens on.
    bool needs_token = false;     // There is an access file.
    ConnectionLimit connections;  // Requests on any further ones are refused.
    // A browser shows a page nothing of a 403. This hears the first few causes, each once.
    std::function<void(const absl::Status&)> on_refused_page;
  };

  WebDoor(Settings settings, Counters& counters)
      : settings_(std::move(settings)), counters_(counters) {}

  // Answers the request, unless it is for another route. Then it is given back.
  std::unique_ptr<HttpExchange> Take(std::unique_ptr<HttpExchange> exchange);

  // `gateway` is used on `loop` until Close. Until the first, calls are told to try again.
  void AddLoop(Executor& loop, GatewayHost& gateway);
  // Ends every call, and waits for the loops, which must be running. Not for one of their tasks.
  void Close();

 private:
  struct Route;

  absl::Status CheckSender(const HttpRequest& request) const;
  void Report(const absl::Status& refusal);
  void Dispatch(const Route& route, std::unique_ptr<HttpExchange> exchange);

  const Settings settings_;
  Counters& counters_;
  std::mutex mutex_;
  std::vector<std::shared_ptr<WebLane>> lanes_;
  absl::flat_hash_set<std::string> reported_;
  size_t turn_ = 0;
  bool closed_ = false;
};

}  // namespace livegrid::gateway
