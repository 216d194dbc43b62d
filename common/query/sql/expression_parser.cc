#include "common/query/sql/expression_parser.h"

#include <array>
#include <utility>

#include "common/base/limits.h"
#include "common/query/sql/aggregates.h"
#include "common/query/sql/interval_text.h"
#include "common/query/sql/table_parser.h"

namespace livegrid::sql {
namespace {

// How tightly an operator holds its operands.
enum class Power : uint8_t { kNone, kOr, kAnd, kNot, kComparison, kConcat, kSum, kProduct, kSign };

struct Infix {
  std::string_view spelling;
  Power power;
  NodeKind kind;
  Opcode opcode;
};

constexpr auto kInfixOperators = std::to_array<Infix>({
    {"OR", Power::kOr, NodeKind::kLogic, Opcode::kOr},
    {"AND", Power::kAnd, NodeKind::kLogic, Opcode::kAnd},
    {"=", Power::kComparison, NodeKind::kComparison, Opcode::kEqual},
    {"==", Power::kComparison, NodeKind::kComparison, Opcode::kEqual},
    {"<>", Power::kComparison, NodeKind::kComparison, Opcode::kNotEqual},
    {"!=", Power::kComparison, NodeKind::kComparison, Opcode::kNotEqual},
    {"<", Power::kComparison, NodeKind::kComparison, Opcode::kLess},
    {"<=", Power::kComparison, NodeKind::kComparison, Opcode::kLessEqual},
    {">", Power::kComparison, NodeKind::kComparison, Opcode::kGreater},
    {">=", Power::kComparison, NodeKind::kComparison, Opcode::kGreaterEqual},
    {"~", Power::kComparison, NodeKind::kRegex, Opcode::kMatch},
    {"+", Power::kSum, NodeKind::kArithmetic, Opcode::kAdd},
    {"-", Power::kSum, NodeKind::kArithmetic, Opcode::kSubtract},
    {"*", Power::kProduct, NodeKind::kArithmetic, Opcode::kMultiply},
    {"/", Power::kProduct, NodeKind::kArithmetic, Opcode::kDivide},
    {"%", Power::kProduct, NodeKind::kArithmetic, Opcode::kRemainder},
});

std::optional<NodeKind> LiteralKind(const Token& token) {
  if (token.kind == TokenKind::kNumber) return NodeKind::kNumber;
  if (token.kind == TokenKind::kString) return NodeKind::kString;
  if (token.kind == TokenKind::kBytes) return NodeKind::kBytes;
  if (token.kind == TokenKind::kParameter) return NodeKind::kParameter;
  if (token.Is("NULL")) return NodeKind::kNull;
  if (token.Is("TRUE")) return NodeKind::kTrue;
  if (token.Is("FALSE")) return NodeKind::kFalse;
  return std::nullopt;
}

// A Pratt parser. It recurses only where the text nests, and no deeper than the limit.
class ExpressionParser {
 public:
  ExpressionParser(TokenStream& tokens, Expressions& out) : tokens_(tokens), out_(out) {}

  // An operand, and the operators after it that are stronger than `floor`.
  void Parse(Power floor) {
    const Place start = tokens_.next().text;
    ParseOperand();
    while (!AtListPunctuation() && (ParseInfix(start, floor) || ParseConcat(start, floor) ||
                                    ParseCastSuffix(start) || ParseTest(start, floor))) {
    }
  }

 private:
  // Spares the values of a long list the search for an operator.
  bool AtListPunctuation() const { return tokens_.next().Is(",") || tokens_.next().Is(")"); }

  void ParseNested(Power floor) {
    if (++depth_ > limits::kExpressionDepth) {
      tokens_.Fail(tokens_.next().text,
                   LimitExceeded("the expression nests deeper than the limit of {} levels",
                                 limits::kExpressionDepth));
    } else {
      Parse(floor);
    }
    --depth_;
  }

  void Emit(Node node, Place start) {
    node.place = tokens_.Since(start);
    out_.nodes.push_back(node);
  }

  uint32_t Keep(ColumnName name) {
    out_.names.push_back(std::move(name));
    return static_cast<uint32_t>(out_.names.size() - 1);
  }

  void ParseOperand() {
    const Token token = tokens_.next();
    if (const std::optional<NodeKind> literal = LiteralKind(token)) {
      Emit({*literal}, tokens_.Take().text);
    } else if (token.Is("-") || token.Is("+")) {
      ParseSigned();
    } else if (tokens_.Accept("NOT")) {
      ParseNested(Power::kNot);
      Emit({.kind = NodeKind::kNot, .operands = 1}, token.text);
    } else if (tokens_.Accept("(")) {
      ParseNested(Power::kNone);
      tokens_.Expect(")");
    } else if (tokens_.Accept("CASE")) {
      ParseCase(token.text);
    } else if (tokens_.AtName()) {
      ParseNamed();
    } else {
      if (token.Is("SELECT")) tokens_.FailSubquery(token.text);
      tokens_.FailExpecting("an expression");
    }
  }

