#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "gateway/routing/router.h"

namespace livegrid::gateway {

// Reads the nodes' journals a few requests at a time, so that many slow subscribers cannot flood
// them, and asks again while a node is unavailable.
class LogReader {
 public:
  struct Read {
    LogRequest request;
    Callback<absl::StatusOr<std::vector<ChangeRecord>>> done;
  };

  LogReader(Executor& executor, Router& router) : executor_(executor), router_(router) {}

  // Dropping `read` cancels it. An urgent one does not wait for its turn.
  void Start(const std::shared_ptr<Read>& read, bool urgent);

 private:
  void Send(const std::weak_ptr<Read>& read);
  void SendWaiting();

  Executor& executor_;
  Router& router_;
  std::deque<std::weak_ptr<Read>> waiting_;
  size_t running_ = 0;
  Lifetime lifetime_;
};

}  // namespace livegrid::gateway
