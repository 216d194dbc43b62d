#include "cli/load/unpacker.h"

#include <algorithm>
#include <array>

#include "cli/load/codec.h"
#include "common/base/limits.h"

namespace livegrid::cli {

struct Unpacker::Stream {
  explicit Stream(const Packing& kind) : packing(kind) {}

  const Packing& packing;
  std::unique_ptr<Codec> codec;  // Null between members.
  absl::Status fault;            // Told once the bytes before it have been taken.
  std::array<char, 64 * limits::kKiB> output;
};

Unpacker::Unpacker() = default;
Unpacker::~Unpacker() = default;

void Unpacker::Feed(std::string bytes) {
  input_ = used_ == input_.size() ? std::move(bytes) : input_.substr(used_) + bytes;
  used_ = 0;
}

absl::StatusOr<std::string_view> Unpacker::Next() {
  started_ = started_ || Start();
  if (!started_) return std::string_view();
  if (stream_) return Unpack();
  return std::string_view(input_).substr(std::exchange(used_, input_.size()));
}

bool Unpacker::Start() {
  for (const Packing& packing : Packings()) {
    if (input_.starts_with(packing.magic)) {
      stream_ = std::make_unique<Stream>(packing);
    } else if (packing.magic.starts_with(input_) && !ended_) {
      return false;
    }
  }
  return true;
}

absl::StatusOr<std::string_view> Unpacker::Unpack() {
  auto& [packing, codec, fault, output] = *stream_;
  while (fault.ok()) {
    if (!codec) {
      used_ = std::min(input_.find_first_not_of('\0', used_), input_.size());  // A tape's padding.
      if (used_ == input_.size()) return std::string_view();
      codec = packing.make_codec();
    }
    const Codec::Step step = codec->Unpack(std::string_view(input_).substr(used_), output);
    used_ += step.read;
    fault = step.fault;
    if (step.ends_member) codec.reset();
    if (step.written > 0) return std::string_view(output.data(), step.written);
    if (codec && fault.ok() && used_ == input_.size()) {
      if (!ended_) return std::string_view();
      fault = DataLoss("the {} data is cut short", packing.name);
    }
  }
  return fault;
}

}  // namespace livegrid::cli
