// The primitives of every binary format: little-endian numbers, counted strings, and arrays that
// start on an 8-byte boundary so that they are read in place.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "common/base/buffer.h"

namespace livegrid {

static_assert(std::endian::native == std::endian::little, "formats are read in place");

template <typename T>
concept Plain = std::is_trivially_copyable_v<T>;

constexpr size_t PaddedSize(size_t size) { return (size + 7) & ~size_t{7}; }

class ByteWriter {
 public:
  ByteWriter() = default;
  // Starts empty, in the memory of `spare`.
  explicit ByteWriter(std::string spare) : bytes_(std::move(spare)) { bytes_.clear(); }

  void Reserve(size_t size) { bytes_.reserve(size); }
  size_t size() const { return bytes_.size(); }

  void PutBytes(std::string_view bytes) { bytes_.append(bytes); }
  void Pad() { bytes_.append(PaddedSize(size()) - size(), '\0'); }

  template <Plain T>
  void Put(const T& value) {
    bytes_.append(reinterpret_cast<const char*>(&value), sizeof value);
  }
  void PutString(std::string_view text) {
    Put(static_cast<uint32_t>(text.size()));
    PutBytes(text);
  }
  // A count, and then whatever `put` writes for each item.
  template <typename Items, typename PutItem>
  void PutList(const Items& items, PutItem put) {
    Put(static_cast<uint32_t>(items.size()));
    for (const auto& item : items) put(item);
  }
  // Padded before and after. The count is not written.
  template <Plain T>
  void PutArray(std::span<const T> values) {
    if (size() % 8 != 0) Pad();
    PutBytes({reinterpret_cast<const char*>(values.data()), values.size_bytes()});
    if (size() % 8 != 0) Pad();
  }
  // Fills in a value, such as a length, that was not known when its place was written.
  template <Plain T>
  void Overwrite(size_t offset, const T& value) {
    std::memcpy(&bytes_[offset], &value, sizeof value);
  }

  std::string Release() { return std::exchange(bytes_, {}); }
  Buffer Finish() { return Buffer(Release()); }

 private:
  std::string bytes_;
};

// Reads what ByteWriter wrote. Past the end it gives zeros and empty ranges and ok() turns false,
// so a decoder checks once, before it trusts what it has read.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : rest_(bytes) {}

  bool ok() const { return ok_; }
  std::string_view rest() const { return rest_; }

  std::string_view GetBytes(size_t size) {
    if (size > rest_.size()) [[unlikely]] {
      ok_ = false;
      rest_ = {};
      return {};
    }
    const std::string_view bytes = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return bytes;
  }
  void SkipPadding() { GetBytes(-reinterpret_cast<uintptr_t>(rest_.data()) % 8); }

  template <Plain T>
  T Get() {
    T value{};
    const std::string_view bytes = GetBytes(sizeof value);
    if (!bytes.empty()) std::memcpy(&value, bytes.data(), sizeof value);
    return value;
  }
  std::string_view GetString() { return GetBytes(Get<uint32_t>()); }
  // `get` must read at least a byte, so that a damaged count ends with the input.
  template <typename GetItem>
  auto GetList(GetItem get) {
    std::vector<decltype(get())> items;
    for (auto left = Get<uint32_t>(); left > 0 && ok_; --left) items.push_back(get());
    return items;
  }

  template <Plain T>
  std::span<const T> GetArray(size_t count) {
    SkipPadding();
    const std::string_view bytes = GetBytes(count * sizeof(T));
    SkipPadding();
    return {reinterpret_cast<const T*>(bytes.data()), bytes.size() / sizeof(T)};
  }

 private:
  std::string_view rest_;
  bool ok_ = true;
};

}  // namespace livegrid
