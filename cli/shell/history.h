#pragma once

#include <string>
#include <string_view>

struct history;  // libedit's.

namespace livegrid::cli {

// What was typed at the prompt, shared through a file with other shells.
class TypedHistory {
 public:
  // With an empty `path` nothing is kept. A file that holds something else is left alone.
  explicit TypedHistory(std::string path);
  TypedHistory(const TypedHistory&) = delete;
  TypedHistory& operator=(const TypedHistory&) = delete;
  ~TypedHistory();

  void Add(std::string_view statements);
  struct history* entries() { return entries_; }

 private:
  void Load();
  void GiveUpFile(std::string_view why);

  std::string path_;
  struct history* entries_;
};

// The same statements without comments, and with line ends only inside quotes: an entry that
// spans lines is awkward to edit.
std::string OnOneLine(std::string_view statements);

}  // namespace livegrid::cli
