#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "common/wire/direct/direct_bus.h"
#include "common/wire/system/clock.h"
#include "common/wire/system/descriptor.h"
#include "common/wire/system/thread_loop.h"
#include "common/wire/zmq/source.h"

namespace livegrid::bus {

// The work of a reader's thread: keeps the sources open, and passes on what they complete.
class Receiver final : private SourceHost {
 public:
  Receiver(ZmqBusReader::Options options, Counters& counters, DirectBus& listeners);

  // Sources that stay are not disturbed.
  void SetSources(const std::vector<std::string>& urls);
  // Waits for messages, a source's deadline or Wake, and does what is then to do.
  void Turn();
  // The only call that is thread-safe.
  void Wake();

 private:
  using GroupKey = std::pair<std::string, uint16_t>;

  Context& context() override { return context_; }
  Counters& counters() override { return counters_; }
  std::shared_ptr<const GridSecret> secret() const override {
    return options_.secret ? options_.secret->Get() : nullptr;
  }
  std::optional<Fragment> Read(std::string_view message, std::string_view source) override;
  void Deliver(const Fragment& fragment) override;
  void Warn(std::string_view source, const absl::Status& cause) override;
  void RunAside(Task work) override;

  ZmqBusReader::Options options_;
  Counters& counters_;
  DirectBus& listeners_;
  Clock clock_;
  Descriptor wake_;
  Context context_;
  std::map<std::string, std::unique_ptr<Source>> nodes_;
  std::map<GroupKey, std::unique_ptr<MulticastSource>> groups_;
  Assembler assembler_;
  Time next_sweep_;
  std::set<std::string> warned_;
  std::optional<ThreadLoop> aside_;  // Started when it is first needed.
};

}  // namespace livegrid::bus
