#include "gateway/admin/restorer.h"

#include <absl/container/btree_set.h>
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "common/base/limits.h"
#include "common/data/system_tables.h"

namespace livegrid::gateway {
namespace {

using Action = AdminRequest::Action;
using Step = AdminRequest::Restore;

absl::Status Replaced() {
  return Aborted(
      "this restore is no longer under way: another has been started since, or the grid has been "
      "restarted or recovered");
}

bool HasFinished(const Step& step, const ClusterMap& map) {
  return map.history == step.id ||
         std::ranges::count(map.ancestors, step.id, &Position::history) > 0;
}

std::vector<std::string> DroppedTables(const Catalogue& catalogue) {
  std::vector<std::string> lines;
  for (const SchemaPtr& table : catalogue.tables) {
    const auto is_namesake = [&](const SchemaPtr& other) {
      return SameName(other->name, table->name);
    };
    if (std::ranges::any_of(catalogue.restore.tables, is_namesake)) continue;
    lines.push_back(fmt::format("dropped \"{}\", which the backup does not have", table->name));
  }
  return lines;
}

// Each returns whether it changed the map.

absl::StatusOr<bool> Start(const Step& step, Catalogue& catalogue) {
  if (catalogue.restore.id == step.id) return false;
  if (step.table_count > limits::kTables) {
    return LimitExceeded("{} tables are over the limit of {}", step.table_count, limits::kTables);
  }
  const TableId end{Raw(catalogue.next_id) + step.table_count};
  catalogue.restore = {step.id, std::exchange(catalogue.next_id, end), end};
  return true;
}

absl::StatusOr<bool> Stage(const Step& step, Catalogue::Restore& restore) {
  if (restore.id != step.id) return Replaced();
  const size_t before = restore.tables.size();
  for (ByteReader in(step.tables); !in.rest().empty();) {
    LG_ASSIGN_OR_RETURN(Schema table, Schema::Read(in));
    const TableId next{static_cast<uint32_t>(Raw(restore.first) + restore.tables.size())};
    if (restore.Has(table.id) && table.id < next) continue;  // The step is being repeated.
    const auto is_staged = [&](const ViewInput& input) {
      return restore.Has(input.table) && input.table < next;
    };
    const auto is_namesake = [&](const SchemaPtr& other) {
      return SameName(other->name, table.name);
    };
    if (table.id != next || !restore.Has(next) || IsSystemName(table.name) ||
        !std::ranges::all_of(table.inputs, is_staged) ||
        std::ranges::any_of(restore.tables, is_namesake)) {
      return InvalidArgument("table \"{}\" does not fit those restored before it",
                             Excerpt(table.name));
    }
    restore.tables.push_back(std::make_shared<const Schema>(std::move(table)));
  }
  if (restore.tables.size() - before <= limits::kStagedTables) return true;
  return LimitExceeded("the step is over the limit of {} tables", limits::kStagedTables);
}

absl::StatusOr<bool> Finish(const Step& step, ClusterMap& map) {
  if (HasFinished(step, map)) return false;
  Catalogue::Restore& restore = map.catalogue.restore;
  if (restore.id != step.id) return Replaced();
  if (const size_t count = Raw(restore.end) - Raw(restore.first); restore.tables.size() != count) {
    return FailedPrecondition("the restore has {} of its {} tables", restore.tables.size(), count);
  }
  map.catalogue.tables = std::exchange(restore, {}).tables;
  map.RenewHistory(step.id);
  return true;
}

absl::StatusOr<bool> Change(const AdminRequest& request, ClusterMap& map) {
  const Step& step = request.restore;
  if (step.id == HistoryId{}) return InvalidArgument("a restore needs an id that is not zero");
  if (request.action == Action::kStartRestore) return Start(step, map.catalogue);
  if (request.action == Action::kStageTables) return Stage(step, map.catalogue.restore);
  if (request.action == Action::kFinishRestore) return Finish(step, map);
  if (map.catalogue.restore.id != step.id) return false;
  map.catalogue.restore = {};
  return true;
}

}  // namespace

void Restorer::Run(AdminRequest request, Done done) {
  done = PostingTo(router_.executor(), std::move(done));
  const bool replaces =
      request.action == Action::kStartRestore || request.action == Action::kFinishRestore;
  if (!replaces || request.restore.force) return Apply(std::move(request), std::move(done));
  router_.Reports(lifetime_.Guard([this, request = std::move(request), done = std::move(done)](
                                      const absl::StatusOr<NodeHeads>& reports) mutable {
    const bool repeated = HasFinished(request.restore, router_.map());
    const absl::Status empty = repeated ? absl::OkStatus() : CheckNoRows(reports);
    empty.ok() ? Apply(std::move(request), std::move(done)) : done(empty);
  }));
}

absl::Status Restorer::CheckNoRows(const absl::StatusOr<NodeHeads>& reports) const {
  LG_RETURN_IF_ERROR(reports.status());
  const Catalogue& catalogue = router_.map().catalogue;
  absl::btree_set<std::string> names;
  for (const NodeHeads::Partition& partition : reports->partitions) {
    for (const NodeHeads::TableRows& share : partition.tables) {
      if (share.rows == 0 || IsSystemTable(share.table) || catalogue.restore.Has(share.table)) {
        continue;
      }
      const SchemaPtr table = catalogue.Find(share.table);
      if (table != nullptr && !table->is_view()) names.insert(table->name);
    }
  }
  if (names.empty()) return absl::OkStatus();
  return FailedPrecondition(
      "the grid holds data, in {}; a restore replaces all of its tables, and does so only with "
      "--force",
      Excerpt(fmt::to_string(fmt::join(names, ", "))));
}

void Restorer::Apply(AdminRequest request, Done done) {
  const bool starts = request.action == Action::kStartRestore;
  const HistoryId id = request.restore.id;
  const Catalogue& catalogue = router_.map().catalogue;
  std::vector<std::string> lines;
  if (request.action == Action::kFinishRestore && catalogue.restore.id == id) {
    lines = DroppedTables(catalogue);
  }
  editor_.Apply(CatalogueEditor::MapEdit{[request = std::move(request)](ClusterMap& map) {
                  return Change(request, map);
                }},
                {},
                lifetime_.Guard([this, starts, id, lines = std::move(lines),
                                 done = std::move(done)](absl::Status status) mutable {
                  const ClusterMap& map = router_.map();
                  if (starts && map.catalogue.restore.id != id) status.Update(Replaced());
                  if (!status.ok()) return done(status);
                  done(AdminResponse{.lines = std::move(lines),
                                     .map_version = map.version,
                                     .first_table = map.catalogue.restore.first});
                }));
}

}  // namespace livegrid::gateway
