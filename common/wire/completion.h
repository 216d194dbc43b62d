#pragma once

#include <memory>
#include <utility>

#include "common/base/executor.h"

namespace livegrid {

// One kind of gRPC operation of one call, of which at most one is pending: the tag that a GrpcLoop
// finds on its queue. It keeps the call alive while gRPC may touch it.
class Completion {
 public:
  Completion() = default;
  // `handler` is told whether the operation succeeded.
  explicit Completion(Callback<bool> handler) : handler_(std::move(handler)) {}
  Completion(const Completion&) = delete;
  Completion& operator=(const Completion&) = delete;

  // Returns the tag to start the operation with. `owner` must own this object.
  void* Arm(std::shared_ptr<void> owner) {
    owner_ = std::move(owner);
    return this;
  }
  bool pending() const { return owner_ != nullptr; }

  void Fire(bool ok) {
    const std::shared_ptr<void> owner = std::move(owner_);
    if (handler_) handler_(ok);
  }
  void Abandon() { const std::shared_ptr<void> owner = std::move(owner_); }

 private:
  Callback<bool> handler_;
  std::shared_ptr<void> owner_;
};

}  // namespace livegrid
