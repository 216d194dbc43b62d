// Which types go together, and how a constant takes the type of what stands beside it. Errors here
// have no place; the binder adds it.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "common/base/status.h"
#include "common/data/value.h"
#include "common/query/expression.h"
#include "common/query/sql/ast.h"

namespace livegrid::sql {

// A value that is known when the query is made.
struct Constant {
  Value value;
  // As the user wrote it, rather than computed. Only a literal is read by what stands beside it.
  bool is_literal = false;
};

// `node` is a literal.
absl::StatusOr<Value> ReadLiteral(const Node& node);

// Zero unless it is a STRING or BYTES.
size_t TextBytes(const Value& value);

// The type with the full precision, as constants and results have it.
DataType Widened(DataType type);
// "DECIMAL" rather than "DECIMAL(38,1)", whose digits no one declared.
std::string KindName(DataType type);

// The type of `a opcode b`, for two numbers.
absl::StatusOr<DataType> ArithmeticType(Opcode opcode, DataType a, DataType b);
// What a number is cast to before it takes part in an operation of `kind`.
DataType OperandType(DataType type, TypeKind kind);

bool AreComparable(DataType a, DataType b);
// What an operand is cast to before it is compared with one of type `other`.
DataType ComparedType(DataType type, DataType other);

// The constant as a value of `type`'s kind and scale, if it can be one and compare as before. A
// string that should be a TIMESTAMP and is not is an error.
absl::StatusOr<std::optional<Value>> MatchType(const Constant& constant, DataType type);

}  // namespace livegrid::sql
