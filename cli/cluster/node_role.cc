#include "cli/cluster/node_role.h"

#include <cstdlib>
#include <utility>

#include "cli/process/exit.h"
#include "cli/process/log.h"
#include "common/wire/system/entropy.h"
#include "common/wire/system/run_on.h"

namespace livegrid::cli {

absl::Status NodeRole::Run() {
  absl::Status status = Open();
  if (status.ok()) status = Serve();
  const absl::Status stopped = Stop();
  status.Update(process_.failure());
  status.Update(stopped);
  return status;
}

// Whatever another server may hold is taken before anything is waited for.
absl::Status NodeRole::Open() {
  LG_ASSIGN_OR_RETURN(server_, GrpcLinkServer::Listen(settings_.listen, link_security()));
  settings_.listen.port = server_->port();
  LG_ASSIGN_OR_RETURN(
      bus_, ZmqBusWriter::Bind(settings_.bus, process_.counters(), link_security().secret));
  LG_ASSIGN_OR_RETURN(auto directory, node::DataDirectory::Open(settings_.storage.data_dir,
                                                                node::DataDirectory::Use::kNode));
  directory_.emplace(std::move(directory));
  if (damage_.ok()) {
    process_.resources().WatchDisk(settings_.storage.data_dir, settings_.storage.disk_reserve);
  }
  settings_.storage.Announce();
  LogInfo("publishing on {}", bus_->url().ToString());
  LogInfo("listening on {}", settings_.listen.ToString());
  return absl::OkStatus();
}

absl::Status NodeRole::Serve() {
  LG_ASSIGN_OR_RETURN(const ClusterMapPtr map, Join());
  if (map == nullptr) {
    process_.AwaitStop();
    return absl::OkStatus();
  }
  LogInfo("joined grid {:016x} as {}: {} partitions, {} replicas, at least {} in sync",
          Raw(map->grid), map->Describe(directory_->node_id()), map->partitions.size(),
          map->replicas, map->min_in_sync);
  const auto differs = [](uint16_t given, uint16_t stored) {
    return given != 0 && given != stored;
  };
  if (differs(settings_.replicas, map->replicas) ||
      differs(settings_.min_in_sync, map->min_in_sync)) {
    LogWarning("the grid keeps the --replicas {} and --min-in-sync {} that it was created with",
               map->replicas, map->min_in_sync);
  }
  process_.SetReadiness(Unavailable("reading the journal"));
  const absl::Status recovered = Recover(map);
  found_damage_ = absl::IsDataLoss(recovered) && map->replicas > 1;
  LG_RETURN_IF_ERROR(recovered);
  server_->Serve(
      [this](std::unique_ptr<Connection> caller) { node_server_->Accept(std::move(caller)); });
  process_.SetProbeOn(loop(), [this] { return node_->Readiness(); });
  process_.watchdog().Watch({&loop()}, [others = map->replicas > 1](const absl::Status& hang) {
    // The lease has a thread of its own, and would keep the followers from taking over.
    if (others) std::_Exit(Finish(hang));
  });
  LogInfo("serving");

  process_.AwaitStop();
  if (process_.failure().ok()) HandOver();
  return absl::OkStatus();
}

absl::StatusOr<ClusterMapPtr> NodeRole::Join() {
  LG_ASSIGN_OR_RETURN(node::JoinRequest request, MakeJoinRequest());
  const auto wait_for = [this](const std::string& what) {
    process_.SetProbe([this, what] { return etcd_.Excuse(what); });
  };
  wait_for("joining the grid");
  etcd_.Connect(settings_.etcd);

  absl::StatusOr<ClusterMapPtr> outcome = nullptr;
  std::optional<node::Joiner> joiner;
  RunOn(loop(), [&] {
    joiner.emplace(
        loop(), etcd_.coordinator(), std::move(request),
        [&](const std::string& what) {
          LogInfo("{}", what);
          wait_for(what);
        },
        [&](absl::StatusOr<ClusterMapPtr> map) {
          outcome = std::move(map);
          joined_.Set();
        });
  });
  process_.Await(joined_);
  RunOn(loop(), [&] { joiner.reset(); });
  return outcome;
}

absl::StatusOr<node::JoinRequest> NodeRole::MakeJoinRequest() const {
  BusUrl bus = bus_->url();
  bus.host = settings_.advertised_bus_host;
  node::JoinRequest request{
      .self = {.id = directory_->node_id(),
               .name = settings_.name,
               .zone = settings_.zone,
               .address = Address{settings_.advertised_host, settings_.listen.port}.ToString(),
               .bus = bus.ToString(),
               .incarnation = Entropy()},
      .damage = damage_,
      .partitions = settings_.storage.partitions,
      .replicas = settings_.replicas,
      .min_in_sync = settings_.min_in_sync,
      .seed = Entropy()};
  LG_ASSIGN_OR_RETURN(request.may_have_lost_writes, directory_->MayHaveLostWrites());
  LG_ASSIGN_OR_RETURN(const std::optional<Buffer> saved, directory_->LoadMap());
  if (!saved) return request;
  LG_ASSIGN_OR_RETURN(request.remembered, ClusterMap::Decode(*saved));
  return request;
}

absl::Status NodeRole::Recover(const ClusterMapPtr& map) {
  if (!damage_.ok()) {
    LG_ASSIGN_OR_RETURN(const std::filesystem::path aside, directory_->SetJournalAside());
    process_.counters().Add(Counter::kHeals);
    LogWarning("the damaged files are now in {}; this node copies its partitions from its peers",
               aside.string());
  }
  LG_RETURN_IF_ERROR(OpenStorage(*map));

  // Recovery reads the journal, so the helper, which otherwise does, waits until it is over.
  absl::Status started;
  RunOn(helper_, [&] { RunOn(loop(), [&] { started = StartNode(map); }); });
  return started;
}

absl::Status NodeRole::OpenStorage(const ClusterMap& map) {
  LG_RETURN_IF_ERROR(directory_->SaveMap(map.Encode()));
  LG_ASSIGN_OR_RETURN(journal_, directory_->OpenJournal(map.partitions.size()));
  LG_RETURN_IF_ERROR(directory_->MarkUnsynced(!settings_.storage.sync));
  map_saver_.emplace(*directory_, helper_);
  journal_writer_.emplace(*journal_, journal_loop_, settings_.storage.sync, process_.counters(),
                          [this](const absl::Status& cause) { process_.Fail(cause); });
  return absl::OkStatus();
}

absl::Status NodeRole::StartNode(const ClusterMapPtr& map) {
  dialer_ = MakeGrpcDialer(server_->loop(), link_security());
  peers_.emplace(loop(), *dialer_);
  clustering_.emplace(node::Clustering{
      .peers = *peers_,
      .remember = [this](const ClusterMapPtr& next) { map_saver_->Remember(next); },
      .say =
          [](const node::News& news) {
            news.is_trouble ? LogWarning("{}", news.text) : LogInfo("{}", news.text);
          },
      .halt = [this](const absl::Status& cause) { process_.Fail(cause); },
      .replace_after = settings_.replace_after,
      .copy_bytes_per_second = settings_.move_bytes_per_second});
  node::NodeContext context{
      .loop = loop(),
      .helper = helper_,
      .journal = *journal_,
      .journal_writer = *journal_writer_,
      .bus = *bus_,
      .coordinator = etcd_.coordinator(),
      .counters = process_.counters(),
      .warn = [](const absl::Status& cause) { LogWarning("{}", Message(cause)); },
      .retention = settings_.storage.retention,
      .cluster = &*clustering_,
      .shortage = process_.resources().shortage()};
  LG_ASSIGN_OR_RETURN(node_, node::Node::Start(directory_->node_id(), map, std::move(context)));
  node_server_.emplace(loop(), directory_->node_id(), *node_, process_.counters(),
                       settings_.functions.get());
  return absl::OkStatus();
}

void NodeRole::HandOver() {
  loop().Post([this] { node_->Leave([this] { handed_over_.Set(); }); });
  if (!process_.Await(handed_over_)) LogWarning("not waiting for the hand-over to end");
}

absl::Status NodeRole::Stop() {
  process_.SetReadiness(Unavailable("stopping"));
  process_.watchdog().Release();
  if (server_) server_->Stop();
  // Only now that nothing is served, and before the slow part: others wait for the lease to go.
  etcd_.Close();
  journal_loop_.Stop();
  helper_.Stop();
  if (!journal_writer_) return absl::OkStatus();
  absl::Status status = journal_->Close();
  if (status.ok() && process_.failure().ok()) status = directory_->MarkUnsynced(false);
  status.Update(map_saver_->Flush());
  return status;
}

absl::Status RunNode(NodeSettings settings, ServerProcess& process) {
  process.resources().WatchMemory(process.settings().max_memory);
  absl::Status status;
  {
    NodeRole first(settings, process, absl::OkStatus());
    status = first.Run();
    if (!first.found_damage()) return status;
  }
  LogWarning("{}", Message(status));
  return NodeRole(settings, process, status).Run();
}

}  // namespace livegrid::cli
