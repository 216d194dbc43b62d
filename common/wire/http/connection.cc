#include "common/wire/http/connection.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <boost/asio/post.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/http/error.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/websocket/rfc6455.hpp>
#include <limits>
#include <string_view>
#include <utility>

#include "common/wire/http/tcp_state.h"

namespace livegrid {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;

constexpr size_t kDrainBytes = 4 * limits::kKiB;
constexpr auto kBeatInterval = std::chrono::seconds(2);
constexpr int kMostSilentBeats = 4;
constexpr unsigned kHttp10 = 10;
constexpr unsigned kNoContent = 204;

HttpRequest Describe(const WebSocket::Request& message) {
  const std::string_view target = message.target();
  const size_t mark = std::min(target.find('?'), target.size());
  HttpRequest request{.method = message.method_string(),
                      .path = std::string(target.substr(0, mark)),
                      .query = std::string(target.substr(std::min(mark + 1, target.size()))),
                      .wants_websocket = boost::beast::websocket::is_upgrade(message)};
  for (const auto& field : message) {
    request.headers.emplace_back(absl::AsciiStrToLower(std::string(field.name_string())),
                                 field.value());
  }
  return request;
}

// Without the empty line that ends it.
std::string HeaderOf(const HttpResponse& response, unsigned version, bool keep_alive) {
  std::string text = fmt::format(
      "HTTP/1.{} {} {}\r\nContent-Type: {}\r\nX-Content-Type-Options: nosniff\r\nConnection: "
      "{}\r\n",
      version == kHttp10 ? 0 : 1, response.status,
      std::string_view(http::obsolete_reason(static_cast<http::status>(response.status))),
      response.content_type, keep_alive ? "keep-alive" : "close");
  for (const auto& [name, value] : response.headers) text += fmt::format("{}: {}\r\n", name, value);
  return text;
}

}  // namespace

// Carries each call to the server's thread.
class HttpConnection::Exchange final : public HttpExchange {
 public:
  Exchange(std::shared_ptr<HttpConnection> connection, HttpRequest request)
      : executor_(connection->site_.context->get_executor()),
        connection_(std::move(connection)),
        request_(std::move(request)) {}
  ~Exchange() override {
    if (connection_) Post(std::move(connection_), &HttpConnection::End);
  }

  const HttpRequest& request() const override { return request_; }
  void WatchEnd(Task on_end) override {
    asio::post(executor_, [connection = connection_, on_end = std::move(on_end)]() mutable {
      if (connection->phase_ == Phase::kLost) return on_end();
      connection->on_end_ = std::move(on_end);
    });
  }
  void Read(size_t limit, Callback<absl::StatusOr<std::string>> done) override {
    Post(connection_, &HttpConnection::Read, limit, std::move(done));
  }
  // The connection goes on to its next request.
  void Respond(HttpResponse response) override {
    Post(std::move(connection_), &HttpConnection::Respond, std::move(response));
  }
  void Stream(HttpResponse start, std::string beat) override {
    Post(connection_, &HttpConnection::Stream, std::move(start), std::move(beat));
  }
  void Upgrade(std::string beat) override {
    Post(connection_, &HttpConnection::Upgrade, std::move(beat));
  }
  void Write(std::string bytes, Task written) override {
    Post(connection_, &HttpConnection::Write, std::move(bytes), std::move(written));
  }

 private:
  template <typename Method, typename... Args>
  void Post(std::shared_ptr<HttpConnection> connection, Method method, Args... args) {
    asio::post(executor_,
               [connection = std::move(connection), method, ... args = std::move(args)]() mutable {
                 if (connection->phase_ != Phase::kLost) {
                   ((*connection).*method)(std::move(args)...);
                 }
               });
  }

  asio::io_context::executor_type executor_;
  std::shared_ptr<HttpConnection> connection_;
  HttpRequest request_;
};

// One type of handler for all steps, so that each of Beast's operations is compiled once.
struct HttpConnection::Continuation {
  void operator()(const ErrorCode& error, size_t /*bytes*/ = 0) const {
    if (self->phase_ != Phase::kLost) ((*self).*step)(error);
  }

  std::shared_ptr<HttpConnection> self;
  Step step;
};

HttpConnection::Continuation HttpConnection::Then(Step step) {
  return {.self = shared_from_this(), .step = step};
}

HttpConnection::HttpConnection(Transport::Socket socket, std::shared_ptr<asio::ssl::context> tls,
                               HttpSite& site)
    : site_(site),
      ordinal_(site.SetConnections(site.connections + 1)),
      stream_(std::move(socket), std::move(tls)),
      timer_(stream_.get_executor()),
      input_(site.limits.header_bytes + kDrainBytes) {}

