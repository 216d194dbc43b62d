#include "cli/bench/server_usage.h"

#include <netdb.h>
#include <sys/socket.h>

#include <array>
#include <charconv>
#include <ctime>
#include <memory>
#include <string_view>

#include "cli/process/system_error.h"
#include "common/wire/system/address.h"
#include "common/wire/system/descriptor.h"

namespace livegrid::cli::bench {
namespace {

absl::StatusOr<Descriptor> Dial(const std::string& http_address) {
  LG_ASSIGN_OR_RETURN(const Address address, Address::Parse(http_address));
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  const std::string port = std::to_string(address.port);
  if (const int error = getaddrinfo(address.host.c_str(), port.c_str(), &hints, &found)) {
    return Unavailable("cannot look up {}: {}", Excerpt(address.host), gai_strerror(error));
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(found, freeaddrinfo);
  absl::Status failure;
  for (const addrinfo* peer = found; peer != nullptr; peer = peer->ai_next) {
    Descriptor stream(socket(peer->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
    const timeval patience{.tv_sec = 10};
    for (const int option : {SO_SNDTIMEO, SO_RCVTIMEO}) {
      setsockopt(stream.get(), SOL_SOCKET, option, &patience, sizeof patience);
    }
    if (connect(stream.get(), peer->ai_addr, peer->ai_addrlen) == 0) return stream;
    failure = SystemError(fmt::format("cannot connect to {}", Excerpt(http_address)));
  }
  return failure;
}

absl::StatusOr<std::string> Fetch(const std::string& http_address, std::string_view path) {
  LG_ASSIGN_OR_RETURN(const Descriptor stream, Dial(http_address));
  const std::string request = fmt::format("GET {} HTTP/1.0\r\n\r\n", path);
  if (write(stream.get(), request.data(), request.size()) != std::ssize(request)) {
    return SystemError(fmt::format("cannot ask the server for {}", path));
  }
  std::string text;
  std::array<char, 4096> piece{};
  for (ssize_t size = 0; (size = read(stream.get(), piece.data(), piece.size())) != 0;) {
    if (size < 0) return SystemError(fmt::format("cannot read the server's {}", path));
    text.append(piece.data(), static_cast<size_t>(size));
  }
  return text;
}

// Zero if there is no such metric.
double Metric(std::string_view text, std::string_view name) {
  double value = 0;
  if (const size_t line = text.find(fmt::format("\n{} ", name)); line != std::string_view::npos) {
    text.remove_prefix(line + name.size() + 2);
    std::from_chars(text.data(), text.data() + text.size(), value);
  }
  return value;
}

}  // namespace

ServerUsage& ServerUsage::operator+=(const ServerUsage& other) {
  cpu_seconds += other.cpu_seconds;
  allocations += other.allocations;
  resident_bytes += other.resident_bytes;
  candidates += other.candidates;
  syncs += other.syncs;
  merged += other.merged;
  processor_changes += other.processor_changes;
  return *this;
}

absl::StatusOr<ServerUsage> ReadServerUsage(const std::string& http_address) {
  LG_ASSIGN_OR_RETURN(const std::string text, Fetch(http_address, "/metrics"));
  const ServerUsage usage{.cpu_seconds = Metric(text, "process_cpu_seconds_total"),
                          .allocations = Metric(text, "process_allocations_total"),
                          .resident_bytes = Metric(text, "process_resident_memory_bytes"),
                          .candidates = Metric(text, "livegrid_candidates_total"),
                          .syncs = Metric(text, "livegrid_journal_syncs_total"),
                          .merged = Metric(text, "livegrid_merged_total"),
                          .processor_changes = Metric(text, "livegrid_processor_changes_total")};
  if (usage.resident_bytes == 0) return DataLoss("these are not metrics: {}", Excerpt(text));
  return usage;
}

absl::Status CheckReady(const std::string& http_address) {
  constexpr std::string_view kBeforeBody = "\r\n\r\n";
  LG_ASSIGN_OR_RETURN(std::string text, Fetch(http_address, "/readyz"));
  if (const size_t end = text.find(kBeforeBody); end != std::string::npos) {
    text.erase(0, end + kBeforeBody.size());
  }
  return text == "ok\n" ? absl::OkStatus() : Unavailable("{}", text);
}

double OwnCpuSeconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

}  // namespace livegrid::cli::bench
