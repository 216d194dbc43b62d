#include "cli/process/temporary_directory.h"

#include <cstdlib>
#include <string>

#include "cli/process/system_error.h"

namespace livegrid::cli {

absl::StatusOr<TemporaryDirectory> TemporaryDirectory::Create(std::string_view prefix,
                                                              std::filesystem::path parent) {
  std::error_code error;
  if (parent.empty()) parent = std::filesystem::temp_directory_path(error);
  if (error) return SystemError("cannot use the directory that TMPDIR names", error.value());
  std::string path = parent / fmt::format("{}-XXXXXX", prefix);
  if (mkdtemp(path.data()) == nullptr) {
    return SystemError("cannot make a directory in " + Excerpt(parent.string()));
  }
  return TemporaryDirectory(path);
}

TemporaryDirectory::~TemporaryDirectory() {
  std::error_code ignored;
  if (!path_.empty()) std::filesystem::remove_all(path_, ignored);
}

}  // namespace livegrid::cli
