#pragma once

#include <deque>
#include <string>
#include <vector>

#include "cli/bench/testbed.h"
#include "client/cpp/live_copy.h"
#include "client/cpp/session.h"

namespace livegrid::cli::bench {

// A session of `every_change` subscriptions, which fail the run unless they stay live. It is
// used on the thread that runs its client's loop.
class Audience {
 public:
  Audience(const Testbed& testbed, client::Client& client) : testbed_(testbed), client_(client) {}

  const client::LiveCopy& Copy(std::string query, std::vector<Value> parameters = {});
  // For a subscription whose rows are only counted.
  void Count(std::string query);

  // Runs the loop until Stop or Fail.
  absl::Status Run();
  void Stop() { client_.Stop(); }
  void Fail(const absl::Status& cause);
  // Runs the loop until every subscription is live and has all that was committed before.
  absl::Status CatchUp();

  uint64_t events() const { return events_; }

 private:
  class Keeper final : public client::LiveCopy {
   public:
    explicit Keeper(Audience& audience) : audience_(audience) {}

    void OnRow(const RowEvent& event) override {
      LiveCopy::OnRow(event);
      ++audience_.events_;
    }
    void OnStale(const absl::Status& reason) override { audience_.Fail(reason); }
    void OnReset(const absl::Status& reason) override { audience_.Fail(reason); }
    void OnError(const absl::Status& reason) override { audience_.Fail(reason); }

   private:
    Audience& audience_;
  };
  class Counter final : public client::Subscriber {
   public:
    explicit Counter(Audience& audience) : audience_(audience) {}

    void OnRow(const RowEvent& /*event*/) override { ++audience_.events_; }
    void OnStale(const absl::Status& reason) override { audience_.Fail(reason); }
    void OnReset(const absl::Status& reason) override { audience_.Fail(reason); }
    void OnError(const absl::Status& reason) override { audience_.Fail(reason); }

   private:
    Audience& audience_;
  };

  const Testbed& testbed_;
  client::Client& client_;
  std::deque<Keeper> copies_;
  Counter counter_{*this};
  uint64_t events_ = 0;
  absl::Status status_;
  client::Session session_{client_.executor(), client_.gateway()};
  StopWatcher watcher_{testbed_.stop(), [this] { client_.Stop(); }};
};

}  // namespace livegrid::cli::bench
