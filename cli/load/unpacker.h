#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "common/base/status.h"

namespace livegrid::cli {

// Unpacks gzip and xz a bounded piece at a time, however well they were packed. Other bytes pass
// unchanged.
class Unpacker {
 public:
  Unpacker();
  ~Unpacker();

  // Call these only when Next has returned nothing.
  void Feed(std::string bytes);
  void End() { ended_ = true; }
  bool ended() const { return ended_; }

  // Empty when the bytes fed so far hold no more. Valid until the next call.
  absl::StatusOr<std::string_view> Next();

 private:
  struct Stream;

  // False if it takes more bytes to tell the packing.
  bool Start();
  absl::StatusOr<std::string_view> Unpack();

  std::unique_ptr<Stream> stream_;  // Null unless the input is packed.
  bool started_ = false;
  bool ended_ = false;
  std::string input_;
  size_t used_ = 0;
};

}  // namespace livegrid::cli
