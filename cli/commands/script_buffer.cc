#include "cli/commands/script_buffer.h"

#include <algorithm>

#include "cli/process/input.h"
#include "common/base/limits.h"

namespace livegrid::cli {

absl::StatusOr<std::vector<ScriptStatement>> ScriptBuffer::Append(std::string_view text,
                                                                  bool at_end) {
  lines_before_ += std::ranges::count(std::string_view(text_).substr(0, returned_), '\n');
  text_.erase(0, std::exchange(returned_, 0));
  if (text_.size() > limits::kSqlBytes) {
    return LimitExceeded("the statement after line {} is over the limit of {} bytes", lines_before_,
                         limits::kSqlBytes);
  }
  text_ += text;
  if (text_.starts_with(kByteOrderMark)) text_.erase(0, kByteOrderMark.size());

  std::vector<ScriptStatement> statements = SplitScript(text_);
  if (!at_end && !statements.empty() && !statements.back().closed) statements.pop_back();
  for (ScriptStatement& statement : statements) {
    statement.line += lines_before_;
    returned_ = statement.text.data() + statement.text.size() - text_.data();
  }
  return statements;
}

}  // namespace livegrid::cli
