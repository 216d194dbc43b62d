#include "gateway/hub/roster_section.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/base/limits.h"
#include "common/base/utf8.h"
#include "common/query/index/anchor_text.h"
#include "gateway/hub/hub.h"
#include "gateway/session/subscription_set.h"

namespace livegrid::gateway {
namespace {

constexpr size_t kListedTextBytes = 4 * limits::kKiB;
constexpr size_t kRowsAtOnce = 64;

std::string Shortened(std::string_view text) {
  return text.size() <= kListedTextBytes ? std::string(text)
                                         : std::string(Utf8Prefix(text, kListedTextBytes)) + "...";
}

std::string AnchorText(const Expression& condition, const Schema& table) {
  std::vector<std::string> columns;
  columns.reserve(table.columns.size());
  for (const ColumnSpec& column : table.columns) columns.push_back(column.name);
  return Shortened(fmt::to_string(fmt::join(DescribeAnchors(condition, columns), "; ")));
}

const std::string& AnchorOf(ClientSubscription& subscription) {
  if (!subscription.anchor) {
    const ExpressionPtr& held =
        subscription.next_condition ? subscription.next_condition : subscription.condition;
    const TableQueries& table = *subscription.table;
    subscription.anchor = std::make_unique<std::string>(
        AnchorText(subscription.reader ? subscription.reader->plan->condition
                   : held              ? *held
                                       : table.index.ConditionOf(*subscription.query),
                   *table.schema));
  }
  return *subscription.anchor;
}

class HubSection final : public Roster::Section {
 public:
  explicit HubSection(Hub& hub) : hub_(hub) {}

  Executor& executor() const override { return hub_.executor(); }

  bool List(Roster::Bookmark& from, Roster::Rows& rows) override {
    const Sessions& sessions = hub_.sessions();
    for (auto session = sessions.lower_bound(from.session); session != sessions.end(); ++session) {
      if (session->first != from.session) from = {session->first, 0};
      const auto& subscriptions = session->second->by_id();
      for (auto next = subscriptions.lower_bound(static_cast<SubscriptionId>(from.subscription));
           next != subscriptions.end(); ++next) {
        from.subscription = Raw(next->first);
        if (rows.size() >= kRowsAtOnce) return true;
        rows.push_back(RowOf(*session->second, *next->second));
      }
    }
    return false;
  }

  bool Kill(const Roster::KillOrder& order) override {
    for (const auto& [serial, session] : hub_.sessions()) {
      if (!order.of_anyone && order.by != session->user()) continue;
      for (const auto& [id, subscription] : session->by_id()) {
        if (subscription->public_id != order.id) continue;
        hub_.counters().Add(Counter::kKilled);
        const std::string by = order.by ? fmt::format(", by user \"{}\"", Excerpt(*order.by)) : "";
        session->End(*subscription, Aborted("the query was ended by KILL{}", by));
        return true;
      }
    }
    return false;
  }

 private:
  std::string StateOf(const ClientSubscription& subscription) const {
    if (!hub_.StalenessOf(subscription.table_id()).ok()) return "stale";
    if (subscription.awaited_by) return "starting";
    return subscription.in_step() ? "live" : "behind";
  }

  Value LagOf(SubscriptionSet& session, const ClientSubscription& subscription) const {
    const Position* position = subscription.in_step() ? session.sender().position().get() : nullptr;
    if (subscription.convoy != nullptr && subscription.convoy->has_position()) {
      position = subscription.convoy->position().get();
    }
    return position != nullptr ? Value(static_cast<int64_t>(hub_.feed().LagOf(*position)))
                               : Value();
  }

  // In the order of the columns of sys.subscriptions.
  std::vector<Value> RowOf(SubscriptionSet& session, ClientSubscription& subscription) const {
    const SharedResult* result = subscription.reader ? subscription.reader->reading : nullptr;
    const std::optional<std::string>& user = session.user();
    return {static_cast<int64_t>(subscription.public_id),
            user ? Value(*user) : Value(),
            Shortened(subscription.text),
            AnchorOf(subscription),
            std::chrono::duration<double>(subscription.cpu_time).count(),
            static_cast<int64_t>(subscription.bytes + (result != nullptr ? result->bytes() : 0)),
            LagOf(session, subscription),
            static_cast<int64_t>(subscription.faults),
            StateOf(subscription),
            Timestamp{subscription.since.time_since_epoch().count()},
            subscription.table->schema->name,
            static_cast<int64_t>(session.public_id()),
            static_cast<int64_t>(session.sender().bytes()),
            hub_.context().name};
  }

  Hub& hub_;
};

}  // namespace

std::shared_ptr<Roster::Section> MakeRosterSection(Hub& hub) {
  return std::make_shared<HubSection>(hub);
}

}  // namespace livegrid::gateway
