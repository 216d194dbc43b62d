#include "cli/output/status_printer.h"

#include <algorithm>

#include "cli/output/row_printer.h"
#include "cli/output/terminal_text.h"
#include "common/data/value_text.h"

namespace livegrid::cli {
namespace {

struct Section {
  std::string name;
  std::vector<ColumnSpec> columns;
  std::vector<std::vector<Value>> rows;
};

Value Number(uint64_t number) { return static_cast<int64_t>(number); }

Section Nodes(const GridStatus& status) {
  Section section{"nodes", {{"id", kInt64Type}, {"name", kStringType}, {"alive", kBoolType}}};
  for (const GridStatus::Node& node : status.nodes) {
    section.rows.push_back({Number(Raw(node.id)), node.name, node.alive});
  }
  return section;
}

Section Partitions(const GridStatus& status) {
  Section section{"partitions",
                  {{"id", kInt64Type},
                   {"primary", kInt64Type},
                   {"committed", kInt64Type},
                   {"rows", kInt64Type},
                   {"lag", kInt64Type}}};
  for (const GridStatus::Partition& partition : status.partitions) {
    section.rows.push_back({Number(Raw(partition.id)), Number(Raw(partition.primary)),
                            Number(Raw(partition.committed)), Number(partition.rows),
                            Number(partition.lag)});
  }
  return section;
}

Section Tables(const GridStatus& status) {
  Section section{"tables", {{"name", kStringType}, {"rows", kInt64Type}}};
  for (const GridStatus::Table& table : status.tables) {
    section.rows.push_back({table.name, Number(table.rows)});
  }
  return section;
}

void AppendJsonMember(const Section& section, std::string& out) {
  out += fmt::format(",\"{}\":[", section.name);
  for (const std::vector<Value>& row : section.rows) {
    if (out.back() != '[') out += ',';
    for (size_t i = 0; i < row.size(); ++i) {
      out += fmt::format("{}\"{}\":", i == 0 ? '{' : ',', section.columns[i].name);
      AppendValueJson(row[i], out);
    }
    out += '}';
  }
  out += ']';
}

}  // namespace

void PrintStatus(const GridStatus& status, Format format, Output& output) {
  const Section partitions = Partitions(status);
  const std::vector<Section> sections = {Nodes(status), partitions, Tables(status)};
  uint64_t lag = 0;
  for (const GridStatus::Partition& partition : status.partitions) lag += partition.lag;

  std::string& out = output.buffer();
  switch (format) {
    case Format::kCsv:
      PrintRows(format, partitions.columns, partitions.rows, output);
      break;
    case Format::kJsonl:
      out += fmt::format(R"({{"ready":{},"lag":{})", status.ready, lag);
      for (const Section& section : sections) AppendJsonMember(section, out);
      out += "}\n";
      break;
    case Format::kTable:
      out += fmt::format("{}: {}, {}, {}, lag {}\n", status.ready ? "ready" : "not ready",
                         Counted(status.nodes.size(), "node"),
                         Counted(status.partitions.size(), "partition"),
                         Counted(status.tables.size(), "table"), Counted(lag, "record"));
      for (const Section& section : sections) {
        if (section.rows.empty()) continue;
        out += fmt::format("\n{}\n", section.name);
        PrintRows(format, section.columns, section.rows, output);
      }
      break;
  }
}

}  // namespace livegrid::cli
