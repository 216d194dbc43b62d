#include "tests/support/viewer.h"

#include <memory>
#include <optional>
#include <stdexcept>

namespace livegrid::test {
namespace {

template <typename Start>
absl::Status Await(Simulator& simulator, Start start) {
  const auto answer = std::make_shared<std::optional<absl::Status>>();
  start([answer](absl::Status status) { *answer = std::move(status); });
  if (!simulator.RunUntil([&] { return answer->has_value(); })) {
    throw std::runtime_error("the session did not answer");
  }
  return **answer;
}

}  // namespace

void Viewer::CatchUp() {
  const absl::Status outcome =
      Await(grid_.simulator(), [&](const auto& done) { session_.Barrier(done); });
  if (!outcome.ok()) throw std::runtime_error("a barrier failed: " + outcome.ToString());
}

absl::Status Viewer::Modify(SubscriptionId id, std::string query) {
  return Await(grid_.simulator(),
               [&](const auto& done) { session_.Modify(id, std::move(query), {}, done); });
}

}  // namespace livegrid::test
