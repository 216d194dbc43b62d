#include "processor/host/plugin/preparation.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "common/query/sql.h"
#include "common/query/sql/lexer.h"
#include "processor/host/table_names.h"

namespace livegrid::processor {
namespace {

std::vector<std::string> NamesOf(const Schema& table, std::span<const ColumnIndex> columns) {
  std::vector<std::string> names;
  for (const ColumnIndex column : columns) names.push_back(table.columns[column].name);
  return names;
}

// The declared columns, then the rest of the key, then all the others.
void AddEveryColumn(Work::Input& input) {
  const Schema& table = *input.table;
  const auto add = [&](ColumnIndex column) {
    const auto is_it = [&](const std::string& name) { return table.FindColumn(name) == column; };
    if (std::ranges::none_of(input.columns, is_it)) {
      input.columns.push_back(table.columns[column].name);
    }
  };
  std::ranges::for_each(table.key, add);
  for (size_t i = kFirstUserColumn; i < table.columns.size(); ++i) add(static_cast<ColumnIndex>(i));
}

// Rows can have equal partition values only if those have the same kinds.
absl::Status CheckPartitioning(const Schema& output, std::span<const Work::Input> inputs) {
  const auto kinds = [](const Schema& table) {
    return std::views::transform(
        table.partition_by, [&](ColumnIndex column) { return table.columns[column].type.kind; });
  };
  const Schema* other = nullptr;
  for (const Work::Input& input : inputs) {
    if (!input.split || input.table == nullptr) continue;
    if (std::ranges::equal(kinds(*input.table), kinds(output))) return absl::OkStatus();
    other = input.table.get();
  }
  if (other == nullptr) return absl::OkStatus();
  return FailedPrecondition(
      R"(it is partitioned by ({}), but the split input "{}" by ({}); create both with a )"
      "PARTITION BY of the same values",
      JoinNames(NamesOf(output, output.partition_by)), other->name,
      JoinNames(NamesOf(*other, other->partition_by)));
}

absl::Status InOutput(std::string_view table, const absl::Status& status) {
  return WithContext(fmt::format("output \"{}\"", Excerpt(table)), status);
}

}  // namespace

Preparation::Preparation(const HostContext& host, Declaration declaration, WriterId writer,
                         Callback<absl::StatusOr<Result>> done)
    : declaration_(std::move(declaration)),
      done_(std::move(done)),
      caller_(host.loop, host.gateway, writer),
      start_(host.loop, [this] { DescribeNextInput(); }) {
  Work& work = result_.work;
  work.style = declaration_.style;
  if (std::ranges::any_of(declaration_.inputs, &Declaration::Input::split)) {
    work.sharing = Work::Sharing::kSplit;
  }
  // Whichever group writes a formula's table takes the same fence.
  if (work.style == Work::Style::kFormula) {
    for (const Declaration::Output& output : declaration_.outputs) {
      work.fences.push_back("table " + absl::AsciiStrToLower(output.table));
    }
  }
  if (work.fences.empty()) work.fences.push_back("group " + host.group);
  for (const Declaration::Input& input : declaration_.inputs) {
    if (!input.table.empty()) undescribed_.push_back(input.table);
    for (std::string& table : TablesIn(input.query)) {
      const auto is_it = [&](const auto& output) { return SameName(output.table, table); };
      if (work.style == Work::Style::kFormula) result_.purpose.reads.push_back(table);
      if (std::ranges::none_of(declaration_.outputs, is_it)) undescribed_.push_back(table);
    }
  }
  start_.Pull();
}

SchemaPtr Preparation::Described(std::string_view name) const {
  const auto found = std::ranges::find_if(
      described_, [&](const SchemaPtr& table) { return SameName(table->name, name); });
  return found == described_.end() ? nullptr : *found;
}

void Preparation::DescribeNextInput() {
  while (!undescribed_.empty() && Described(undescribed_.front())) undescribed_.pop_front();
  if (undescribed_.empty()) {
    if (const absl::Status status = TakeInputs(); !status.ok()) return done_(status);
    return CreateNextOutput();
  }
  caller_.Describe(undescribed_.front(), [this](const absl::StatusOr<SchemaPtr>& table) {
    if (!table.ok()) return done_(WithContext("an input", table.status()));
    undescribed_.pop_front();
    described_.push_back(*table);
    std::ranges::move(TablesIn((*table)->definition), std::back_inserter(undescribed_));
    DescribeNextInput();
  });
}

absl::Status Preparation::TakeInputs() {
  for (const Declaration::Input& declared : declaration_.inputs) {
    Work::Input& input = result_.work.inputs.emplace_back(
        Work::Input{Described(declared.table), declared.condition, declared.query, declared.columns,
                    declared.split, declared.once});
    if (input.table == nullptr) continue;
    for (const std::string& column : input.columns) {
      if (input.table->FindColumn(column)) continue;
      return WithContext("an input", NoSuchColumn(column, *input.table));
    }
    // A mutator's guard covers what is mirrored, and must cover whatever the condition reads.
    if (declaration_.style == Work::Style::kMutator && !input.condition.empty()) {
      AddEveryColumn(input);
    }
  }
  if (declaration_.style != Work::Style::kFormula) return absl::OkStatus();
  Purpose& purpose = result_.purpose;
  for (const SchemaPtr& table : described_) {
    const auto is_it = [&](const std::string& name) { return SameName(name, table->name); };
    if (std::ranges::none_of(purpose.reads, is_it)) purpose.reads.push_back(table->name);
  }
  for (const Declaration::Output& output : declaration_.outputs) {
    purpose.owns.push_back(output.table);
  }
  return CheckPurpose({.purpose = purpose}, {});
}

std::string Preparation::CreateStatement(const Declaration::Output& output) const {
  std::string columns;
  std::vector<std::string> key;
  std::vector<std::string> partition_by;
  for (const Declaration::OutputColumn& column : output.columns) {
    DataType type = column.type.value_or(DataType{});
    if (!column.type) {
      const Work::Input& like = result_.work.inputs[column.like_input];
      type = like.table->columns[*like.table->FindColumn(like.columns[column.like_column])].type;
    }
    columns += fmt::format("{} {}, ", sql::QuoteName(column.name), TypeName(type));
    if (column.is_key) key.push_back(column.name);
    if (column.partitions) partition_by.push_back(column.name);
  }
  return fmt::format("CREATE TABLE IF NOT EXISTS {} ({}PRIMARY KEY ({})) PARTITION BY ({})",
                     sql::QuoteName(output.table), columns, JoinNames(key),
                     JoinNames(partition_by.empty() ? key : partition_by));
}

void Preparation::CreateNextOutput() {
  const size_t next = result_.work.outputs.size();
  if (next == declaration_.outputs.size()) return done_(std::move(result_));
  const Declaration::Output& output = declaration_.outputs[next];
  caller_.Sql(CreateStatement(output), [this, &output](const SqlResponse& response) {
    // One who may not create tables can still write one that an admin has made.
    const absl::Status& created = response.error;
    if (!created.ok() && !absl::IsPermissionDenied(created)) {
      return done_(InOutput(output.table, created));
    }
    caller_.Describe(
        output.table, [this, &output, created](const absl::StatusOr<SchemaPtr>& table) {
          absl::Status status = table.ok() ? TakeOutput(output, *table) : table.status();
          if (absl::IsNotFound(table.status()) && !created.ok()) status = created;
          if (!status.ok()) return done_(InOutput(output.table, status));
          CreateNextOutput();
        });
  });
}

absl::Status Preparation::TakeOutput(const Declaration::Output& declared, SchemaPtr table) {
  if (table->is_view()) return FailedPrecondition("it is a view");
  if (declaration_.style == Work::Style::kFormula && (table->version_by || table->ttl.count())) {
    return FailedPrecondition("a formula cannot keep a table that has TTL or VERSION BY");
  }
  Work::Output output;
  std::vector<ColumnIndex> key;
  for (const Declaration::OutputColumn& column : declared.columns) {
    const std::optional<ColumnIndex> found = table->FindColumn(column.name);
    if (!found || *found < kFirstUserColumn) return NoSuchColumn(column.name, *table);
    output.columns.push_back(*found);
    if (column.is_key) key.push_back(*found);
  }
  if (!std::ranges::is_permutation(key, table->key)) {
    return FailedPrecondition("the table has the key ({}), but the plugin declares ({})",
                              JoinNames(NamesOf(*table, table->key)),
                              JoinNames(NamesOf(*table, key)));
  }
  LG_RETURN_IF_ERROR(CheckPartitioning(*table, result_.work.inputs));
  result_.work.watched.push_back(table->name);
  output.table = std::move(table);
  result_.work.outputs.push_back(std::move(output));
  return absl::OkStatus();
}

}  // namespace livegrid::processor
