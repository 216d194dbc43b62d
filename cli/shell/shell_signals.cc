#include "cli/shell/shell_signals.h"

#include <sys/signalfd.h>

#include <csignal>

#include "common/base/status.h"

namespace livegrid::cli {

ShellSignals::ShellSignals() {
  sigset_t set;
  sigemptyset(&set);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGWINCH, SIGCONT}) sigaddset(&set, signal);
  pthread_sigmask(SIG_BLOCK, &set, nullptr);
  fd_ = Descriptor(signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK));
  Require(fd_.valid(), "no descriptors are left to wait for signals");
}

void ShellSignals::Look() {
  for (signalfd_siginfo signal{}; read(fd_.get(), &signal, sizeof signal) > 0;) {
    interrupted_ |= signal.ssi_signo == SIGINT;
    ending_ |= signal.ssi_signo == SIGTERM || signal.ssi_signo == SIGHUP;
    resized_ |= signal.ssi_signo == SIGWINCH;
    continued_ |= signal.ssi_signo == SIGCONT;
  }
}

}  // namespace livegrid::cli
