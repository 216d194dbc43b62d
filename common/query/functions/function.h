// The table of scalar functions, which the binder and the evaluator both read.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "common/base/status.h"
#include "common/data/value.h"
#include "common/query/expression.h"

namespace livegrid {

class Call;

// One form of a function. Several may have the same name.
struct Function {
  enum class Typing : uint8_t {
    kDeclared,  // By `parameters` and `result`.
    kCommon,    // One or more arguments of any one type, which is also the result's.
    kPair,      // The same, but two of them.
    kOperator,  // It has a syntax of its own, with which the binder gives it its types.
  };
  // Of a DECIMAL result.
  enum class Scale : uint8_t {
    kOfArgument,  // The first argument's.
    kZero,
    kAtMostLast,  // The same, but no more than the last argument if that is a constant.
  };
  enum class Interval : uint8_t {
    kRefused,
    kKept,    // Its argument may be one, and then so is its result.
    kNeeded,  // Its first argument is one, as an INT64.
  };

  std::string_view name;
  void (*run)(Call&) = nullptr;
  Typing typing = Typing::kDeclared;
  std::vector<TypeKind> parameters;
  TypeKind result = TypeKind::kBool;
  Scale scale = Scale::kOfArgument;
  Interval interval = Interval::kRefused;
  // If not empty, a call names this form by a constant before its other arguments.
  std::string_view unit;
  // Finds what is wrong with a constant last argument, not NULL, when the query is made.
  absl::Status (*check)(const Value&) = nullptr;
};

// A function's number in an instruction is its place here. It never leaves the process.
std::span<const Function> Functions();
// The first form of a function that exists.
Term FunctionNamed(std::string_view name);

// The parts of the table.
std::vector<Function> CastFunctions();
std::vector<Function> ChoiceFunctions();
std::vector<Function> JsonFunctions();
std::vector<Function> NumberFunctions();
std::vector<Function> PartitionFunctions();
std::vector<Function> TextFunctions();
std::vector<Function> TimeFunctions();

}  // namespace livegrid
