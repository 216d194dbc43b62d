#include "common/wire/session_codec.h"

#include <memory>
#include <utility>
#include <variant>
#include <vector>

#include "common/api/client_input.h"
#include "common/base/limits.h"
#include "common/wire/proto_codec.h"

namespace livegrid {
namespace {

using google::protobuf::RepeatedPtrField;
using Request = v1::SessionRequest;

void EncodePosition(const Position& position, v1::Position& out) {
  out.set_history(Raw(position.history));
  out.mutable_sequences()->Reserve(static_cast<int>(position.sequences.size()));
  for (const Sequence sequence : position.sequences) out.add_sequences(Raw(sequence));
}

absl::StatusOr<Position> DecodePosition(const v1::Position& message) {
  LG_RETURN_IF_ERROR(CheckPositionSize(message.sequences_size()));
  Position position{.history = HistoryId{message.history()}};
  position.sequences.reserve(message.sequences_size());
  for (const uint64_t sequence : message.sequences()) {
    position.sequences.push_back(Sequence{sequence});
  }
  return position;
}

struct CommandEncoder {
  void operator()(SubscribeCommand& command) const {
    Request::Subscribe& message = *out->mutable_subscribe();
    message.set_id(Raw(command.id));
    message.set_query(std::move(command.query));
    message.set_every_change(command.every_change);
    message.set_once(command.once);
    Encode(command.parameters, *message.mutable_parameters());
    message.set_binding(std::move(command.binding));
  }
  void operator()(ModifyCommand& command) const {
    Request::Modify& message = *out->mutable_modify();
    message.set_id(Raw(command.id));
    message.set_query(std::move(command.query));
    Encode(command.parameters, *message.mutable_parameters());
  }
  void operator()(const ResumeCommand& command) const {
    EncodePosition(command.position, *out->mutable_resume()->mutable_position());
  }
  void operator()(PaceCommand command) const {
    out->mutable_pace()->set_max_rate(command.max_rate);
  }
  void operator()(CancelCommand command) const { out->mutable_cancel()->set_id(Raw(command.id)); }
  void operator()(BarrierCommand command) const { out->mutable_barrier()->set_id(command.id); }

