#include "gateway/adapters/named_rows.h"

#include <absl/container/flat_hash_set.h>

#include <cmath>
#include <iterator>
#include <utility>
#include <variant>

#include "common/base/limits.h"
#include "common/data/value_text.h"
#include "common/wire/proto_codec.h"

namespace livegrid::gateway {
namespace {

using PlainRow = google::protobuf::Struct;
using PlainValue = google::protobuf::Value;

constexpr size_t kFramingBytes = 6;
// Small, because the loop serves no one else while it spells a message's events.
constexpr size_t kPageBytes = 32 * limits::kKiB;

template <typename Columns>
std::vector<std::string> UniqueNames(const Columns& columns) {
  absl::flat_hash_set<std::string> declared;
  for (const auto& column : columns) declared.insert(column.name);
  absl::flat_hash_set<std::string> used;
  std::vector<std::string> names;
  for (const auto& column : columns) {
    std::string name = column.name;
    for (int n = 2; used.contains(name) || (n > 2 && declared.contains(name)); ++n) {
      name = fmt::format("{}_{}", column.name, n);
    }
    used.insert(name);
    names.push_back(std::move(name));
  }
  return names;
}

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
  return InvalidArgument("give the row as one of add, update, upsert, remove and check");
}

}  // namespace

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
    if (!value.ok())
      return WithContext(fmt::format("column \"{}\"", Excerpt(name)), value.status());
    operation.row.push_back({name, *std::move(value)});
  }
  return operation;
}

void EventPager::Add(FrameMessage message) {
  parts_.assign(std::make_move_iterator(message.parts.begin()),
                std::make_move_iterator(message.parts.end()));
  frame_ends_ = message.last;
}

std::optional<v1::SubscribeResponse> EventPager::Next() {
  v1::SubscribeResponse page;
  size_t bytes = 0;
  while (std::optional<Event> event = NextEvent()) {
    const size_t size = event->ByteSizeLong() + kFramingBytes;
    if (size > kPayloadBytes) {
      end_ = LimitExceeded("a row takes {} bytes, over the limit of {} in a message", size,
                           limits::kMessageBytes);
      break;
    }
    if (bytes > 0 && bytes + size > kPageBytes) {
      carried_ = std::move(event);
      return page;
    }
    bytes += size;
    frame_open_ = true;
    page.mutable_events()->Add(*std::move(event));
  }
  const bool whole = end_.has_value() ? end_->ok() : frame_ends_;
  page.set_frame_end(whole && std::exchange(frame_open_, false));
  if (page.events().empty() && !page.frame_end()) return std::nullopt;
  return page;
}

std::optional<EventPager::Event> EventPager::NextEvent() {
  if (carried_.has_value()) return std::exchange(carried_, std::nullopt);
  while (!end_.has_value() && (next_row_ < deltas_.events().size() || !parts_.empty())) {
    absl::StatusOr<std::optional<Event>> event = Step();
    if (!event.ok()) {
      end_ = event.status();
    } else if (event->has_value()) {
      return *std::move(event);
    }
  }
  deltas_ = {};
  return std::nullopt;
}

// Takes the next row or, when the deltas have none left, the next part.
absl::StatusOr<std::optional<EventPager::Event>> EventPager::Step() {
  if (next_row_ < deltas_.events().size()) {
    if (layout_ == nullptr) return Internal("rows came before their subscription started");
    const RowEvent row(deltas_, next_row_++, *layout_);
    LG_RETURN_IF_ERROR(row.Check());
    return Spell(row);
  }
  const FramePart part = std::move(parts_.front());
  parts_.pop_front();
  if (const auto* notice = std::get_if<Notice>(&part)) return OnNotice(*notice);
  LG_ASSIGN_OR_RETURN(deltas_, Deltas::Decode(std::get<Buffer>(part)));
  next_row_ = 0;
  return std::nullopt;
}

std::optional<EventPager::Event> EventPager::OnNotice(const Notice& notice) {
  Event event;
  switch (notice.kind) {
    case Notice::Kind::kStarted:
      layout_ = notice.layout;
      names_ = UniqueNames(layout_->columns);
      return std::nullopt;
    case Notice::Kind::kLive:
      if (once_) end_ = absl::OkStatus();
      event.set_op("live");
      return event;
    case Notice::Kind::kStale:
    case Notice::Kind::kReset:
      event.set_op(notice.kind == Notice::Kind::kStale ? "stale" : "reset");
      event.set_reason(FitText(Message(notice.reason), kPageBytes));
      return event;
    case Notice::Kind::kError:
      end_ = notice.reason;
      return std::nullopt;
    case Notice::Kind::kCancelled:
    case Notice::Kind::kBarrier:
      break;
  }
  return std::nullopt;
}

EventPager::Event EventPager::Spell(const RowEvent& row) const {
  Event event;
  PlainRow& key = *event.mutable_key();
  for (size_t i = 0; i < layout_->key.size(); ++i) {
    SetValue(key, layout_->key[i].name, row.key(i).Get());
  }
  if (row.is_remove()) {
    event.set_op("remove");
    event.set_reason(row.kind() == EventKind::kFiltered ? "filtered" : "deleted");
    return event;
  }
  event.set_op(row.kind() == EventKind::kAdd ? "add" : "update");
  for (size_t i = 0; i < names_.size(); ++i) {
    const RowEvent::Cell cell = row.column(i);
    if (cell.column != nullptr) SetValue(*event.mutable_row(), names_[i], cell.Get());
  }
  return event;
}

}  // namespace livegrid::gateway
