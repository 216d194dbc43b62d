#include "cli/process/child_process.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <array>
#include <chrono>
#include <csignal>
#include <filesystem>
#include <sstream>

#include "cli/process/system_error.h"

namespace livegrid::cli {
namespace {

constexpr size_t kLogTailBytes = 8192;
constexpr auto kStartLimit = std::chrono::seconds(120);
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
    const std::string_view text = *entry;
    if (!text.starts_with("LIVEGRID_") && !text.starts_with("ETCD_")) kept.emplace_back(text);
  }
  return kept;
}

// Runs between fork and exec, where only async-signal-safe calls are allowed.
[[noreturn]] void BecomeChild(pid_t parent, int log, char** arguments, char** environment) {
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

}  // namespace

absl::StatusOr<std::unique_ptr<ChildProcess>> ChildProcess::Start(
    std::string name, std::vector<std::string> arguments, LogReader reader) {
  std::vector<std::string> environment = EnvironmentWithoutFlags();
  std::vector<char*> argument_pointers = Pointers(arguments);
  std::vector<char*> environment_pointers = Pointers(environment);

  const std::string failed = "cannot start " + name;
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return SystemError(failed);
  Descriptor read_end(ends[0]);
  const Descriptor write_end(ends[1]);
  const pid_t parent = getpid();
  const pid_t pid = fork();
  if (pid < 0) return SystemError(failed);
  if (pid == 0) {
    BecomeChild(parent, write_end.get(), argument_pointers.data(), environment_pointers.data());
  }
  return std::unique_ptr<ChildProcess>(
      new ChildProcess(std::move(name), pid, std::move(read_end), std::move(reader)));
}

ChildProcess::ChildProcess(std::string name, pid_t pid, Descriptor log, LogReader reader)
    : name_(std::move(name)),
      pid_(pid),
      follower_([this, log = std::move(log), reader = std::move(reader)] {
        ReadLog(log, reader);
        Reap();
        if (reader) reader(name_, HowItEnded());
      }) {}

ChildProcess::~ChildProcess() {
  Kill();
  follower_.join();
}

void ChildProcess::ReadLog(const Descriptor& log, const LogReader& reader) {
  std::array<char, kLogTailBytes / 2> chunk{};
  std::string unread;
  for (ssize_t count = 0; (count = read(log.get(), chunk.data(), chunk.size())) != 0;) {
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) return;
    if (reader) unread.append(chunk.data(), count);
    for (size_t end = 0; (end = unread.find('\n')) != std::string::npos; unread.erase(0, end + 1)) {
      reader(name_, std::string_view(unread).substr(0, end));
    }
    const std::lock_guard lock(mutex_);
    log_tail_.append(chunk.data(), count);
    if (log_tail_.size() > kLogTailBytes) log_tail_.erase(0, log_tail_.size() - kLogTailBytes);
    changed_.notify_all();
  }
}

void ChildProcess::Reap() {
  siginfo_t ended{};
  while (waitid(P_PID, pid_, &ended, WEXITED | WNOWAIT) != 0 && errno == EINTR) {
  }
  const std::lock_guard lock(mutex_);
  waitpid(pid_, &wait_status_.emplace(), 0);
  changed_.notify_all();
}

std::string ChildProcess::HowItEnded() const {
  const int status = *wait_status_;
  return WIFSIGNALED(status) ? fmt::format("was ended by signal {}", WTERMSIG(status))
                             : fmt::format("exited with status {}", WEXITSTATUS(status));
}

absl::Status ChildProcess::Ending() const {
  return Internal("{} {}:\n{}", name_, HowItEnded(), log_tail_);
}

absl::StatusOr<std::string> ChildProcess::AwaitWordAfter(std::string_view marker) {
  std::string word;
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, kStartLimit, [&] {
    word = WordAfter(marker, log_tail_);
    return !word.empty() || wait_status_;
  });
  if (!word.empty()) return word;
  return FailedPrecondition("{} did not start:\n{}", name_, log_tail_);
}

absl::Status ChildProcess::CheckRunning() {
  const std::lock_guard lock(mutex_);
  return wait_status_ ? Ending() : absl::OkStatus();
}

absl::Status ChildProcess::Stop() {
  std::unique_lock lock(mutex_);
  if (!wait_status_) kill(pid_, SIGTERM);
  changed_.wait_for(lock, kStopLimit, [&] { return wait_status_.has_value(); });
  lock.unlock();
  Kill();
  return wait_status_ == 0 ? absl::OkStatus() : Ending();
}

void ChildProcess::Kill() {
  std::unique_lock lock(mutex_);
  if (!wait_status_) kill(pid_, SIGKILL);
  changed_.wait(lock, [&] { return wait_status_.has_value(); });
}

// Its real path gives a child its name in `top`; the link works even if the file was replaced.
std::string OwnProgram() {
  const std::filesystem::path link = "/proc/self/exe";
  std::error_code error;
  const std::filesystem::path path = std::filesystem::canonical(link, error);
  return error ? link : path;
}

std::optional<std::string> FindOnPath(std::string_view name) {
  const char* const path = secure_getenv("PATH");
  std::istringstream folders(path != nullptr ? path : "");
  for (std::string folder; std::getline(folders, folder, ':');) {
    std::filesystem::path file = std::filesystem::path(folder) / name;
    std::error_code error;
    if (std::filesystem::is_regular_file(file, error) && access(file.c_str(), X_OK) == 0) {
      return file;
    }
  }
  return std::nullopt;
}

}  // namespace livegrid::cli
