#include "gateway/adapters/grpc/named_rows.h"

#include <cmath>
#include <utility>
#include <variant>

#include "common/api/client_input.h"
#include "common/base/limits.h"
#include "common/data/json_text.h"
#include "common/data/value_text.h"
#include "common/wire/proto_codec.h"

namespace livegrid::gateway {
namespace {

using PlainRow = google::protobuf::Struct;
using PlainValue = google::protobuf::Value;

absl::StatusOr<Value> DecodeNumber(double number, DataType type) {
  constexpr double kExactIntegers = 0x1p53;
  if (!std::isfinite(number)) return InvalidArgument("{} is not a finite number", number);
  if (type.is_numeric() && type != kDoubleType && std::abs(number) >= kExactIntegers) {
    return InvalidArgument("the number {} may have lost digits; write it as a string", number);
  }
  return number;
}

absl::StatusOr<Value> DecodeValue(const PlainValue& value, DataType type) {
  switch (value.kind_case()) {
    case PlainValue::kNullValue:
      return Value();
    case PlainValue::kBoolValue:
      return Value(value.bool_value());
    case PlainValue::kNumberValue:
      return DecodeNumber(value.number_value(), type);
    case PlainValue::kStringValue:
      return ParseValue(value.string_value(), type);
    default:
      return InvalidArgument("a value must be null, true, false, a number or a string");
  }
}

absl::StatusOr<std::pair<OperationKind, const PlainRow*>> KindAndRow(
    const v1::TransactRequest::Operation& message) {
  if (message.has_add()) return std::pair(OperationKind::kAdd, &message.add());
  if (message.has_update()) return std::pair(OperationKind::kUpdate, &message.update());
  if (message.has_upsert()) return std::pair(OperationKind::kUpsert, &message.upsert());
  if (message.has_remove()) return std::pair(OperationKind::kRemove, &message.remove());
  if (message.has_check()) return std::pair(OperationKind::kCheck, &message.check());
  if (message.has_expect()) return std::pair(OperationKind::kExpect, &message.expect());
  return InvalidArgument("give the row as one of add, update, upsert, remove, check and expect");
}

}  // namespace

void SetValue(PlainRow& row, const std::string& name, const Value& value) {
  PlainValue& out = (*row.mutable_fields())[name];
  if (IsNull(value)) {
    out.set_null_value(google::protobuf::NULL_VALUE);
  } else if (const auto* flag = std::get_if<bool>(&value)) {
    out.set_bool_value(*flag);
  } else if (const auto* number = std::get_if<double>(&value)) {
    out.set_number_value(*number);
  } else {
    AppendValueText(value, *out.mutable_string_value());
  }
}

absl::Status EncodeResults(const std::vector<StatementResult>& results, v1::SqlResponse& out) {
  size_t bytes = 0;
  for (const StatementResult& result : results) {
    v1::SqlResponse::Result& message = *out.add_results();
    message.set_rows_written(result.rows_written);
    const std::vector<std::string> names = UniqueNames(result.columns);
    for (size_t i = 0; i < names.size(); ++i) {
      Encode(ColumnSpec{names[i], result.columns[i].type, result.columns[i].not_null},
             *message.add_columns());
    }
    bytes += message.ByteSizeLong() + kFramingBytes;
    for (size_t row = 0; row < result.rows.size() && bytes <= kPayloadBytes; ++row) {
      PlainRow& plain = *message.add_rows();
      for (size_t i = 0; i < names.size(); ++i) SetValue(plain, names[i], result.rows[row][i]);
      bytes += plain.ByteSizeLong() + kFramingBytes;
    }
    if (bytes > kPayloadBytes) return ResultsTooLarge();
  }
  return absl::OkStatus();
}

absl::StatusOr<NamedOperation> DecodeOperation(const v1::TransactRequest::Operation& message,
                                               const Schema& schema) {
  LG_ASSIGN_OR_RETURN(const auto kind_and_row, KindAndRow(message));
  NamedOperation operation{.kind = kind_and_row.first, .table = schema.name};
  if (message.has_required_version()) {
    operation.required_version = Sequence{message.required_version()};
  }
  for (const auto& [name, plain] : kind_and_row.second->fields()) {
    // An unknown column is passed on, to be reported with the row's other faults.
    const std::optional<ColumnIndex> column = schema.FindColumn(name);
    absl::StatusOr<Value> value =
        column.has_value() ? DecodeValue(plain, schema.columns[*column].type) : Value();
    if (!value.ok()) {
      return WithContext(fmt::format("column \"{}\"", Excerpt(name)), value.status());
    }
    operation.row.push_back({name, *std::move(value)});
  }
  return operation;
}

}  // namespace livegrid::gateway
