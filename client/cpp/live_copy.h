#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "client/cpp/row_store.h"
#include "client/cpp/subscriber.h"
#include "common/data/column.h"
#include "common/data/value.h"

namespace livegrid::client {

// A subscription's current rows, by key. Pass it to Session::Subscribe; to hear of events as well,
// derive from it and call its methods from yours.
//
// Events are applied strictly: an add of a held key, or an update or remove of a missing one, is
// left out and sets status(). Rows are numbered from 0 in no order, and a remove renumbers one.
class LiveCopy : public Subscriber {
 public:
  enum class State : uint8_t { kLoading, kLive, kStale, kEnded };

  LiveCopy() = default;
  LiveCopy(const LiveCopy&) = delete;
  LiveCopy& operator=(const LiveCopy&) = delete;

  State state() const { return state_; }
  // The first event that could not be applied, or the error that ended the subscription.
  const absl::Status& status() const { return status_; }
  const ResultLayout& layout() const { return layout_; }

  size_t size() const { return rows_.size(); }
  // The values of layout().key and of layout().columns.
  std::vector<Value> Key(size_t row) const;
  std::vector<Value> Row(size_t row) const;
  // All rows of layout().key[i] and of layout().columns[i], in place until the next event.
  StoredColumn key(size_t i) const { return rows_.column(i); }
  StoredColumn column(size_t i) const { return rows_.column(layout_.key.size() + i); }

  // The number of the row with this key, which is empty for an aggregate without GROUP BY.
  std::optional<size_t> Find(std::span<const Value> key) const;
  // The number of the row with this event's key.
  std::optional<size_t> RowOf(const RowEvent& event) const { return rows_.Find(event); }

  // The numbers of the first `count` rows in the result's order: layout().order, then the key.
  std::vector<uint32_t> Sorted(size_t count = SIZE_MAX) const;
  // Of a window: how many rows there would be without LIMIT and OFFSET.
  std::optional<uint64_t> total() const { return total_; }

  // Keeps the rows if the layout has the same shape, so that a new session can continue the copy.
  void OnStarted(const ResultLayout& layout) override;
  void OnRow(const RowEvent& event) override;
  void Prefetch(const RowEvent& event, int step) const override;
  void OnTotal(uint64_t rows) override { total_ = rows; }
  void OnLive() override { state_ = State::kLive; }
  void OnStale(const absl::Status& /*reason*/) override { state_ = State::kStale; }
  void OnReset(const absl::Status& reason) override;
  void OnError(const absl::Status& reason) override;

 private:
  void Refuse(const RowEvent& event);
  void Clear();

  RowStore rows_;  // First, so that an event reads only the start of this object.
  State state_ = State::kLoading;
  std::optional<uint64_t> total_;
  absl::Status status_;
  ResultLayout layout_;
};

}  // namespace livegrid::client
