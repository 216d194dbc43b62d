// The refusal of a write whose table is not in the catalogue. It shares its code with that of a
// missing row, so its first words are part of the protocol.
#pragma once

#include <string_view>

#include "common/base/status.h"

namespace livegrid {

inline constexpr std::string_view kTableGone = "the table has been dropped";

inline absl::Status TableGone(std::string_view detail = "") {
  return NotFound("{}{}", kTableGone, detail);
}

inline bool IsTableGone(const absl::Status& status) {
  return absl::IsNotFound(status) && Message(status).starts_with(kTableGone);
}

}  // namespace livegrid
