#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "client/cpp/session.h"
#include "processor/host/mirror.h"
#include "processor/host/shadow.h"
#include "processor/host/work.h"

namespace livegrid::processor {

// One subscription, kept as a mirror. The session must outlive it.
class Input final : public client::Subscriber {
 public:
  // `partition` is needed if the input is split.
  Input(const Work::Input& input, std::optional<PartitionId> partition, client::Session& session);
  ~Input() override { session_.Cancel(id_); }
  Input(const Input&) = delete;
  Input& operator=(const Input&) = delete;

  // An error is final.
  const absl::Status& status() const { return status_; }
  // Whether it has all its rows, though they may be stale.
  bool is_whole() const { return whole_; }
  // Rises whenever the mirror is emptied. A job that saw the old one must go.
  uint64_t resets() const { return resets_; }

  // The rest only while it is whole.
  const Mirror& mirror() const { return *mirror_; }
  void BeginStep() { changes_ = mirror_->BeginStep(); }
  std::span<const RowChange> changes() const { return changes_; }
  void EndStep() { mirror_->EndStep(); }

  // Of a table input: the table's column for each of the mirror's.
  std::span<const ColumnIndex> sources() const { return sources_; }
  // During a step: the mirror, for showing what `batch` does to the row.
  Mirror& Anticipate(Slot slot, BatchNumber batch);
  // Between steps: the subscription has had all that the batches up to `seen` did.
  void Settle(BatchNumber seen) { shadow_->Settle(seen, *mirror_); }
  // During a step, for an input that is read once.
  void Forget(Slot slot) { mirror_->Withdraw(slot); }

  void OnStarted(const ResultLayout& layout) override;
  void OnRow(const RowEvent& event) override;
  void Prefetch(const RowEvent& event, int step) const override;
  void OnLive() override { whole_ = status_.ok(); }
  void OnReset(const absl::Status& reason) override;
  void OnError(const absl::Status& reason) override;

 private:
  // Where an event has a column of the mirror.
  struct Place {
    uint32_t index = 0;
    bool in_key = false;
  };

  absl::Status Arrange(const ResultLayout& layout);
  void Empty();

  Work::Input input_;
  client::Session& session_;
  SubscriptionId id_{};
  std::vector<Place> places_;
  std::vector<DataType> types_;
  std::vector<uint32_t> key_places_;
  std::vector<ColumnIndex> sources_;
  std::optional<Mirror> mirror_;
  std::optional<Shadow> shadow_;
  std::span<const RowChange> changes_;
  std::vector<Cell> key_;
  std::vector<Cell> row_;
  bool whole_ = false;
  uint64_t resets_ = 0;
  absl::Status status_;
};

}  // namespace livegrid::processor
