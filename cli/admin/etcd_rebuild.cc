#include "cli/admin/etcd_rebuild.h"

#include <chrono>
#include <memory>
#include <optional>
#include <utility>

#include "cli/output/terminal_text.h"
#include "common/wire/grpc_loop.h"
#include "common/wire/system/entropy.h"
#include "gateway/admin/recovery.h"
#include "lvc-node/adapters/data_directory.h"

namespace livegrid::cli {
namespace {

using node::DataDirectory;

constexpr std::chrono::seconds kEtcdPatience{10};

absl::StatusOr<ClusterMap> LoadSavedMap(const DataDirectory& directory) {
  LG_ASSIGN_OR_RETURN(const std::optional<Buffer> bytes, directory.LoadMap());
  if (!bytes) {
    return FailedPrecondition("this node has never joined a grid; use another's directory");
  }
  return ClusterMap::Decode(*bytes);
}

// Blocking calls to etcd, on the caller's thread.
class BlockingEtcd {
 public:
  explicit BlockingEtcd(EtcdOptions options) {
    options.on_health = [this](const absl::Status& health) {
      loop_.Post([this, health] { health_ = health; });
    };
    etcd_ = EtcdCoordinator::Connect(std::move(options));
    watch_ = etcd_->Watch(loop_, [this](ClusterMapPtr map) { map_ = std::move(map); });
  }

  absl::StatusOr<ClusterMapPtr> Read() {
    bool late = false;
    Trigger give_up(loop_, [&] { late = true; });
    give_up.PullAt(loop_.Now() + kEtcdPatience);
    loop_.RunUntil([&] { return late || map_ != nullptr; });
    if (map_ != nullptr) return map_;
    return Unavailable("cannot read etcd after {} s: {}", kEtcdPatience.count(),
                       health_.ok() ? "it does not answer" : Message(health_));
  }

  absl::Status Replace(MapVersion current, ClusterMap map) {
    std::optional<absl::Status> answer;
    etcd_->Replace(current, std::move(map), loop_,
                   [&](absl::Status status) { answer = std::move(status); });
    loop_.RunUntil([&] { return answer.has_value(); });
    return *answer;
  }

 private:
  GrpcLoop loop_;
  absl::Status health_;
  ClusterMapPtr map_;
  std::unique_ptr<EtcdCoordinator> etcd_;
  std::unique_ptr<Coordinator::Handle> watch_;
};

std::vector<std::string> DescribeRebuilt(const ClusterMap& map) {
  return {fmt::format("rebuilt grid {:016x} in etcd from version {} of its map: {}, {}, {}",
                      Raw(map.grid), Raw(*map.rebuilt_from), Counted(map.nodes.size(), "node"),
                      Counted(map.partitions.size(), "partition"),
                      Counted(map.catalogue.tables.size(), "table")),
          fmt::format("history {:016x} begins, and every subscriber is reset", Raw(map.history)),
          "run this with every other node's directory too, which is refused unless its map is "
          "later; then start the nodes"};
}

}  // namespace

absl::StatusOr<std::vector<std::string>> RebuildEtcd(EtcdOptions options,
                                                     const std::filesystem::path& data_dir) {
  // Its lock keeps the node from starting meanwhile.
  LG_ASSIGN_OR_RETURN(const DataDirectory directory,
                      DataDirectory::Open(data_dir, DataDirectory::Use::kRecovery));
  const absl::StatusOr<ClusterMap> saved = LoadSavedMap(directory);
  if (!saved.ok()) return WithContext(Excerpt(data_dir.string()), saved.status());

  BlockingEtcd etcd(std::move(options));
  while (true) {
    LG_ASSIGN_OR_RETURN(const ClusterMapPtr found, etcd.Read());
    LG_ASSIGN_OR_RETURN(const ClusterMap map,
                        gateway::RebuildMap(*saved, *found, HistoryId{Entropy()}));
    absl::Status stored = etcd.Replace(found->version, map);
    if (stored.ok()) return DescribeRebuilt(map);
    if (absl::IsUnavailable(stored)) {
      return WithContext("etcd may or may not have been rebuilt; run this again", stored);
    }
    if (!absl::IsAborted(stored)) return stored;
  }
}

}  // namespace livegrid::cli
