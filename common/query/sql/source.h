#pragma once

#include <string_view>

#include "common/base/status.h"

namespace livegrid::sql {

// Part of a statement's text, possibly empty. Its address says where it is.
using Place = std::string_view;

inline Place Between(Place first, Place last) { return {first.begin(), last.end()}; }

// A statement's text, for errors that point into it.
class Source {
 public:
  explicit Source(std::string_view text) : text_(text) {}

  std::string_view text() const { return text_; }

  // `error` with the place's column number, its line of the text, and carets followed by `hint`.
  absl::Status At(Place place, const absl::Status& error, std::string_view hint = {}) const;

  // Whether the text is UTF-8 and within the size limit.
  absl::Status Validate() const;

 private:
  std::string_view text_;
};

}  // namespace livegrid::sql
