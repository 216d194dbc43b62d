#include "common/wire/proto_codec.h"

#include <algorithm>
#include <chrono>
#include <memory>
#include <optional>
#include <utility>
#include <variant>
#include <vector>

#include "common/base/utf8.h"
#include "common/data/column_block.h"

namespace livegrid {
namespace {

using google::protobuf::RepeatedPtrField;

constexpr size_t kErrorBytes = 16 * limits::kKiB;

void EncodeError(const absl::Status& status, v1::Error& out, size_t limit = kErrorBytes) {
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
  return ColumnSpec{message.name(), type, message.not_null()};
}

void EncodeFields(const std::vector<ResultColumn>& columns,
                  RepeatedPtrField<v1::Layout::Field>& out) {
  for (const ResultColumn& column : columns) {
    v1::Layout::Field& field = *out.Add();
    Encode(ColumnSpec{column.name, column.type}, *field.mutable_column());
    field.set_id(Raw(column.field));
  }
}

absl::StatusOr<std::vector<ResultColumn>> DecodeFields(
    const RepeatedPtrField<v1::Layout::Field>& fields) {
  std::vector<ResultColumn> columns;
  columns.reserve(fields.size());
  for (const v1::Layout::Field& field : fields) {
    LG_ASSIGN_OR_RETURN(ColumnSpec spec, DecodeColumn(field.column()));
    columns.push_back({std::move(spec.name), spec.type, FieldId{field.id()}});
  }
  return columns;
}

// The message's kinds are those of Notice, counted from 1.
static_assert(Raw(Notice::Kind::kBarrier) + 1 == v1::Notice::KIND_BARRIER);

void EncodeNotice(const Notice& notice, v1::Notice& out) {
  out.set_kind(static_cast<v1::Notice::Kind>(Raw(notice.kind) + 1));
  out.set_id(Raw(notice.id));
  if (!notice.reason.ok()) EncodeError(notice.reason, *out.mutable_reason());
  if (notice.layout != nullptr) {
    EncodeFields(notice.layout->key, *out.mutable_layout()->mutable_key());
    EncodeFields(notice.layout->columns, *out.mutable_layout()->mutable_columns());
  }
}

// Subscriptions that start together mostly have one layout. Sharing `previous` keeps it in cache.
absl::StatusOr<Notice> DecodeNotice(const v1::Notice& message,
                                    std::shared_ptr<const ResultLayout>& previous) {
  if (message.kind() < v1::Notice::KIND_STARTED || message.kind() > v1::Notice::Kind_MAX) {
    return Unimplemented("the server sent a notice that this program does not know");
  }
  Notice notice{.kind = static_cast<Notice::Kind>(message.kind() - 1),
                .id = SubscriptionId{message.id()},
                .reason = DecodeError(message.reason())};
  if (notice.kind == Notice::Kind::kStarted) {
    ResultLayout layout;
    LG_ASSIGN_OR_RETURN(layout.key, DecodeFields(message.layout().key()));
    LG_ASSIGN_OR_RETURN(layout.columns, DecodeFields(message.layout().columns()));
    if (previous == nullptr || *previous != layout) {
      previous = std::make_shared<const ResultLayout>(std::move(layout));
    }
    notice.layout = previous;
  }
  return notice;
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

absl::Status ResultsTooLarge() {
  return LimitExceeded(
      "the statements ran, but their results are over the limit of {} bytes in a message; read "
      "large results with a subscription that has `once` set",
      limits::kMessageBytes);
}

void Encode(const Attempt& attempt, v1::Attempt& out) {
  out.set_writer(Raw(attempt.writer));
  out.set_number(Raw(attempt.number));
  out.set_acknowledged(Raw(attempt.acknowledged));
  out.set_age_nanos(attempt.age.count());
}

Attempt Decode(const v1::Attempt& message) {
  // Far past any retry horizon, and small enough to subtract from a time.
  constexpr Duration kOldest = std::chrono::years(1);
  return {.writer = WriterId{message.writer()},
          .number = BatchNumber{message.number()},
          .acknowledged = BatchNumber{message.acknowledged()},
          .age = Duration(std::min<uint64_t>(message.age_nanos(), kOldest.count()))};
}

void Encode(const ColumnSpec& column, v1::Column& out) {
  out.set_name(FitText(column.name, column.name.size()));
  out.set_type(static_cast<v1::Type>(column.type.kind));
  out.set_precision(column.type.precision);
  out.set_scale(column.type.scale);
  out.set_not_null(column.not_null);
}

void Encode(SessionCommand command, v1::SessionRequest::Command& out) {
  if (auto* subscribe = std::get_if<SubscribeCommand>(&command)) {
    v1::SessionRequest::Subscribe& message = *out.mutable_subscribe();
    message.set_id(Raw(subscribe->id));
    message.set_query(std::move(subscribe->query));
    message.set_every_change(subscribe->every_change);
    message.set_once(subscribe->once);
  } else if (const auto* cancel = std::get_if<CancelCommand>(&command)) {
    out.mutable_cancel()->set_id(Raw(cancel->id));
  } else {
    out.mutable_barrier()->set_id(std::get<BarrierCommand>(command).id);
  }
}

absl::StatusOr<SessionCommand> Decode(v1::SessionRequest::Command& message) {
  if (message.has_subscribe()) {
    v1::SessionRequest::Subscribe& subscribe = *message.mutable_subscribe();
    return SubscribeCommand{.id = SubscriptionId{subscribe.id()},
                            .query = std::move(*subscribe.mutable_query()),
                            .every_change = subscribe.every_change(),
                            .once = subscribe.once()};
  }
  if (message.has_cancel()) return CancelCommand{SubscriptionId{message.cancel().id()}};
  if (message.has_barrier()) return BarrierCommand{message.barrier().id()};
  return InvalidArgument("a command must be one of subscribe, cancel and barrier");
}

void Encode(const FrameMessage& frame, v1::SessionResponse& out) {
  for (const FramePart& part : frame.parts) {
    if (const auto* deltas = std::get_if<Buffer>(&part)) {
      out.add_parts()->set_deltas(deltas->data(), deltas->size());
    } else {
      EncodeNotice(std::get<Notice>(part), *out.add_parts()->mutable_notice());
    }
  }
  out.set_frame_end(frame.last);
  if (frame.position.sequences.empty()) return;
  v1::Position& position = *out.mutable_position();
  position.set_history(Raw(frame.position.history));
  position.mutable_sequences()->Reserve(static_cast<int>(frame.position.sequences.size()));
  for (const Sequence sequence : frame.position.sequences) position.add_sequences(Raw(sequence));
}

absl::StatusOr<FrameMessage> Decode(v1::SessionResponse& message) {
  FrameMessage frame{.last = message.frame_end()};
  frame.parts.reserve(message.parts_size());
  std::shared_ptr<const ResultLayout> layout;
  for (v1::SessionResponse::Part& part : *message.mutable_parts()) {
    if (part.has_deltas()) {
      frame.parts.emplace_back(Buffer(std::move(*part.mutable_deltas())));
    } else {
      LG_ASSIGN_OR_RETURN(frame.parts.emplace_back(), DecodeNotice(part.notice(), layout));
    }
  }
  frame.position.history = HistoryId{message.position().history()};
  frame.position.sequences.reserve(message.position().sequences_size());
  for (const uint64_t sequence : message.position().sequences()) {
    frame.position.sequences.push_back(Sequence{sequence});
  }
  return frame;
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
}

absl::StatusOr<SchemaPtr> Decode(const v1::DescribeResponse& message) {
  Schema schema{.id = TableId{message.id()}, .name = message.name()};
  for (const v1::Column& column : message.columns()) {
    LG_ASSIGN_OR_RETURN(schema.columns.emplace_back(), DecodeColumn(column));
  }
  LG_ASSIGN_OR_RETURN(schema.key, FindColumns(message.key(), schema));
  LG_ASSIGN_OR_RETURN(schema.partition_by, FindColumns(message.partition_by(), schema));
  return std::make_shared<const Schema>(std::move(schema));
}

void Encode(const GridStatus& status, v1::StatusResponse& out) {
  out.set_ready(status.ready);
  for (const GridStatus::Node& node : status.nodes) {
    v1::StatusResponse::Node& message = *out.add_nodes();
    message.set_id(Raw(node.id));
    message.set_name(node.name);
    message.set_alive(node.alive);
  }
  for (const GridStatus::Partition& partition : status.partitions) {
    v1::StatusResponse::Partition& message = *out.add_partitions();
    message.set_id(Raw(partition.id));
    message.set_primary(Raw(partition.primary));
    message.set_committed(Raw(partition.committed));
    message.set_rows(partition.rows);
    message.set_lag(partition.lag);
  }
  for (const GridStatus::Table& table : status.tables) {
    v1::StatusResponse::Table& message = *out.add_tables();
    message.set_name(table.name);
    message.set_rows(table.rows);
  }
}

GridStatus Decode(const v1::StatusResponse& message) {
  GridStatus status{.ready = message.ready()};
  for (const v1::StatusResponse::Node& node : message.nodes()) {
    status.nodes.push_back({NodeId{node.id()}, node.name(), node.alive()});
  }
  for (const v1::StatusResponse::Partition& partition : message.partitions()) {
    status.partitions.push_back({.id = static_cast<PartitionId>(partition.id()),
                                 .primary = NodeId{partition.primary()},
                                 .committed = Sequence{partition.committed()},
                                 .rows = partition.rows(),
                                 .lag = partition.lag()});
  }
  for (const v1::StatusResponse::Table& table : message.tables()) {
    status.tables.push_back({table.name(), table.rows()});
  }
  return status;
}

}  // namespace livegrid
