#include <algorithm>
#include <cstring>

#include "common/base/limits.h"
#include "common/query/functions/define.h"
#include "common/query/functions/unicode.h"

namespace livegrid {
namespace {

using Text = std::string_view;

template <void (*kAppend)(Text, std::string&)>
std::string MapCase(Text text) {
  std::string mapped;
  kAppend(text, mapped);
  return mapped;
}

int64_t Length(Text text) { return static_cast<int64_t>(unicode::Length(text)); }
int64_t ByteLength(Text bytes) { return static_cast<int64_t>(bytes.size()); }
bool StartsWith(Text text, Text prefix) { return text.starts_with(prefix); }

// Unlike string_view::find, it is linear in the worst case.
size_t Find(Text text, Text part) {
  if (part.empty()) return 0;
  const void* found = memmem(text.data(), text.size(), part.data(), part.size());
  return found == nullptr ? Text::npos : static_cast<const char*>(found) - text.data();
}

int64_t Position(Text text, Text part) {
  const size_t at = Find(text, part);
  return at == Text::npos ? 0 : Length(text.substr(0, at)) + 1;
}

// Takes the text up to the next separator, and that too. False if it was the last part.
bool TakePart(Text& text, Text separator, Text& part) {
  const size_t at = separator.empty() ? Text::npos : Find(text, separator);
  part = text.substr(0, at);
  if (at != Text::npos) text.remove_prefix(at + separator.size());
  return at != Text::npos;
}

// A negative number counts from the end.
Outcome<Text> SplitPart(Text text, Text separator, int64_t number) {
  if (number == 0) return Fault{"split_part() of part 0"};
  Text part;
  if (number < 0) {
    for (Text rest = text; TakePart(rest, separator, part);) ++number;
    number += 2;
  }
  for (bool more = true; more && number > 0; --number) {
    more = TakePart(text, separator, part);
    if (number == 1) return part;
  }
  return Text("");
}

// As in SQLite, a negative start counts from the end, and a negative length reaches back.
Text Characters(Text text, int64_t start, Int128 length) {
  const Int128 from = start < 0 ? Int128{Length(text)} + start : Int128{start} - 1;
  const auto offset = [&](Int128 characters) {
    return unicode::BytesOf(text,
                            static_cast<size_t>(std::clamp<Int128>(characters, 0, text.size())));
  };
  const size_t first = offset(std::min(from, from + length));
  return text.substr(first, offset(std::max(from, from + length)) - first);
}
Text Substring(Text text, int64_t start, int64_t length) { return Characters(text, start, length); }
Text Suffix(Text text, int64_t start) { return Characters(text, start, Int128{1} << 64); }

Text TrimLeft(Text text, Text characters) {
  while (!text.empty() && characters.find(unicode::FirstCharacter(text)) != Text::npos) {
    text.remove_prefix(unicode::FirstCharacter(text).size());
  }
  return text;
}
Text TrimRight(Text text, Text characters) {
  while (!text.empty() && characters.find(unicode::LastCharacter(text)) != Text::npos) {
    text.remove_suffix(unicode::LastCharacter(text).size());
  }
  return text;
}
Text Trim(Text text, Text characters) { return TrimRight(TrimLeft(text, characters), characters); }

template <Text (*kTrim)(Text, Text)>
Text Spaces(Text text) {
  return kTrim(text, " ");
}

// Each character of the text is sought among them, so their number is bounded like a pattern's.
template <Text (*kTrim)(Text, Text)>
Outcome<Text> AnyOf(Text text, Text characters) {
  static const std::string kTooMany =
      fmt::format("characters to trim over the limit of {} bytes", limits::kPatternBytes);
  if (characters.size() > limits::kPatternBytes) return Fault{kTooMany};
  return kTrim(text, characters);
}

Outcome<std::string> Replace(Text text, Text old, Text replacement) {
  std::string result;
  Text part;
  while (TakePart(text, old, part)) {
    result.append(part).append(replacement);
    if (result.size() > limits::kRowBytes) return TextTooLong();
  }
  result += part;
  return result;
}

void Concatenate(Call& call) {
  std::string joined;
  call.Strict().ForEach([&](uint32_t lane) {
    joined.clear();
    for (size_t i = 0; i < call.size() && joined.size() <= limits::kRowBytes; ++i) {
      joined += call.Get<Text>(i, lane);
    }
    call.Put(lane, joined);
  });
}

// For a pattern that is not a constant. One that is becomes a kMatch.
template <Pattern::Syntax kSyntax>
void Match(Call& call) {
  call.Strict().ForEach([&](uint32_t lane) {
    const Pattern* pattern = call.patterns().Find(
        {kSyntax, call.Get<Text>(1, lane), call.size() > 2 ? call.Get<Text>(2, lane) : Text()});
    if (pattern == nullptr) {
      call.Put(lane, Fault{"a pattern that is not valid or is over a limit"});
    } else {
      call.Put(lane, pattern->Matches(call.Get<Text>(0, lane)));
    }
  });
}

}  // namespace

std::vector<Function> TextFunctions() {
  constexpr Function::Typing kOperator = Function::Typing::kOperator;
  Function byte_length = Define<ByteLength>({"length"});
  byte_length.parameters = {TypeKind::kBytes};
  return {
      {"||", Concatenate, kOperator},
      {"LIKE", Match<Pattern::Syntax::kLike>, kOperator},
      {"ILIKE", Match<Pattern::Syntax::kIlike>, kOperator},
      {"~", Match<Pattern::Syntax::kRegex>, kOperator},
      Define<MapCase<unicode::AppendLower>>({"lower"}),
      Define<MapCase<unicode::AppendUpper>>({"upper"}),
      Define<Length>({"length"}),
      byte_length,
      Define<Suffix>({"substr"}),
      Define<Substring>({"substr"}),
      Define<Suffix>({"substring"}),
      Define<Substring>({"substring"}),
      Define<Spaces<Trim>>({"trim"}),
      Define<AnyOf<Trim>>({"trim"}),
      Define<Spaces<TrimLeft>>({"ltrim"}),
      Define<AnyOf<TrimLeft>>({"ltrim"}),
      Define<Spaces<TrimRight>>({"rtrim"}),
      Define<AnyOf<TrimRight>>({"rtrim"}),
      Define<Replace>({"replace"}),
      Define<StartsWith>({"starts_with"}),
      Define<Position>({"strpos"}),
      Define<SplitPart>({"split_part"}),
  };
}

}  // namespace livegrid
