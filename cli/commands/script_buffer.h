#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "common/base/status.h"
#include "common/query/sql.h"

namespace livegrid::cli {

// Cuts a script into statements as its text arrives, holding only the unfinished one.
class ScriptBuffer {
 public:
  // The statements that `text` completes, with their lines in the whole script. They are valid
  // until the next call. At the end of the script the last one needs no semicolon.
  absl::StatusOr<std::vector<ScriptStatement>> Append(std::string_view text, bool at_end);

 private:
  std::string text_;
  size_t returned_ = 0;  // How much of `text_` has been handed out.
  size_t lines_before_ = 0;
};

}  // namespace livegrid::cli
