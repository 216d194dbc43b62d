#include "tests/simulation/cluster/world/node_process.h"

#include <optional>
#include <utility>

#include "common/link/node_server.h"
#include "common/link/remote_nodes.h"
#include "lvc-node/node.h"
#include "lvc-node/placement/joiner.h"
#include "tests/simulation/cluster/world/forged_peers.h"

namespace livegrid::test {

struct NodeProcess::Parts {
  std::unique_ptr<Coordinator> coordinator;
  std::unique_ptr<Bus> bus;
  std::unique_ptr<Dialer> dialer;
  std::optional<node::Joiner> joiner;
  std::optional<node::JournalWriter> journal_writer;
  std::optional<RemoteNodes> remote_nodes;
  std::unique_ptr<PeerDirectory> peers;
  std::optional<node::Clustering> clustering;
  std::unique_ptr<node::Node> node;
  std::optional<NodeServer> server;
};

NodeProcess::NodeProcess(Site& site, Host host, Disk& disk, Counters& counters)
    : site_(site),
      process_(site.world.NewProcess(host)),
      disk_(disk),
      counters_(counters),
      loop_(process_.NewThread()),
      journal_thread_(process_.NewThread()),
      helper_(process_.NewThread()),
      parts_(std::make_unique<Parts>()) {
  const ClusterOptions& options = site.options;
  disk.Mount(loop_);
  parts_->coordinator = site.etcd.Connect(process_);
  parts_->bus = site.bus.Attach(host);
  parts_->dialer = site.network.NewDialer(host, loop_);
  parts_->joiner.emplace(
      loop_, *parts_->coordinator,
      node::JoinRequest{.self = {.id = disk.id(),
                                 .name = host.name(),
                                 .zone = fmt::format("z{}", host.index % options.zones),
                                 .address = Network::AddressOf(host),
                                 .bus = fmt::format("tcp://{}:7001", host.name()),
                                 .incarnation = site.world.dice().Bits()},
                        .remembered = disk.remembered(),
                        .may_have_lost_writes = disk.may_have_lost_writes(),
                        .partitions = options.partitions,
                        .replicas = options.replicas,
                        .min_in_sync = options.min_in_sync,
                        .seed = site.world.dice().Bits()},
      [&site, host](const std::string& line) { site.world.Say(host.name(), line); },
      [this](absl::StatusOr<ClusterMapPtr> map) {
        if (!map.ok()) return Halt("cannot join", map.status());
        disk_.remembered() = **map;
        disk_.may_have_lost_writes() = false;
        loop_.PostAt(loop_.Now() + site_.world.Between(1ms, 100ms),  // To open the journal.
                     [this, map = *std::move(map)] { Serve(map); });
      });
}

NodeProcess::~NodeProcess() { End(Process::State::kKilled); }

void NodeProcess::Serve(ClusterMapPtr map) {
  const ClusterOptions& options = site_.options;
  World& world = site_.world;
  const Host host = process_.host();
  Parts& parts = *parts_;
  parts.joiner.reset();
  parts.journal_writer.emplace(disk_, journal_thread_, /*sync=*/true, counters_,
                               [this](const absl::Status& cause) { Halt("cannot write", cause); });
  parts.peers = ForgePeers(site_, loop_, parts.remote_nodes.emplace(loop_, *parts.dialer));
  parts.clustering.emplace(node::Clustering{
      .peers = *parts.peers,
      .remember =
          [this](const ClusterMapPtr& seen) {
            helper_.PostAt(helper_.Now() + 5ms, [this, seen] { disk_.remembered() = *seen; });
          },
      .say = [&world, host](const node::News& news) { world.Say(host.name(), news.text); },
      .halt = [this](const absl::Status& cause) { Halt("halted", cause); },
      .replace_after = options.replace_after,
      .copy_bytes_per_second = options.copy_bytes_per_second});
  const auto warn = [&world, host](const absl::Status& cause) {
    world.Complain(host, "warned: " + cause.ToString());
  };
  auto node = node::Node::Start(
      disk_.id(), std::move(map),
      {loop_, helper_, disk_, *parts.journal_writer, *parts.bus, *parts.coordinator, counters_,
       warn, options.retention, options.tuning, &*parts.clustering, options.shortage});
  if (!node.ok()) return Halt("cannot start", node.status());
  parts.node = *std::move(node);
  parts.server.emplace(loop_, disk_.id(), *parts.node, counters_);
  site_.network.Listen(process_, loop_, [this](std::unique_ptr<Connection> connection) {
    parts_->server->Accept(std::move(connection));
  });
}

absl::Status NodeProcess::Readiness() const {
  if (!process_.runs()) return Unavailable("it is not running");
  if (stopping_) return Unavailable("it is stopping");
  return parts_->node ? parts_->node->Readiness() : Unavailable("it is starting");
}

void NodeProcess::Stop() {
  if (std::exchange(stopping_, true)) return;
  loop_.Post([this] {
    if (!parts_->node) return EndSoon(Process::State::kExited);
    parts_->node->Leave([this] { EndSoon(Process::State::kExited); });
  });
}

void NodeProcess::Halt(std::string_view what, const absl::Status& cause) {
  site_.world.Complain(process_.host(), fmt::format("{}: {}", what, cause.ToString()));
  EndSoon(Process::State::kKilled);
}

// Its own threads cannot end it.
void NodeProcess::EndSoon(Process::State state) {
  site_.world.executor().Post(lifetime_.Guard([this, state] {
    site_.world.Say(process_.host().name(), "exits");
    End(state);
  }));
}

void NodeProcess::End(Process::State state) {
  process_.Become(state);
  parts_.reset();
}

}  // namespace livegrid::test
