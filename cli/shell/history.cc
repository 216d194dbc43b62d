#include "cli/shell/history.h"

#include <histedit.h>

#include <filesystem>

#include "cli/process/exit.h"
#include "common/base/limits.h"
#include "common/query/sql/lexer.h"

namespace livegrid::cli {

TypedHistory::TypedHistory(std::string path) : path_(std::move(path)), entries_(history_init()) {
  Require(entries_ != nullptr, "no memory is left for the history");
  HistEvent event;
  history(entries_, &event, H_SETSIZE, static_cast<int>(limits::kHistoryEntries));
  history(entries_, &event, H_SETUNIQUE, 1);
  Load();
}

TypedHistory::~TypedHistory() { history_end(entries_); }

void TypedHistory::Add(std::string_view statements) {
  const std::string entry = OnOneLine(statements);
  if (entry.empty()) return;
  Load();  // Another shell may have added to it.
  HistEvent event;
  history(entries_, &event, H_ENTER, entry.c_str());
  if (!path_.empty() && history(entries_, &event, H_SAVE, path_.c_str()) < 0) {
    GiveUpFile("cannot be written");
  }
}

void TypedHistory::Load() {
  std::error_code error;
  if (path_.empty() || !std::filesystem::exists(path_, error)) return;
  // Saving would change the mode of a device such as /dev/null.
  if (!std::filesystem::is_regular_file(path_, error)) return GiveUpFile("is not a regular file");
  if (std::filesystem::is_empty(path_, error)) return;
  HistEvent event;
  history(entries_, &event, H_CLEAR);
  if (history(entries_, &event, H_LOAD, path_.c_str()) < 0) GiveUpFile("cannot be read as one");
}

void TypedHistory::GiveUpFile(std::string_view why) {
  PrintToStderr(fmt::format("The history is not kept: {} {}.\n", Excerpt(path_), why));
  path_.clear();
}

std::string OnOneLine(std::string_view statements) {
  std::string line;
  sql::Lexer lexer(statements);
  const char* end = nullptr;
  for (sql::Token token = lexer.Next(); token.kind != sql::TokenKind::kEnd; token = lexer.Next()) {
    if (end != nullptr && end != token.text.data()) line += ' ';
    line += token.text;
    end = token.text.data() + token.text.size();
  }
  return line;
}

}  // namespace livegrid::cli
