#include "common/data/deltas.h"

#include <algorithm>
#include <cstring>

#include "common/base/limits.h"

namespace livegrid {
namespace {

constexpr uint32_t kFormatVersion = 1;

struct DeltasHeader {
  uint32_t version = kFormatVersion;
  uint32_t rows = 0;
  uint32_t events = 0;
  uint32_t fields = 0;
};

struct FieldHeader {
  FieldId id{};
  uint32_t values = 0;
};

// Without an early exit, the loop is vectorised.
template <typename T>
T Largest(std::span<const T> values) {
  T largest{};
  for (const T value : values) largest = std::max(largest, value);
  return largest;
}

// Returns how many rows have a value.
uint32_t AppendPlaces(std::span<const Presence> presence, std::vector<uint32_t>& places) {
  places.resize(places.size() + presence.size());
  uint32_t* place = places.data() + (places.size() - presence.size());
  uint32_t present = 0;
  for (const Presence row : presence) {
    const auto is_sent = static_cast<uint32_t>(row != Presence::kAbsent);
    const auto is_changed = static_cast<uint32_t>(row == Presence::kChanged);
    *place++ = is_sent * ((present * 4) + 1 + is_changed);
    present += is_sent;
  }
  return present;
}

}  // namespace

size_t Deltas::SizeBound(uint32_t rows, std::span<const Field> fields, const Events& events) {
  size_t size = 48 + (events.size() * 9);
  for (const Field& field : fields) {
    const ColumnView& values = field.values;
    size += 40 + rows + (values.size * (1 + (size_t{8} * values.type.width()))) + values.heap_size;
  }
  return size;
}

Buffer Deltas::Encode(uint32_t rows, std::span<const Field> fields, const Events& events) {
  ByteWriter out;
  out.Reserve(SizeBound(rows, fields, events));
  Write(rows, fields, events, out);
  return out.Finish();
}

void Deltas::Write(uint32_t rows, std::span<const Field> fields, const Events& events,
                   ByteWriter& out) {
  out.Put(DeltasHeader{.rows = rows,
                       .events = static_cast<uint32_t>(events.size()),
                       .fields = static_cast<uint32_t>(fields.size())});
  out.PutArray(events.subscriptions);
  out.PutArray(events.rows);
  out.PutArray(events.kinds);
  for (const Field& field : fields) {
    out.Put(FieldHeader{field.id, field.values.size});
    out.PutArray(field.presence);
    WriteColumn(field.values, out);
  }
}

absl::StatusOr<Deltas> Deltas::Decode(Buffer bytes) {
  Deltas deltas;
  deltas.bytes_ = std::move(bytes);
  ByteReader in(deltas.bytes_.view());
  const auto header = in.Get<DeltasHeader>();
  if (in.ok() && header.version != kFormatVersion) {
    return FailedPrecondition("deltas have format version {}; this program reads version {}",
                              header.version, kFormatVersion);
  }
  deltas.rows_ = header.rows;
  Events& events = deltas.events_;
  events.subscriptions = in.GetArray<SubscriptionId>(header.events);
  events.rows = in.GetArray<uint32_t>(header.events);
  events.kinds = in.GetArray<EventKind>(header.events);
  if (!in.ok() || uint64_t{header.fields} * (header.rows + uint64_t{16}) > in.rest().size() ||
      header.rows > deltas.bytes_.size() ||
      (header.events > 0 && Largest(events.rows) >= header.rows) ||
      Largest(events.kinds) > EventKind::kExpired) {
    return DataLoss("deltas have malformed events");
  }
  LG_RETURN_IF_ERROR(deltas.ReadFields(in, header.fields));
  return deltas;
}

absl::Status Deltas::ReadFields(ByteReader& in, uint32_t count) {
  fields_.reserve(count + 1);
  fields_.emplace_back();
  places_.reserve(size_t{rows_} * std::min(count + 1, 8U));
  places_.resize(rows_);
  std::span<const Presence> previous;
  uint32_t present = 0;
  for (uint32_t i = 0; i < count; ++i) {
    const auto header = in.Get<FieldHeader>();
    const std::span presence = in.GetArray<Presence>(rows_);
    LG_ASSIGN_OR_RETURN(const ColumnView values, ReadColumn(in, header.values));
    if (i == 0 || std::memcmp(presence.data(), previous.data(), rows_) != 0) {
      present = AppendPlaces(presence, places_);
    }
    previous = presence;
    if (present != header.values || (i > 0 && header.id <= fields_.back().id)) {
      return DataLoss("deltas have a malformed field");
    }
    fields_.push_back({header.id, static_cast<uint32_t>(places_.size() - rows_), values});
  }
  for (uint32_t i = count; i > 0; --i) {
    const uint32_t id = Raw(fields_[i].id);
    if (id > limits::kColumns) continue;
    if (by_id_.empty()) by_id_.resize(id + 1);
    by_id_[id] = i;
  }
  return absl::OkStatus();
}

uint32_t Deltas::Search(FieldId id) const {
  const auto found =
      std::ranges::lower_bound(fields_.begin() + 1, fields_.end(), id, {}, &Decoded::id);
  if (found == fields_.end() || found->id != id) return 0;
  return static_cast<uint32_t>(found - fields_.begin());
}

}  // namespace livegrid
