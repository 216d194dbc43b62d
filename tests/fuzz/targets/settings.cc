// The values of flags and of plugins' settings, and the configuration file. Nothing here looks up
// or opens an address.
#include <livegrid/detail/settings.h>

#include "cli/commands/parameter_flag.h"
#include "cli/flags/config_file.h"
#include "cli/flags/flag_set.h"
#include "common/base/byte_size.h"
#include "common/wire/system/address.h"
#include "common/wire/zmq/zmq_bus.h"
#include "lvc-node/adapters/file.h"
#include "tests/fuzz/checks.h"
#include "tests/fuzz/target.h"
#include "tests/support/temporary_directory.h"

namespace livegrid::fuzz {
namespace {

bool RunAddress(std::string_view text) {
  const absl::StatusOr<Address> address = Address::Parse(text);
  if (!address.ok()) return false;
  const Address again = Must(Address::Parse(address->ToString()));
  Require(again == *address && again.IsLoopback() == address->IsLoopback(),
          "a round trip changes an address");
  return true;
}

Inputs Addresses() { return {"127.0.0.1:7400", "localhost:0", "[::1]:65535"}; }

bool RunBusUrl(std::string_view text) {
  const absl::StatusOr<BusUrl> url = BusUrl::Parse(text);
  if (!url.ok()) return false;
  Require(Must(BusUrl::Parse(url->ToString())).ToString() == url->ToString(),
          "a round trip changes a URL");
  return true;
}

Inputs BusUrls() {
  return {"tcp://localhost:7420", "tcp+curve://[::1]:0", "epgm://127.0.0.1;239.192.0.1:7420"};
}

bool RunSize(std::string_view text) {
  const absl::StatusOr<uint64_t> size = ParseByteSize(text);
  if (!size.ok()) return false;
  Require(Must(ParseByteSize(ByteSizeText(*size))) == *size, "a round trip changes a size");
  return true;
}

Inputs Sizes() { return {"4096", "64MiB", "2GB"}; }

bool RunDuration(std::string_view text) {
  const absl::StatusOr<Duration> duration = cli::ParseDuration(text);
  Require(duration.value_or(Duration()) >= Duration(), "a duration is negative");
  return duration.ok();
}

Inputs Durations() { return {"250ms", "1h30m", "1.5s"}; }

bool RunParameter(std::string_view text) {
  const absl::StatusOr<Value> value = cli::ParseParameter(text);
  if (value.ok() && !IsNull(*value)) CheckValue(*value, TypeOf(*value));
  return value.ok();
}

Inputs Parameters() { return {"null", "TRUE", "-7", "2.50", "1e5", "'it''s'", "text"}; }

bool RunPluginSetting(std::string_view text) {
  const std::optional<sdk::Decimal> decimal = sdk::Decimal::Parse(text);
  Require(!decimal || sdk::Decimal::Parse(decimal->ToString()) == decimal,
          "a round trip changes a decimal");
  return sdk::detail::ParseDuration(text).has_value() || decimal.has_value();
}

Inputs PluginSettings() { return {"-12.50", "1.5s", "106751d"}; }

bool RunConfigFile(std::string_view text) {
  const test::TemporaryDirectory directory;
  const std::filesystem::path path = directory.path() / "livegrid.yaml";
  Must(node::ReplaceFile(path, text));
  return cli::ReadConfigFile(path).ok();
}

Inputs ConfigFiles() { return {"threads: 2\nserve:\n  plugin: [a, \"b\"]\n  data: 'x' # c\n"}; }

}  // namespace

Target SettingsTarget() {
  return {"settings",
          {{"address", RunAddress, Addresses},
           {"bus_url", RunBusUrl, BusUrls},
           {"size", RunSize, Sizes},
           {"duration", RunDuration, Durations},
           {"parameter", RunParameter, Parameters},
           {"plugin", RunPluginSetting, PluginSettings},
           {"file", RunConfigFile, ConfigFiles}}};
}

}  // namespace livegrid::fuzz
