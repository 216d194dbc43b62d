#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "common/api/admin.h"
#include "common/base/executor.h"
#include "common/base/status.h"

namespace livegrid::cli {

// Follows a drain through the grid's status, and says what is new.
class DrainProgress {
 public:
  // With no partition gone for this long, it says what the grid is waiting for.
  static constexpr std::chrono::seconds kStuckAfter{15};

  // `started` answered the request to drain.
  DrainProgress(const AdminResponse& started, Time now, std::function<void(std::string_view)> say);

  // Whether the node is empty. It fails if the node has been undrained, or after client::kPatience
  // without a status.
  absl::StatusOr<bool> Observe(const absl::StatusOr<GridStatus>& status, Time now);

  // For messages: node "north".
  const std::string& name() const { return name_; }

 private:
  absl::Status RideOut(const absl::Status& outage, Time now);
  void SayIfStuck(const GridStatus& status, Time now);

  NodeId node_;
  MapVersion since_;
  std::function<void(std::string_view)> say_;
  std::string name_;
  std::optional<size_t> left_;
  Time last_progress_;
  std::optional<Time> outage_began_;
  std::string last_complaint_;
};

}  // namespace livegrid::cli
