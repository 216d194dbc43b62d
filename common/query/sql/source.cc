#include "common/query/sql/source.h"

#include <algorithm>
#include <string>

#include "common/base/limits.h"
#include "common/base/utf8.h"

namespace livegrid::sql {
namespace {

// A long line is shown only around the place, so that the carets stay under it on a terminal.
constexpr size_t kShownCharacters = 100;
constexpr size_t kShownBeforePlace = 60;
static_assert(kShownCharacters <= limits::kQuotedCharacters);

// A malformed byte counts as a character.
std::string_view TakeCharacter(std::string_view& text) {
  const std::string_view character = text.substr(0, std::max<size_t>(Utf8CharacterSize(text), 1));
  text.remove_prefix(character.size());
  return character;
}

size_t CountCharacters(std::string_view text) {
  size_t count = 0;
  for (; !text.empty(); ++count) TakeCharacter(text);
  return count;
}

// One harmless character for each that is given.
std::string_view Shown(std::string_view character) {
  if (character == "\t" || character == "\r") return " ";
  return Excerpt(character) == character ? character : "?";
}

// The line, and below it the carets. The place starts after `before` characters.
std::string Underline(std::string_view line, size_t before, Place place) {
  const size_t hidden =
      CountCharacters(line) > kShownCharacters ? before - std::min(before, kShownBeforePlace) : 0;
  for (size_t i = 0; i < hidden; ++i) TakeCharacter(line);
  std::string text = hidden > 0 ? "  ..." : "  ";
  const size_t indent = text.size() + before - hidden;
  size_t carets = 0;
  for (size_t i = 0; i < kShownCharacters && !line.empty(); ++i) {
    if (line.begin() >= place.begin() && line.begin() < place.end()) ++carets;
    text += Shown(TakeCharacter(line));
  }
  text += line.empty() ? "\n" : "...\n";
  return text.append(indent, ' ').append(std::max<size_t>(carets, 1), '^');
}

}  // namespace

absl::Status Source::At(Place place, const absl::Status& error, std::string_view hint) const {
  const std::string_view before(text_.begin(), place.begin());
  const size_t line_start = before.rfind('\n') + 1;  // Zero if there is no newline.
  const std::string_view rest = text_.substr(line_start);
  const size_t column = CountCharacters(before.substr(line_start));

  std::string where = fmt::format("column {}", column + 1);
  if (text_.substr(0, text_.find_last_not_of(" \t\r\n")).find('\n') != std::string_view::npos) {
    where = fmt::format("line {}, {}", std::ranges::count(before, '\n') + 1, where);
  }
  return MakeStatus(error.code(),
                    fmt::format("{} (at {})\n{}{}{}", Message(error), where,
                                Underline(rest.substr(0, rest.find('\n')), column, place),
                                hint.empty() ? "" : " ", hint));
}

absl::Status Source::Validate() const {
  if (text_.size() > limits::kSqlBytes) {
    return LimitExceeded("a statement of {} bytes is over the limit of {} bytes", text_.size(),
                         limits::kSqlBytes);
  }
  if (IsUtf8(text_)) return absl::OkStatus();
  std::string_view rest = text_;
  while (Utf8CharacterSize(rest) != 0) TakeCharacter(rest);
  const Place place = rest.substr(0, 1);
  return At(place, InvalidArgument("the byte {} is not UTF-8", Excerpt(place)),
            "write bytes in hexadecimal, as in x'ff01'");
}

}  // namespace livegrid::sql
