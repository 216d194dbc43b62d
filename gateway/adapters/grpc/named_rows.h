// Rows as the simple door spells them: a Struct from column names to plain values.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "common/api/gateway_api.h"
#include "common/data/named_write.h"
#include "livegrid/v1/simple.pb.h"

namespace livegrid::gateway {

// The most that a message spends on an element's tag and length.
inline constexpr size_t kFramingBytes = 6;

void SetValue(google::protobuf::Struct& row, const std::string& name, const Value& value);

// Fails if the results do not fit one message.
absl::Status EncodeResults(const std::vector<StatementResult>& results, v1::SqlResponse& out);

absl::StatusOr<NamedOperation> DecodeOperation(const v1::TransactRequest::Operation& message,
                                               const Schema& schema);

}  // namespace livegrid::gateway
