#include "tests/simulation/simulated_user.h"

#include <optional>
#include <stdexcept>
#include <utility>

namespace livegrid::test {

std::vector<Setting> AllSettings(uint64_t seed) {
  Tuning harsh_without_anchors = Tuning::Harsh();
  harsh_without_anchors.use_anchors = false;
  return {
      {"usual", {.seed = seed}},
      {"no anchors", {.seed = seed, .partitions = 1, .tuning = {.use_anchors = false}}},
      {"harsh", {.seed = seed, .partitions = 3, .tuning = Tuning::Harsh()}},
      {"harsh, no anchors", {.seed = seed, .tuning = harsh_without_anchors}},
      {"lossy bus", {.seed = seed, .partitions = 5, .nodes = 2, .gateways = 2, .bus_faults = 0.2}},
      {"small queues",
       {.seed = seed,
        .partitions = 2,
        .tuning = Tuning::Harsh(),
        .limits = {.session_queue_bytes = 64 * limits::kKiB}}},
  };
}

SimulatedUser::SimulatedUser(const GridOptions& options)
    : grid_(options),
      sql_link_(grid_),
      caller_(sql_link_.executor(), sql_link_, WriterId{1}),
      viewers_{Viewer(grid_, 0), Viewer(grid_, options.gateways - 1)} {}

SqlResponse SimulatedUser::Sql(const std::string& statements) {
  std::optional<SqlResponse> response;
  caller_.Sql(statements, [&](SqlResponse answer) { response = std::move(answer); });
  if (!grid_.simulator().RunUntil([&] { return response.has_value(); })) {
    throw std::runtime_error("no answer to " + statements);
  }
  return *std::move(response);
}

void SimulatedUser::Restart() {
  for (Viewer& viewer : viewers_) viewer.link().Disconnect();
  grid_.CrashAndRestart();
  for (Viewer& viewer : viewers_) viewer.link().Connect();
}

void SimulatedUser::CatchUp() {
  for (Viewer& viewer : viewers_) viewer.CatchUp();
}

}  // namespace livegrid::test
