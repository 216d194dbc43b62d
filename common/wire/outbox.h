#pragma once

#include <google/protobuf/repeated_ptr_field.h>

#include <climits>
#include <cstddef>
#include <deque>
#include <utility>

#include "common/wire/proto_codec.h"

namespace livegrid {

// What waits for a stream's one write in flight, to leave together in the next message. Its owner
// bounds it.
template <typename Element>
class Outbox {
 public:
  // An element must fit kPayloadBytes.
  Element& Add() { return waiting_.emplace_back(); }
  size_t size() const { return waiting_.size(); }
  bool empty() const { return waiting_.empty(); }

  // Moves the first element to `out`, and as many more as fit one message, up to `most`.
  void Fill(google::protobuf::RepeatedPtrField<Element>& out, int most = INT_MAX) {
    constexpr size_t kFramingBytes = 6;
    for (size_t used = 0; !waiting_.empty() && out.size() < most; waiting_.pop_front()) {
      used += waiting_.front().ByteSizeLong() + kFramingBytes;
      if (used > kPayloadBytes && !out.empty()) return;
      out.Add(std::move(waiting_.front()));
    }
  }

 private:
  std::deque<Element> waiting_;
};

}  // namespace livegrid
