#include "common/data/deltas.h"

#include <algorithm>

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

}  // namespace

Buffer Deltas::Encode(uint32_t rows, std::span<const Field> fields, const Events& events) {
  size_t size = 48 + (events.size() * 9);
  for (const Field& field : fields) {
    const ColumnView& values = field.values;
    size += 40 + rows + (values.size * (1 + (size_t{8} * values.type.width()))) + values.heap_size;
  }
  ByteWriter out;
  out.Reserve(size);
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
  return out.Finish();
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
      std::ranges::any_of(events.rows, [&](uint32_t row) { return row >= header.rows; }) ||
      std::ranges::any_of(events.kinds, [](EventKind k) { return k > EventKind::kExpired; })) {
    return DataLoss("deltas have malformed events");
  }
  deltas.fields_.resize(header.fields);
  deltas.indexes_.reserve(size_t{header.fields} * header.rows);
  for (Field& field : deltas.fields_) {
    const auto field_header = in.Get<FieldHeader>();
    field.id = field_header.id;
    field.presence = in.GetArray<Presence>(header.rows);
    LG_ASSIGN_OR_RETURN(field.values, ReadColumn(in, field_header.values));
    uint32_t present = 0;
    for (const Presence presence : field.presence) {
      deltas.indexes_.push_back(present);
      present += presence == Presence::kAbsent ? 0 : 1;
    }
    if (present != field_header.values) return DataLoss("deltas have a malformed field");
  }
  return deltas;
}

Deltas::Cell Deltas::Find(FieldId field, uint32_t row) const {
  const auto found = std::ranges::lower_bound(fields_, field, {}, &Field::id);
  if (found == fields_.end() || found->id != field || found->presence[row] == Presence::kAbsent) {
    return {};
  }
  return {.column = &found->values,
          .index = indexes_[(static_cast<size_t>(found - fields_.begin()) * rows_) + row],
          .changed = found->presence[row] == Presence::kChanged};
}

}  // namespace livegrid
