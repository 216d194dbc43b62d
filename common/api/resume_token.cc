#include "common/api/resume_token.h"

#include <absl/strings/escaping.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>
#include <vector>

#include "common/base/limits.h"

namespace livegrid {
namespace {

// The Python and JavaScript libraries read and write the same text: see docs/formats.md.
constexpr std::string_view kFamily = "lg";
constexpr std::string_view kPrefix = "lg1.";

constexpr auto kCrcOfByte = [] {
  std::array<uint32_t, 256> table{};
  for (uint32_t byte = 0; byte < table.size(); ++byte) {
    uint32_t crc = byte;
    for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1) ^ ((crc & 1) != 0 ? 0xedb8'8320 : 0);
    table[byte] = crc;
  }
  return table;
}();

// CRC-32, since every language has it at hand.
std::string Checksum(std::string_view text) {
  uint32_t crc = ~uint32_t{0};
  for (const char c : text) crc = (crc >> 8) ^ kCrcOfByte[(crc ^ static_cast<uint8_t>(c)) & 0xff];
  return fmt::format("{:08x}", ~crc);
}

template <typename Id>
bool ReadNumber(absl::string_view digits, Id& id) {
  std::underlying_type_t<Id> number = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number);
  id = Id{number};
  return error == std::errc() && end == digits.end();
}

bool ReadPosition(absl::string_view history, absl::string_view sequences, Position& position) {
  for (const absl::string_view digits : absl::StrSplit(sequences, '-')) {
    if (position.sequences.size() == limits::kPartitions ||
        !ReadNumber(digits, position.sequences.emplace_back())) {
      return false;
    }
  }
  return ReadNumber(history, position.history);
}

bool ReadBinding(absl::string_view field, ResumeToken& token) {
  const std::pair<absl::string_view, absl::string_view> parts =
      absl::StrSplit(field, absl::MaxSplits('~', 1));
  SubscriptionId id{};
  if (!ReadNumber(parts.first, id)) return false;
  std::string& binding = token.bindings[id];
  return absl::WebSafeBase64Unescape(parts.second, &binding) && !binding.empty() &&
         binding.size() <= limits::kBindingBytes;
}

absl::Status NotThisVersion(std::string_view text) {
  const size_t dot = text.find_first_not_of("0123456789", kFamily.size());
  if (text.starts_with(kFamily) && dot > kFamily.size() && dot < text.size() && text[dot] == '.') {
    return InvalidArgument("the resume token has version {}; this program reads version 1",
                           Excerpt(text.substr(kFamily.size(), dot - kFamily.size())));
  }
  return InvalidArgument("\"{}\" is not a resume token", Excerpt(text));
}

absl::Status Damaged() { return InvalidArgument("the resume token is damaged"); }

}  // namespace

std::string ResumeToken::ToText() const {
  std::string text(kPrefix);
  const auto append = [&](uint64_t number, char ending) {
    const fmt::format_int digits(number);
    text.append(digits.data(), digits.size()) += ending;
  };
  if (!position.sequences.empty()) {
    append(Raw(position.history), '.');
    for (const Sequence sequence : position.sequences) append(Raw(sequence), '-');
    text.back() = '.';
    for (const auto& [id, binding] : bindings) {
      append(Raw(id), '~');
      text.append(absl::WebSafeBase64Escape(binding)) += '.';
    }
  }
  return text + Checksum(text);
}

absl::StatusOr<ResumeToken> ResumeToken::FromText(std::string_view text) {
  if (!text.starts_with(kPrefix)) return NotThisVersion(text);
  const std::string_view body = text.substr(0, text.rfind('.') + 1);
  if (text.substr(body.size()) != Checksum(body)) return Damaged();

  ResumeToken token;
  if (body == kPrefix) return token;
  const std::vector<absl::string_view> fields = absl::StrSplit(
      absl::string_view(body.data() + kPrefix.size(), body.size() - kPrefix.size() - 1), '.');
  if (fields.size() < 2 || !ReadPosition(fields[0], fields[1], token.position)) return Damaged();
  for (size_t i = 2; i < fields.size(); ++i) {
    if (!ReadBinding(fields[i], token)) return Damaged();
  }
  return token;
}

Standing StandingAfter(Standing standing, Notice::Kind notice) {
  switch (notice) {
    case Notice::Kind::kStarted:
      return standing == Standing::kWaiting ? Standing::kResumed : Standing::kNowhere;
    case Notice::Kind::kLive:
      return standing == Standing::kResumed ? standing : Standing::kRebuilt;
    case Notice::Kind::kReset:
    case Notice::Kind::kModified:
    case Notice::Kind::kError:
    case Notice::Kind::kCancelled:
      return Standing::kNowhere;
    case Notice::Kind::kStale:
    case Notice::Kind::kBarrier:
    case Notice::Kind::kTotal:
    case Notice::Kind::kRefused:
      break;
  }
  return standing;
}

void StreamProgress::EndFrame(Position position) {
  if (position.sequences.empty()) return;
  reached_ = std::move(position);
  if (furthest_.history != reached_.history ||
      furthest_.sequences.size() != reached_.sequences.size()) {
    furthest_ = reached_;
    return;
  }
  for (size_t i = 0; i < reached_.sequences.size(); ++i) {
    furthest_.sequences[i] = std::max(furthest_.sequences[i], reached_.sequences[i]);
  }
}

const Position* StreamProgress::PositionOf(Standing standing) const {
  if (standing == Standing::kNowhere) return nullptr;
  const Position& position = standing == Standing::kWaiting   ? resumed_from_
                             : standing == Standing::kResumed ? furthest_
                                                              : reached_;
  return position.sequences.empty() ? nullptr : &position;
}

}  // namespace livegrid
