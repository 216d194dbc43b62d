// From names to tables and columns.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "common/base/status.h"
#include "common/data/catalogue.h"
#include "common/query/sql.h"
#include "common/query/sql/ast.h"
#include "common/query/sql/source.h"

namespace livegrid::sql {

// What a statement is bound against.
struct Context {
  Source source;
  Expressions* expressions = nullptr;  // Binding appends what stars and aliases stand for.
  const Catalogue* catalogue = nullptr;
  const Arguments* arguments = nullptr;
  size_t* constant_bytes = nullptr;

  // Counts towards limits::kConstantBytes, so that a short statement cannot become a huge plan.
  absl::Status Charge(size_t bytes, Place place) const;
};

absl::StatusOr<SchemaPtr> ResolveTable(const Context& context, const Name& name);
absl::StatusOr<ColumnIndex> ResolveColumn(Source source, const Schema& table, const Name& name);

// The columns that an expression may read.
struct Scope {
  SchemaPtr table;   // Null among the values of an INSERT.
  std::string name;  // That qualifies them: the table's alias, or else its name.

  static absl::StatusOr<Scope> Of(const Context& context, const TableReference& reference);

  absl::Status CheckQualifier(Source source, const std::optional<Name>& qualifier) const;
  absl::StatusOr<ColumnIndex> Resolve(Source source, const ColumnName& column) const;
};

}  // namespace livegrid::sql
