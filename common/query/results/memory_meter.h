// What one result holds. Every container in a result allocates through its meter, so the count is
// always current and costs nothing to read.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "common/base/limits.h"
#include "common/base/status.h"

namespace livegrid::results {

class MemoryMeter {
 public:
  explicit MemoryMeter(size_t limit) : limit_(limit) {}
  MemoryMeter(const MemoryMeter&) = delete;
  MemoryMeter& operator=(const MemoryMeter&) = delete;

  // For a block of `size` bytes on the heap, or none if it is zero.
  void Charge(size_t size) { bytes_ += WithOverhead(size); }
  void Refund(size_t size) { bytes_ -= WithOverhead(size); }

  size_t bytes() const { return bytes_; }
  // Whether it is within the limit, and would be with `more` bytes.
  absl::Status Check(size_t more = 0) const {
    if (bytes_ + more <= limit_) [[likely]] {
      return absl::OkStatus();
    }
    const bool in_mib = limit_ % limits::kMiB == 0;
    return LimitExceeded("the query's groups or sorted rows are over the memory limit of {} {}",
                         in_mib ? limit_ / limits::kMiB : limit_, in_mib ? "MiB" : "bytes");
  }

 private:
  // malloc puts a word before each block and rounds up to 16 bytes.
  static size_t WithOverhead(size_t size) { return size == 0 ? 0 : (size + 23) & ~size_t{15}; }

  size_t bytes_ = 0;
  size_t limit_;
};

// A standard allocator. The meter must outlive the container.
template <typename T>
class Metered {
 public:
  using value_type = T;

  explicit Metered(MemoryMeter& meter) : meter_(&meter) {}
  template <typename Other>
  // NOLINTNEXTLINE(google-explicit-constructor): containers convert allocators implicitly.
  Metered(const Metered<Other>& other) : meter_(&other.meter()) {}

  T* allocate(size_t count) {
    meter_->Charge(count * sizeof(T));
    return std::allocator<T>().allocate(count);
  }
  void deallocate(T* block, size_t count) {
    meter_->Refund(count * sizeof(T));
    std::allocator<T>().deallocate(block, count);
  }

  MemoryMeter& meter() const { return *meter_; }
  bool operator==(const Metered&) const = default;

 private:
  MemoryMeter* meter_;
};

template <typename T>
using MeteredVector = std::vector<T, Metered<T>>;
using MeteredString = std::basic_string<char, std::char_traits<char>, Metered<char>>;

// Gives back the memory of a vector or string that has become far too large for what it holds.
template <typename Container>
void ShrinkIfSparse(Container& container) {
  if (container.capacity() > (4 * container.size()) + 64) container.shrink_to_fit();
}

// Removes an item by moving the last one into its place.
template <typename T>
void SwapRemove(MeteredVector<T>& items, size_t place) {
  std::swap(items[place], items.back());
  items.pop_back();
  ShrinkIfSparse(items);
}

}  // namespace livegrid::results