  void ParseSigned() {
    const Token sign = tokens_.Take();
    // As one literal, -9223372036854775808 is an INT64 although its digits alone are not.
    if (tokens_.next().kind == TokenKind::kNumber &&
        tokens_.next().text.begin() == sign.text.end()) {
      tokens_.Take();
      Emit({NodeKind::kNumber}, sign.text);
      return;
    }
    ParseNested(Power::kSign);
    Emit({NodeKind::kSign, sign.Is("-") ? Opcode::kNegate : Opcode::kAdd, 1}, sign.text);
  }

  // DATE is no type, which ParseType explains.
  bool AtTimestampLiteral() const {
    const Token& word = tokens_.next();
    return (word.Is("TIMESTAMP") || word.Is("TIMESTAMPTZ") || word.Is("DATETIME") ||
            word.Is("DATE")) &&
           tokens_.Ahead(1).kind == TokenKind::kString;
  }

  void ParseNamed() {
    const Token first = tokens_.next();
    if (AtTimestampLiteral()) {
      const DataType type = ParseType(tokens_);
      ParseOperand();
      return Emit({.kind = NodeKind::kCast, .operands = 1, .type = type}, first.text);
    }
    ColumnName name{.column = tokens_.ExpectName("a column name")};
    const Token next = tokens_.next();
    if (first.Is("INTERVAL") &&
        (next.kind == TokenKind::kString || next.kind == TokenKind::kNumber)) {
      ParseInterval(first.text);
    } else if (tokens_.Accept("(")) {
      Node call = first.Is("CAST") ? ParseCast() : ParseCall(std::move(name));
      tokens_.Expect(")");
      if (call.kind != NodeKind::kCast && tokens_.AcceptPair("FILTER", "("))
        ParseFilter(call, first.text);
      Emit(call, first.text);
    } else {
      if (tokens_.Accept(".")) {
        name.table = std::exchange(name.column, tokens_.ExpectName("a column name"));
      }
      Emit({.kind = NodeKind::kColumn, .name = Keep(std::move(name))}, first.text);
    }
  }

  // '90 minutes', '90' MINUTE or 90 MINUTE.
  void ParseInterval(Place start) {
    const Token amount = tokens_.next();
    ParseOperand();
    const bool has_unit = tokens_.next().kind == TokenKind::kWord &&
                          (amount.kind == TokenKind::kNumber || LacksUnit(Unquote(amount.text)));
    if (has_unit) Emit({NodeKind::kWord}, tokens_.Take().text);
    Emit({.kind = NodeKind::kInterval, .operands = has_unit ? 2U : 1U}, start);
  }

  Node ParseCast() {
    ParseNested(Power::kNone);
    tokens_.Expect("AS");
    return {.kind = NodeKind::kCast, .operands = 1, .type = ParseType(tokens_)};
  }

  Node ParseCall(ColumnName name) {
    const std::optional<AggregateCall::Function> aggregate = FindAggregate(name.column.text);
    const bool is_extract = SameName(name.column.text, "extract");
    Node call{.kind = aggregate ? NodeKind::kAggregate : NodeKind::kCall,
              .name = Keep(std::move(name))};
    if (aggregate == AggregateCall::Function::kCount && tokens_.Accept("*")) return call;
    if (aggregate) {
      call.distinct = tokens_.AcceptDistinct();
    } else if (is_extract && tokens_.Ahead(1).Is("FROM")) {
      const Token unit = tokens_.Take();
      Emit({LiteralKind(unit).value_or(NodeKind::kWord)}, unit.text);
      tokens_.Take();
      ++call.operands;
    } else if (tokens_.next().Is(")")) {
      return call;
    } else {
      call.distinct = tokens_.Accept("DISTINCT");  // For the binder to refuse by name.
    }
    do {
      ParseNested(Power::kNone);
      ++call.operands;
    } while (!aggregate && tokens_.Accept(","));
    if (aggregate && tokens_.next().Is(",")) {
      tokens_.Fail(
          tokens_.next().text,
          InvalidArgument("{}() takes one argument", AggregateName(*aggregate)),
          aggregate >= AggregateCall::Function::kMin ? "least() and greatest() take several" : "");
    }
    return call;
  }

  // The binder sees to it that the function is an aggregate.
  void ParseFilter(Node& call, Place start) {
    call.kind = NodeKind::kAggregate;
    if (call.operands == 0) {
      Emit({NodeKind::kTrue}, start);
      call.operands = 1;
    }
    tokens_.Expect("WHERE");
    ParseNested(Power::kNone);
    tokens_.Expect(")");
    Emit({.kind = NodeKind::kFilter, .operands = 2}, start);
  }