  Request::Command* out;
};

absl::StatusOr<SessionCommand> DecodeSubscribe(Request::Subscribe& message) {
  if (message.binding().size() > limits::kBindingBytes) {
    return LimitExceeded("a binding has {} bytes, over the limit of {}", message.binding().size(),
                         limits::kBindingBytes);
  }
  LG_ASSIGN_OR_RETURN(std::vector<Value> parameters, Decode(message.parameters()));
  return SubscribeCommand{.id = SubscriptionId{message.id()},
                          .query = std::move(*message.mutable_query()),
                          .every_change = message.every_change(),
                          .once = message.once(),
                          .parameters = std::move(parameters),
                          .binding = std::move(*message.mutable_binding())};
}

absl::StatusOr<SessionCommand> DecodeModify(Request::Modify& message) {
  LG_ASSIGN_OR_RETURN(std::vector<Value> parameters, Decode(message.parameters()));
  return ModifyCommand{SubscriptionId{message.id()}, std::move(*message.mutable_query()),
                       std::move(parameters)};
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

void EncodeLayout(const ResultLayout& layout, v1::Layout& out) {
  EncodeFields(layout.key, *out.mutable_key());
  EncodeFields(layout.columns, *out.mutable_columns());
  out.set_unselected(layout.unselected);
  for (const SortKey& term : layout.order) {
    v1::Layout::SortKey& message = *out.add_order();
    message.set_column(term.column);
    message.set_descending(term.descending);
    message.set_nulls_first(term.nulls_first);
  }
}

absl::StatusOr<ResultLayout> DecodeLayout(const v1::Layout& message) {
  ResultLayout layout{.unselected = static_cast<uint16_t>(message.unselected())};
  LG_ASSIGN_OR_RETURN(layout.key, DecodeFields(message.key()));
  LG_ASSIGN_OR_RETURN(layout.columns, DecodeFields(message.columns()));
  bool fits = message.unselected() <= layout.columns.size();
  for (const v1::Layout::SortKey& term : message.order()) {
    fits = fits && term.column() < layout.columns.size();
    layout.order.push_back(
        {static_cast<uint16_t>(term.column()), term.descending(), term.nulls_first()});
  }
  if (!fits) return DataLoss("a result is ordered by a column that it lacks");
  return layout;
}

// The message's kinds are those of Notice, counted from 1.
static_assert(Raw(Notice::Kind::kRefused) + 1 == v1::Notice::KIND_REFUSED);

// Subscriptions that start together mostly have one layout, which is then sent once.
void EncodeNotice(const Notice& notice, const ResultLayout*& previous, v1::Notice& out) {
  out.set_kind(static_cast<v1::Notice::Kind>(Raw(notice.kind) + 1));
  out.set_id(Raw(notice.id));
  if (!notice.reason.ok()) EncodeError(notice.reason, *out.mutable_reason());
  if (notice.layout != nullptr && notice.layout.get() != previous) {
    previous = notice.layout.get();
    EncodeLayout(*notice.layout, *out.mutable_layout());
  }
  if (!notice.binding.empty()) out.set_binding(notice.binding);
  if (notice.total.has_value()) out.set_total(*notice.total);
}

// Any other part is a later release's, and a copy is right without it.
bool IsKnown(const v1::Notice& message) {
  return message.kind() >= v1::Notice::KIND_STARTED && message.kind() <= v1::Notice::Kind_MAX;
}

absl::StatusOr<Notice> DecodeNotice(const v1::Notice& message,
                                    std::shared_ptr<const ResultLayout>& previous) {
  Notice notice{.kind = static_cast<Notice::Kind>(message.kind() - 1),
                .id = SubscriptionId{message.id()},
                .reason = DecodeError(message.reason()),
                .binding = message.binding()};
  if (message.has_total()) notice.total = message.total();
  if (notice.kind != Notice::Kind::kStarted) return notice;
  if (message.has_layout()) {
    LG_ASSIGN_OR_RETURN(ResultLayout layout, DecodeLayout(message.layout()));
    previous = std::make_shared<const ResultLayout>(std::move(layout));
  }
  if (previous == nullptr) return DataLoss("a subscription started without a layout");
  notice.layout = previous;
  return notice;
}

}  // namespace

void Encode(SessionCommand command, Request::Command& out) {
  std::visit(CommandEncoder{&out}, command);
}

absl::StatusOr<SessionCommand> Decode(Request::Command& message) {
  if (message.has_subscribe()) return DecodeSubscribe(*message.mutable_subscribe());
  if (message.has_modify()) return DecodeModify(*message.mutable_modify());
  if (message.has_cancel()) return CancelCommand{SubscriptionId{message.cancel().id()}};
  if (message.has_barrier()) return BarrierCommand{message.barrier().id()};
  if (message.has_resume()) {
    LG_ASSIGN_OR_RETURN(Position position, DecodePosition(message.resume().position()));
    return ResumeCommand{std::move(position)};
  }
  if (message.has_pace()) {
    LG_ASSIGN_OR_RETURN(const PaceCommand pace, PaceOf(message.pace().max_rate()));
    return pace;
  }
  return InvalidArgument(
      "a command must be one of subscribe, modify, cancel, barrier, resume and pace");
}

void Encode(const FrameMessage& frame, v1::SessionResponse& out) {
  const ResultLayout* layout = nullptr;
  for (const FramePart& part : frame.parts) {
    if (const auto* deltas = std::get_if<Buffer>(&part)) {
      out.add_parts()->set_deltas(deltas->data(), deltas->size());
    } else {
      EncodeNotice(std::get<Notice>(part), layout, *out.add_parts()->mutable_notice());
    }
  }
  out.set_frame_end(frame.last);
  if (!frame.position.sequences.empty()) EncodePosition(frame.position, *out.mutable_position());
}

absl::StatusOr<FrameMessage> Decode(v1::SessionResponse& message) {
  FrameMessage frame{.last = message.frame_end()};
  frame.parts.reserve(message.parts_size());
  std::shared_ptr<const ResultLayout> layout;
  for (v1::SessionResponse::Part& part : *message.mutable_parts()) {
    if (part.has_deltas()) {
      frame.parts.emplace_back(Buffer(std::move(*part.mutable_deltas())));
    } else if (IsKnown(part.notice())) {
      LG_ASSIGN_OR_RETURN(frame.parts.emplace_back(), DecodeNotice(part.notice(), layout));
    }
  }
  LG_ASSIGN_OR_RETURN(frame.position, DecodePosition(message.position()));
  return frame;
}

}  // namespace livegrid
