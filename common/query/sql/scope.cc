#include "common/query/sql/scope.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "common/base/limits.h"
#include "common/data/system_tables.h"
#include "common/query/sql/dialects.h"
#include "common/query/sql/near_miss.h"

namespace livegrid {
namespace {

constexpr std::string_view kQuotingHint = "a string takes single quotes";

// An error, and the fix that may go with it.
struct Missing {
  absl::Status error;
  std::string hint;

  absl::Status OnOneLine() const {
    return hint.empty() ? error
                        : MakeStatus(error.code(), fmt::format("{}; {}", Message(error), hint));
  }
  absl::Status At(sql::Source source, const sql::Name& column) const {
    if (const std::string_view instead = sql::InsteadOfColumn(column.text); !instead.empty()) {
      return source.At(column.place, error, instead);
    }
    const bool may_be_string = hint.empty() && column.place.starts_with('"');
    return source.At(column.place, error, may_be_string ? kQuotingHint : hint);
  }
};

absl::Status Screen(std::string_view name, const TableScreen* screen) {
  return screen == nullptr ? absl::OkStatus() : screen->CheckName(name);
}

// Null if there is none that may be named.
SchemaPtr AllowedTable(std::string_view name, const Catalogue& catalogue,
                       const TableScreen* screen) {
  return Screen(name, screen).ok() ? catalogue.Find(name) : nullptr;
}

Missing MissingTable(std::string_view name, const Catalogue& catalogue, const TableScreen* screen) {
  sql::NearMiss near_miss(name);
  for (const std::span<const SchemaPtr> tables : {std::span(catalogue.tables), SystemTables()}) {
    for (const SchemaPtr& table : tables) {
      if (Screen(table->name, screen).ok()) near_miss.Consider(table->name);
    }
  }
  absl::Status error = Screen(name, screen);
  error.Update(NotFound("table \"{}\" does not exist", Excerpt(name)));
  return {std::move(error), near_miss.Hint()};
}

Missing MissingColumn(std::string_view name, const Schema& table) {
  sql::NearMiss near_miss(name);
  for (const ColumnSpec& column : table.columns) near_miss.Consider(column.name);
  return {NotFound(R"(table "{}" has no column "{}")", Excerpt(table.name), Excerpt(name)),
          near_miss.Hint()};
}

Missing MissingColumn(std::string_view name, std::span<const sql::Scope::Table> tables) {
  if (tables.size() == 1) return MissingColumn(name, *tables.front().schema);
  sql::NearMiss near_miss(name);
  for (const sql::Scope::Table& table : tables) {
    for (const ColumnSpec& column : table.schema->columns) near_miss.Consider(column.name);
  }
  return {NotFound("none of the joined tables has a column \"{}\"", Excerpt(name)),
          near_miss.Hint()};
}

}  // namespace

absl::Status NoSuchTable(std::string_view name, const Catalogue& catalogue) {
  return MissingTable(name, catalogue, nullptr).OnOneLine();
}

absl::StatusOr<SchemaPtr> FindTable(std::string_view name, const Catalogue& catalogue,
                                    const TableScreen* screen) {
  if (SchemaPtr table = AllowedTable(name, catalogue, screen)) return table;
  return MissingTable(name, catalogue, screen).OnOneLine();
}

absl::Status NoSuchColumn(std::string_view name, const Schema& table) {
  return MissingColumn(name, table).OnOneLine();
}

namespace sql {

absl::Status Context::Charge(size_t bytes, Place place) const {
  *constant_bytes += bytes;
  if (*constant_bytes <= limits::kConstantBytes) return absl::OkStatus();
  return source.At(place,
                   LimitExceeded("with its parameters, aliases and patterns written out, the "
                                 "statement is over the limit of {} MiB",
                                 limits::kConstantBytes / limits::kMiB));
}

absl::StatusOr<SchemaPtr> ResolveTable(const Context& context, const Name& name) {
  const TableScreen* screen = context.arguments->screen;
  if (SchemaPtr table = AllowedTable(name.text, *context.catalogue, screen)) return table;
  const Missing missing = MissingTable(name.text, *context.catalogue, screen);
  return context.source.At(name.place, missing.error, missing.hint);
}

absl::Status CheckUserTable(Source source, const Name& name) {
  if (!IsSystemName(name.text)) return absl::OkStatus();
  return source.At(name.place, InvalidArgument("\"{}\" is the name of a system table, which "
                                               "statements can only read",
                                               Excerpt(name.text)));
}

absl::StatusOr<ColumnIndex> ResolveColumn(Source source, const Schema& table, const Name& name) {
  if (const std::optional<ColumnIndex> column = table.FindColumn(name.text)) return *column;
  if (SameName(name.text, kPartitionColumnName) && !IsComputedTable(table.id)) {
    return source.At(name.place, InvalidArgument("column \"_partition\" can only be read"),
                     "it follows from the PARTITION BY columns");
  }
  return MissingColumn(name.text, table).At(source, name);
}

std::optional<ColumnIndex> Scope::Table::Find(std::string_view column) const {
  if (const std::optional<ColumnIndex> found = schema->FindColumn(column)) return first + *found;
  if (SameName(column, kPartitionColumnName) && !IsComputedTable(schema->id)) return partition();
  return std::nullopt;
}

absl::StatusOr<Scope> Scope::Of(const Context& context, const TableReference& reference) {
  Scope scope;
  LG_RETURN_IF_ERROR(scope.Add(context, reference));
  return scope;
}

absl::Status Scope::Add(const Context& context, const TableReference& reference, bool optional) {
  LG_ASSIGN_OR_RETURN(SchemaPtr schema, ResolveTable(context, reference.name));
  const Name& name = reference.alias ? *reference.alias : reference.name;
  if (std::ranges::any_of(tables_, [&](const Table& it) { return SameName(it.name, name.text); })) {
    return context.source.At(name.place,
                             InvalidArgument("two tables are named \"{}\"", Excerpt(name.text)),
                             "give one of them another name with AS");
  }
  const auto first = static_cast<ColumnIndex>(tables_.empty() ? 0 : tables_.back().partition() + 1);
  tables_.push_back({std::move(schema), name.text, first, optional});
  return absl::OkStatus();
}

const Scope::Table& Scope::TableOf(ColumnIndex column) const {
  return *std::ranges::lower_bound(tables_, column, {}, &Table::partition);
}

ColumnSpec Scope::SpecOf(ColumnIndex column) const {
  const Table& table = TableOf(column);
  if (column == table.partition()) return {std::string(kPartitionColumnName), kInt64Type};
  return table.schema->columns[column - table.first];
}

absl::StatusOr<std::span<const Scope::Table>> Scope::Qualified(
    Source source, const std::optional<Name>& qualifier) const {
  if (!qualifier) return tables();
  std::vector<std::string> names;
  for (const Table& table : tables_) {
    if (SameName(table.name, qualifier->text)) return std::span(&table, 1);
    names.push_back(fmt::format("\"{}\"", Excerpt(table.name)));
  }
  return source.At(qualifier->place,
                   NotFound("the statement reads no table named \"{}\"", Excerpt(qualifier->text)),
                   fmt::format("did you mean {}?", fmt::join(names, " or ")));
}

absl::StatusOr<ColumnIndex> Scope::Resolve(Source source, const ColumnName& name) const {
  const Name& column = name.column;
  if (tables_.empty()) {
    return Missing{
        InvalidArgument("expected a value, but found the name \"{}\"", Excerpt(column.text)),
        std::string(kQuotingHint)}
        .At(source, column);
  }
  LG_ASSIGN_OR_RETURN(const std::span<const Table> among, Qualified(source, name.table));
  std::optional<ColumnIndex> found;
  for (const Table& table : among) {
    const std::optional<ColumnIndex> here = table.Find(column.text);
    if (here && found) {
      return source.At(column.place,
                       InvalidArgument("column \"{}\" is ambiguous", Excerpt(column.text)),
                       fmt::format("write {0}.{2} or {1}.{2}", Excerpt(TableOf(*found).name),
                                   Excerpt(table.name), Excerpt(column.place)));
    }
    if (here) found = here;
  }
  if (found) return *found;
  return MissingColumn(column.text, among).At(source, column);
}

std::optional<ColumnIndex> Scope::Find(const ColumnName& name) const {
  for (const Table& table : tables_) {
    if (name.table && !SameName(table.name, name.table->text)) continue;
    if (const std::optional<ColumnIndex> column = table.Find(name.column.text)) return column;
  }
  return std::nullopt;
}

}  // namespace sql
}  // namespace livegrid
