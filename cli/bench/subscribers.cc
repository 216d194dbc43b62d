#include "cli/bench/subscribers.h"

#include <utility>

#include "common/base/limits.h"

namespace livegrid::cli::bench {

template <typename Copy>
class Subscribers::Watched final : public Copy {
 public:
  Watched(Subscribers& subscribers, Query::Shape shape)
      : subscribers_(subscribers), shape_(shape) {}

  void OnRow(const RowEvent& event) override {
    Copy::OnRow(event);
    if (loading_) return;
    ++subscribers_.counts_.events;
    Stopwatch* const stopwatch = subscribers_.sender_.stopwatch();
    if (stopwatch != nullptr && TellsItsCause(event)) subscribers_.Time(event, *stopwatch);
  }

  void OnLive() override {
    Copy::OnLive();
    if (std::exchange(loading_, false)) ++subscribers_.counts_.went_live;
  }

  // A cluster may pause, and the report says how often. One server has no such excuse.
  void OnStale(const absl::Status& reason) override {
    Copy::OnStale(reason);
    ++subscribers_.counts_.stales;
    if (subscribers_.testbed_.is_one_server()) subscribers_.on_failure_(reason);
  }

  // Work that is dropped would make a throughput meaningless.
  void OnReset(const absl::Status& reason) override {
    Copy::OnReset(reason);
    loading_ = true;
    ++subscribers_.counts_.resets;
    if (!subscribers_.load_.allow_resets) subscribers_.on_failure_(reason);
  }

  void OnError(const absl::Status& reason) override { subscribers_.on_failure_(reason); }

 private:
  // A new price tells which change caused an event. A row may enter a window with its old one.
  bool TellsItsCause(const RowEvent& event) const {
    return shape_ == Query::Shape::kRows ||
           (shape_ == Query::Shape::kTopByVolume && event.kind() != EventKind::kAdd);
  }

  Subscribers& subscribers_;
  Query::Shape shape_;
  bool loading_ = true;
};

Subscribers::Subscribers(Testbed& testbed, const Load& load, Sender& sender,
                         std::function<void(const absl::Status&)> on_failure)
    : testbed_(testbed),
      loop_(testbed.client().executor()),
      load_(load),
      sender_(sender),
      on_failure_(std::move(on_failure)) {
  Expect(0);
}

void Subscribers::Expect(size_t subscriptions) {
  const std::vector<GatewayApi*> gateways = testbed_.Gateways();
  lanes_ = gateways.size();
  while (lanes_ * limits::kSubscriptionsPerSession < subscriptions) lanes_ += gateways.size();
  steady_members_ = load_.churn == 0 ? subscriptions : subscriptions / 2;
  members_.reserve(subscriptions);
  sessions_.clear();
  for (size_t i = 0; i < (load_.churn == 0 ? lanes_ : 2 * lanes_); ++i) {
    sessions_.emplace_back(loop_, *gateways[i % gateways.size()]);
  }
}

void Subscribers::Subscribe(const Query& query) {
  members_.emplace_back();
  Start(members_.size() - 1, query);
}

void Subscribers::Replace(const Query& query) {
  const size_t member = steady_members_ + (random_() % (members_.size() - steady_members_));
  SessionOf(member).Cancel(members_[member].id);
  Start(member, query);
}

void Subscribers::Barrier(Task done) {
  const auto waiting = std::make_shared<std::pair<size_t, Task>>(sessions_.size(), std::move(done));
  for (client::Session& session : sessions_) {
    session.Barrier([this, waiting](const absl::Status& status) {
      if (!status.ok()) return on_failure_(status);
      if (--waiting->first == 0) waiting->second();
    });
  }
}

void Subscribers::SampleBarrier(Task done) {
  const size_t lanes_in_use = std::clamp<size_t>(steady_members_, 1, lanes_);
  sessions_[samples_++ % lanes_in_use].Barrier(
      [this, done = std::move(done)](const absl::Status& status) mutable {
        if (!status.ok()) return on_failure_(status);
        done();
      });
}

absl::Status Subscribers::Check(const Answers& answers) const {
  constexpr size_t kBetweenLooks = 64;
  for (size_t i = 0; i < members_.size(); ++i) {
    if (i % kBetweenLooks == 0) LG_RETURN_IF_ERROR(testbed_.CheckNotInterrupted());
    const auto& [query, id, rows, sums] = members_[i];
    LG_RETURN_IF_ERROR(rows ? answers.Check(query, *rows) : answers.Check(query, *sums));
  }
  return absl::OkStatus();
}

client::Session& Subscribers::SessionOf(size_t member) {
  return sessions_[(member % lanes_) + (member < steady_members_ ? 0 : lanes_)];
}

void Subscribers::Start(size_t member, const Query& query) {
  Member& started = members_[member] = {.query = query};
  client::Subscriber* copy = nullptr;
  if (query.shape == Query::Shape::kVolumeBySymbol) {
    started.sums = std::make_unique<Watched<client::LiveCopy>>(*this, query.shape);
    copy = started.sums.get();
  } else {
    started.rows = std::make_unique<Watched<OrderCopy>>(*this, query.shape);
    copy = started.rows.get();
  }
  started.id = SessionOf(member).Subscribe(query.Text(testbed_.table().name()), *copy,
                                           {.every_change = true});
}

void Subscribers::Time(const RowEvent& event, Stopwatch& stopwatch) {
  const RowEvent::Cell price = event.column(OrderTable::kPriceColumn);
  if (price.column == nullptr) return;
  const RowEvent::Cell id = event.key(0);
  stopwatch.Applied(static_cast<uint32_t>(id.column->Int(id.index)),
                    price.column->Double(price.index), loop_.Now());
}

}  // namespace livegrid::cli::bench
