#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "common/base/buffer.h"
#include "common/base/ids.h"
#include "common/base/status.h"
#include "common/data/column_block.h"

namespace livegrid {

// What a change means to one subscription. The last three are removes, by reason.
enum class EventKind : uint8_t { kAdd = 0, kUpdate = 1, kFiltered = 2, kDeleted = 3, kExpired = 4 };

// Names a table column or a computed one within a table's deltas. A subscription learns the fields
// of its columns when it starts, and shares them with the session's other subscriptions.
enum class FieldId : uint32_t {};

enum class Presence : uint8_t {
  kAbsent = 0,
  kUnchanged = 1,  // Sent because it is part of the key, or because the row is an add to someone.
  kChanged = 2,
};

// Events of one session on one table, as arrays. A row stands once however many subscriptions it
// concerns, and has only the fields that they need: the key; for an add, all of the subscription's
// columns; for an update, those that changed.
class Deltas {
 public:
  struct Field {
    FieldId id{};
    std::span<const Presence> presence;  // One for each row.
    ColumnView values;                   // One for each row that is not kAbsent.
  };
  struct Events {
    std::span<const SubscriptionId> subscriptions;
    std::span<const uint32_t> rows;
    std::span<const EventKind> kinds;

    size_t size() const { return kinds.size(); }
  };
  // A value within the deltas; `column` is null if it was not sent.
  struct Cell {
    const ColumnView* column = nullptr;
    uint32_t index = 0;
    bool changed = false;

    Value Get() const { return column->Get(index); }
  };

  // `fields` are in order of id.
  static Buffer Encode(uint32_t rows, std::span<const Field> fields, const Events& events);
  // The same, into `out`, which is empty. It writes at most SizeBound bytes.
  static void Write(uint32_t rows, std::span<const Field> fields, const Events& events,
                    ByteWriter& out);
  static size_t SizeBound(uint32_t rows, std::span<const Field> fields, const Events& events);
  static absl::StatusOr<Deltas> Decode(Buffer bytes);

  // To be applied in order.
  const Events& events() const { return events_; }
  uint32_t rows() const { return rows_; }
  Cell Find(FieldId id, uint32_t row) const {
    const Decoded& field = FieldOf(id);
    const uint32_t place = places_[field.first_place + row];
    if (place == 0) return {};
    return {&field.values, place >> 2, (place & 2) != 0};
  }
  // The same, where the row is known to have the field.
  Cell At(FieldId id, uint32_t row) const {
    const Decoded& field = FieldOf(id);
    const uint32_t place = places_[field.first_place + row];
    return {&field.values, place >> 2, (place & 2) != 0};
  }
  // The values of a field, for the rows that have it.
  const ColumnView& ValuesOf(FieldId id) const { return FieldOf(id).values; }
  // Whether each row that has the one field has the other. A no may be wrong.
  bool ComeTogether(FieldId a, FieldId b) const {
    return FieldOf(a).first_place == FieldOf(b).first_place;
  }

 private:
  struct Decoded {
    FieldId id{};
    uint32_t first_place = 0;  // Fields with the same presence share their places.
    ColumnView values;
  };

  const Decoded& FieldOf(FieldId id) const {
    return fields_[Raw(id) < by_id_.size() ? by_id_[Raw(id)] : Search(id)];
  }
  uint32_t Search(FieldId id) const;
  absl::Status ReadFields(ByteReader& in, uint32_t count);

  Buffer bytes_;
  uint32_t rows_ = 0;
  Events events_;
  std::vector<Decoded> fields_;  // The first is absent everywhere, and stands for those not sent.
  std::vector<uint32_t> by_id_;  // For the ids of stored columns, the field.
  // For each row of a field: 0 if absent, or else four times its value's index plus its presence.
  std::vector<uint32_t> places_;
};

}  // namespace livegrid