void HttpConnection::Start() {
  TuneForStreaming(stream_.socket().native_handle());
  if (stream_.secured() == nullptr) return ReadHeader({});
  SetTimer(site_.limits.timeout);
  stream_.secured()->async_handshake(asio::ssl::stream_base::server,
                                     Then(&HttpConnection::ReadHeader));
}

void HttpConnection::ReadHeader(const ErrorCode& error) {
  if (error) return Lose();
  phase_ = Phase::kRequest;
  parser_.emplace();
  parser_->header_limit(static_cast<uint32_t>(site_.limits.header_bytes));
  parser_->body_limit(std::numeric_limits<uint64_t>::max());  // Read has the real one.
  SetTimer(site_.limits.timeout);
  http::async_read_header(stream_, input_, *parser_, Then(&HttpConnection::OnHeader));
}

void HttpConnection::OnHeader(const ErrorCode& error) {
  if (error) return Refuse(error);
  timer_.expires_at(asio::steady_timer::time_point::max());
  HttpRequest request = Describe(parser_->get());
  request.connections = ordinal_;
  site_.handler(std::make_unique<Exchange>(shared_from_this(), std::move(request)));
}

void HttpConnection::Refuse(const ErrorCode& error) {
  const bool from_parser = error.category() == make_error_code(http::error::bad_method).category();
  if (!from_parser || error == http::error::end_of_stream) return Lose();
  reader_ = nullptr;
  SayEnded();
  if (error == http::error::header_limit || error == http::error::buffer_overflow) {
    return Respond({.status = 431,
                    .body = fmt::format("the header is over the limit of {} bytes\n",
                                        site_.limits.header_bytes),
                    .close = true});
  }
  Respond({.status = 400, .body = "malformed request: " + error.message() + "\n", .close = true});
}

void HttpConnection::Read(size_t limit, Callback<absl::StatusOr<std::string>> done) {
  read_limit_ = limit;
  reader_ = std::move(done);
  if (web_socket_) return ReadMessage();
  if (parser_->content_length().value_or(0) > limit) return OnBody(http::error::body_limit);
  if (!parser_->is_done() &&
      boost::beast::iequals(parser_->get()[http::field::expect], "100-continue")) {
    Send("HTTP/1.1 100 Continue\r\n\r\n");
  }
  parser_->body_limit(limit);
  SetTimer(site_.limits.timeout);
  http::async_read(stream_, input_, *parser_, Then(&HttpConnection::OnBody));
}

void HttpConnection::OnBody(const ErrorCode& error) {
  if (phase_ != Phase::kRequest) return Drain(error);
  if (error && error != http::error::body_limit) return Refuse(error);
  timer_.expires_at(asio::steady_timer::time_point::max());
  if (error) return Deliver(LimitExceeded("the body is over the limit of {} bytes", read_limit_));
  Deliver(std::move(parser_->get().body()));
}

void HttpConnection::ReadMessage() {
  if (!upgrading_) web_socket_->ReadSome(message_, Then(&HttpConnection::OnMessagePiece));
}

void HttpConnection::OnMessagePiece(const ErrorCode& error) {
  if (phase_ != Phase::kStreaming) return;
  if (error) return Lose();
  if (message_.size() > read_limit_) {
    return Deliver(LimitExceeded("a message is over the limit of {} bytes", read_limit_));
  }
  web_socket_->message_ended() ? Deliver(std::exchange(message_, {})) : ReadMessage();
}

void HttpConnection::Deliver(absl::StatusOr<std::string> input) {
  std::exchange(reader_, nullptr)(std::move(input));
}

// Reads until the peer closes. Closing with input unread resets the connection, which can destroy
// the answer on its way.
void HttpConnection::Drain(const ErrorCode& error) {
  if (error && output_.empty()) return Lose();
  draining_ = !error;
  if (error) return;
  input_.clear();
  stream_.socket().async_read_some(input_.prepare(kDrainBytes), Then(&HttpConnection::Drain));
}

void HttpConnection::Respond(const HttpResponse& response) {
  if (phase_ != Phase::kRequest) return;
  phase_ = Phase::kResponding;
  // A body that is still being read has the input, and OnBody drains it.
  draining_ = std::exchange(reader_, nullptr) != nullptr;
  keep_alive_ = !response.close && !draining_ && parser_->is_done() && parser_->keep_alive();
  std::string text = HeaderOf(response, parser_->get().version(), keep_alive_);
  if (response.status != kNoContent) {
    text += fmt::format("Content-Length: {}\r\n", response.body.size());
  }
  text += "\r\n";
  if (parser_->get().method() != http::verb::head) text += response.body;
  SetTimer(site_.limits.timeout);
  Send(std::move(text));
}

