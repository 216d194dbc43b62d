// What a client shows a gateway, and the files that say whom the gateway believes.
#include <absl/strings/escaping.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <zlib.h>

#include <array>

#include "common/api/resume_token.h"
#include "common/base/utf8.h"
#include "gateway/access/adapters/access_file.h"
#include "gateway/session/bound_query.h"
#include "tests/fuzz/checks.h"
#include "tests/fuzz/samples.h"
#include "tests/fuzz/target.h"

namespace livegrid::fuzz {
namespace {

constexpr std::string_view kSecret = "0123456789abcdef0123456789abcdef";
constexpr std::string_view kQuery = "SELECT * FROM t WHERE i > 0";
constexpr std::string_view kTokenPrefix = "lg1.";

std::string Base64(std::string_view bytes) {
  return absl::WebSafeBase64Escape({bytes.data(), bytes.size()});
}

bool RunResumeText(std::string_view text) {
  const absl::StatusOr<ResumeToken> token = ResumeToken::FromText(text);
  if (!token.ok()) return false;
  Require(Must(ResumeToken::FromText(token->ToText())) == *token, "a round trip changes a token");
  for (const auto& [id, bytes] : token->bindings) {
    const auto bound =
        gateway::BindQuery(kQuery, {}, SampleMap()->catalogue, gateway::Binding::Decode(bytes));
    if (bound.ok()) RunQuery(bound->plan);
  }
  return true;
}

Inputs ResumeTexts() {
  const auto bound = Must(gateway::BindQuery(kQuery, {}, SampleMap()->catalogue, std::nullopt));
  const ResumeToken token{{HistoryId{3}, {Sequence{1}, Sequence{300}}},
                          {{SubscriptionId{1}, bound.binding.Encode()}}};
  return {token.ToText()};
}

// What follows a token's checksum.
bool RunResumeBody(std::string_view body) {
  const std::string text = fmt::format("{}{}", kTokenPrefix, body);
  const auto* bytes = reinterpret_cast<const Bytef*>(text.data());
  return RunResumeText(fmt::format("{}{:08x}", text, crc32_z(0, bytes, text.size())));
}

Inputs ResumeBodies() {
  const std::string text = ResumeTexts().front();
  return {text.substr(0, text.rfind('.') + 1).substr(kTokenPrefix.size())};
}

std::string Signed(std::string_view header, std::string_view payload) {
  const std::string text = Base64(header) + "." + Base64(payload);
  std::array<unsigned char, 32> mac{};
  HMAC(EVP_sha256(), kSecret.data(), kSecret.size(),
       reinterpret_cast<const unsigned char*>(text.data()), text.size(), mac.data(), nullptr);
  return text + "." + Base64({reinterpret_cast<const char*>(mac.data()), mac.size()});
}

constexpr std::string_view kHeader = R"({"alg":"HS256","typ":"JWT","kid":"a"})";
constexpr std::string_view kPayload =
    R"({"sub":"ann","exp":1800000000,"nbf":1.5e9,"iss":"us","aud":["grid"],"roles":["trader"],)"
    R"("desks":["a","\u00e9"],"org":{"id":7,"open":true,"none":null}})";

bool Verify(std::string_view token) {
  static const auto kVerifier = Must(gateway::MakeJwtVerifier(
      {.secret = std::string(kSecret), .issuer = "us", .audience = "grid"}));
  const absl::StatusOr<gateway::Claims> claims = kVerifier->Verify(token, kNow);
  if (!claims.ok()) {
    Require(absl::IsUnauthenticated(claims.status()) && IsUtf8(Message(claims.status())),
            Message(claims.status()));
    return false;
  }
  for (const auto& [path, claim] : claims->all) {
    for (const Value& value : claim.values) {
      if (!IsNull(value)) CheckValue(value, TypeOf(value));
    }
  }
  return true;
}

// A token as it stands. Only one that was signed with the secret gets in.
bool RunJwtText(std::string_view token) {
  if (!Verify(token)) return false;
  Inputs parts = Parts(token, ".");
  for (std::string& part : parts) absl::WebSafeBase64Unescape(std::string(part), &part);
  Require(token == Signed(parts.at(0), parts.at(1)), "an altered token is accepted");
  return true;
}

Inputs JwtTexts() { return {Signed(kHeader, kPayload)}; }

// The parts are a header and a payload, which are signed here.
bool RunJwtParts(std::string_view input) {
  const Inputs parts = Parts(input);
  return Verify(Signed(parts.front(), parts.back()));
}

Inputs JwtParts() { return {Joined({std::string(kHeader), std::string(kPayload)})}; }

bool RunKeySet(std::string_view text) {
  const auto verifier =
      gateway::MakeJwtVerifier({.key_set = std::string(text), .audience = "grid"});
  if (!verifier.ok()) return false;
  for (const char* header : {R"({"alg":"RS256"})", R"({"alg":"ES256"})"}) {
    Require(!(*verifier)->Verify(Signed(header, kPayload), kNow).ok(), "a secret passes for a key");
  }
  return (*verifier)->Verify(Signed(kHeader, kPayload), kNow).ok();
}

// The point is the public key of RFC 7515, appendix A.3.
Inputs KeySets() {
  return {fmt::format(R"({{"keys":[{{"kty":"oct","kid":"a","use":"sig","k":"{}"}},)"
                      R"({{"kty":"RSA","alg":"RS256","e":"AQAB","n":"{}"}},)"
                      R"({{"kty":"EC","crv":"P-256","x":"{}","y":"{}"}}]}})",
                      Base64(kSecret), Base64(std::string(256, '\xc3')),
                      "f83OJ3D2xF1Bg8vub9tLe1gHMzV76e8Tus9uPHvRVEU",
                      "x_FEzRu9m36HLN_tue659LNpXW6pCyStikYjKIWI5a0")};
}

// The files that it names are made up here, so no path that it gives is opened.
bool RunAccessFile(std::string_view text) {
  const auto read = [&](const std::string& path) -> absl::StatusOr<std::string> {
    if (path == "access.yaml") return std::string(text);
    if (path == "secret") return std::string(kSecret);
    if (path == "keys") return KeySets().front();
    return NotFound("there is no such file");
  };
  return gateway::LoadAccessFile("access.yaml", read).ok();
}

Inputs AccessFiles() {
  return {"jwt: {secret_file: secret}\nroles: {boss: {admin: true}}\n",
          R"(jwt:
  jwks_file: keys
  algorithms: [RS256, ES256]
  issuer: us
  audience: grid
grid: {secret_file: secret}
limits: {calls: 10, subscriptions: 100, memory: 64MiB, cpu: 0.5}
roles:
  trader:
    read: &grants
      "*": true
      u: false
      t: s IN $token.desks
    write: *grants
    limits: {cpu: 2}
)"};
}

}  // namespace

Target AccessTarget() {
  return {"access",
          {{"resume_text", RunResumeText, ResumeTexts},
           {"resume_body", RunResumeBody, ResumeBodies},
           {"jwt_text", RunJwtText, JwtTexts},
           {"jwt_parts", RunJwtParts, JwtParts},
           {"jwks", RunKeySet, KeySets},
           {"file", RunAccessFile, AccessFiles}}};
}

}  // namespace livegrid::fuzz
