#include <arpa/inet.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <map>
#include <string>

#include "common/wire/http/http_server.h"
#include "common/wire/http/monitoring.h"
#include "tests/support/status_matchers.h"

namespace livegrid::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::EndsWith;
using testing::HasSubstr;
using testing::StartsWith;

class Client {
 public:
  explicit Client(const HttpServer& server) : socket_(socket(AF_INET, SOCK_STREAM, 0)) {
    const sockaddr_in peer{.sin_family = AF_INET,
                           .sin_port = htons(server.address().port),
                           .sin_addr = {htonl(INADDR_LOOPBACK)}};
    const timeval patience{.tv_sec = 20};
    setsockopt(socket_, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    EXPECT_EQ(connect(socket_, reinterpret_cast<const sockaddr*>(&peer), sizeof peer), 0);
  }
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  ~Client() { close(socket_); }

  // Sends `request` and returns all that arrives until the server closes the connection.
  std::string Exchange(std::string_view request) const {
    if (!request.empty()) send(socket_, request.data(), request.size(), MSG_NOSIGNAL);
    std::string answer;
    for (std::array<char, 4096> bytes{};;) {
      const ssize_t count = recv(socket_, bytes.data(), bytes.size(), 0);
      EXPECT_GE(count, 0) << "the server did not close the connection";
      if (count <= 0) return answer;
      answer.append(bytes.data(), static_cast<size_t>(count));
    }
  }

 private:
  int socket_;
};

// It takes bodies of up to ten bytes.
void Echo(std::unique_ptr<HttpExchange> owned) {
  HttpExchange& exchange = *owned;
  exchange.Read(10, [owned = std::move(owned)](const absl::StatusOr<std::string>& body) {
    if (!body.ok()) {
      return owned->Respond({.status = 413, .body = std::string(Message(body.status()))});
    }
    const HttpRequest& request = owned->request();
    owned->Respond(
        {.body = fmt::format("<{}|{}|{}|{}>", request.method, request.path, request.query, *body)});
  });
}

std::unique_ptr<HttpServer> Start(HttpHandler handler, const HttpLimits& limits = {}) {
  return Unwrap(HttpServer::Start({"127.0.0.1", 0}, std::move(handler), limits));
}

std::string Ask(const HttpServer& server, std::string_view line) {
  return Client(server).Exchange(fmt::format("{} HTTP/1.1\r\nConnection: close\r\n\r\n", line));
}

TEST(HttpServerTest, AnswersPipelinedRequestsInOrderOnOneConnection) {
  const auto server = Start(Echo);
  EXPECT_THAT(Client(*server).Exchange("POST /a?x=1 HTTP/1.1\r\nContent-Length: 2\r\n\r\nhi"
                                       "PUT /b HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n"
                                       "1\r\ny\r\n1\r\no\r\n0\r\n\r\n"
                                       "GET /c HTTP/1.0\r\n\r\n"),
              AllOf(StartsWith("HTTP/1.1 200 OK"), HasSubstr("<POST|/a|x=1|hi>HTTP/1.1 200 OK"),
                    HasSubstr("<PUT|/b||yo>HTTP/1.0 200 OK"), EndsWith("<GET|/c||>")));
  EXPECT_THAT(Ask(*server, "HEAD /"), EndsWith("Content-Length: 10\r\n\r\n"));
}

TEST(HttpServerTest, RefusesBadRequestsWithTheCauseAndGoesOn) {
  const auto server = Start(Echo, {.header_bytes = 200});
  const std::string large(20'000, 'x');
  const std::map<std::string, std::string> cases = {
      {"\x16\x03\x01 not HTTP\r\n\r\n", "400 .*malformed request"},
      {"GET /" + large + " HTTP/1.1\r\n\r\n", "431 .*limit of 200 bytes"},
      {"POST / HTTP/1.1\r\nContent-Length: 11\r\n\r\nhello world", "413 .*limit of 10 bytes"},
      {"POST / HTTP/1.1\r\nContent-Length: 20000\r\n\r\n" + large, "413 .*limit of 10 bytes"},
      {"POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\nb\r\nhello world\r\n", "413 "},
  };
  for (const auto& [request, answer] : cases) {
    EXPECT_THAT(Client(*server).Exchange(request), ContainsRegex("^HTTP/1.1 " + answer));
  }
  EXPECT_THAT(Ask(*server, "GET /"), StartsWith("HTTP/1.1 200"));
}

TEST(HttpServerTest, DoesNotTakeAnUnreadBodyForTheNextRequest) {
  const auto server =
      Start([](std::unique_ptr<HttpExchange> exchange) { exchange->Respond({.body = "one"}); });
  const std::string answer = Client(*server).Exchange(
      "POST / HTTP/1.1\r\nContent-Length: 18\r\n\r\nGET / HTTP/1.1\r\n\r\n");
  EXPECT_THAT(answer, AllOf(HasSubstr("Connection: close"), EndsWith("\r\n\r\none")));
  EXPECT_EQ(answer.rfind("HTTP/1.1"), 0);
}

TEST(HttpServerTest, StreamsInChunksUntilTheExchangeIsDestroyed) {
  const auto server = Start([](std::unique_ptr<HttpExchange> exchange) {
    exchange->Stream({.body = "first"}, "beat");
    exchange->Write("", nullptr);
    exchange->Write("seventeen letters", nullptr);
  });
  EXPECT_THAT(Ask(*server, "GET /"),
              EndsWith("chunked\r\n\r\n5\r\nfirst\r\n11\r\nseventeen letters\r\n0\r\n\r\n"));
  EXPECT_THAT(Client(*server).Exchange("GET / HTTP/1.0\r\n\r\n"),
              EndsWith("\r\n\r\nfirstseventeen letters"));
}

TEST(HttpServerTest, ClosesAConnectionThatFallsSilentAndFreesItsPlace) {
  const auto server = Start(Echo, {.connections = {1}, .timeout = std::chrono::milliseconds(50)});
  const Client silent(*server);
  EXPECT_EQ(silent.Exchange(""), "");
  EXPECT_EQ(Client(*server).Exchange(""), "");
}

TEST(HttpServerTest, TurnsAwayConnectionsOverTheLimit) {
  const auto server = Start(Echo, {.connections = {1}});
  const Client first(*server);
  EXPECT_THAT(Client(*server).Exchange(""),
              AllOf(StartsWith("HTTP/1.1 503"), HasSubstr("limit of 1 connections")));
  EXPECT_THAT(first.Exchange("GET / HTTP/1.0\r\n\r\n"), StartsWith("HTTP/1.0 200"));
}

TEST(HttpServerTest, APortIsTakenByAListenerButNotByItsOldConnections) {
  auto server = Start(Echo);
  const Address address = server->address();
  EXPECT_THAT(ErrorOf(HttpServer::Start(address, Echo)),
              HasSubstr(address.ToString() + ": Address already in use"));
  const Client lingering(*server);
  EXPECT_THAT(Ask(*server, "GET /"), StartsWith("HTTP/1.1 200"));
  server.reset();
  server = Unwrap(HttpServer::Start({"localhost", address.port}, Echo));
  EXPECT_THAT(Ask(*server, "GET /"), StartsWith("HTTP/1.1 200"));
}

TEST(MonitoringTest, ServesHealthReadinessAndMetrics) {
  Counters counters;
  counters.Add(Counter::kChanges, 42);
  std::atomic<bool> alive = true;
  std::atomic<bool> ready = false;
  const HttpRoutes routes = MonitoringRoutes(
      counters,
      {.alive = [&] { return alive ? absl::OkStatus() : Unavailable("it hangs"); },
       .ready = [&] { return ready ? absl::OkStatus() : Unavailable("still recovering"); }});
  const auto server = Start([&](std::unique_ptr<HttpExchange> exchange) {
    exchange->Respond(routes(exchange->request()));
  });

  EXPECT_THAT(Ask(*server, "GET /healthz?probe=1"), StartsWith("HTTP/1.1 200"));
  EXPECT_THAT(Ask(*server, "GET /readyz"),
              AllOf(StartsWith("HTTP/1.1 503"), HasSubstr("still recovering")));
  ready = true;
  alive = false;
  EXPECT_THAT(Ask(*server, "GET /healthz"),
              AllOf(StartsWith("HTTP/1.1 503"), HasSubstr("it hangs")));
  EXPECT_THAT(Ask(*server, "HEAD /readyz"), StartsWith("HTTP/1.1 200"));
  EXPECT_THAT(Ask(*server, "GET /metrics"),
              AllOf(HasSubstr("# TYPE livegrid_changes_total counter\nlivegrid_changes_total 42\n"),
                    HasSubstr("# TYPE livegrid_sessions gauge\nlivegrid_sessions 0\n"),
                    ContainsRegex("\nprocess_cpu_seconds_total [0-9]"),
                    ContainsRegex("\nprocess_resident_memory_bytes [1-9][0-9]{5}")));
  EXPECT_THAT(Ask(*server, "GET /other"), StartsWith("HTTP/1.1 404"));
  EXPECT_THAT(Ask(*server, "POST /metrics"),
              AllOf(StartsWith("HTTP/1.1 405"), HasSubstr("Allow: GET, HEAD")));
}

}  // namespace
}  // namespace livegrid::test
