#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "client/cpp/session.h"
#include "tests/support/link.h"

namespace livegrid::test {

// A session of the client library at the far end of a link.
class Viewer {
 public:
  explicit Viewer(TestGrid& grid, size_t gateway = 0, Task on_frame_end = nullptr)
      : grid_(grid),
        link_(grid, gateway),
        session_(link_.executor(), link_, std::move(on_frame_end)) {}

  Link& link() { return link_; }
  client::Session& session() { return session_; }

  // These run the simulation until they have their answer, and throw if there is none.
  // Returns once every subscription has been given all that is committed.
  void CatchUp();
  absl::Status Modify(SubscriptionId id, std::string query);

 private:
  TestGrid& grid_;
  Link link_;
  client::Session session_;
};

}  // namespace livegrid::test
