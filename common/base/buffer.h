#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

namespace livegrid {

// Immutable shared bytes: cheap to copy and slice, and safe to read from any thread. A whole buffer
// starts on an 8-byte boundary, so formats that pad to 8 bytes are read in place.
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(std::string bytes)
      : owner_(std::make_shared<const std::string>(std::move(bytes))), bytes_(*owner_) {}
  // `bytes` must not change while any buffer holds them.
  explicit Buffer(std::shared_ptr<const std::string> bytes)
      : owner_(std::move(bytes)), bytes_(*owner_) {}

  const char* data() const { return bytes_.data(); }
  size_t size() const { return bytes_.size(); }
  bool empty() const { return bytes_.empty(); }
  std::string_view view() const { return bytes_; }

  // `part` must lie within this buffer. The slice keeps all of the buffer alive.
  Buffer Slice(std::string_view part) const {
    Buffer slice = *this;
    slice.bytes_ = part;
    return slice;
  }

 private:
  std::shared_ptr<const std::string> owner_;
  std::string_view bytes_;
};

}  // namespace livegrid
