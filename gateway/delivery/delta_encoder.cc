#include "gateway/delivery/delta_encoder.h"

#include <algorithm>
#include <cstring>

#include "common/base/limits.h"

namespace livegrid::gateway {
namespace {

constexpr size_t kEventOverhead = sizeof(SubscriptionId) + sizeof(uint32_t) + sizeof(EventKind);
constexpr size_t kFieldOverhead = 40;
constexpr size_t kSmallBufferBytes = 8 * limits::kKiB;
constexpr uint32_t kNoRow = ~uint32_t{0};

template <typename Fields>
size_t UsualBytes(const Fields& fields) {
  size_t bytes = 0;
  for (const auto& field : fields) bytes += (size_t{8} * field->after.type.width()) + 1;
  return bytes;
}

bool NeedSameCells(const Hit& a, const Hit& b) {
  return a.row == b.row && a.projection == b.projection && a.kind == b.kind;
}

// Makes room for a loop that writes without asking.
template <typename T>
T* AtLeast(size_t size, std::vector<T>& items) {
  if (items.size() < size) items.resize(size);
  return items.data();
}

}  // namespace

void DeltaEncoder::Share(std::span<const Hit> hits) {
  shared_hits_ = hits;
  shared_.clear();
}

void DeltaEncoder::Encode(ChangeBatch& batch, std::span<const Hit> hits, Emit emit) {
  if (hits.empty()) return;
  if (hits.data() != shared_hits_.data() || hits.size() != shared_hits_.size()) {
    return counters_.Add(Counter::kEvents, EncodeAfresh(batch, hits, emit));
  }
  if (shared_.empty()) {
    shared_events_ =
        EncodeAfresh(batch, hits, [&](Buffer deltas) { shared_.push_back(std::move(deltas)); });
  }
  counters_.Add(Counter::kEvents, shared_events_);
  for (const Buffer& deltas : shared_) emit(deltas);
  // Each session has to find its own oversized rows.
  if (!oversized_.empty()) Share({});
}

// Rows.

// What the last row's long text adds to the Deltas.
size_t DeltaEncoder::CountLongText(const Use& use, Cells cells) {
  size_t bytes = 0;
  const auto count = [&](const auto& fields) {
    for (const auto& field : fields) {
      if (field->after.heap_size == 0) continue;
      if (std::exchange(field->counted_row, row_serial_) == row_serial_) continue;
      bytes += field->after.Text(rows_.back()).size();
    }
  };
  count(use.projection->key);
  if (cells == kAll) count(use.projection->columns);
  if (cells == kChanged) count(use.touched);
  return bytes;
}

DeltaEncoder::Use& DeltaEncoder::StartUse(ChangeBatch& batch, const Projection& projection) {
  projection.use = static_cast<uint32_t>(use_count_++);
  Use& use = AtLeast(use_count_, uses_)[projection.use];
  use.projection = &projection;
  use.touched.clear();
  use.marks.clear();
  use.has_long_text = false;
  use.row = kNoRow;
  for (const auto& field : projection.key) {
    use.has_long_text |= batch.Load(*field).after.heap_size != 0;
  }
  for (const auto& field : projection.columns) {
    use.has_long_text |= batch.Load(*field).after.heap_size != 0;
    if (field->touched) use.touched.push_back(field.get());
  }
  const size_t key = UsualBytes(projection.key);
  use.usual_bytes = {key + UsualBytes(projection.columns), key + UsualBytes(use.touched), key};
  const size_t fields = projection.key.size() + projection.columns.size();
  field_count_ += fields;
  bytes_ += fields * kFieldOverhead;
  return use;
}

// Returns whether the hit is an event.
inline bool DeltaEncoder::MarkRow(Use& use, const Hit& hit) {
  if (use.row != hit.row) {
    use.row = hit.row;
    use.row_marked = false;
    use.row_changed = false;
    for (size_t i = 0; i < use.touched.size() && !use.row_changed; ++i) {
      use.row_changed = use.touched[i]->Changed(hit.row);
    }
  }
  if (!use.row_changed && hit.kind == EventKind::kUpdate) return false;
  if (!std::exchange(use.row_marked, true)) {
    if (rows_.empty() || rows_.back() != hit.row) {
      rows_.push_back(hit.row);
      ++row_serial_;
    }
    use.marks.push_back({static_cast<uint32_t>(rows_.size() - 1)});
  }
  static_assert(Raw(EventKind::kAdd) == kAll && Raw(EventKind::kUpdate) == kChanged);
  const auto cells = static_cast<Cells>(std::min<uint8_t>(Raw(hit.kind), kNone));
  Mark& mark = use.marks.back();
  const size_t is_new = (~mark.cells >> cells) & 1;
  mark.cells |= 1 << cells;
  bytes_ += is_new * use.usual_bytes[cells];
  if (use.has_long_text) bytes_ += CountLongText(use, cells);
  return true;
}

size_t DeltaEncoder::EncodeAfresh(ChangeBatch& batch, std::span<const Hit> hits, Emit emit) {
  const size_t room = std::min(hits.size(), (max_bytes_ / kEventOverhead) + 1);
  SubscriptionId* const subscriptions = AtLeast(room, subscriptions_);
  uint32_t* const rows = AtLeast(room, event_rows_);
  EventKind* const kinds = AtLeast(room, kinds_);
  size_t emitted = 0;
  size_t events = 0;
  Use* use = nullptr;
  const Hit* filler = nullptr;  // Once the Deltas is full, it takes only events that add no cells.
  for (const Hit& hit : hits) {
    if (hit.projection->computes_text && !Fits(batch, hit)) continue;
    if (filler != nullptr && (events == room || !NeedSameCells(*filler, hit))) [[unlikely]] {
      emit(Finish(events));
      emitted += std::exchange(events, 0);
      use = nullptr;
      filler = nullptr;
    }
    if (use == nullptr || use->projection != hit.projection) {
      const uint32_t known = hit.projection->use;
      const bool is_known = known < use_count_ && uses_[known].projection == hit.projection;
      use = is_known ? &uses_[known] : &StartUse(batch, *hit.projection);
    }
    if (!MarkRow(*use, hit)) continue;
    subscriptions[events] = hit.subscription;
    rows[events] = static_cast<uint32_t>(rows_.size() - 1);
    kinds[events++] = hit.kind;
    if (bytes_ + (events * kEventOverhead) + (field_count_ * rows_.size()) >= max_bytes_) {
      filler = &hit;
    }
  }
  if (events > 0) emit(Finish(events));
  use_count_ = bytes_ = field_count_ = 0;
  return emitted + events;
}

bool DeltaEncoder::Fits(ChangeBatch& batch, const Hit& hit) {
  if (std::ranges::count(oversized_, hit.subscription) > 0) return false;
  if (hit.kind != EventKind::kAdd && hit.kind != EventKind::kUpdate) return true;
  size_t bytes = 0;
  for (const auto* fields : {&hit.projection->key, &hit.projection->columns}) {
    for (const auto& field : *fields) bytes += batch.Load(*field).after.CellBytes(hit.row);
  }
  if (bytes > limits::kEventBytes) oversized_.push_back(hit.subscription);
  return bytes <= limits::kEventBytes;
}

// Cells. Which rows need which is as good as random, so these loops do not branch on it.

std::span<const uint32_t> DeltaEncoder::RowsNeeding(const Use& use, unsigned cells) {
  uint32_t* const picked = AtLeast(use.marks.size(), picked_);
  size_t count = 0;
  for (const Mark& mark : use.marks) {
    picked[count] = mark.row;
    count += (mark.cells & cells) != 0 ? 1 : 0;
  }
  return {picked, count};
}

std::span<Presence> DeltaEncoder::PresenceOf(Field& field) {
  if (field.presence.empty()) {
    fields_.push_back(&field);
    field.presence.resize(rows_.size(), Presence::kAbsent);
  }
  return field.presence;
}

void DeltaEncoder::MarkCells(const Use& use) {
  const auto send = [&](const auto& fields, std::span<const uint32_t> rows) {
    if (rows.empty()) return;
    for (const auto& field : fields) {
      const std::span presence = PresenceOf(*field);
      for (const uint32_t row : rows) presence[row] = std::max(presence[row], Presence::kUnchanged);
    }
  };
  send(use.projection->key, RowsNeeding(use, ~0U));
  send(use.projection->columns, RowsNeeding(use, 1 << kAll));
  const std::span updated = RowsNeeding(use, 1 << kChanged);
  if (updated.empty()) return;
  for (Field* field : use.touched) {
    const std::span presence = PresenceOf(*field);
    const ColumnView before = field->before;
    const ColumnView after = field->after;
    const uint32_t* const in_batch = rows_.data();
    for (const uint32_t row : updated) {
      if (!SameCell(before, in_batch[row], after, in_batch[row])) {
        presence[row] = Presence::kChanged;
      }
    }
  }
}

void DeltaEncoder::CopyCells() {
  std::ranges::sort(fields_, {}, &Field::id);
  uint32_t* const picked = AtLeast(rows_.size(), picked_);
  size_t count = 0;
  const Presence* previous = nullptr;
  for (Field* field : fields_) {
    const Presence* const presence = field->presence.data();
    if (previous == nullptr || std::memcmp(previous, presence, rows_.size()) != 0) {
      count = 0;
      for (size_t row = 0; row < rows_.size(); ++row) {
        picked[count] = rows_[row];
        count += presence[row] != Presence::kAbsent ? 1 : 0;
      }
    }
    previous = presence;
    if (count == 0) continue;
    field->values.AppendRows(field->after, {picked, count});
    encoded_fields_.push_back({field->id, field->presence, field->values.view()});
  }
}

Buffer DeltaEncoder::Write(const Deltas::Events& events) {
  const auto rows = static_cast<uint32_t>(rows_.size());
  const size_t size = Deltas::SizeBound(rows, encoded_fields_, events);
  if (size > kSmallBufferBytes) return Deltas::Encode(rows, encoded_fields_, events);
  std::shared_ptr<std::string> bytes = small_buffers_.Take();
  // A queue counts only the bytes that are used.
  ByteWriter out(bytes->capacity() > 3 * size ? std::string() : std::move(*bytes));
  out.Reserve(size);
  Deltas::Write(rows, encoded_fields_, events, out);
  *bytes = out.Release();
  return Buffer(std::move(bytes));
}

Buffer DeltaEncoder::Finish(size_t events) {
  for (const Use& use : std::span(uses_).first(use_count_)) MarkCells(use);
  CopyCells();
  Buffer bytes = Write({std::span(subscriptions_).first(events),
                        std::span(event_rows_).first(events), std::span(kinds_).first(events)});
  for (Field* field : fields_) {
    field->presence.clear();
    field->values.Clear();
  }
  fields_.clear();
  encoded_fields_.clear();
  rows_.clear();
  use_count_ = bytes_ = field_count_ = 0;
  return bytes;
}

}  // namespace livegrid::gateway