  void ParseCase(Place start) {
    const bool simple = !tokens_.next().Is("WHEN");
    if (simple) ParseNested(Power::kNone);
    uint32_t operands = simple ? 2 : 1;
    tokens_.Expect("WHEN");
    do {
      ParseNested(Power::kNone);
      tokens_.Expect("THEN");
      ParseNested(Power::kNone);
      operands += 2;
    } while (tokens_.Accept("WHEN"));
    const bool has_else = tokens_.Accept("ELSE");
    if (has_else) ParseNested(Power::kNone);
    const Place end = tokens_.next().text;
    tokens_.Expect("END");
    if (!has_else) Emit({NodeKind::kNull}, end);
    Emit({.kind = simple ? NodeKind::kSimpleCase : NodeKind::kCase, .operands = operands}, start);
  }

  bool ParseCastSuffix(Place start) {
    if (!tokens_.Accept("::")) return false;
    Emit({.kind = NodeKind::kCast, .operands = 1, .type = ParseType(tokens_)}, start);
    return true;
  }

  bool ParseConcat(Place start, Power floor) {
    if (Power::kConcat <= floor || !tokens_.next().Is("||")) return false;
    uint32_t operands = 1;
    for (; tokens_.Accept("||"); ++operands) Parse(Power::kConcat);
    Emit({.kind = NodeKind::kConcat, .operands = operands}, start);
    return true;
  }

  bool ParseInfix(Place start, Power floor) {
    for (const Infix& infix : kInfixOperators) {
      if (infix.power <= floor || !tokens_.Accept(infix.spelling)) continue;
      Parse(infix.power);
      Emit({infix.kind, infix.opcode, 2}, start);
      return true;
    }
    return false;
  }

  // IS, [NOT] BETWEEN, [NOT] LIKE, !~ or [NOT] IN.
  bool ParseTest(Place start, Power floor) {
    if (Power::kComparison <= floor) return false;
    bool negated = tokens_.Accept("NOT");
    if (!negated && tokens_.Accept("IS")) {
      negated = ParseIs(start);
    } else if (tokens_.Accept("BETWEEN")) {
      Parse(Power::kComparison);
      tokens_.Expect("AND");
      Parse(Power::kComparison);
      Emit({.kind = NodeKind::kBetween, .operands = 3}, start);
    } else if (tokens_.next().Is("LIKE") || tokens_.next().Is("ILIKE")) {
      ParseLike(start);
    } else if (!negated && tokens_.Accept("!~")) {
      negated = true;
      Parse(Power::kComparison);
      Emit({.kind = NodeKind::kRegex, .operands = 2}, start);
    } else if (tokens_.Accept("IN")) {
      Emit({.kind = NodeKind::kIn, .operands = 1 + ParseList()}, start);
    } else {
      if (negated) tokens_.FailExpecting("IN, BETWEEN or LIKE", {"IN", "BETWEEN", "LIKE", "ILIKE"});
      return false;
    }
    if (negated) Emit({.kind = NodeKind::kNot, .operands = 1}, start);
    return true;
  }

  // What follows IS. Returns whether the test that it emits is to be negated.
  bool ParseIs(Place start) {
    const bool negated = tokens_.Accept("NOT");
    if (tokens_.Accept("NULL")) {
      Emit({.kind = NodeKind::kIsNull, .operands = 1}, start);
      return negated;
    }
    const bool distinct = tokens_.AcceptPair("DISTINCT", "FROM");
    if (distinct) {
      Parse(Power::kComparison);
    } else if (tokens_.next().Is("TRUE") || tokens_.next().Is("FALSE")) {
      ParseOperand();
    } else {
      tokens_.FailExpecting("NULL, TRUE, FALSE or DISTINCT FROM", {"NULL", "TRUE", "FALSE"});
    }
    Emit({.kind = NodeKind::kSame, .operands = 2}, start);
    return negated != distinct;
  }

  void ParseLike(Place start) {
    const NodeKind kind = tokens_.Take().Is("LIKE") ? NodeKind::kLike : NodeKind::kIlike;
    Parse(Power::kComparison);
    const bool escaped = tokens_.Accept("ESCAPE");
    if (escaped) Parse(Power::kComparison);
    Emit({.kind = kind, .operands = escaped ? 3U : 2U}, start);
  }

  // Returns the number of items.
  uint32_t ParseList() {
    const bool square = tokens_.Accept("[");
    if (!square) tokens_.Expect("(");
    const std::string_view closing = square ? "]" : ")";
    uint32_t items = 0;
    if (tokens_.Accept(closing)) return items;
    do {
      if (++items > limits::kInListValues) {
        tokens_.Fail(
            tokens_.next().text,
            LimitExceeded("the IN list is over the limit of {} values", limits::kInListValues));
      }
      ParseNested(Power::kNone);
    } while (tokens_.Accept(","));
    tokens_.Expect(closing);
    return items;
  }

  TokenStream& tokens_;
  Expressions& out_;
  size_t depth_ = 0;
};

}  // namespace

Expr ParseExpression(TokenStream& tokens, Expressions& out) {
  const auto first = static_cast<uint32_t>(out.nodes.size());
  ExpressionParser(tokens, out).Parse(Power::kNone);
  return {first, static_cast<uint32_t>(out.nodes.size())};
}

}  // namespace livegrid::sql
