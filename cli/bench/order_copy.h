#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>

#include "cli/bench/order_table.h"
#include "client/cpp/subscriber.h"

namespace livegrid::cli::bench {

// A subscriber's copy of `select *` from an OrderTable, in 16 bytes a row however wide that is, so
// that millions of rows cost the cores little. It keeps digests in place of values, and applies
// events as strictly as a LiveCopy.
class OrderCopy : public client::Subscriber {
 public:
  // The first event that could not be applied, or the error that ended the subscription.
  const absl::Status& status() const { return status_; }
  size_t size() const { return rows_.size(); }
  // Whether it has this row as the table has it now.
  bool Holds(const OrderTable& table, uint32_t id) const;

  void OnRow(const RowEvent& event) override;
  void Prefetch(const RowEvent& event, int step) const override;
  void OnReset(const absl::Status& /*reason*/) override { rows_.clear(); }
  void OnError(const absl::Status& reason) override { status_.Update(reason); }

 private:
  struct Digests {
    uint32_t price = 0;
    uint32_t volume = 0;
    uint32_t rest = 0;  // Of the cells that no change sets.

    // Takes the cells of an add or an update, in order.
    void Take(size_t column, uint64_t word);
    bool operator==(const Digests&) const = default;
  };

  void Refuse(const RowEvent& event, int64_t id);

  absl::flat_hash_map<uint32_t, Digests> rows_;
  absl::Status status_;
};

}  // namespace livegrid::cli::bench
