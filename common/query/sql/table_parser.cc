#include "common/query/sql/table_parser.h"

#include <array>
#include <charconv>
#include <utility>

#include "common/data/system_tables.h"
#include "common/query/sql/dialects.h"
#include "common/query/sql/near_miss.h"

namespace livegrid::sql {
namespace {

struct TypeSpelling {
  std::string_view name;
  TypeKind kind;
};

constexpr auto kTypeSpellings = std::to_array<TypeSpelling>({
    {"BOOL", TypeKind::kBool},           {"BOOLEAN", TypeKind::kBool},
    {"INT64", TypeKind::kInt64},         {"INT", TypeKind::kInt64},
    {"INTEGER", TypeKind::kInt64},       {"BIGINT", TypeKind::kInt64},
    {"SMALLINT", TypeKind::kInt64},      {"TINYINT", TypeKind::kInt64},
    {"DOUBLE", TypeKind::kDouble},       {"FLOAT", TypeKind::kDouble},
    {"FLOAT64", TypeKind::kDouble},      {"REAL", TypeKind::kDouble},
    {"DECIMAL", TypeKind::kDecimal},     {"NUMERIC", TypeKind::kDecimal},
    {"STRING", TypeKind::kString},       {"TEXT", TypeKind::kString},
    {"VARCHAR", TypeKind::kString},      {"CHAR", TypeKind::kString},
    {"BYTES", TypeKind::kBytes},         {"BLOB", TypeKind::kBytes},
    {"BYTEA", TypeKind::kBytes},         {"VARBINARY", TypeKind::kBytes},
    {"TIMESTAMP", TypeKind::kTimestamp}, {"TIMESTAMPTZ", TypeKind::kTimestamp},
    {"DATETIME", TypeKind::kTimestamp},  {"INT2", TypeKind::kInt64},
    {"INT4", TypeKind::kInt64},          {"INT8", TypeKind::kInt64},
    {"FLOAT4", TypeKind::kDouble},       {"FLOAT8", TypeKind::kDouble},
    {"CHARACTER", TypeKind::kString},
});

int64_t ParseWholeNumber(TokenStream& tokens) {
  const Place text = tokens.next().text;
  int64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end()) tokens.FailExpecting("a whole number");
  tokens.Take();
  return number;
}

DataType ParseDecimalDigits(TokenStream& tokens, Place start) {
  if (!tokens.Accept("(")) {
    tokens.Fail(start, InvalidArgument("a DECIMAL needs a precision and a scale"),
                "DECIMAL(12,2) has 12 digits, 2 of them after the point");
  }
  const int64_t precision = ParseWholeNumber(tokens);
  const int64_t scale = tokens.Accept(",") ? ParseWholeNumber(tokens) : 0;
  tokens.Expect(")");
  if (precision < 1 || precision > kMaxPrecision) {
    tokens.Fail(tokens.Since(start),
                InvalidArgument("a precision is from 1 to the limit of {} digits, not {}",
                                kMaxPrecision, precision));
  } else if (scale > precision) {
    tokens.Fail(tokens.Since(start),
                InvalidArgument("the scale {} is larger than the precision {}", scale, precision));
  }
  return DecimalType(static_cast<int>(precision), static_cast<int>(scale));
}

// Takes the words PRIMARY KEY, of which a table has one pair.
bool AcceptPrimaryKey(TokenStream& tokens, const CreateTable& table) {
  const Place start = tokens.next().text;
  if (!tokens.AcceptPair("PRIMARY", "KEY")) return false;
  if (!table.key.empty()) {
    tokens.Fail(tokens.Since(start), InvalidArgument("the table already has a primary key"),
                "a key of several columns is written PRIMARY KEY (a, b)");
  }
  return true;
}

void ParseColumn(TokenStream& tokens, CreateTable& table) {
  CreateTable::Definition column{.name = tokens.ExpectName("a column name"),
                                 .type = ParseType(tokens)};
  bool nullable = false;
  while (true) {
    if (AcceptPrimaryKey(tokens, table)) {
      table.key = {column.name};
      column.not_null = true;
    } else if (tokens.AcceptPair("NOT", "NULL")) {
      column.not_null = true;
    } else if (tokens.Accept("NULL")) {
      nullable = true;
    } else {
      break;
    }
  }
  if (nullable && column.not_null) {
    tokens.Fail(tokens.Since(column.name.place),
                InvalidArgument("a column that is NOT NULL or a key cannot also be declared NULL"));
  }
  table.columns.push_back(std::move(column));
}

void ParseColumnOrKey(TokenStream& tokens, CreateTable& table) {
  if (tokens.next().Is("CONSTRAINT") && tokens.Ahead(2).Is("PRIMARY") && tokens.Ahead(4).Is("(")) {
    tokens.Take();
    tokens.ExpectName("a name");
  }
  if (AcceptPrimaryKey(tokens, table)) {
    table.key = tokens.ExpectColumnList();
  } else if (tokens.Ahead(1).Is("(") || tokens.Ahead(1).Is("KEY")) {
    tokens.FailExpecting("a column or PRIMARY KEY", {"PRIMARY"});
  } else {
    ParseColumn(tokens, table);
  }
}

// One of the clauses after the columns, each of which may come once.
bool AcceptOption(TokenStream& tokens, CreateTable& table) {
  if (table.partition_by.empty() && tokens.Accept("PARTITION")) {
    tokens.Expect("BY");
    table.partition_by = tokens.ExpectColumnList();
  } else if (!table.version_by && tokens.Accept("VERSION")) {
    tokens.Expect("BY");
    tokens.Expect("(");
    table.version_by = tokens.ExpectName("a column name");
    tokens.Expect(")");
  } else if (!table.ttl && tokens.Accept("TTL")) {
    if (tokens.next().kind != TokenKind::kString) tokens.FailExpecting("an interval such as '5m'");
    table.ttl = tokens.Take().text;
  } else {
    return false;
  }
  return true;
}

}  // namespace

