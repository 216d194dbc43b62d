#pragma once

#include <boost/asio/io_context.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>
#include <list>
#include <memory>
#include <optional>
#include <string>

#include "common/wire/http/http_server.h"
#include "common/wire/http/transport.h"
#include "common/wire/http/web_socket.h"

namespace livegrid {

// What the connections of one server share.
struct HttpSite {
  // Returns `open`.
  size_t SetConnections(size_t open) {
    if (counters != nullptr) counters->Set(Counter::kHttpConnections, open);
    return connections = open;
  }

  HttpHandler handler;
  HttpLimits limits;
  Counters* counters = nullptr;
  size_t connections = 0;
  boost::asio::io_context* context = nullptr;
};

// One client's requests in turn, on the server's thread. It lives as long as it has an exchange, or
// a read or write under way.
class HttpConnection : public std::enable_shared_from_this<HttpConnection> {
 public:
  // `tls` is null for none.
  HttpConnection(Transport::Socket socket, std::shared_ptr<boost::asio::ssl::context> tls,
                 HttpSite& site);
  ~HttpConnection() { site_.SetConnections(site_.connections - 1); }

  void Start();

 private:
  class Exchange;
  using ErrorCode = boost::system::error_code;
  using Step = void (HttpConnection::*)(const ErrorCode&);
  struct Continuation;

  enum class Phase : uint8_t {
    kRequest,
    kResponding,  // A whole response is on its way.
    kStreaming,   // Or a WebSocket is open.
    kClosing,     // Once all is written.
    kLost,
  };

  struct Outgoing {
    std::string bytes;
    Task written;
  };

  Continuation Then(Step step);

  void ReadHeader(const ErrorCode& error);
  void OnHeader(const ErrorCode& error);
  void Refuse(const ErrorCode& error);
  void Read(size_t limit, Callback<absl::StatusOr<std::string>> done);
  void OnBody(const ErrorCode& error);
  void ReadMessage();
  void OnMessagePiece(const ErrorCode& error);
  void Deliver(absl::StatusOr<std::string> input);
  void Drain(const ErrorCode& error);

  void Respond(const HttpResponse& response);
  void Stream(HttpResponse start, std::string beat);
  void Upgrade(std::string beat);
  void OnUpgraded(const ErrorCode& error);
  void Write(std::string bytes, Task written);
  void End();
  void Send(std::string bytes, Task written = nullptr);
  void Flush();
  void OnSent(const ErrorCode& error);
  void OnAllSent();

  void SetTimer(Duration delay);
  void OnTimer();
  bool HasVanished();
  void OnPinged(const ErrorCode& /*error*/) { pinging_ = false; }
  void SayEnded();
  void Lose(const ErrorCode& /*error*/ = {});

  HttpSite& site_;
  size_t ordinal_;
  Transport stream_;
  boost::asio::steady_timer timer_;  // The deadline or, while streaming, the next beat.
  Phase phase_ = Phase::kRequest;
  Task on_end_;

  boost::beast::flat_buffer input_;
  std::optional<boost::beast::http::request_parser<boost::beast::http::string_body>> parser_;
  Callback<absl::StatusOr<std::string>> reader_;
  size_t read_limit_ = 0;
  bool draining_ = false;

  std::list<Outgoing> output_;
  bool sending_ = false;
  bool keep_alive_ = false;
  bool chunked_ = false;
  std::string beat_;

  std::unique_ptr<WebSocket> web_socket_;
  bool upgrading_ = false;
  std::string message_;
  bool pinging_ = false;
  int silent_beats_ = 0;
};

}  // namespace livegrid
