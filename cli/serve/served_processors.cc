#include "cli/serve/served_processors.h"

#include <algorithm>
#include <chrono>
#include <utility>
#include <vector>

#include "cli/processor/hosting.h"
#include "common/wire/system/entropy.h"
#include "common/wire/system/run_on.h"
#include "processor/views/views_host.h"

namespace livegrid::cli {
namespace {

// A grid has one `serve` at a time. Under the same name, a restart need not wait out the old lease.
constexpr const char* kInstance = "serve";
constexpr auto kStopLimit = std::chrono::seconds(10);

}  // namespace

absl::Status ServedProcessors::Prepare(const Plugins& plugins, SettingsFlag& settings) {
  for (const Plugin& plugin : plugins.loaded) {
    if (plugin.abi->processor == nullptr) continue;
    if (plugin.name == kViewsPlugin) {
      return InvalidArgument("a processor named \"{}\" is part of the program; rename the file",
                             kViewsPlugin);
    }
    Guest& guest = guests_.emplace_back(plugin.name);
    absl::StatusOr<processor::Settings> own;
    RunOn(guest.loop, [&] { own = settings.GiveTo(plugin); });
    LG_RETURN_IF_ERROR(own.status());
    const processor::PluginOptions options{.plugin = plugin,
                                           .settings = *own,
                                           .counters = process_.plugin_metrics().Of(plugin.name),
                                           .retries = true};
    guest.start = [options](const auto& context) {
      return processor::StartPlugin(context, options);
    };
  }
  guests_.emplace_back(kViewsPlugin).start = [&plugins](const auto& context) {
    return processor::StartViews(context, plugins.functions.get());
  };
  return absl::OkStatus();
}

void ServedProcessors::Start(StandaloneGrid& grid) {
  for (Guest& guest : guests_) {
    guest.loop.Post([this, &guest, &coordinator = grid.coordinator(),
                     gateway = grid.GatewayFor(guest.loop)]() mutable {
      guest.gateway = std::move(gateway);
      guest.name == kViewsPlugin ? LaunchAtFirstView(guest, coordinator) : Launch(guest);
    });
  }
}

void ServedProcessors::Launch(Guest& guest) {
  const auto log = [&guest](processor::Severity severity, std::string_view text) {
    LogForProcessor(severity, fmt::format("{}: {}", guest.name, text));
  };
  guest.host = guest.start({.loop = guest.loop,
                            .gateway = *guest.gateway,
                            .counters = process_.counters(),
                            .group = guest.name,
                            .instance = kInstance,
                            .seed = Entropy(),
                            .log = log,
                            .on_failure = [log](const absl::Status& cause) {
                              log(processor::Severity::kError, Message(cause));
                            }});
}

// A host writes heartbeats, and so would keep an idle grid's disk busy.
void ServedProcessors::LaunchAtFirstView(Guest& guest, Coordinator& coordinator) {
  guest.watch = coordinator.Watch(guest.loop, [this, &guest](const ClusterMapPtr& map) {
    if (!guest.host && std::ranges::any_of(map->catalogue.tables, &Schema::is_view)) Launch(guest);
  });
}

std::future<void> ServedProcessors::Dismiss(Guest& guest) {
  std::packaged_task<void()> destroy([&guest] {
    guest.host.reset();
    guest.gateway.reset();
  });
  std::future<void> gone = destroy.get_future();
  guest.loop.Post([&guest, destroy = std::move(destroy)]() mutable {
    guest.watch.reset();
    if (guest.host == nullptr) return destroy();
    LeaveSoon(guest.loop, *guest.host, [&guest, destroy = std::move(destroy)]() mutable {
      guest.loop.Post(std::move(destroy));
    });
  });
  return gone;
}

absl::Status ServedProcessors::Stop() {
  std::vector<std::future<void>> gone;
  gone.reserve(guests_.size());
  for (Guest& guest : guests_) gone.push_back(Dismiss(guest));

  const auto deadline = std::chrono::steady_clock::now() + kStopLimit;
  absl::Status status;
  for (size_t i = 0; i < gone.size(); ++i) {
    if (gone[i].wait_until(deadline) == std::future_status::ready) {
      guests_[i].loop.Stop();
    } else {
      status.Update(StuckIn(guests_[i].name));
    }
  }
  return status;
}

}  // namespace livegrid::cli
