// What a text must be like to match a regular expression. Less may be found than is true.
#pragma once

#include <re2/re2.h>

#include <string>
#include <string_view>
#include <vector>

namespace livegrid {

// "ab" for ^ab.*c, and nothing for a pattern without ^. `pattern` is valid.
std::string AnchoredPrefix(std::string_view pattern);

// As Pattern::Requirements::substrings.
std::vector<std::vector<std::string>> RequiredSubstrings(const RE2& regex);

}  // namespace livegrid
