// An expression as bytes, between processes only. The message that carries it has the version.
#pragma once

#include "common/base/bytes.h"
#include "common/base/status.h"
#include "common/query/expression.h"

namespace livegrid {

void WriteExpression(const Expression& expression, ByteWriter& out);
// The result is safe to evaluate on rows for which CheckColumns passes. A function travels by its
// signature, and the error is kUnimplemented if it is neither built in nor among `functions`, which
// may be null.
absl::StatusOr<Expression> ReadExpression(ByteReader& in, const NativeFunctions* functions);
// The same, but it may end in a list of arguments.
absl::StatusOr<Expression> ReadArguments(ByteReader& in, const NativeFunctions* functions);
absl::StatusOr<const NativeFunction*> ReadNative(ByteReader& in, const NativeFunctions* functions);

}  // namespace livegrid
