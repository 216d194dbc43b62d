#include "cli/process/signals.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "common/base/status.h"

namespace livegrid::cli {

void IgnoreWriteSignals() {
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
}

StopSignal::StopSignal() {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, SIGINT);
  sigaddset(&set, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &set, nullptr);
  signals_ = Descriptor(signalfd(-1, &set, SFD_CLOEXEC));
  raised_ = Descriptor(eventfd(0, EFD_CLOEXEC));
  Require(signals_.valid() && raised_.valid(), "no descriptors are left to wait for signals");
}

void StopSignal::Raise() const { eventfd_write(raised_.get(), 1); }

bool StopSignal::Poll(std::optional<Duration> timeout) const {
  // Neither descriptor is ever read, so each stays ready.
  std::array<pollfd, 2> fds = {
      {{.fd = signals_.get(), .events = POLLIN}, {.fd = raised_.get(), .events = POLLIN}}};
  const int64_t nanos = std::max<int64_t>(timeout.value_or(Duration()).count(), 0);
  const timespec limit{.tv_sec = nanos / std::nano::den, .tv_nsec = nanos % std::nano::den};
  while (true) {
    const int ready = ppoll(fds.data(), fds.size(), timeout ? &limit : nullptr, nullptr);
    if (ready >= 0 || errno != EINTR) return ready > 0;
  }
}

}  // namespace livegrid::cli
