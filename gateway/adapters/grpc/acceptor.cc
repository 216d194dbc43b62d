#include "gateway/adapters/grpc/acceptor.h"

#include <absl/strings/str_replace.h>
#include <fcntl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <system_error>
#include <utility>

#include "common/wire/port_check.h"

namespace livegrid::gateway {
namespace {

constexpr size_t kMostSurplus = 64;
constexpr auto kSurplusTime = std::chrono::seconds(2);
constexpr auto kCountInterval = std::chrono::milliseconds(500);

void SetOption(int socket, int level, int name, int value) {
  setsockopt(socket, level, name, &value, sizeof value);
}

// Zero if it is not open.
ino_t InodeOf(int descriptor) {
  struct stat facts{};
  return fstat(descriptor, &facts) == 0 && S_ISSOCK(facts.st_mode) ? facts.st_ino : 0;
}

// Its host and its port.
std::pair<std::string, std::string> NameOf(const sockaddr_storage& address, socklen_t size) {
  std::array<char, NI_MAXHOST> host{};
  std::array<char, NI_MAXSERV> port{};
  getnameinfo(reinterpret_cast<const sockaddr*>(&address), size, host.data(), host.size(),
              port.data(), port.size(), NI_NUMERICHOST | NI_NUMERICSERV);
  return {host.data(), port.data()};
}

// "ipv6:%5B::1%5D:80" and "[::1]:80" alike become "::1:80".
std::string BarePeer(const std::string& name) {
  return absl::StrReplaceAll(name, {{"ipv4:", ""},
                                    {"ipv6:", ""},
                                    {"::ffff:", ""},
                                    {"%5B", ""},
                                    {"%5D", ""},
                                    {"[", ""},
                                    {"]", ""}});
}

// Not valid after an error, which is in errno. A port of 0 is replaced by the one that was picked.
Descriptor ListenOn(const addrinfo& place, uint16_t& port) {
  Descriptor listener(socket(place.ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (!listener.valid()) return listener;
  SetOption(listener.get(), SOL_SOCKET, SO_REUSEADDR, 1);
  if (place.ai_family == AF_INET6) SetOption(listener.get(), IPPROTO_IPV6, IPV6_V6ONLY, 0);

  sockaddr_storage address{};
  std::memcpy(&address, place.ai_addr, place.ai_addrlen);
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  in_port_t& field = place.ai_family == AF_INET6
                         ? reinterpret_cast<sockaddr_in6&>(address).sin6_port
                         : reinterpret_cast<sockaddr_in&>(address).sin_port;
  field = htons(port);
  socklen_t size = place.ai_addrlen;
  if (bind(listener.get(), generic, size) != 0 || listen(listener.get(), SOMAXCONN) != 0 ||
      getsockname(listener.get(), generic, &size) != 0) {
    return {};
  }
  port = ntohs(field);
  return listener;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Acceptor>> Acceptor::Bind(const Address& address,
                                                         ConnectionLimit limit,
                                                         Counters* counters) {
  LG_ASSIGN_OR_RETURN(const AddressList places, CheckCanListen(address));
  std::unique_ptr<Acceptor> acceptor(new Acceptor(limit, counters));
  acceptor->port_ = address.port;
  acceptor->stop_ = Descriptor(eventfd(0, EFD_CLOEXEC));
  for (const addrinfo* place = places.get(); place != nullptr; place = place->ai_next) {
    Descriptor listener = ListenOn(*place, acceptor->port_);
    if (listener.valid()) acceptor->listeners_.push_back(std::move(listener));
  }
  if (acceptor->stop_.valid() && !acceptor->listeners_.empty()) return acceptor;
  return FailedPrecondition("cannot listen on {}: {}", address.ToString(),
                            std::generic_category().message(errno));
}

void Acceptor::Start(HandOver hand_over) {
  hand_over_ = std::move(hand_over);
  thread_ = std::thread([this] { Run(); });
}

void Acceptor::Stop() {
  if (thread_.joinable()) {
    eventfd_write(stop_.get(), 1);
    thread_.join();
  }
  listeners_.clear();
}

void Acceptor::Run() {
  pthread_setname_np(pthread_self(), "accept");
  std::vector<pollfd> watched = {{stop_.get(), POLLIN}};
  for (const Descriptor& listener : listeners_) watched.push_back({listener.get(), POLLIN});
  while (watched.front().revents == 0) {
    const bool idle = open_.empty() && !has_surplus_;
    if (poll(watched.data(), watched.size(), idle ? -1 : kCountInterval.count()) < 0) continue;
    for (const pollfd& listener : std::span(watched).subspan(1)) {
      if (listener.revents != 0) Accept(listener.fd);
    }
    DismissSurplus();
    if (Clock::now() - counted_at_ >=
        std::max<Clock::duration>(kCountInterval, 500 * counting_took_)) {
      ForgetClosed();
    }
    if (counters_ != nullptr) counters_->Set(Counter::kConnections, open_.size());
  }
}

void Acceptor::Accept(int listener) {
  sockaddr_storage peer{};
  socklen_t size = sizeof peer;
  const int connection =
      accept4(listener, reinterpret_cast<sockaddr*>(&peer), &size, SOCK_CLOEXEC | SOCK_NONBLOCK);
  if (connection < 0) {
    // Trying again at once would spin.
    if (errno == EMFILE || errno == ENFILE) {
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
    }
    return;
  }
  SetOption(connection, IPPROTO_TCP, TCP_NODELAY, 1);
  open_.erase(connection);
  if (HasRoom()) {
    open_[connection] = InodeOf(connection);
    return hand_over_(listener, connection);
  }
  if (counters_ != nullptr) counters_->Add(Counter::kConnectionsRefused);
  {
    const std::lock_guard lock(mutex_);
    Descriptor own(surplus_.size() < kMostSurplus ? fcntl(connection, F_DUPFD_CLOEXEC, 0) : -1);
    if (!own.valid()) {
      close(connection);
      return;
    }
    const auto [host, port] = NameOf(peer, size);
    surplus_.push_back({BarePeer(host + ":" + port), std::move(own), Clock::now() + kSurplusTime});
    has_surplus_ = true;
  }
  hand_over_(listener, connection);
}

size_t Acceptor::Limit() const {
  return limit_.Beside(counters_ != nullptr ? counters_->Get(Counter::kHttpConnections) : 0);
}

// Counting takes a system call for each connection, so a flood must not set it off every time.
bool Acceptor::HasRoom() {
  if (open_.size() >= Limit() && Clock::now() - counted_at_ >= 10 * counting_took_) ForgetClosed();
  return open_.size() < Limit();
}

void Acceptor::ForgetClosed() {
  const Clock::time_point start = Clock::now();
  absl::erase_if(open_, [](const auto& entry) { return InodeOf(entry.first) != entry.second; });
  counted_at_ = Clock::now();
  // A bound, since the thread may have been off its core.
  counting_took_ =
      std::min<Clock::duration>(counted_at_ - start, open_.size() * std::chrono::microseconds(1));
}

void Acceptor::DismissSurplus() {
  const std::lock_guard lock(mutex_);
  for (; !surplus_.empty() && surplus_.front().until <= Clock::now(); surplus_.pop_front()) {
    shutdown(surplus_.front().socket.get(), SHUT_RDWR);
  }
  has_surplus_ = !surplus_.empty();
}

absl::Status Acceptor::Check(const std::function<std::string()>& peer) const {
  if (!has_surplus_) return absl::OkStatus();
  const std::string name = BarePeer(peer());
  const std::lock_guard lock(mutex_);
  if (std::ranges::count(surplus_, name, &Surplus::peer) == 0) return absl::OkStatus();
  return Unavailable("the server is at its limit of {} connections", Limit());
}

}  // namespace livegrid::gateway
