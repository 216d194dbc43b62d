// The libraries that unpack, behind one interface.
#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "common/base/status.h"

namespace livegrid::cli {

// Unpacks one member. Files that were joined end to end have several.
class Codec {
 public:
  struct Step {
    size_t read = 0;
    size_t written = 0;  // These are good even if there is a fault.
    bool ends_member = false;
    absl::Status fault;
  };

  Codec() = default;
  Codec(const Codec&) = delete;
  Codec& operator=(const Codec&) = delete;
  virtual ~Codec() = default;

  virtual Step Unpack(std::string_view input, std::span<char> output) = 0;
};

struct Packing {
  std::string_view name;
  std::string_view extension;
  std::string_view magic;  // What its files start with.
  std::unique_ptr<Codec> (*make_codec)();
};

std::span<const Packing> Packings();

}  // namespace livegrid::cli
