#include "common/query/sql/expression_parser.h"

#include <array>
#include <utility>

#include "common/base/limits.h"

namespace livegrid::sql {
namespace {

// How tightly an operator holds its operands.
enum class Power : uint8_t { kNone, kOr, kAnd, kNot, kComparison, kSum, kProduct, kSign };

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
    while (!AtListPunctuation() && (ParseInfix(start, floor) || ParseTest(start, floor))) {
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
    } else if (tokens_.AtName()) {
      ParseNamed();
    } else {
      tokens_.RefuseUnsupported({"CASE", "DISTINCT"});
      if (token.Is("SELECT")) tokens_.FailUnsupported(token.text, "a subquery");
      if (token.kind == TokenKind::kParameter) tokens_.FailUnsupported(token.text, "a parameter");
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

  void ParseNamed() {
    const Token first = tokens_.next();
    ColumnName name{.column = tokens_.ExpectName("a column name")};
    const Token next = tokens_.next();
    if (first.Is("TIMESTAMP") && next.kind == TokenKind::kString) {
      ParseOperand();
      Emit({.kind = NodeKind::kTimestamp, .operands = 1}, first.text);
    } else if (first.Is("INTERVAL") && next.kind == TokenKind::kString) {
      tokens_.FailUnsupported(first.text, "INTERVAL");
    } else if (next.Is("(")) {
      tokens_.FailUnsupported(
          first.text,
          first.Is("CAST") ? "CAST" : fmt::format("the function {}()", Excerpt(first.text)));
    } else {
      if (tokens_.Accept(".")) {
        name.table = std::exchange(name.column, tokens_.ExpectName("a column name"));
      }
      Emit({.kind = NodeKind::kColumn, .name = static_cast<uint32_t>(out_.names.size())},
           first.text);
      out_.names.push_back(std::move(name));
    }
  }

  bool ParseInfix(Place start, Power floor) {
    tokens_.RefuseUnsupported({"||", "::", "~", "!~", "LIKE", "ILIKE", "NOT LIKE", "NOT ILIKE"});
    for (const Infix& infix : kInfixOperators) {
      if (infix.power <= floor || !tokens_.Accept(infix.spelling)) continue;
      Parse(infix.power);
      Emit({infix.kind, infix.opcode, 2}, start);
      return true;
    }
    return false;
  }

  // IS [NOT] NULL, [NOT] BETWEEN or [NOT] IN.
  bool ParseTest(Place start, Power floor) {
    if (Power::kComparison <= floor) return false;
    bool negated = tokens_.Accept("NOT");
    if (!negated && tokens_.Accept("IS")) {
      negated = tokens_.Accept("NOT");
      tokens_.Expect("NULL");
      Emit({.kind = NodeKind::kIsNull, .operands = 1}, start);
    } else if (tokens_.Accept("BETWEEN")) {
      Parse(Power::kComparison);
      tokens_.Expect("AND");
      Parse(Power::kComparison);
      Emit({.kind = NodeKind::kBetween, .operands = 3}, start);
    } else if (tokens_.Accept("IN")) {
      Emit({.kind = NodeKind::kIn, .operands = 1 + ParseList()}, start);
    } else {
      if (negated) tokens_.FailExpecting("IN or BETWEEN", {"IN", "BETWEEN"});
      return false;
    }
    if (negated) Emit({.kind = NodeKind::kNot, .operands = 1}, start);
    return true;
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
