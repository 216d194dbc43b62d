#pragma once

#include <cstddef>
#include <span>
#include <utility>
#include <vector>

namespace livegrid {

// A queue in contiguous memory. Unlike a deque it allocates nothing while its length is steady, and
// nothing while it is unused. Any change may move the elements.
template <typename T>
class SlidingVector {
 public:
  bool empty() const { return size() == 0; }
  size_t size() const { return items_.size() - first_; }
  std::span<T> all() { return std::span(items_).subspan(first_); }
  std::span<const T> all() const { return std::span(items_).subspan(first_); }
  T& front() { return items_[first_]; }
  const T& front() const { return items_[first_]; }
  T& back() { return items_.back(); }
  const T& back() const { return items_.back(); }

  void push_back(T item) { items_.push_back(std::move(item)); }
  void pop_front() {
    items_[first_++] = T();
    if (first_ >= size()) Compact();
  }
  template <typename Predicate>
  void erase_if(Predicate predicate) {
    Compact();
    std::erase_if(items_, predicate);
  }

 private:
  static constexpr size_t kSmall = 64;

  void Compact() {
    items_.erase(items_.begin(), items_.begin() + std::exchange(first_, 0));
    if (items_.capacity() > kSmall + (8 * items_.size())) items_.shrink_to_fit();
  }

  std::vector<T> items_;
  size_t first_ = 0;
};

}  // namespace livegrid
