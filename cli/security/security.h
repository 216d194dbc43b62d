#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cli/security/reloader.h"
#include "cli/security/security_flags.h"
#include "common/base/latest.h"
#include "common/wire/system/thread_loop.h"
#include "common/wire/tls/grid_secret.h"
#include "gateway/access/policy.h"

namespace livegrid::cli {

// What a server's security files hold, kept current by a thread of its own.
class Security {
 public:
  explicit Security(Counters& counters) : counters_(counters), reloader_(counters) {}

  // Called once.
  absl::Status Load(const SecurityFlags& flags, const TlsFiles& etcd = {});

  // Each is null unless its files were given.
  LatestPtr<gateway::AccessPolicy> policy() const { return policy_; }
  LatestPtr<GridSecret> grid_secret() const { return grid_secret_; }
  const LatestPtr<TlsMaterial>& clients() const { return clients_; }
  const LatestPtr<TlsMaterial>& cluster() const { return cluster_; }
  const LatestPtr<TlsMaterial>& etcd() const { return etcd_; }

 private:
  absl::Status LoadAccess(const std::string& path, FileSource read);
  absl::StatusOr<LatestPtr<TlsMaterial>> AddTls(const std::string& what, const TlsFiles& files);
  void NoteExpiry();
  void PollLater();

  Counters& counters_;
  Reloader reloader_;
  std::shared_ptr<Latest<gateway::AccessPolicy>> policy_;
  std::shared_ptr<Latest<GridSecret>> grid_secret_;
  LatestPtr<TlsMaterial> clients_;
  LatestPtr<TlsMaterial> cluster_;
  LatestPtr<TlsMaterial> etcd_;
  std::optional<ThreadLoop> loop_;
};

}  // namespace livegrid::cli