DataType ParseType(TokenStream& tokens) {
  const Token word = tokens.next();
  if (word.kind != TokenKind::kWord) {
    tokens.FailExpecting("a type");
    return {};
  }
  NearMiss near_miss(word.text);
  for (const auto& [name, kind] : kTypeSpellings) {
    if (!tokens.Accept(name)) {
      near_miss.Consider(name);
      continue;
    }
    if (kind == TypeKind::kDecimal) return ParseDecimalDigits(tokens, word.text);
    const DataType type{kind};
    if (name == "DOUBLE") tokens.Accept("PRECISION");
    if (name == "CHARACTER") tokens.Accept("VARYING");
    if (name == "TIMESTAMP" &&
        (tokens.AcceptPair("WITH", "TIME") || tokens.AcceptPair("WITHOUT", "TIME"))) {
      tokens.Expect("ZONE");
    }
    if (type.is_text() && tokens.Accept("(")) {
      ParseWholeNumber(tokens);
      tokens.Expect(")");
    }
    return type;
  }
  const std::string_view instead = InsteadOfType(word.text);
  tokens.Fail(word.text,
              InvalidArgument("there is no type \"{}\"; the types are BOOL, INT64, DOUBLE, "
                              "DECIMAL(p,s), STRING, BYTES and TIMESTAMP",
                              Excerpt(word.text)),
              instead.empty() ? near_miss.Hint() : instead);
  return {};
}

Name ParseTableName(TokenStream& tokens) {
  Name name = tokens.ExpectName("a table name");
  if (tokens.Accept(".")) {
    name.text += "." + tokens.ExpectName("a table name").text;
    name.place = tokens.Since(name.place);
    if (!IsSystemName(name.text)) tokens.FailUnsupported(name.place, "a table name with a dot");
  }
  return name;
}

bool AcceptIfNotExists(TokenStream& tokens) {
  if (!tokens.AcceptPair("IF", "NOT")) return false;
  tokens.Expect("EXISTS");
  return true;
}

CreateTable ParseCreateTable(TokenStream& tokens) {
  CreateTable table{.if_not_exists = AcceptIfNotExists(tokens)};
  table.name = ParseTableName(tokens);
  tokens.Expect("(");
  do {
    ParseColumnOrKey(tokens, table);
  } while (tokens.Accept(","));
  if (!tokens.Accept(")")) tokens.FailExpecting("\",\" or \")\"", {"PRIMARY KEY", "NOT NULL"});
  while (AcceptOption(tokens, table)) {
  }
  return table;
}

AddColumn ParseAlterTable(TokenStream& tokens) {
  if (tokens.next().Is("VIEW")) {
    tokens.Fail(tokens.next().text, InvalidArgument("a view cannot be altered"),
                "drop it and create it again");
  }
  tokens.Expect("TABLE");
  CreateTable table{.name = ParseTableName(tokens)};
  if (const Token next = tokens.next(); next.Is("DROP") || next.Is("RENAME") || next.Is("ALTER")) {
    tokens.FailUnsupported(next.text, "any change to a table but ADD COLUMN");
  }
  tokens.Expect("ADD");
  tokens.Accept("COLUMN");
  const Place start = tokens.next().text;
  if (AcceptIfNotExists(tokens)) {
    tokens.FailUnsupported(tokens.Since(start), "IF NOT EXISTS for a column");
  }
  ParseColumn(tokens, table);
  if (table.columns.front().not_null) {
    tokens.Fail(tokens.Since(start),
                InvalidArgument("an added column is NULL in the rows that exist, so it cannot be "
                                "NOT NULL or a key"));
  }
  return {std::move(table.name), std::move(table.columns.front())};
}

}  // namespace livegrid::sql
