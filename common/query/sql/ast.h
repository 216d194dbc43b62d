// Statements as they were written, before any name is looked up. Every Place points into the text.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "common/data/type.h"
#include "common/query/expression.h"
#include "common/query/sql/source.h"

namespace livegrid::sql {

struct Name {
  std::string text;  // Without quotes.
  Place place;
};

struct ColumnName {
  std::optional<Name> table;
  Name column;
};

enum class NodeKind : uint8_t {
  // Literals, whose value is read from their place.
  kNull,
  kTrue,
  kFalse,
  kNumber,
  kString,
  kBytes,
  kWord,  // A unit of time, which is read as a string.

  kParameter,
  kColumn,
  kInterval,  // The amount, and perhaps its unit.
  kSign,      // kNegate, or kAdd for a plus.
  kArithmetic,
  kComparison,
  kLogic,  // kAnd or kOr.
  kNot,
  kIsNull,
  kSame,     // IS NOT DISTINCT FROM, which IS TRUE and IS FALSE are too.
  kBetween,  // The value, the low bound and the high one.
  kIn,       // The value, then the items.
  kLike,     // These two have the text, the pattern and perhaps an escape character.
  kIlike,
  kRegex,
  kConcat,      // All the operands of a run of ||.
  kCase,        // Each condition and its result, then the ELSE.
  kSimpleCase,  // The same after a value, with what it may equal in place of the conditions.
  kFilter,      // An aggregate's last argument and the condition of its FILTER.
  kCast,
  kCall,
  kAggregate,  // Without an operand for count(*).
};

struct Node {
  NodeKind kind = NodeKind::kNull;
  Opcode opcode = Opcode::kConstant;  // Which operator, where the kind has several.
  uint32_t operands = 0;
  uint32_t name = 0;      // Of a kColumn, a kCall or a kAggregate, in Expressions::names.
  DataType type{};        // Of a kCast.
  bool distinct = false;  // Of a kAggregate.
  Place place;            // Operands included.
};

// Nodes [first, end) of a statement's Expressions.
struct Expr {
  uint32_t first = 0;
  uint32_t end = 0;

  uint32_t size() const { return end - first; }
};

// A statement's expressions in postfix order: a node's operands come just before it. So nothing
// after the parser recurses, however deep a tree is.
struct Expressions {
  std::vector<Node> nodes;
  std::vector<ColumnName> names;

  const Node& RootOf(Expr expr) const { return nodes[expr.end - 1]; }
  Place PlaceOf(Expr expr) const { return RootOf(expr).place; }
  bool IsNow(const Node& node) const;
  // For each node of `expr`, the first of the nodes that it is the root of.
  std::vector<uint32_t> Starts(Expr expr) const;
};

struct TableReference {
  Name name;
  std::optional<Name> alias;
};

struct Select {
  struct Star {
    std::optional<Name> table;
  };
  struct Item {
    std::variant<Star, Expr> value;
    std::optional<Name> alias;
    Place place;  // Of the value.
  };
  struct Order {
    Expr value;
    bool descending = false;
    bool nulls_first = false;
  };
  struct Join {
    TableReference table;
    Expr on;
    bool left = false;
  };

  bool distinct = false;
  std::vector<Item> items;
  TableReference from;
  std::vector<Join> joins;  // Only in a view.
  std::optional<Expr> where;
  std::vector<Expr> group_by;
  std::optional<Expr> having;
  std::vector<Order> order_by;
  std::optional<Expr> limit;
  std::optional<Expr> offset;
};

struct Explain {
  Select query;
};

struct Insert {
  struct Row {
    uint32_t size = 0;
    Place place;
  };

  bool upsert = false;
  Name table;
  std::vector<Name> columns;  // Empty if there is no list.
  std::vector<Row> rows;
  std::vector<Expr> values;  // Row after row.
};

// An UPDATE or, with no assignments, a DELETE.
struct Mutation {
  struct Assignment {
    Name column;
    Expr value;
  };

  TableReference table;
  std::vector<Assignment> assignments;
  std::optional<Expr> where;
  std::optional<Expr> expect;
};

struct Writes {
  std::vector<std::variant<Insert, Mutation>> writes;
  bool transaction = false;
};

struct CreateTable {
  struct Definition {
    Name name;
    DataType type;
    bool not_null = false;
  };

  Name name;
  bool if_not_exists = false;
  std::vector<Definition> columns;
  std::vector<Name> key;  // Empty if none is declared.
  std::vector<Name> partition_by;
  std::optional<Name> version_by;
  std::optional<Place> ttl;  // A string, with its quotes.
};

struct CreateView {
  bool if_not_exists = false;
  Name name;
  Select query;
  Place definition;  // All of the query.
};

struct AddColumn {
  Name table;
  CreateTable::Definition column;
};

struct DropTable {
  Name name;
  bool if_exists = false;
  bool view = false;
};

struct ShowTables {};

struct Describe {
  Name table;
};

struct Kill {
  Expr id;
};

using Statement = std::variant<Select, Explain, Writes, CreateTable, CreateView, AddColumn,
                               DropTable, ShowTables, Describe, Kill>;

struct Ast {
  Statement statement;
  Expressions expressions;
  Place keyword;  // The statement's first word.
};

}  // namespace livegrid::sql
