#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "client/cpp/caller.h"
#include "tests/support/viewer.h"

namespace livegrid::test {

// One way to run a grid. None may change an answer.
struct Setting {
  std::string name;
  GridOptions options;
};

// The usual tuning and the harsh one, each with anchors and without; and several nodes and gateways
// on a bus that loses records; and queues so small that a stalled client reaches their limit.
std::vector<Setting> AllSettings(uint64_t seed);

// A grid of its own and the client library, behind calls that run the simulation until they have
// their answer. One that gets none throws.
class SimulatedUser {
 public:
  explicit SimulatedUser(const GridOptions& options);

  SqlResponse Sql(const std::string& statements);
  // Subscribers must outlive this object, or be cancelled.
  Viewer& viewer(size_t number = 0) { return viewers_[number % viewers_.size()]; }
  client::Session& session(size_t number = 0) { return viewer(number).session(); }
  TestGrid& grid() { return grid_; }
  // Cuts the power to the whole grid, and starts it again.
  void Restart();
  // Returns once every subscription has been given all that is committed.
  void CatchUp();

 private:
  TestGrid grid_;
  Link sql_link_;
  client::Caller caller_;
  std::array<Viewer, 2> viewers_;
};

}  // namespace livegrid::test
