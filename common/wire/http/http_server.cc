#include "common/wire/http/http_server.h"

#include <absl/strings/match.h>
#include <pthread.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/steady_timer.hpp>
#include <chrono>
#include <thread>

#include "common/wire/http/connection.h"

namespace livegrid {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;
using ErrorCode = boost::system::error_code;

constexpr auto kAcceptRetry = std::chrono::milliseconds(100);

struct Certificates {
  // Null without TLS. Throws boost::system::system_error if there has never been a usable one.
  std::shared_ptr<asio::ssl::context> Context() {
    const std::shared_ptr<const TlsMaterial> latest = tls ? tls->Get() : nullptr;
    if (std::exchange(material, latest) == latest) return context;
    auto next = std::make_shared<asio::ssl::context>(asio::ssl::context::tls_server);
    SSL_CTX_set_min_proto_version(next->native_handle(), TLS1_2_VERSION);
    try {
      next->use_certificate_chain(asio::buffer(latest->cert));
      next->use_private_key(asio::buffer(latest->key), asio::ssl::context::pem);
      context = std::move(next);
    } catch (const boost::system::system_error&) {
      if (!context) throw;
    }
    return context;
  }

  LatestPtr<TlsMaterial> tls;
  std::shared_ptr<const TlsMaterial> material;  // The last that was seen.
  std::shared_ptr<asio::ssl::context> context;
};

class BeastServer final : public HttpServer {
 public:
  // Throws boost::system::system_error.
  BeastServer(Address address, HttpSite site, LatestPtr<TlsMaterial> tls)
      : address_(std::move(address)), site_(std::move(site)), certificates_{.tls = std::move(tls)} {
    site_.context = &context_;
    certificates_.Context();
    // This sets SO_REUSEADDR: a killed server's connections do not hold the port, a listener does.
    acceptor_ = tcp::acceptor(context_, Resolve());
    address_.port = acceptor_.local_endpoint().port();
    Accept();
    thread_ = std::thread([this] {
      pthread_setname_np(pthread_self(), "http");
      context_.run();
    });
  }
  ~BeastServer() override {
    context_.stop();
    thread_.join();
  }

  const Address& address() const override { return address_; }

 private:
  tcp::endpoint Resolve() {
    if (absl::EqualsIgnoreCase(address_.host, "localhost")) {
      return {asio::ip::address_v4::loopback(), address_.port};
    }
    return *tcp::resolver(context_)
                .resolve(address_.host, std::to_string(address_.port),
                         tcp::resolver::numeric_service)
                .begin();
  }

  void Accept() {
    acceptor_.async_accept([this](const ErrorCode& error, tcp::socket socket) {
      if (error) {
        // Out of descriptors, most likely, and trying again at once would spin.
        retry_.expires_after(kAcceptRetry);
        retry_.async_wait([this](const ErrorCode& /*cancelled*/) { Accept(); });
        return;
      }
      if (site_.connections < Limit()) {
        std::make_shared<HttpConnection>(std::move(socket), certificates_.Context(), site_)
            ->Start();
      } else if (!certificates_.tls) {
        TurnAway(socket);
      }
      Accept();
    });
  }

  size_t Limit() const {
    const Counters* counters = site_.counters;
    return site_.limits.connections.Beside(
        counters != nullptr ? counters->Get(Counter::kConnections) : 0);
  }

  // The answer fits the empty buffer of a new socket, so this does not block.
  void TurnAway(tcp::socket& socket) const {
    const std::string body = fmt::format("the server is at its limit of {} connections\n", Limit());
    const std::string answer = fmt::format(
        "HTTP/1.1 503 Service Unavailable\r\nConnection: close\r\nContent-Type: text/plain\r\n"
        "Content-Length: {}\r\n\r\n{}",
        body.size(), body);
    ErrorCode ignored;
    socket.write_some(asio::buffer(answer), ignored);
  }

  Address address_;
  HttpSite site_;  // Outlives the context, which destroys the connections.
  Certificates certificates_;
  asio::io_context context_{1};
  tcp::acceptor acceptor_{context_};
  asio::steady_timer retry_{context_};
  std::thread thread_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<HttpServer>> HttpServer::Start(const Address& address,
                                                              HttpHandler handler,
                                                              const HttpLimits& limits,
                                                              LatestPtr<TlsMaterial> tls,
                                                              Counters* counters) {
  try {
    return std::make_unique<BeastServer>(
        address, HttpSite{.handler = std::move(handler), .limits = limits, .counters = counters},
        std::move(tls));
  } catch (const boost::system::system_error& error) {
    return FailedPrecondition("cannot listen for HTTP on {}: {}", Excerpt(address.ToString()),
                              error.code().message());
  }
}

}  // namespace livegrid
