#include "cli/load/convention.h"

namespace livegrid::cli {

void Convention::SettleByFlag(size_t side) {
  side_ = side;
  settled_ = true;
  source_ = fmt::format("{} {} says otherwise", terms_.flag, terms_.words[side]);
}

void Convention::Settle(size_t side, const Example& evidence) {
  side_ = side;
  settled_ = true;
  source_ = fmt::format("{} has {}; {} says which is right", evidence.Quoted(), terms_.traits[side],
                        terms_.flag);
}

void Convention::Learn(const Readings& readings, std::string_view text, uint64_t line) {
  if (settled_ || readings.plain[0].has_value() == readings.plain[1].has_value()) return;
  const size_t side = readings.plain[0] ? 0 : 1;
  // Rows have been written under a presumption, so what contradicts it is an error.
  if (side_.value_or(side) == side) Settle(side, {std::string(text), line});
}

absl::StatusOr<std::string> Convention::Choose(Readings readings, std::string_view text,
                                               uint64_t line) {
  auto& plain = readings.plain;
  Learn(readings, text, line);
  if (readings.ambiguous() && !settled_) {
    if (!readings.usual || !(side_ || may_presume_)) {
      doubted_ = true;
      return InvalidArgument("'{0}' is ambiguous: {1} {2} reads it as {3}, and {1} {4} as {5}",
                             Excerpt(text), terms_.flag, terms_.words[0], *plain[0],
                             terms_.words[1], *plain[1]);
    }
    if (!side_) {
      side_ = readings.usual;
      source_ = fmt::format("{} was read with {}; {} says which is right",
                            Example{std::string(text), line}.Quoted(), terms_.traits[*side_],
                            terms_.flag);
    }
  }
  const size_t side = side_.value_or(0);
  if (plain[side]) return *std::move(plain[side]);
  return InvalidArgument("'{}' has {}, but {}", Excerpt(text), terms_.traits[1 - side], source_);
}

}  // namespace livegrid::cli
