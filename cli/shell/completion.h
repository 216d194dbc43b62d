// What the word before the cursor could become.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace livegrid::cli {

// The grid's names. Either gives nothing if it cannot tell.
class Names {
 public:
  virtual ~Names() = default;

  virtual std::vector<std::string> Tables() = 0;
  virtual std::vector<std::string> Columns(const std::string& table) = 0;
};

struct Completions {
  size_t replaced = 0;               // Bytes before the cursor that a choice takes the place of.
  std::vector<std::string> choices;  // Sorted, and quoted where they must be.

  // What all of the choices start with, in whole characters.
  std::string CommonStart() const;
};

// `before` and `after` are the text on each side of the cursor. Tables are offered where one must
// stand. Elsewhere it is keywords, and the columns of the statement's tables; if it has none yet,
// those of the grid's first tables.
Completions CompleteAt(std::string_view before, std::string_view after, Names& names);

}  // namespace livegrid::cli
