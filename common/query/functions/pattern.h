#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "common/base/status.h"

namespace livegrid {

// The right side of LIKE, ILIKE or ~, compiled. Immutable, and usable from any thread. Matching
// takes time in proportion to the text.
class Pattern {
 public:
  enum class Syntax : uint8_t { kLike, kIlike, kRegex };
  struct Source {
    Syntax syntax = Syntax::kLike;
    std::string_view text;
    std::string_view escape;  // Empty, or the character that makes the next one of a LIKE plain.

    // Equal exactly when the sources are.
    std::string Key() const;
    // With its operator, and cut short if it is long.
    std::string Sql() const;
  };
  // What is true of every text that matches.
  struct Requirements {
    std::string prefix;
    bool is_whole = false;  // The prefix is all of the text.
    // With its case folded, the text contains every string of one of these lists, if there are any.
    std::vector<std::vector<std::string>> substrings;
  };

  // The operator.
  static std::string_view NameOf(Syntax syntax);
  // An error has no place.
  static absl::StatusOr<std::shared_ptr<const Pattern>> Compile(const Source& source);

  explicit Pattern(const Source& source) : key_(source.Key()), sql_(source.Sql()) {}
  virtual ~Pattern() = default;

  virtual bool Matches(std::string_view text) const = 0;
  virtual Requirements FindRequirements() const = 0;
  // About how much memory it takes before it is used.
  virtual size_t bytes() const = 0;
  const std::string& key() const { return key_; }
  const std::string& sql() const { return sql_; }

 private:
  std::string key_;
  std::string sql_;
};

// The patterns that rows hold, each compiled once while there are at most limits::kCachedPatterns.
class PatternCache {
 public:
  // Null if it does not compile. Valid until the next call.
  const Pattern* Find(const Pattern::Source& source);

 private:
  absl::flat_hash_map<std::string, std::shared_ptr<const Pattern>> patterns_;
};

}  // namespace livegrid
