#include "gateway/access/adapters/jwt_claims.h"

#include <absl/strings/str_join.h>

#include <algorithm>
#include <optional>

#include "common/base/limits.h"
#include "common/data/value_text.h"
#include "gateway/access/adapters/json.h"

namespace livegrid::gateway {
namespace {

// An issuer's clock may be a little ahead. The expiry has no such leeway.
constexpr auto kEarlyLeeway = std::chrono::seconds(5);
constexpr size_t kDeepestClaim = 8;

Value ValueOf(const json_t* value) {
  if (json_is_string(value)) return std::string(TextOf(value));
  if (json_is_integer(value)) return int64_t{json_integer_value(value)};
  if (json_is_real(value)) return json_real_value(value);
  return json_is_boolean(value) ? Value(json_is_true(value)) : Value();
}

Claims::Claim ClaimOf(const json_t* value) {
  if (!Is(value, JSON_ARRAY)) return {{ValueOf(value)}};
  Claims::Claim list{.is_list = true};
  for (size_t i = 0; i < json_array_size(value); ++i) {
    list.values.push_back(ValueOf(json_array_get(value, i)));
  }
  return list;
}

void Flatten(json_t* object, std::vector<std::string>& path, Claims& claims) {
  for (void* at = json_object_iter(object); at != nullptr; at = json_object_iter_next(object, at)) {
    path.emplace_back(json_object_iter_key(at));
    if (json_t* value = json_object_iter_value(at); !Is(value, JSON_OBJECT)) {
      claims.all[path] = ClaimOf(value);
    } else if (path.size() < kDeepestClaim) {
      Flatten(value, path, claims);
    }
    path.pop_back();
  }
}

// The strings of a claim that is one, or a list.
std::vector<std::string> TextsOf(const json_t* value) {
  std::vector<std::string> texts;
  for (Value& one : ClaimOf(value).values) {
    if (auto* text = std::get_if<std::string>(&one)) texts.push_back(std::move(*text));
  }
  return texts;
}

std::optional<Time> TimeOf(const json_t* value) {
  if (!Is(value, JSON_INTEGER) && !Is(value, JSON_REAL)) return std::nullopt;
  constexpr double kLatest = 9e9;  // In the year 2255.
  const std::chrono::duration<double> seconds(std::clamp(json_number_value(value), 0.0, kLatest));
  const auto whole = std::chrono::floor<std::chrono::seconds>(seconds);
  return Time(whole + std::chrono::floor<std::chrono::microseconds>(seconds - whole));
}

absl::Status CheckParties(const json_t* payload, const JwtSettings& settings) {
  if (!settings.issuer.empty() && TextOf(payload, "iss") != settings.issuer) {
    return Unauthenticated("the token's issuer is \"{}\", which this server does not accept",
                           Excerpt(TextOf(payload, "iss")));
  }
  const json_t* audience = json_object_get(payload, "aud");
  if (audience == nullptr && settings.audience.empty()) return absl::OkStatus();
  const std::vector<std::string> names = TextsOf(audience);
  if (!settings.audience.empty() && std::ranges::count(names, settings.audience) > 0) {
    return absl::OkStatus();
  }
  return Unauthenticated("the token's audience is \"{}\", which is not that of the access file",
                         Excerpt(absl::StrJoin(names, ", ")));
}

}  // namespace

absl::StatusOr<Claims> ReadClaims(std::string_view payload, const JwtSettings& settings, Time now) {
  const Json object = ParseJsonObject(payload);
  if (!object) return Unauthenticated("the token's claims are not a valid JSON object");
  LG_RETURN_IF_ERROR(CheckParties(object.get(), settings));

  const std::optional<Time> expires = TimeOf(json_object_get(object.get(), "exp"));
  if (!expires) return Unauthenticated(R"(the token needs a number in its "exp" claim)");
  if (const json_t* start = json_object_get(object.get(), "nbf");
      start != nullptr && TimeOf(start).value_or(Time::max()) > now + kEarlyLeeway) {
    return Unauthenticated(R"(the token is not valid yet, by its "nbf" claim)");
  }
  Claims claims{.subject = std::string(TextOf(object.get(), "sub")),
                .expires = *expires,
                .roles = TextsOf(json_object_get(object.get(), "roles"))};
  if (claims.subject.empty()) {
    return Unauthenticated(R"(the token needs a user in its "sub" claim)");
  }
  if (claims.subject.size() > limits::kNameBytes) {
    return Unauthenticated("the token's subject is over the limit of {} bytes", limits::kNameBytes);
  }
  std::vector<std::string> path;
  Flatten(object.get(), path, claims);
  return claims;
}

std::string WriteClaims(const Claims& claims, const JwtSettings& settings, Time now) {
  std::string out;
  const auto add = [&](std::string_view name, const Claims::Claim& claim) {
    out += out.empty() ? '{' : ',';
    AppendJsonString(name, out);
    out += claim.is_list ? ":[" : ":";
    for (const Value& value : claim.values) {
      if (&value != claim.values.data()) out += ',';
      AppendValueJson(value, out);
    }
    if (claim.is_list) out += ']';
  };
  add("sub", {{claims.subject}});
  add("roles", {{claims.roles.begin(), claims.roles.end()}, /*is_list=*/true});
  add("iat", {{std::chrono::floor<std::chrono::seconds>(now).time_since_epoch().count()}});
  add("exp",
      {{std::chrono::ceil<std::chrono::seconds>(claims.expires).time_since_epoch().count()}});
  if (!settings.issuer.empty()) add("iss", {{settings.issuer}});
  if (!settings.audience.empty()) add("aud", {{settings.audience}});
  for (const auto& [path, claim] : claims.all) add(path.front(), claim);
  return out + '}';
}

}  // namespace livegrid::gateway
