#include "common/api/resume_token.h"

#include <absl/strings/escaping.h>
#include <xxhash.h>

#include <algorithm>
#include <utility>

#include "common/base/bytes.h"
#include "common/base/limits.h"

namespace livegrid {
namespace {

constexpr std::string_view kFamily = "lg";
constexpr std::string_view kPrefix = "lg1.";

// Seven bits a byte, low bits first: a token goes out with every frame of the simple door.
void PutNumber(uint64_t number, ByteWriter& out) {
  for (; number >= 0x80; number >>= 7) out.Put(static_cast<uint8_t>(number | 0x80));
  out.Put(static_cast<uint8_t>(number));
}

uint64_t GetNumber(ByteReader& in) {
  uint64_t number = 0;
  for (int shift = 0; shift < 64; shift += 7) {
    const auto byte = in.Get<uint8_t>();
    number |= uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) break;
  }
  return number;
}

uint64_t Checksum(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

absl::Status Damaged() { return InvalidArgument("the resume token is damaged"); }

}  // namespace

std::string ResumeToken::ToText() const {
  ByteWriter body;
  body.Put(position.history);
  PutNumber(position.sequences.size(), body);
  for (const Sequence sequence : position.sequences) PutNumber(Raw(sequence), body);
  for (const auto& [id, binding] : bindings) {
    PutNumber(Raw(id), body);
    PutNumber(binding.size(), body);
    body.PutBytes(binding);
  }
  const Buffer bytes = body.Finish();
  ByteWriter sealed;
  sealed.Put(Checksum(bytes.view()));
  sealed.PutBytes(bytes.view());
  const Buffer all = sealed.Finish();
  return std::string(kPrefix) + absl::WebSafeBase64Escape({all.data(), all.size()});
}

absl::StatusOr<ResumeToken> ResumeToken::FromText(std::string_view text) {
  if (!text.starts_with(kPrefix)) {
    const size_t dot = text.find_first_not_of("0123456789", kFamily.size());
    if (text.starts_with(kFamily) && dot > kFamily.size() && dot < text.size() &&
        text[dot] == '.') {
      return InvalidArgument("the resume token has version {}; this program reads version 1",
                             Excerpt(text.substr(kFamily.size(), dot - kFamily.size())));
    }
    return InvalidArgument("\"{}\" is not a resume token", Excerpt(text));
  }
  text.remove_prefix(kPrefix.size());
  std::string bytes;
  if (!absl::WebSafeBase64Unescape({text.data(), text.size()}, &bytes)) return Damaged();
  ByteReader in(bytes);
  const auto checksum = in.Get<uint64_t>();
  if (checksum != Checksum(in.rest())) return Damaged();

  ResumeToken token{.position = {.history = in.Get<HistoryId>()}};
  const uint64_t partitions = GetNumber(in);
  if (partitions > limits::kPartitions) return Damaged();
  token.position.sequences.resize(partitions);
  for (Sequence& sequence : token.position.sequences) sequence = Sequence{GetNumber(in)};
  while (!in.rest().empty()) {
    const auto id = static_cast<SubscriptionId>(GetNumber(in));
    const std::string_view binding = in.GetBytes(GetNumber(in));
    if (binding.empty() || binding.size() > limits::kBindingBytes) return Damaged();
    token.bindings[id] = binding;
  }
  if (!in.ok()) return Damaged();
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
