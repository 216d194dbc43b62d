#include "tests/simulation/simulated_user.h"

#include <optional>
#include <stdexcept>
#include <utility>

namespace livegrid::test {
namespace {

client::Session SessionOn(TestGrid& grid, size_t gateway) {
  return {grid.executor(gateway), grid.gateway(gateway)};
}

}  // namespace

std::vector<Setting> AllSettings(uint64_t seed) {
  Tuning harsh_without_anchors = Tuning::Harsh();
  harsh_without_anchors.use_anchors = false;
  return {
      {"usual", {.seed = seed}},
      {"no anchors", {.seed = seed, .partitions = 1, .tuning = {.use_anchors = false}}},
      {"harsh", {.seed = seed, .partitions = 3, .tuning = Tuning::Harsh()}},
      {"harsh, no anchors", {.seed = seed, .tuning = harsh_without_anchors}},
      {"lossy bus", {.seed = seed, .partitions = 5, .nodes = 2, .gateways = 2, .bus_faults = 0.2}},
  };
}

SimulatedUser::SimulatedUser(const GridOptions& options)
    : grid_(options),
      caller_(grid_.executor(), grid_.gateway(), WriterId{1}),
      sessions_{SessionOn(grid_, 0), SessionOn(grid_, options.gateways - 1)} {}

SqlResponse SimulatedUser::Sql(const std::string& statements) {
  std::optional<SqlResponse> response;
  caller_.Sql(statements, [&](SqlResponse answer) { response = std::move(answer); });
  if (!grid_.simulator().RunUntil([&] { return response.has_value(); })) {
    throw std::runtime_error("no answer to " + statements);
  }
  return *std::move(response);
}

void SimulatedUser::CatchUp() {
  for (client::Session& session : sessions_) {
    absl::Status outcome = DeadlineExceeded("no answer");
    bool answered = false;
    session.Barrier([&](absl::Status answer) {
      outcome = std::move(answer);
      answered = true;
    });
    grid_.simulator().RunUntil([&] { return answered; });
    if (!outcome.ok()) throw std::runtime_error("a barrier failed: " + outcome.ToString());
  }
}

}  // namespace livegrid::test
