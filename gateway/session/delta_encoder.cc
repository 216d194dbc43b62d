#include "gateway/session/delta_encoder.h"

#include <algorithm>

#include "common/base/limits.h"

namespace livegrid::gateway {
namespace {

constexpr size_t kEventOverhead = sizeof(SubscriptionId) + sizeof(uint32_t) + sizeof(EventKind);
constexpr size_t kFieldOverhead = 40;

}  // namespace

void DeltaEncoder::Encode(Batch& batch, std::span<const Hit> hits, Emit emit) {
  const Hit* previous = nullptr;
  bool is_event = false;
  for (const Hit& hit : hits) {
    if (hit.projection->computes_text && !Fits(batch, hit)) continue;
    const bool same_cells = previous != nullptr && previous->row == hit.row &&
                            previous->projection == hit.projection && previous->kind == hit.kind;
    if (!same_cells) is_event = AddRow(batch, hit);
    previous = &hit;
    if (!is_event) continue;
    subscriptions_.push_back(hit.subscription);
    event_rows_.push_back(rows_ - 1);
    kinds_.push_back(hit.kind);
    bytes_ += kEventOverhead;
    if (bytes_ + (fields_.size() * rows_) >= max_bytes_) {
      emit(Finish());
      previous = nullptr;
    }
  }
  if (!kinds_.empty()) emit(Finish());
}

bool DeltaEncoder::Fits(Batch& batch, const Hit& hit) {
  if (std::ranges::count(oversized_, hit.subscription) > 0) return false;
  if (hit.kind != EventKind::kAdd && hit.kind != EventKind::kUpdate) return true;
  size_t bytes = 0;
  for (const auto* fields : {&hit.projection->key, &hit.projection->columns}) {
    for (const auto& field : *fields) bytes += batch.Load(*field).after.CellBytes(hit.row);
  }
  if (bytes > limits::kEventBytes) oversized_.push_back(hit.subscription);
  return bytes <= limits::kEventBytes;
}

bool DeltaEncoder::AddRow(Batch& batch, const Hit& hit) {
  const Projection& projection = *hit.projection;
  const auto changed = [&](const auto& field) { return batch.Load(*field).Changed(hit.row); };
  if (hit.kind == EventKind::kUpdate && std::ranges::none_of(projection.columns, changed))
    return false;

  if (rows_ == 0 || last_row_ != hit.row) ++rows_;
  last_row_ = hit.row;
  for (const auto& field : projection.key) AddCell(batch.Load(*field), Presence::kUnchanged);
  if (hit.kind == EventKind::kAdd) {
    for (const auto& field : projection.columns) AddCell(batch.Load(*field), Presence::kUnchanged);
  } else if (hit.kind == EventKind::kUpdate) {
    for (const auto& field : projection.columns) {
      if (changed(field)) AddCell(*field, Presence::kChanged);
    }
  }
  return true;
}

void DeltaEncoder::AddCell(Field& field, Presence presence) {
  if (field.presence.size() == rows_) {
    field.presence.back() = std::max(field.presence.back(), presence);
    return;
  }
  if (field.presence.empty()) {
    fields_.push_back(&field);
    bytes_ += kFieldOverhead;
  }
  while (field.presence.size() + 1 < rows_) field.presence.push_back(Presence::kAbsent);
  field.presence.push_back(presence);
  field.values.Append(field.after, last_row_);
  bytes_ += field.after.CellBytes(last_row_) + 1;
}

Buffer DeltaEncoder::Finish() {
  counters_.Add(Counter::kEvents, kinds_.size());
  std::ranges::sort(fields_, {}, &Field::id);
  for (Field* field : fields_) {
    field->presence.resize(rows_, Presence::kAbsent);
    encoded_fields_.push_back({field->id, field->presence, field->values.view()});
  }
  Buffer bytes = Deltas::Encode(rows_, encoded_fields_, {subscriptions_, event_rows_, kinds_});
  for (Field* field : fields_) {
    field->presence.clear();
    field->values.Clear();
  }
  fields_.clear();
  encoded_fields_.clear();
  subscriptions_.clear();
  event_rows_.clear();
  kinds_.clear();
  rows_ = 0;
  bytes_ = 0;
  return bytes;
}

}  // namespace livegrid::gateway
