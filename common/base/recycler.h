#pragma once

#include <array>
#include <cstddef>
#include <memory>

namespace livegrid {

// Hands out shared objects, and uses one again if all its holders have let go by the time that its
// turn comes round. Serves one thread, though the holders may be on any.
template <typename T, size_t kObjects>
class Recycler {
 public:
  // No one else has the object. It is new, or as its last holder left it.
  std::shared_ptr<T> Take() {
    std::shared_ptr<T>& kept = objects_[next_++ % kObjects];
    // Dropping the copy, unlike reading the count, orders this thread after the other holders.
    const bool is_free = std::shared_ptr<T>(kept).use_count() == 2;
    if (!is_free) kept = std::make_shared<T>();
    return kept;
  }

 private:
  std::array<std::shared_ptr<T>, kObjects> objects_;
  size_t next_ = 0;
};

}  // namespace livegrid
