#include <mutex>
#include <optional>
#include <utility>

#include "common/wire/system/clock.h"
#include "common/wire/system/entropy.h"
#include "common/wire/zmq/fragments.h"
#include "common/wire/zmq/network.h"
#include "common/wire/zmq/socket.h"
#include "common/wire/zmq/zmq_bus.h"

namespace livegrid {
namespace bus {
namespace {

FragmentHeader NewSender(const BusUrl& url) {
  FragmentHeader sender{.sender = SenderId{Entropy()}};
  if (url.transport == BusUrl::Transport::kMulticast) {
    sender.host = ParseIpv4(url.host).value_or(Ipv4{});
    sender.group = ParseIpv4(url.group).value_or(Ipv4{});
  }
  return sender;
}

class Writer final : public ZmqBusWriter {
 public:
  Writer(BusUrl url, Counters& counters, LatestPtr<GridSecret> secret)
      : url_(std::move(url)), fragmenter_(NewSender(url_), counters) {
    if (url_.transport == BusUrl::Transport::kTcp) secret_ = std::move(secret);
  }

  absl::Status Open() {
    if (url_.encrypted && !secret_) return FailedPrecondition("it needs an --access file");
    LG_RETURN_IF_ERROR(BusUrl::Parse(url_.ToString()).status());
    numeric_ = url_;
    numeric_.encrypted = false;
    url_.encrypted = secret_ != nullptr;
    LG_ASSIGN_OR_RETURN(numeric_.host, Resolve(url_.host));
    LG_RETURN_IF_ERROR(Listen());
    if (url_.port == 0) {
      LG_ASSIGN_OR_RETURN(numeric_.port, socket_->BoundPort());
      url_.port = numeric_.port;
    }
    return absl::OkStatus();
  }

  const BusUrl& url() const override { return url_; }

  void Publish(Publication publication) override {
    const std::lock_guard lock(mutex_);
    // ZeroMQ frees a port a moment after it is closed. Gateways repair what is lost meanwhile.
    if (secret_ && (!socket_ || secret_->Get() != in_use_) && !Listen().ok()) return;
    fragmenter_.Cut(publication, clock_.Now(),
                    [this](const Fragment& fragment) { socket_->Send(fragment); });
  }

  bool Congested() const override { return false; }

 private:
  absl::Status Listen() {
    socket_.reset();
    if (secret_) in_use_ = secret_->Get();
    LG_ASSIGN_OR_RETURN(socket_, Socket::Publish(context_, numeric_, in_use_.get()));
    return absl::OkStatus();
  }

  BusUrl url_;
  BusUrl numeric_;
  LatestPtr<GridSecret> secret_;
  std::shared_ptr<const GridSecret> in_use_;
  Clock clock_;
  Context context_;
  std::mutex mutex_;
  std::optional<Socket> socket_;
  Fragmenter fragmenter_;
};

}  // namespace
}  // namespace bus

absl::StatusOr<std::unique_ptr<ZmqBusWriter>> ZmqBusWriter::Bind(const BusUrl& url,
                                                                 Counters& counters,
                                                                 LatestPtr<GridSecret> secret) {
  auto writer = std::make_unique<bus::Writer>(url, counters, std::move(secret));
  if (const absl::Status opened = writer->Open(); !opened.ok()) {
    return WithContext(fmt::format("cannot publish on {}", Excerpt(url.ToString())), opened);
  }
  return writer;
}

}  // namespace livegrid
