#include "cli/admin/status_printer.h"

#include <absl/strings/str_join.h>

#include <algorithm>
#include <array>

#include "cli/output/row_printer.h"
#include "cli/output/terminal_text.h"
#include "common/data/value_text.h"

namespace livegrid::cli {
namespace {

using Node = GridStatus::Node;
using Partition = GridStatus::Partition;

Value Number(std::optional<uint64_t> number) {
  return number ? Value(static_cast<int64_t>(*number)) : Value();
}

Value Committed(const Partition& partition) {
  return partition.committed ? Number(Raw(*partition.committed)) : Value();
}

std::optional<uint64_t> TotalLag(const GridStatus& status) {
  uint64_t lag = 0;
  for (const Partition& partition : status.partitions) {
    if (!partition.lag) return std::nullopt;
    lag += *partition.lag;
  }
  return lag;
}

// JSON, in which nodes go by their ids.

std::string Json(const Value& value) {
  std::string text;
  AppendValueJson(value, text);
  return text;
}

std::string Json(const std::string& text) { return Json(Value(text)); }
std::string Json(NodeId node) { return node == kNoNode ? "null" : std::to_string(Raw(node)); }
std::string Json(const Node& node);
std::string Json(const Partition& partition);

std::string Json(const GridStatus::Table& table) {
  return fmt::format(R"({{"name":{},"rows":{}}})", Json(table.name), Json(Number(table.rows)));
}

template <typename T>
std::string JsonArray(const std::vector<T>& items) {
  const auto append = [](std::string* out, const T& item) { *out += Json(item); };
  return "[" + absl::StrJoin(items, ",", append) + "]";
}

std::string Json(const Node& node) {
  return fmt::format(R"({{"id":{},"name":{},"alive":{},"draining":{},"state":"{}","zone":{},)"
                     R"("address":{},"primaries":{},"replicas":{}}})",
                     Raw(node.id), Json(node.name), node.alive, node.draining, NameOf(node.state),
                     Json(node.zone), Json(node.address), node.primaries, node.replicas);
}

std::string Json(const Partition& partition) {
  return fmt::format(R"({{"id":{},"primary":{},"committed":{},"rows":{},"lag":{},"state":"{}",)"
                     R"("epoch":{},"in_sync":{},"target":{}}})",
                     Raw(partition.id), Json(partition.primary), Json(Committed(partition)),
                     Json(Number(partition.rows)), Json(Number(partition.lag)),
                     NameOf(partition.state), Raw(partition.epoch), JsonArray(partition.in_sync),
                     JsonArray(partition.target));
}

std::string Json(const GridStatus& status) {
  return fmt::format(
      R"({{"ready":{},"lag":{},"reasons":{},"replicas":{},"min_in_sync":{},)"
      R"("history":"{:016x}","nodes":{},"gateways":{},"partitions":{},"tables":{}}})",
      status.ready, Json(Number(TotalLag(status))), JsonArray(status.reasons), status.replicas,
      status.min_in_sync, Raw(status.history), JsonArray(status.nodes), JsonArray(status.gateways),
      JsonArray(status.partitions), JsonArray(status.tables));
}

// Tables, in which nodes go by their names.

struct Section {
  // Removes the columns that say nothing of a grid in one process.
  void KeepFirst(size_t count) {
    columns.resize(count);
    for (std::vector<Value>& row : rows) row.resize(count);
  }

