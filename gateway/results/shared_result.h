#pragma once

#include <absl/container/btree_map.h>

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "common/query/results/live_result.h"
#include "common/query/results/result_shape.h"
#include "gateway/results/gathered_events.h"
#include "gateway/results/payers.h"
#include "gateway/results/result_reader.h"

namespace livegrid::gateway {

class Hub;

// One top-N or aggregate, kept for all the readers whose queries differ at most in their windows.
// To the feed it is a subscriber like any other. It passes on its net changes at the end of each
// pass, so they reach a session in the same frame as the table's own.
class SharedResult final : public Sink {
 public:
  // With `again`, an earlier one has failed, and this one waits a moment.
  SharedResult(Hub& hub, uint64_t number, const ResultReader& first, const ResultShape& shape,
               bool again);
  ~SharedResult() override;

  uint64_t number() const { return number_; }
  // Equal for queries that can share it.
  const std::string& name() const { return name_; }

  size_t bytes() const { return counted_bytes_; }
  // The live feed's time, for PassOnChanges.
  void Charge(Duration time) { Charge(input_, {.time = time, .live = true}); }

  void Await(ResultReader& reader);
  void StopAwaiting(ResultReader& reader);
  void StopReading(ResultReader& reader);

  // Before the live feed's pass ends, if it has given this anything.
  void PassOnChanges();
  // These two between passes. The first closes the windows that no one reads, and returns whether
  // the result is still wanted. The second gives a reader that awaits it its rows, unless they
  // take another turn to sort.
  bool Tend();
  bool Seat(ResultReader& reader);
  void RestartIfOnFeed(const absl::Status& cause);

  uint64_t serial() const override;
  bool HasRoom() const override { return !IsPaused(); }
  bool IsPaused() const override;
  void Charge(Subscription& input, const Cost& cost) override;
  bool CanMerge() const override { return false; }
  absl::Status CheckPace() const override { return absl::OkStatus(); }
  bool IsBehind() const override { return false; }
  void Take(ChangeBatch& batch, std::span<const Hit> hits, const Convoy* source) override;
  void EndSlice(const Convoy& /*source*/) override {}
  void EndPass(const Convoy& /*source*/) override {}
  void Join(Subscription& input) override;
  void Leave(Subscription& /*input*/) override {}
  void Restart(Subscription& input, const absl::Status& cause) override;
  void End(Subscription& input, const absl::Status& cause) override;

 private:
  struct OpenWindow {
    Window window;
    Readers readers;
  };

  // Takes it off `awaiting_`.
  void Unlist(ResultReader& reader);
  void Flush();
  void CheckGrowth();
  void CountFaults(uint32_t faults);
  Subscription* AnyReader() const;
  void SendWindow(ResultReader& reader, Window window);
  void SendDifference(ResultReader& reader, WindowId window);
  std::vector<ResultReader*> AllReaders() const;
  void Retire();

  Hub& hub_;
  Subscription input_;
  std::shared_ptr<const void> family_;
  LiveResult result_;
  absl::Status failure_;
  Payers payers_;
  // The reader who is charged for its time; null until that is needed. With many results the way to
  // it is out of the cache.
  Subscription* charged_ = nullptr;
  bool has_grown_ = false;  // Since its readers' accounts were last checked.
  bool changed_ = false;    // In the live feed's current pass.
  bool has_window_;
  uint64_t total_ = 0;
  size_t counted_bytes_ = 0;

  absl::btree_map<WindowId, OpenWindow> open_windows_;
  absl::btree_map<Window, WindowId> windows_;
  Readers awaiting_;
  uint64_t number_;
  std::string name_;
};

}  // namespace livegrid::gateway