void HttpConnection::Stream(HttpResponse start, std::string beat) {
  phase_ = Phase::kStreaming;
  beat_ = std::move(beat);
  chunked_ = parser_->get().version() != kHttp10;
  Send(HeaderOf(start, parser_->get().version(), /*keep_alive=*/false) +
       (chunked_ ? "Transfer-Encoding: chunked\r\n\r\n" : "\r\n"));
  Write(std::move(start.body), nullptr);
  parser_.reset();
  SetTimer(kBeatInterval);
  Drain({});
}

void HttpConnection::Upgrade(std::string beat) {
  phase_ = Phase::kStreaming;
  beat_ = std::move(beat);
  upgrading_ = sending_ = true;
  SetTimer(kBeatInterval);
  web_socket_ = std::make_unique<WebSocket>(stream_);
  web_socket_->Accept(parser_->get(), Then(&HttpConnection::OnUpgraded));
}

void HttpConnection::OnUpgraded(const ErrorCode& error) {
  if (error) return Lose();
  upgrading_ = sending_ = false;
  parser_.reset();
  input_ = {};
  if (reader_) ReadMessage();
  Flush();
}

void HttpConnection::Write(std::string bytes, Task written) {
  // An empty chunk would end the body.
  if (chunked_ && !bytes.empty()) bytes = fmt::format("{:x}\r\n{}\r\n", bytes.size(), bytes);
  Send(std::move(bytes), std::move(written));
}

void HttpConnection::End() {
  on_end_ = nullptr;
  if (phase_ == Phase::kRequest) return Lose();
  if (phase_ != Phase::kStreaming) return;
  phase_ = Phase::kClosing;
  reader_ = nullptr;
  SetTimer(site_.limits.timeout);
  chunked_ ? Send("0\r\n\r\n") : Flush();
}

void HttpConnection::Send(std::string bytes, Task written) {
  output_.push_back({std::move(bytes), std::move(written)});
  Flush();
}

void HttpConnection::Flush() {
  if (sending_) return;
  if (output_.empty()) return OnAllSent();
  sending_ = true;
  const std::string& bytes = output_.front().bytes;
  if (web_socket_) return web_socket_->Write(bytes, Then(&HttpConnection::OnSent));
  asio::async_write(stream_, asio::buffer(bytes), Then(&HttpConnection::OnSent));
}

void HttpConnection::OnSent(const ErrorCode& error) {
  if (error) return Lose();
  sending_ = false;
  if (Task& written = output_.front().written) written();
  output_.pop_front();
  Flush();
}

void HttpConnection::OnAllSent() {
  if (phase_ == Phase::kRequest || phase_ == Phase::kStreaming) return;
  SayEnded();
  if (phase_ == Phase::kResponding && keep_alive_) return ReadHeader({});
  if (web_socket_) return web_socket_->Close(Then(&HttpConnection::Lose));
  ErrorCode error;
  error = stream_.socket().shutdown(Transport::Socket::shutdown_send, error);
  if (!draining_) Drain(error);
}

void HttpConnection::SetTimer(Duration delay) {
  timer_.expires_after(delay);
  timer_.async_wait([weak = weak_from_this()](const ErrorCode& cancelled) {
    // A wait that had just run out cannot be cancelled.
    const std::shared_ptr<HttpConnection> self = weak.lock();
    if (!cancelled && self && self->timer_.expiry() <= std::chrono::steady_clock::now()) {
      self->OnTimer();
    }
  });
}

void HttpConnection::OnTimer() {
  if (phase_ != Phase::kStreaming || HasVanished()) return Lose();
  SetTimer(kBeatInterval);
  if (sending_) return;
  if (web_socket_ && !std::exchange(pinging_, true)) {
    web_socket_->Ping(Then(&HttpConnection::OnPinged));
  }
  Write(beat_, nullptr);
}

// Behind a proxy TCP shows nothing, but a WebSocket's pings go unanswered. That means little while
// the answers are not being read, or the pings wait behind other bytes.
bool HttpConnection::HasVanished() {
  const TcpState tcp = TcpState::Of(stream_.socket().native_handle());
  const bool silent = web_socket_ && reader_ && !tcp.backlog && web_socket_->TakeSilence();
  silent_beats_ = silent ? silent_beats_ + 1 : 0;
  return tcp.vanished || silent_beats_ > kMostSilentBeats;
}

void HttpConnection::SayEnded() {
  if (on_end_) std::exchange(on_end_, nullptr)();
}

void HttpConnection::Lose(const ErrorCode& /*error*/) {
  phase_ = Phase::kLost;
  stream_.Close();
  reader_ = nullptr;
  SayEnded();
}

}  // namespace livegrid
