#include "common/wire/proto_codec.h"

#include <algorithm>
#include <chrono>
#include <memory>
#include <optional>
#include <utility>
#include <variant>
#include <vector>

#include "common/api/client_input.h"
#include "common/api/parameters.h"
#include "common/base/utf8.h"
#include "common/data/column_block.h"
#include "common/data/value_text.h"

namespace livegrid {
namespace {

using google::protobuf::RepeatedPtrField;

void EncodeParameter(const Value& value, v1::Parameter& out) {
  if (IsNull(value)) return;
  switch (TypeOf(value).kind) {
    case TypeKind::kBool:
      return out.set_bool_(std::get<bool>(value));
    case TypeKind::kInt64:
      return out.set_int64(std::get<int64_t>(value));
    case TypeKind::kDouble:
      return out.set_double_(std::get<double>(value));
    case TypeKind::kDecimal:
      return AppendValueText(value, *out.mutable_decimal());
    case TypeKind::kString:
      return out.set_string(std::get<std::string>(value));
    case TypeKind::kBytes:
      return out.set_bytes(std::get<Bytes>(value).bytes);
    case TypeKind::kTimestamp:
      return AppendValueText(value, *out.mutable_timestamp());
  }
}

absl::StatusOr<Value> DecodeParameter(const v1::Parameter& message) {
  switch (message.kind_case()) {
    case v1::Parameter::kBool:
      return Value(message.bool_());
    case v1::Parameter::kInt64:
      return Value(message.int64());
    case v1::Parameter::kDouble:
      return Value(message.double_());
    case v1::Parameter::kDecimal:
      return ParseDecimalAsWritten(message.decimal());
    case v1::Parameter::kString:
      return Value(message.string());
    case v1::Parameter::kBytes:
      return Value(Bytes{message.bytes()});
    case v1::Parameter::kTimestamp:
      return ParseValue(message.timestamp(), kTimestampType);
    case v1::Parameter::KIND_NOT_SET:
      break;
  }
  // A later client's new type must not pass for NULL.
  if (v1::Parameter::GetReflection()->GetUnknownFields(message).empty()) return Value();
  return Unimplemented("it has a type that this server does not know");
}

void EncodeResult(const StatementResult& result, v1::RunScriptResponse::Result& out) {
  out.set_rows_written(result.rows_written);
  if (result.columns.empty()) return;
  std::vector<Column> columns;
  for (const ColumnSpec& spec : result.columns) {
    Encode(spec, *out.add_columns());
    columns.emplace_back(spec.type);
  }
  for (const std::vector<Value>& row : result.rows) {
    for (size_t i = 0; i < columns.size(); ++i) columns[i].AppendValue(row[i]);
  }
  ByteWriter bytes;
  ColumnBlock::Write(ViewsOf(columns), bytes);
  out.mutable_rows()->assign(bytes.Finish().view());
}

absl::StatusOr<StatementResult> DecodeResult(v1::RunScriptResponse::Result& message) {
  StatementResult result{.rows_written = message.rows_written()};
  if (message.columns().empty()) return result;
  for (const v1::Column& column : message.columns()) {
    LG_ASSIGN_OR_RETURN(result.columns.emplace_back(), DecodeColumn(column));
  }
  const Buffer bytes(std::move(*message.mutable_rows()));
  ByteReader in(bytes.view());
  LG_ASSIGN_OR_RETURN(const ColumnBlock block, ColumnBlock::Read(in, bytes));
  if (!std::ranges::equal(block.columns(), result.columns, {}, &ColumnView::type,
                          &ColumnSpec::type)) {
    return DataLoss("a result's rows do not match its columns");
  }
  result.rows.resize(block.rows());
  for (size_t row = 0; row < result.rows.size(); ++row) {
    result.rows[row].reserve(result.columns.size());
    for (const ColumnView& column : block.columns()) result.rows[row].push_back(column.Get(row));
  }
  return result;
}

absl::StatusOr<std::vector<ColumnIndex>> FindColumns(const RepeatedPtrField<std::string>& names,
                                                     const Schema& schema) {
  std::vector<ColumnIndex> columns;
  for (const std::string& name : names) {
    const std::optional<ColumnIndex> column = schema.FindColumn(name);
    if (!column.has_value()) return DataLoss("a table's key has no column \"{}\"", Excerpt(name));
    columns.push_back(*column);
  }
  return columns;
}

}  // namespace

std::string FitText(std::string_view text, size_t limit) {
  if (text.size() <= limit && IsUtf8(text)) return std::string(text);
  const std::string_view ending =
      std::string_view("...").substr(0, text.size() > limit ? limit : 0);
  std::string out;
  while (!text.empty()) {
    const size_t size = Utf8CharacterSize(text);
    const std::string_view character = size == 0 ? "?" : text.substr(0, size);
    if (out.size() + character.size() + ending.size() > limit) break;
    out += character;
    text.remove_prefix(character.size());
  }
  return out.append(ending);
}

void EncodeError(const absl::Status& status, v1::Error& out, size_t limit) {
  out.set_code(static_cast<int32_t>(status.code()));
  out.set_message(FitText(Message(status), limit));
}

absl::Status DecodeError(const v1::Error& message) {
  return MakeStatus(static_cast<absl::StatusCode>(message.code()), message.message());
}

absl::StatusOr<ColumnSpec> DecodeColumn(const v1::Column& message) {
  const DataType type{static_cast<TypeKind>(message.type()),
                      static_cast<uint8_t>(message.precision()),
                      static_cast<uint8_t>(message.scale())};
  if (!type.valid()) {
    return Unimplemented("column \"{}\" has a type that this program does not know",
                         Excerpt(message.name()));
  }
  return ColumnSpec{message.name(), type, message.not_null(), message.hidden()};
}

void Encode(std::span<const Value> parameters, RepeatedPtrField<v1::Parameter>& out) {
  for (const Value& value : parameters) EncodeParameter(value, *out.Add());
}

absl::StatusOr<std::vector<Value>> Decode(const RepeatedPtrField<v1::Parameter>& messages) {
  std::vector<Value> parameters;
  for (const v1::Parameter& message : messages) {
    absl::StatusOr<Value> value = DecodeParameter(message);
    if (!value.ok()) {
      return WithContext(fmt::format("parameter ${}", parameters.size() + 1), value.status());
    }
    parameters.push_back(*std::move(value));
  }
  LG_RETURN_IF_ERROR(CheckParameters(parameters));
  return parameters;
}

void Encode(const Attempt& attempt, v1::Attempt& out) {
  out.set_writer(Raw(attempt.writer));
  out.set_number(Raw(attempt.number));
  out.set_acknowledged(Raw(attempt.acknowledged));
  out.set_age_nanos(attempt.age.count());
}

Attempt Decode(const v1::Attempt& message) {
  return {.writer = WriterId{message.writer()},
          .number = BatchNumber{message.number()},
          .acknowledged = BatchNumber{message.acknowledged()},
          .age = Duration(std::min<uint64_t>(message.age_nanos(), kOldestAttempt.count()))};
}

void Encode(const ColumnSpec& column, v1::Column& out) {
  out.set_name(FitText(column.name, column.name.size()));
  out.set_type(static_cast<v1::Type>(column.type.kind));
  out.set_precision(column.type.precision);
  out.set_scale(column.type.scale);
  out.set_not_null(column.not_null);
  out.set_hidden(column.hidden);
}

void Encode(const absl::StatusOr<WriteOutcome>& answer, v1::WriteResponse::Answer& out) {
  constexpr size_t kFramingBytes = 20;
  constexpr size_t kShortestText = 32;
  constexpr size_t kReserved = kFramingBytes + kShortestText;
  static_assert(limits::kBatchOperations * kReserved < kPayloadBytes);

  if (!answer.ok()) {
    EncodeError(answer.status(), *out.mutable_error());
    return;
  }
  out.set_rows_written(answer->rows);
  size_t spare = kPayloadBytes - std::min(kPayloadBytes, answer->refusals.size() * kReserved);
  for (const Refusal& refusal : answer->refusals) {
    v1::WriteResponse::Refusal& message = *out.add_refusals();
    message.set_operation(refusal.operation);
    EncodeError(refusal.cause, *message.mutable_cause(),
                std::min(kShortestText + spare, kErrorBytes));
    spare -= std::max(message.cause().message().size(), kShortestText) - kShortestText;
  }
}

absl::StatusOr<WriteOutcome> Decode(const v1::WriteResponse::Answer& message) {
  LG_RETURN_IF_ERROR(DecodeError(message.error()));
  WriteOutcome outcome{.rows = message.rows_written()};
  outcome.refusals.reserve(message.refusals_size());
  for (const v1::WriteResponse::Refusal& refusal : message.refusals()) {
    outcome.refusals.push_back({refusal.operation(), DecodeError(refusal.cause())});
  }
  return outcome;
}

void Encode(const SqlResponse& response, v1::RunScriptResponse& out) {
  absl::Status error = response.error;
  size_t bytes = 0;
  for (const StatementResult& result : response.results) {
    v1::RunScriptResponse::Result& message = *out.add_results();
    EncodeResult(result, message);
    bytes += message.ByteSizeLong();
    if (bytes > kPayloadBytes) {
      out.mutable_results()->RemoveLast();
      error.Update(ResultsTooLarge());
      break;
    }
  }
  if (!error.ok()) EncodeError(error, *out.mutable_error());
}

SqlResponse Decode(v1::RunScriptResponse& message) {
  SqlResponse response{.error = DecodeError(message.error())};
  for (v1::RunScriptResponse::Result& packed : *message.mutable_results()) {
    absl::StatusOr<StatementResult> result = DecodeResult(packed);
    if (!result.ok()) {
      response.error = result.status();
      break;
    }
    response.results.push_back(*std::move(result));
  }
  return response;
}

void Encode(const Schema& schema, v1::DescribeResponse& out) {
  out.set_id(Raw(schema.id));
  out.set_name(schema.name);
  for (size_t i = kFirstUserColumn; i < schema.columns.size(); ++i) {
    Encode(schema.columns[i], *out.add_columns());
  }
  for (const ColumnIndex i : schema.key) out.add_key(schema.columns[i].name);
  for (const ColumnIndex i : schema.partition_by) out.add_partition_by(schema.columns[i].name);
  out.set_definition(schema.definition);
  for (const ViewInput& input : schema.inputs) {
    v1::DescribeResponse::Input& message = *out.add_inputs();
    message.set_id(Raw(input.table));
    message.set_columns(input.columns);
  }
}

absl::StatusOr<SchemaPtr> Decode(const v1::DescribeResponse& message) {
  Schema schema{.id = TableId{message.id()}, .name = message.name()};
  for (const v1::Column& column : message.columns()) {
    LG_ASSIGN_OR_RETURN(schema.columns.emplace_back(), DecodeColumn(column));
  }
  LG_ASSIGN_OR_RETURN(schema.key, FindColumns(message.key(), schema));
  LG_ASSIGN_OR_RETURN(schema.partition_by, FindColumns(message.partition_by(), schema));
  schema.definition = message.definition();
  for (const v1::DescribeResponse::Input& input : message.inputs()) {
    schema.inputs.push_back({TableId{input.id()}, static_cast<uint16_t>(input.columns())});
  }
  return std::make_shared<const Schema>(std::move(schema));
}

}  // namespace livegrid
