#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace livegrid::sql {

// Finds the name that a mistyped one most likely stands for, ignoring case.
class NearMiss {
 public:
  explicit NearMiss(std::string_view typed);

  // `name` must outlive this object.
  void Consider(std::string_view name);

  // `did you mean "volume"?`, or nothing if no name was close.
  std::string Hint() const;

 private:
  std::string_view typed_;
  std::string_view best_;
  size_t edits_to_beat_;
};

}  // namespace livegrid::sql
