#include "gateway/access/adapters/jwt.h"

#include <absl/strings/escaping.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "gateway/access/adapters/json.h"
#include "gateway/access/adapters/jwt_claims.h"

extern "C" {
#include <jose/jws.h>
}

namespace livegrid::gateway {
namespace {

struct Algorithm {
  std::string_view name;
  std::string_view key_type;
  std::string_view curve;
  size_t least_key_bytes = 0;
};

// The first for each type and curve is the usual one.
constexpr auto kAlgorithms = std::to_array<Algorithm>({
    {"HS256", "oct", "", 32},
    {"HS384", "oct", "", 48},
    {"HS512", "oct", "", 64},
    {"RS256", "RSA", "", 256},
    {"RS384", "RSA", "", 256},
    {"RS512", "RSA", "", 256},
    {"PS256", "RSA", "", 256},
    {"PS384", "RSA", "", 256},
    {"PS512", "RSA", "", 256},
    {"ES256", "EC", "P-256"},
    {"ES384", "EC", "P-384"},
    {"ES512", "EC", "P-521"},
});
constexpr size_t kMostSecretBytes = 1024;  // That José takes.

std::string Encode(std::string_view bytes) {
  return absl::WebSafeBase64Escape({bytes.data(), bytes.size()});
}

std::optional<std::string> Decode(std::string_view text) {
  std::string bytes;
  // Only one spelling counts, so that a token cannot be altered and stay valid.
  if (!absl::WebSafeBase64Unescape({text.data(), text.size()}, &bytes) || Encode(bytes) != text) {
    return std::nullopt;
  }
  return bytes;
}

// José would otherwise print why a token is bad.
std::unique_ptr<jose_cfg_t, decltype(&jose_cfg_decref)> QuietConfiguration() {
  jose_cfg_t* configuration = jose_cfg();
  jose_cfg_set_err_func(
      configuration, [](void*, const char*, int, uint64_t, const char*, va_list) {}, nullptr);
  return {configuration, jose_cfg_decref};
}

// One key with one algorithm.
struct Key {
  std::string id;
  std::string_view algorithm;
  Json jwk;
};

absl::Status AddKey(const json_t* jwk, const JwtSettings& settings, std::vector<Key>& keys) {
  if (const std::string_view use = TextOf(jwk, "use"); !use.empty() && use != "sig") {
    return absl::OkStatus();
  }
  const std::string_view own = TextOf(jwk, "alg");
  const std::vector<std::string>& listed = settings.algorithms;
  for (const Algorithm& algorithm : kAlgorithms) {
    if (algorithm.key_type != TextOf(jwk, "kty") || algorithm.curve != TextOf(jwk, "crv") ||
        (!own.empty() && own != algorithm.name) ||
        (!listed.empty() && std::ranges::count(listed, algorithm.name) == 0)) {
      continue;
    }
    const size_t bytes = TextOf(jwk, algorithm.key_type == "oct" ? "k" : "n").size() * 3 / 4;
    if (bytes < algorithm.least_key_bytes) {
      return InvalidArgument("a key for {} needs at least {} bytes, and this one has {}",
                             algorithm.name, algorithm.least_key_bytes, bytes);
    }
    Json pinned(json_deep_copy(jwk));
    json_object_set_new(pinned.get(), "alg", NewText(algorithm.name));
    keys.push_back({std::string(TextOf(jwk, "kid")), algorithm.name, std::move(pinned)});
    if (listed.empty()) break;
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<Key>> KeysOf(const JwtSettings& settings) {
  for (const std::string& name : settings.algorithms) {
    if (std::ranges::count(kAlgorithms, name, &Algorithm::name) > 0) continue;
    return InvalidArgument(
        "there is no algorithm \"{}\"; use HS, RS, PS or ES with 256, 384 or 512, as in RS256",
        Excerpt(name));
  }
  std::vector<Key> keys;
  if (settings.key_set.empty()) {
    if (settings.secret.size() > kMostSecretBytes) {
      return LimitExceeded("the secret is over the limit of {} bytes", kMostSecretBytes);
    }
    const Json jwk(json_pack("{s:s,s:s}", "kty", "oct", "k", Encode(settings.secret).c_str()));
    LG_RETURN_IF_ERROR(AddKey(jwk.get(), settings, keys));
  } else {
    const Json set = ParseJsonObject(settings.key_set);
    const json_t* list = json_object_get(set.get(), "keys");
    if (!Is(list, JSON_ARRAY)) {
      return InvalidArgument(R"(the JWKS is not JSON with a list of "keys")");
    }
    for (size_t i = 0; i < json_array_size(list); ++i) {
      LG_RETURN_IF_ERROR(AddKey(json_array_get(list, i), settings, keys));
    }
  }
  if (keys.empty()) {
    return InvalidArgument("there is no key for signatures by an allowed algorithm");
  }
  return keys;
}

class JwtVerifier final : public TokenVerifier {
 public:
  JwtVerifier(JwtSettings settings, std::vector<Key> keys)
      : settings_(std::move(settings)), keys_(std::move(keys)) {}

  absl::StatusOr<Claims> Verify(std::string_view token, Time now) const override {
    const std::vector<std::string> parts =
        absl::StrSplit(absl::string_view(token.data(), token.size()), absl::MaxSplits('.', 3));
    const bool is_whole = parts.size() == 3 && Decode(parts[2]).has_value();
    const Json header = is_whole ? ParseJsonObject(Decode(parts[0]).value_or("")) : nullptr;
    const std::optional<std::string> payload = header ? Decode(parts[1]) : std::nullopt;
    if (!payload) return Unauthenticated("the token is not a well-formed JWT");
    if (json_object_get(header.get(), "crit") != nullptr) {
      return Unauthenticated("the token needs an extension that this server lacks");
    }
    LG_RETURN_IF_ERROR(CheckSignature(header.get(), parts));
    return ReadClaims(*payload, settings_, now);
  }

 private:
  absl::Status CheckSignature(const json_t* header, const std::vector<std::string>& parts) const {
    const std::string_view algorithm = TextOf(header, "alg");
    if (std::ranges::count(keys_, algorithm, &Key::algorithm) == 0) {
      return Unauthenticated("the token's algorithm is \"{}\", which this server does not accept",
                             Excerpt(algorithm));
    }
    const std::string_view id = TextOf(header, "kid");
    const Json signed_parts(json_pack("{s:s,s:s,s:s}", "protected", parts[0].c_str(), "payload",
                                      parts[1].c_str(), "signature", parts[2].c_str()));
    const auto configuration = QuietConfiguration();
    for (const Key& key : keys_) {
      if (key.algorithm != algorithm || (!id.empty() && !key.id.empty() && id != key.id)) continue;
      if (jose_jws_ver(configuration.get(), signed_parts.get(), nullptr, key.jwk.get(), false)) {
        return absl::OkStatus();
      }
    }
    return Unauthenticated("the token's signature is not by any of this server's keys");
  }

  JwtSettings settings_;
  std::vector<Key> keys_;
};

}  // namespace

absl::StatusOr<std::shared_ptr<const TokenVerifier>> MakeJwtVerifier(const JwtSettings& settings) {
  LG_ASSIGN_OR_RETURN(std::vector<Key> keys, KeysOf(settings));
  return std::make_shared<const JwtVerifier>(settings, std::move(keys));
}

absl::StatusOr<std::string> SignJwt(const JwtSettings& settings, const Claims& claims, Time now) {
  LG_ASSIGN_OR_RETURN(const std::vector<Key> keys, KeysOf(settings));
  const std::string payload = Encode(WriteClaims(claims, settings, now));
  const Json token(json_pack("{s:s}", "payload", payload.c_str()));
  const Json signature(json_pack("{s:{s:s,s:o}}", "protected", "typ", "JWT", "alg",
                                 NewText(keys.front().algorithm)));
  if (!jose_jws_sig(QuietConfiguration().get(), token.get(), signature.get(),
                    keys.front().jwk.get())) {
    return Internal("the token could not be signed");
  }
  return fmt::format("{}.{}.{}", TextOf(token.get(), "protected"), payload,
                     TextOf(token.get(), "signature"));
}

}  // namespace livegrid::gateway
