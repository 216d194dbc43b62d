#include "common/query/functions/pattern.h"

#include <re2/re2.h>

#include <algorithm>
#include <cstring>
#include <span>
#include <utility>

#include "common/base/limits.h"
#include "common/data/value_text.h"
#include "common/query/functions/regex_analysis.h"
#include "common/query/functions/unicode.h"

namespace livegrid {
namespace {

using PatternPtr = std::shared_ptr<const Pattern>;
using Regex = std::unique_ptr<const RE2>;

absl::StatusOr<Regex> CompileRegex(std::string_view text, Pattern::Syntax syntax) {
  RE2::Options options(RE2::Quiet);
  options.set_max_mem(limits::kCompiledPatternBytes);
  options.set_never_capture(true);
  options.set_dot_nl(syntax != Pattern::Syntax::kRegex);
  options.set_case_sensitive(syntax != Pattern::Syntax::kIlike);
  auto regex = std::make_unique<const RE2>(text, options);
  if (regex->ok()) return regex;
  if (regex->error_code() == RE2::ErrorPatternTooLarge) {
    return LimitExceeded("compiled, the pattern is over the limit of {} KiB",
                         limits::kCompiledPatternBytes / limits::kKiB);
  }
  return InvalidArgument("the regular expression is not valid: {}", Excerpt(regex->error()));
}

size_t BytesOf(const Regex& regex) {
  constexpr size_t kFixedBytes = 2 * limits::kKiB;
  constexpr size_t kInstructionBytes = 16;
  return regex ? kFixedBytes + (kInstructionBytes * regex->ProgramSize()) : 0;
}

class RegexPattern final : public Pattern {
 public:
  RegexPattern(const Source& source, Regex regex) : Pattern(source), regex_(std::move(regex)) {}

  bool Matches(std::string_view text) const override { return RE2::PartialMatch(text, *regex_); }
  Requirements FindRequirements() const override {
    return {.prefix = AnchoredPrefix(regex_->pattern()), .substrings = RequiredSubstrings(*regex_)};
  }
  size_t bytes() const override { return key().size() + BytesOf(regex_); }

 private:
  Regex regex_;
};

// A LIKE pattern as the plain text before, between and after its wildcards.
struct Pieces {
  std::vector<std::string> plain = {""};
  std::string wildcards;

  std::string AsRegex() const {
    std::string regex = RE2::QuoteMeta(plain.front());
    for (size_t i = 0; i < wildcards.size(); ++i) {
      regex += (wildcards[i] == '%' ? ".*" : ".") + RE2::QuoteMeta(plain[i + 1]);
    }
    return regex;
  }
};

absl::StatusOr<Pieces> Split(const Pattern::Source& source) {
  if (unicode::Length(source.escape) > 1) {
    return InvalidArgument("ESCAPE needs one character, not '{}'", Excerpt(source.escape));
  }
  Pieces pieces;
  bool escaped = false;
  for (std::string_view rest = source.text; !rest.empty();) {
    const std::string_view character = unicode::FirstCharacter(rest);
    rest.remove_prefix(character.size());
    const bool special = character == source.escape || character == "%" || character == "_";
    if (std::exchange(escaped, false) || !special) {
      pieces.plain.back() += character;
    } else if (character == source.escape) {
      escaped = true;
    } else {
      pieces.wildcards += character;
      pieces.plain.emplace_back();
    }
  }
  if (escaped) return InvalidArgument("the pattern ends in its escape character");
  return pieces;
}

class LikePattern final : public Pattern {
 public:
  // Without `regex`, case matters and every wildcard is a percent sign.
  LikePattern(const Source& source, Pieces pieces, Regex regex)
      : Pattern(source), plain_(std::move(pieces.plain)), regex_(std::move(regex)) {}

  bool Matches(std::string_view text) const override {
    if (regex_) return RE2::FullMatch(text, *regex_);
    if (plain_.size() == 1) return text == plain_.front();
    if (!text.starts_with(plain_.front())) return false;
    text.remove_prefix(plain_.front().size());
    if (!text.ends_with(plain_.back())) return false;
    text.remove_suffix(plain_.back().size());
    for (const std::string& piece : std::span(plain_).subspan(1, plain_.size() - 2)) {
      // Unlike string_view::find, it is linear in the worst case.
      const void* found = memmem(text.data(), text.size(), piece.data(), piece.size());
      if (found == nullptr) return false;
      text = {static_cast<const char*>(found) + piece.size(), text.end()};
    }
    return true;
  }

  Requirements FindRequirements() const override {
    Requirements requirements;
    if (!regex_ || regex_->options().case_sensitive()) {
      requirements = {.prefix = plain_.front(), .is_whole = plain_.size() == 1};
    }
    std::vector<std::string> folded;
    for (const std::string& piece : plain_) {
      if (!piece.empty()) unicode::AppendFolded(piece, folded.emplace_back());
    }
    if (!folded.empty()) requirements.substrings = {std::move(folded)};
    return requirements;
  }

  size_t bytes() const override {
    return (2 * key().size()) + (plain_.size() * sizeof(std::string)) + BytesOf(regex_);
  }

 private:
  std::vector<std::string> plain_;
  Regex regex_;
};

}  // namespace

std::string Pattern::Source::Key() const {
  return fmt::format("{} {} {}{}", static_cast<int>(syntax), escape.size(), escape, text);
}

std::string Pattern::Source::Sql() const {
  return fmt::format("{} {}{}", NameOf(syntax), QuoteValue(std::string(text)),
                     escape.empty() ? "" : " ESCAPE " + QuoteValue(std::string(escape)));
}

std::string_view Pattern::NameOf(Syntax syntax) {
  return syntax == Syntax::kLike ? "LIKE" : syntax == Syntax::kIlike ? "ILIKE" : "~";
}

absl::StatusOr<PatternPtr> Pattern::Compile(const Source& source) {
  if (source.text.size() > limits::kPatternBytes) {
    return LimitExceeded("a pattern of {} bytes is over the limit of {} bytes", source.text.size(),
                         limits::kPatternBytes);
  }
  Regex regex;
  if (source.syntax == Syntax::kRegex) {
    LG_ASSIGN_OR_RETURN(regex, CompileRegex(source.text, source.syntax));
    return std::make_shared<const RegexPattern>(source, std::move(regex));
  }
  LG_ASSIGN_OR_RETURN(Pieces pieces, Split(source));
  if (source.syntax == Syntax::kIlike || pieces.wildcards.find('_') != std::string::npos) {
    LG_ASSIGN_OR_RETURN(regex, CompileRegex(pieces.AsRegex(), source.syntax));
  }
  return std::make_shared<const LikePattern>(source, std::move(pieces), std::move(regex));
}

const Pattern* PatternCache::Find(const Pattern::Source& source) {
  if (std::max(source.text.size(), source.escape.size()) > limits::kPatternBytes) return nullptr;
  std::string key = source.Key();
  if (const auto known = patterns_.find(key); known != patterns_.end()) return known->second.get();
  if (patterns_.size() == limits::kCachedPatterns) patterns_.clear();
  return (patterns_[std::move(key)] = Pattern::Compile(source).value_or(nullptr)).get();
}

}  // namespace livegrid
