#include "cli/process/child_server.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <array>
#include <chrono>
#include <csignal>

#include "cli/process/system_error.h"

namespace livegrid::cli {
namespace {

constexpr size_t kLogTailBytes = 8192;
constexpr auto kSilenceLimit = std::chrono::milliseconds(120'000);
constexpr auto kStopLimit = std::chrono::seconds(60);

std::vector<char*> Pointers(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<std::string> EnvironmentWithoutFlags() {
  std::vector<std::string> kept;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!std::string_view(*entry).starts_with("LIVEGRID_")) kept.emplace_back(*entry);
  }
  return kept;
}

// Its real path gives the child its name in `top`; the link works even if the file was replaced.
std::string OwnProgram() {
  const std::filesystem::path link = "/proc/self/exe";
  std::error_code error;
  const std::filesystem::path path = std::filesystem::canonical(link, error);
  return error ? link : path;
}

// Runs between fork and exec, where only async-signal-safe calls are allowed.
[[noreturn]] void BecomeServer(pid_t parent, int log, char** arguments, char** environment) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(1);
  setpgid(0, 0);
  sigset_t none;
  sigemptyset(&none);
  pthread_sigmask(SIG_SETMASK, &none, nullptr);
  dup2(log, STDOUT_FILENO);
  dup2(log, STDERR_FILENO);
  execve(arguments[0], arguments, environment);
  _exit(127);
}

// The word after `marker`, once its end has arrived.
std::string WordAfter(std::string_view marker, std::string_view log) {
  const size_t found = log.find(marker);
  if (found == std::string_view::npos) return "";
  log.remove_prefix(found + marker.size());
  const size_t end = log.find_first_of(" ,;/\n");
  return std::string(end == std::string_view::npos ? "" : log.substr(0, end));
}

int Reap(pid_t pid) {
  const auto deadline = std::chrono::steady_clock::now() + kStopLimit;
  int status = 0;
  while (waitpid(pid, &status, WNOHANG) == 0) {
    if (std::chrono::steady_clock::now() > deadline) kill(pid, SIGKILL);
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  return status;
}

}  // namespace

absl::StatusOr<std::unique_ptr<ChildServer>> ChildServer::Start(
    const std::filesystem::path& data_dir, const std::vector<std::string>& extra_flags) {
  std::vector<std::string> arguments = {OwnProgram(), "serve",       "--data-dir", data_dir,
                                        "--listen",   "127.0.0.1:0", "--http",     "127.0.0.1:0"};
  arguments.insert(arguments.end(), extra_flags.begin(), extra_flags.end());
  std::vector<std::string> environment = EnvironmentWithoutFlags();
  std::vector<char*> argument_pointers = Pointers(arguments);
  std::vector<char*> environment_pointers = Pointers(environment);

  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return SystemError("cannot start a server");
  Descriptor read_end(ends[0]);
  Descriptor write_end(ends[1]);
  const pid_t parent = getpid();
  const pid_t pid = fork();
  if (pid < 0) return SystemError("cannot start a server");
  if (pid == 0) {
    BecomeServer(parent, write_end.get(), argument_pointers.data(), environment_pointers.data());
  }
  write_end = Descriptor();

  std::unique_ptr<ChildServer> server(new ChildServer(pid, std::move(read_end)));
  LG_RETURN_IF_ERROR(server->AwaitAddresses());
  server->drain_ = std::thread([self = server.get()] {
    while (self->ReadLog()) {
    }
  });
  return server;
}

absl::Status ChildServer::Stop() {
  if (std::exchange(stopped_, true)) return absl::OkStatus();
  kill(pid_, SIGTERM);
  const int status = Reap(pid_);
  if (drain_.joinable()) drain_.join();
  if (WIFSIGNALED(status)) {
    return Internal("the server was ended by signal {}:\n{}", WTERMSIG(status), log_tail_);
  }
  if (WEXITSTATUS(status) != 0) {
    return Internal("the server exited with status {}:\n{}", WEXITSTATUS(status), log_tail_);
  }
  return absl::OkStatus();
}

absl::Status ChildServer::AwaitAddresses() {
  while (address_.empty()) {
    pollfd readable{.fd = log_.get(), .events = POLLIN};
    if (poll(&readable, 1, kSilenceLimit.count()) == 0 || !ReadLog()) {
      return FailedPrecondition("the server did not start:\n{}", log_tail_);
    }
    if (http_address_.empty()) http_address_ = WordAfter("monitoring on http://", log_tail_);
    address_ = WordAfter("listening on ", log_tail_);
  }
  return absl::OkStatus();
}

bool ChildServer::ReadLog() {
  std::array<char, kLogTailBytes / 2> chunk{};
  const ssize_t count = read(log_.get(), chunk.data(), chunk.size());
  if (count <= 0) return count < 0 && errno == EINTR;
  log_tail_.append(chunk.data(), count);
  if (log_tail_.size() > kLogTailBytes) log_tail_.erase(0, log_tail_.size() - kLogTailBytes);
  return true;
}

}  // namespace livegrid::cli
