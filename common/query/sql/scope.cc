#include "common/query/sql/scope.h"

#include <utility>

#include "common/base/limits.h"
#include "common/query/sql/near_miss.h"

namespace livegrid {
namespace {

constexpr std::string_view kQuotingHint = "a string takes single quotes";

// An error, and the fix that may go with it.
struct Missing {
  absl::Status error;
  std::string hint;

  absl::Status OnOneLine() const {
    return hint.empty() ? error : NotFound("{}; {}", Message(error), hint);
  }
};

Missing MissingTable(std::string_view name, const Catalogue& catalogue) {
  sql::NearMiss near_miss(name);
  for (const SchemaPtr& table : catalogue.tables) near_miss.Consider(table->name);
  return {NotFound("table \"{}\" does not exist", Excerpt(name)), near_miss.Hint()};
}

Missing MissingColumn(std::string_view name, const Schema& table) {
  sql::NearMiss near_miss(name);
  for (const ColumnSpec& column : table.columns) near_miss.Consider(column.name);
  return {NotFound(R"(table "{}" has no column "{}")", Excerpt(table.name), Excerpt(name)),
          near_miss.Hint()};
}

}  // namespace

absl::Status NoSuchTable(std::string_view name, const Catalogue& catalogue) {
  return MissingTable(name, catalogue).OnOneLine();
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
  if (SchemaPtr table = context.catalogue->Find(name.text)) return table;
  const Missing missing = MissingTable(name.text, *context.catalogue);
  return context.source.At(name.place, missing.error, missing.hint);
}

absl::StatusOr<ColumnIndex> ResolveColumn(Source source, const Schema& table, const Name& name) {
  if (const std::optional<ColumnIndex> column = table.FindColumn(name.text)) return *column;
  Missing missing = MissingColumn(name.text, table);
  if (missing.hint.empty() && name.place.starts_with('"')) missing.hint = kQuotingHint;
  return source.At(name.place, missing.error, missing.hint);
}

absl::StatusOr<Scope> Scope::Of(const Context& context, const TableReference& reference) {
  LG_ASSIGN_OR_RETURN(SchemaPtr table, ResolveTable(context, reference.name));
  return Scope{std::move(table), reference.alias.value_or(reference.name).text};
}

absl::Status Scope::CheckQualifier(Source source, const std::optional<Name>& qualifier) const {
  if (!qualifier || SameName(qualifier->text, name)) return absl::OkStatus();
  return source.At(qualifier->place,
                   NotFound("the statement reads no table named \"{}\"", Excerpt(qualifier->text)),
                   fmt::format("did you mean \"{}\"?", Excerpt(name)));
}

absl::StatusOr<ColumnIndex> Scope::Resolve(Source source, const ColumnName& column) const {
  if (table == nullptr) {
    return source.At(
        column.column.place,
        InvalidArgument("expected a value, but found the name \"{}\"", Excerpt(column.column.text)),
        kQuotingHint);
  }
  LG_RETURN_IF_ERROR(CheckQualifier(source, column.table));
  return ResolveColumn(source, *table, column.column);
}

}  // namespace sql
}  // namespace livegrid
