#include "tests/common/wire/etcd/etcd_cluster.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <thread>
#include <utility>

namespace livegrid::test {
namespace {

// A socket that is bound and does not listen refuses connections, and lets etcd bind beside it.
Address ReservePort(std::vector<int>& sockets) {
  const int fd = sockets.emplace_back(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const int on = 1;
  setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  Require(bind(fd, generic, size) == 0 && getsockname(fd, generic, &size) == 0, "no free port");
  return {"127.0.0.1", ntohs(address.sin_port)};
}

std::string Url(const Address& address) { return "http://" + address.ToString(); }

// With no environment, since both programs take settings from it.
pid_t Spawn(std::vector<std::string> command, const std::string& input, const std::string& output) {
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (std::string& word : command) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  const pid_t process = fork();
  Require(process >= 0, "cannot fork");
  if (process > 0) return process;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const int from = open(input.c_str(), O_RDONLY);
  const int to = open(output.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0600);
  if (from < 0 || to < 0) _exit(126);
  dup2(from, STDIN_FILENO);
  dup2(to, STDOUT_FILENO);
  dup2(STDOUT_FILENO, STDERR_FILENO);
  execvpe(arguments.front(), arguments.data(), &arguments.back());
  _exit(127);
}

std::string Contents(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

}  // namespace

EtcdCluster::EtcdCluster(size_t members) {
  for (size_t i = 0; i < members; ++i) {
    members_.push_back({ReservePort(reservations_), ReservePort(reservations_)});
  }
}

EtcdCluster::~EtcdCluster() {
  for (size_t i = 0; i < members_.size(); ++i) Kill(i);
  for (const int fd : reservations_) close(fd);
}

std::vector<Address> EtcdCluster::endpoints() const {
  std::vector<Address> endpoints;
  endpoints.reserve(members_.size());
  for (const Member& member : members_) endpoints.push_back(member.client);
  return endpoints;
}

std::filesystem::path EtcdCluster::DataOf(size_t member) const {
  return directory_.path() / std::to_string(member);
}

void EtcdCluster::Start(const std::vector<std::string>& flags) {
  std::string peers;
  for (size_t i = 0; i < members_.size(); ++i) {
    peers += fmt::format("{}m{}={}", i == 0 ? "" : ",", i, Url(members_[i].peer));
  }
  const auto log_of = [&](size_t member) { return DataOf(member).string() + ".log"; };
  std::vector<size_t> started;
  for (size_t i = 0; i < members_.size(); ++i) {
    Member& member = members_[i];
    if (member.process != 0) continue;
    std::vector<std::string> command = {"etcd",
                                        fmt::format("--name=m{}", i),
                                        "--data-dir=" + DataOf(i).string(),
                                        "--listen-client-urls=" + Url(member.client),
                                        "--advertise-client-urls=" + Url(member.client),
                                        "--listen-peer-urls=" + Url(member.peer),
                                        "--initial-advertise-peer-urls=" + Url(member.peer),
                                        "--initial-cluster=" + peers};
    if (members_.size() == 1) {  // It elects itself sooner.
      command.insert(command.end(), {"--heartbeat-interval=20", "--election-timeout=100"});
    }
    command.insert(command.end(), flags.begin(), flags.end());
    std::filesystem::remove(log_of(i));
    member.process = Spawn(std::move(command), "/dev/null", log_of(i));
    started.push_back(i);
  }
  for (const size_t i : started) {
    while (Contents(log_of(i)).find("ready to serve client requests") == std::string::npos) {
      if (waitpid(members_[i].process, nullptr, WNOHANG) != 0) {
        members_[i].process = 0;
        throw std::runtime_error("etcd did not start; is it installed?\n" + Contents(log_of(i)));
      }
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
  }
}

void EtcdCluster::Signal(size_t member, int signal) {
  const pid_t process = members_[member].process;
  if (process == 0) return;
  kill(process, signal);
  // Its threads stop a little later, and until then one may still answer.
  siginfo_t state{};
  if (signal == SIGSTOP) waitid(P_PID, process, &state, WSTOPPED | WEXITED | WNOWAIT);
}

void EtcdCluster::Kill(size_t member) {
  Signal(member, SIGKILL);
  if (const pid_t process = std::exchange(members_[member].process, 0)) {
    waitpid(process, nullptr, 0);
  }
}

size_t EtcdCluster::Leader() {
  for (size_t i = 0;; i = (i + 1) % members_.size()) {
    if (Control({"endpoint", "status"}, i).find(", true, ") != std::string::npos) return i;
  }
}

std::string EtcdCluster::Control(std::vector<std::string> arguments, size_t member,
                                 const std::string& input) {
  const std::string input_file = directory_.path() / "input";
  const std::string output_file = directory_.path() / "output";
  std::ofstream(input_file) << input;
  arguments.insert(arguments.begin(), {"etcdctl", "--dial-timeout=30s", "--command-timeout=30s",
                                       "--endpoints=" + members_[member].client.ToString()});
  int status = 0;
  waitpid(Spawn(std::move(arguments), input_file, output_file), &status, 0);
  std::string output = Contents(output_file);
  if (status != 0) throw std::runtime_error("etcdctl failed: " + output);
  if (output.ends_with('\n')) output.pop_back();
  return output;
}

}  // namespace livegrid::test