  std::string name;
  std::vector<ColumnSpec> columns;
  std::vector<std::vector<Value>> rows;
};

// The id stands in for a name that is shared or forgotten.
std::string NameOf(const GridStatus& status, NodeId id) {
  const auto node = std::ranges::find(status.nodes, id, &Node::id);
  const bool named =
      node != status.nodes.end() &&
      (node->alive || std::ranges::count(status.nodes, node->name, &Node::name) == 1);
  return named ? node->name : std::to_string(Raw(id));
}

std::string NamesOf(const GridStatus& status, const std::vector<NodeId>& nodes) {
  return absl::StrJoin(nodes, " ",
                       [&](std::string* out, NodeId id) { *out += NameOf(status, id); });
}

Section Nodes(const GridStatus& status) {
  Section section{"nodes",
                  {{"name", kStringType},
                   {"id", kInt64Type},
                   {"state", kStringType},
                   {"primaries", kInt64Type},
                   {"replicas", kInt64Type},
                   {"address", kStringType},
                   {"zone", kStringType}}};
  for (const Node& node : status.nodes) {
    section.rows.push_back({node.name, Number(Raw(node.id)), NameOf(node.state),
                            Number(node.primaries), Number(node.replicas), node.address,
                            node.zone});
  }
  if (IsStandalone(status)) section.KeepFirst(4);
  return section;
}

Section Gateways(const GridStatus& status) {
  Section section{"gateways", {{"name", kStringType}}};
  if (IsStandalone(status)) return section;
  for (const std::string& name : status.gateways) section.rows.push_back({name});
  return section;
}

Section Partitions(const GridStatus& status) {
  Section section{"partitions",
                  {{"id", kInt64Type},
                   {"primary", kStringType},
                   {"committed", kInt64Type},
                   {"rows", kInt64Type},
                   {"lag", kInt64Type},
                   {"state", kStringType},
                   {"epoch", kInt64Type},
                   {"in_sync", kStringType},
                   {"target", kStringType}}};
  for (const Partition& partition : status.partitions) {
    section.rows.push_back(
        {Number(Raw(partition.id)),
         partition.primary == kNoNode ? Value() : Value(NameOf(status, partition.primary)),
         Committed(partition), Number(partition.rows), Number(partition.lag),
         NameOf(partition.state), Number(Raw(partition.epoch)), NamesOf(status, partition.in_sync),
         NamesOf(status, partition.target)});
  }
  if (status.nodes.empty()) section.KeepFirst(6);  // Only an admin is told the rest.
  if (IsStandalone(status)) section.KeepFirst(5);
  return section;
}

Section Tables(const GridStatus& status) {
  Section section{"tables", {{"name", kStringType}, {"rows", kInt64Type}}};
  for (const GridStatus::Table& table : status.tables) {
    section.rows.push_back({table.name, Number(table.rows)});
  }
  return section;
}

// "3 nodes (1 down), ". Only an admin is told of nodes.
std::string CountOfNodes(const GridStatus& status) {
  if (status.nodes.empty()) return "";
  const auto down = std::ranges::count(status.nodes, GridStatus::NodeState::kDown, &Node::state);
  return Counted(status.nodes.size(), "node") + (down == 0 ? "" : fmt::format(" ({} down)", down)) +
         ", ";
}

std::string Summary(const GridStatus& status) {
  const std::optional<uint64_t> lag = TotalLag(status);
  std::string text = fmt::format(
      "{}: {}{}, {}, lag {}\n", status.ready ? "ready" : "not ready", CountOfNodes(status),
      Counted(status.partitions.size(), "partition"), Counted(status.tables.size(), "table"),
      lag ? Counted(*lag, "record") : "unknown");
  for (const std::string& reason : status.reasons) text += fmt::format("  {}\n", Printable(reason));
  if (IsStandalone(status)) return text;
  return text + fmt::format("{} of each partition, at least {} in sync; history {:016x}\n",
                            Counted(status.replicas, "replica"), status.min_in_sync,
                            Raw(status.history));
}

}  // namespace

bool IsStandalone(const GridStatus& status) {
  return std::ranges::any_of(status.nodes, [](const Node& node) { return node.address.empty(); });
}

void PrintStatus(const GridStatus& status, Format format, Output& output) {
  switch (format) {
    case Format::kCsv: {
      const Section partitions = Partitions(status);
      return PrintRows(format, partitions.columns, partitions.rows, output);
    }
    case Format::kJsonl:
      output.buffer() += Json(status) + "\n";
      return;
    case Format::kTable:
      output.buffer() += Summary(status);
      for (const Section& section :
           {Nodes(status), Gateways(status), Partitions(status), Tables(status)}) {
        if (section.rows.empty()) continue;
        output.buffer() += fmt::format("\n{}\n", section.name);
        PrintRows(format, section.columns, section.rows, output);
      }
      return;
  }
}

}  // namespace livegrid::cli
