#pragma once

#include <fstream>
#include <string>
#include <string_view>

#include "cli/process/temporary_directory.h"
#include "tests/support/status_matchers.h"

namespace livegrid::test {

// Files that last as long as this object.
class Files {
 public:
  std::string Write(std::string_view name, std::string_view contents) const {
    std::string path = directory_.path() / name;
    std::ofstream(path, std::ios::binary) << contents;
    return path;
  }

 private:
  cli::TemporaryDirectory directory_ = Unwrap(cli::TemporaryDirectory::Create("livegrid-test"));
};

}  // namespace livegrid::test
