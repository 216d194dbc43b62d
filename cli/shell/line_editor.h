#pragma once

#include <cstdint>
#include <cstdio>
#include <functional>
#include <string>
#include <string_view>

#include "cli/shell/completion.h"
#include "cli/shell/history.h"
#include "cli/shell/shell_signals.h"

struct editline;  // libedit's.

namespace livegrid::cli {

// Reads lines from the terminal on standard input, with editing, history and completion.
class LineEditor {
 public:
  // Is given the line's text on each side of the cursor.
  using Completer = std::function<Completions(std::string_view before, std::string_view after)>;

  enum class Outcome : uint8_t { kLine, kInterrupted, kEnd };

  // Makes the process read and write UTF-8, so call it before any thread starts.
  static void PrepareProcess();

  LineEditor(ShellSignals& signals, TypedHistory& history, Completer completer);
  LineEditor(const LineEditor&) = delete;
  LineEditor& operator=(const LineEditor&) = delete;
  ~LineEditor();

  // For kLine, `line` ends in a line end.
  Outcome Read(std::string prompt, std::string& line);

 private:
  static LineEditor& Of(editline* editor);
  int ReadCharacter(wchar_t& character);
  bool AwaitKey();
  unsigned char Complete();
  void List(const Completions& completions);

  ShellSignals& signals_;
  Completer completer_;
  FILE* screen_;
  editline* editor_;
  std::string prompt_;
};

}  // namespace livegrid::cli
