#include "cli/shell/line_editor.h"

#include <histedit.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <clocale>
#include <cwchar>

#include "cli/output/screen.h"
#include "cli/output/terminal_text.h"
#include "common/base/limits.h"

namespace livegrid::cli {
namespace {

int CountCharacters(std::string_view utf8) {
  return static_cast<int>(std::ranges::count_if(utf8, [](char c) { return (c & 0xc0) != 0x80; }));
}

}  // namespace

void LineEditor::PrepareProcess() { std::setlocale(LC_CTYPE, "C.UTF-8"); }

LineEditor::LineEditor(ShellSignals& signals, TypedHistory& history, Completer completer)
    : signals_(signals),
      completer_(std::move(completer)),
      screen_(isatty(STDOUT_FILENO) != 0 ? stdout : stderr),
      editor_(el_init("livegrid", stdin, screen_, stderr)) {
  Require(editor_ != nullptr, "no memory is left for the line editor");
  el_set(editor_, EL_CLIENTDATA, this);
  el_set(editor_, EL_EDITOR, "emacs");
  el_set(editor_, EL_HIST, ::history, history.entries());
  el_set(editor_, EL_PROMPT, +[](EditLine* editor) { return Of(editor).prompt_.data(); });
  el_wset(
      editor_, EL_GETCFN,
      +[](EditLine* editor, wchar_t* character) { return Of(editor).ReadCharacter(*character); });
  el_set(
      editor_, EL_ADDFN, "complete", "Complete a keyword or a name",
      +[](EditLine* editor, int /*key*/) { return Of(editor).Complete(); });
  for (const auto& [keys, action] : {std::pair("^I", "complete"),
                                     {"^R", "em-inc-search-prev"},
                                     {"^W", "ed-delete-prev-word"},
                                     {"\\e[1~", "ed-move-to-beg"},
                                     {"\\e[3~", "ed-delete-next-char"},
                                     {"\\e[4~", "ed-move-to-end"},
                                     {"\\e[1;5C", "em-next-word"},
                                     {"\\e[1;5D", "ed-prev-word"}}) {
    el_set(editor_, EL_BIND, keys, action, nullptr);
  }
  el_source(editor_, nullptr);  // ~/.editrc
}

LineEditor::~LineEditor() { el_end(editor_); }

LineEditor& LineEditor::Of(editline* editor) {
  void* self = nullptr;
  el_get(editor, EL_CLIENTDATA, &self);
  return *static_cast<LineEditor*>(self);
}

LineEditor::Outcome LineEditor::Read(std::string prompt, std::string& line) {
  prompt_ = std::move(prompt);
  signals_.ForgetInterrupt();
  signals_.TakeContinued();
  if (signals_.TakeResized()) el_resize(editor_);
  // Before the prompt shows, so that the terminal never echoes what is typed at it.
  el_set(editor_, EL_PREP_TERM, 1);
  int count = 0;
  const char* text = el_gets(editor_, &count);
  el_set(editor_, EL_PREP_TERM, 0);
  if (text != nullptr && count > 0) {
    line = text;
    return Outcome::kLine;
  }
  std::fputs("\n", screen_);
  std::fflush(screen_);
  return signals_.Interrupted() && !signals_.ending() ? Outcome::kInterrupted : Outcome::kEnd;
}

// As libedit wants it: 1 for a character, 0 at the end, -1 for an error.
int LineEditor::ReadCharacter(wchar_t& character) {
  std::mbstate_t state{};
  while (AwaitKey()) {
    char byte = 0;
    const ssize_t count = read(STDIN_FILENO, &byte, 1);
    if (count < 0 && (errno == EINTR || errno == EAGAIN)) continue;
    if (count <= 0) return 0;
    const size_t used = std::mbrtowc(&character, &byte, 1, &state);
    if (used <= 1) return 1;
    if (used == static_cast<size_t>(-1)) state = {};  // Not UTF-8: dropped.
  }
  errno = EINTR;
  return -1;
}

// False if a signal ends the line instead.
bool LineEditor::AwaitKey() {
  while (true) {
    std::array<pollfd, 2> fds = {
        {{.fd = STDIN_FILENO, .events = POLLIN}, {.fd = signals_.fd(), .events = POLLIN}}};
    if (signals_.Interrupted()) return false;
    if (signals_.TakeResized()) el_resize(editor_);
    if (signals_.TakeContinued()) {
      // Whoever had the terminal meanwhile has set it up for themselves.
      el_set(editor_, EL_PREP_TERM, 0);
      el_set(editor_, EL_PREP_TERM, 1);
      el_set(editor_, EL_REFRESH);
    }
    if (poll(fds.data(), fds.size(), -1) > 0 && fds[1].revents == 0) return true;
  }
}

unsigned char LineEditor::Complete() {
  const LineInfo& line = *el_line(editor_);
  const std::string before(line.buffer, line.cursor);
  const std::string after(line.cursor, line.lastchar);
  // A tab at the start of a line, or with more text on its way, is pasted indentation.
  pollfd more{.fd = STDIN_FILENO, .events = POLLIN};
  if (before.find_first_not_of(' ') == std::string::npos ||
      (before.ends_with(' ') && poll(&more, 1, 0) > 0)) {
    el_insertstr(editor_, " ");
    return CC_REFRESH;
  }
  const Completions completions = completer_(before, after);
  if (completions.choices.empty() || completions.replaced > before.size()) return CC_REFRESH_BEEP;

  std::string text = completions.CommonStart();
  if (completions.choices.size() == 1) {
    if (after.empty()) text += ' ';
  } else if (text.size() <= completions.replaced) {
    List(completions);
    return CC_REDISPLAY;
  }
  el_deletestr(editor_, CountCharacters(before.substr(before.size() - completions.replaced)));
  el_insertstr(editor_, text.c_str());
  return CC_REFRESH;
}

void LineEditor::List(const Completions& completions) {
  const size_t shown = std::min(completions.choices.size(), limits::kListedCompletions);
  size_t width = 0;
  for (size_t i = 0; i < shown; ++i) {
    width = std::max(width, DisplayWidth(Printable(completions.choices[i])) + 2);
  }
  const size_t across =
      std::max<size_t>(CanvasOf(fileno(screen_)).width / std::max<size_t>(width, 1), 1);
  std::string text;
  for (size_t i = 0; i < shown; ++i) {
    if (i % across == 0) text += '\n';
    text += Pad(Printable(completions.choices[i]), width, /*align_right=*/false);
  }
  if (shown < completions.choices.size()) {
    text += fmt::format("\nand {} more", completions.choices.size() - shown);
  }
  std::fputs((text + '\n').c_str(), screen_);
}

}  // namespace livegrid::cli
