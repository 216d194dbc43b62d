#include "gateway/door/message_parts.h"

#include <utility>

#include "common/base/limits.h"
#include "common/base/utf8.h"
#include "common/data/value_text.h"

namespace livegrid::gateway {
namespace {

constexpr size_t kPartBytes = 64 * limits::kKiB;

}  // namespace

std::vector<std::string> PartsOf(std::string message) {
  std::vector<std::string> parts;
  if (message.size() <= 2 * kPartBytes) {
    parts.push_back(std::move(message));
    return parts;
  }
  for (std::string_view rest = message; !rest.empty();) {
    const std::string_view text = Utf8Prefix(rest, kPartBytes);
    rest.remove_prefix(text.size());
    std::string& part = parts.emplace_back(R"({"op":"part","text":)");
    AppendJsonString(text, part);
    part += rest.empty() ? R"(,"last":true})" : "}";
  }
  return parts;
}

}  // namespace livegrid::gateway
