#include "cli/bench/tenants.h"

#include <chrono>
#include <utility>

#include "common/wire/system/entropy.h"
#include "gateway/access/adapters/access_file.h"
#include "lvc-node/adapters/file.h"

namespace livegrid::cli::bench {

absl::StatusOr<std::string> WriteAccessFile(const std::filesystem::path& directory) {
  LG_RETURN_IF_ERROR(
      node::ReplaceFile(directory / "jwt.key",
                        fmt::format("{:016x}{:016x}{:016x}", Entropy(), Entropy(), Entropy())));
  const std::filesystem::path path = directory / "access.yaml";
  LG_RETURN_IF_ERROR(node::ReplaceFile(path, fmt::format(R"(jwt: {{secret_file: jwt.key}}
roles:
  admin: {{admin: true}}
  reader: {{read: {{orders: true}}, limits: {{memory: 4MiB}}}}
  metered: {{read: {{orders: true}}, limits: {{cpu: {}, memory: 64MiB}}}}
)",
                                                         kMeteredCpu)));
  return path.string();
}

absl::StatusOr<std::string> MakeToken(const std::string& access_file, std::string subject,
                                      std::string role) {
  LG_ASSIGN_OR_RETURN(const gateway::AccessFile file, gateway::LoadAccessFile(access_file));
  const Time now = std::chrono::system_clock::now();
  return gateway::SignJwt(file.jwt,
                          {.subject = std::move(subject),
                           .expires = now + std::chrono::hours(24),
                           .roles = {std::move(role)}},
                          now);
}

}  // namespace livegrid::cli::bench
