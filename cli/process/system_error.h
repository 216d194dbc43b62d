#pragma once

#include <cerrno>
#include <string_view>
#include <system_error>

#include "common/base/status.h"

namespace livegrid::cli {

// "`what`: No such file or directory".
inline absl::Status SystemError(std::string_view what, int error = errno) {
  return FailedPrecondition("{}: {}", what, std::generic_category().message(error));
}

}  // namespace livegrid::cli
