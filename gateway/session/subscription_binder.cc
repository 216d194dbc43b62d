#include "gateway/session/subscription_binder.h"

#include <utility>

#include "common/query/results/result_shape.h"
#include "gateway/hub/hub.h"
#include "gateway/session/subscription_set.h"

namespace livegrid::gateway {
namespace {

// What a subscription takes besides its text and constants: itself, and its places in the indexes.
constexpr size_t kSubscriptionBytes = 640;

// A live result is a set, so an order alone needs no operator unless the query is one-shot.
bool ReadsResult(const SelectPlan& plan, bool once) {
  return plan.is_derived() || (once && !plan.order.empty());
}

}  // namespace

absl::StatusOr<std::unique_ptr<ClientSubscription>> SubscriptionBinder::Bind(
    const SubscribeCommand& request, SubscriptionSet& owner) {
  LG_RETURN_IF_ERROR(CheckMayStart(request.once));
  std::optional<Binding> earlier = Binding::Decode(request.binding);
  if (earlier && !earlier->IsOf(request.query, request.parameters)) earlier.reset();
  LG_ASSIGN_OR_RETURN(BoundQuery bound,
                      Compile(request.query, request.parameters, request.once, earlier));

  auto made = std::make_unique<ClientSubscription>();
  made->table = hub_.tables().Of(bound.plan.table);
  LG_ASSIGN_OR_RETURN(made->projection, ProjectionOf(bound.plan, request.once, *made->table));
  LG_RETURN_IF_ERROR(account().Take(Account::Item::kSubscription));
  made->sink = &owner;
  made->id = request.id;
  made->every_change = request.every_change;
  made->once = request.once;
  made->text = request.query;
  made->parameters = request.parameters;
  made->binding = bound.binding;
  made->public_id = ++hub_.context().commons->last_id;
  made->since = hub_.executor().Now();
  CountBytes(*made, bound.plan);
  if (ReadsResult(bound.plan, request.once)) {
    made->reader = std::make_unique<ResultReader>(
        ResultReader{*made, owner, std::make_shared<const SelectPlan>(std::move(bound.plan))});
  } else {
    made->condition = std::make_shared<const Expression>(std::move(bound.plan.condition));
  }
  return made;
}

void SubscriptionBinder::Release(const ClientSubscription& subscription) {
  account().Return(Account::Item::kSubscription);
  holding_.Set(holding_.bytes() - subscription.bytes);
}

absl::Status SubscriptionBinder::Modify(ClientSubscription& subscription,
                                        const ModifyCommand& request) {
  if (subscription.once) return InvalidArgument("a one-shot query cannot be modified");
  LG_RETURN_IF_ERROR(CheckMayStart(/*once=*/false));
  LG_ASSIGN_OR_RETURN(BoundQuery bound, Compile(request.query, request.parameters, /*once=*/false,
                                                subscription.binding));
  if (bound.binding.table != subscription.binding.table) {
    return InvalidArgument("a modified query must read the same table, \"{}\"",
                           subscription.table->schema->name);
  }
  if (bound.plan.is_derived() != (subscription.reader != nullptr)) {
    return InvalidArgument("a modified query cannot gain or lose its LIMIT or its groups");
  }
  LG_ASSIGN_OR_RETURN(const auto projection,
                      ProjectionOf(bound.plan, /*once=*/false, *subscription.table));
  if (projection != subscription.projection) {
    return InvalidArgument(
        "a modified query must keep its columns and its order: only WHERE, HAVING, LIMIT and "
        "OFFSET can change");
  }
  subscription.text = request.query;
  subscription.parameters = request.parameters;
  Adopt(subscription, std::move(bound));
  return absl::OkStatus();
}

absl::StatusOr<bool> SubscriptionBinder::FollowRule(ClientSubscription& subscription) {
  LG_ASSIGN_OR_RETURN(const Rule rule, guest_.rights().ReadRule(*subscription.table->schema));
  if (rule.hash == subscription.binding.rule) return false;
  if (subscription.once) return true;  // It cannot go on.
  LG_ASSIGN_OR_RETURN(BoundQuery bound, Compile(subscription.text, subscription.parameters,
                                                /*once=*/false, subscription.binding));
  Adopt(subscription, std::move(bound));
  return true;
}

// A one-shot query soon ends by itself, and may be how an operator finds what to stop.
absl::Status SubscriptionBinder::CheckMayStart(bool once) const {
  if (once && guest_.rights().is_admin()) return absl::OkStatus();
  LG_RETURN_IF_ERROR(account().CheckMemory());
  return once ? absl::OkStatus() : account().CheckNotBarred(hub_.executor().Now());
}

absl::StatusOr<BoundQuery> SubscriptionBinder::Compile(std::string_view query,
                                                       std::span<const Value> parameters, bool once,
                                                       const std::optional<Binding>& earlier) {
  const Time start = hub_.executor().Now();
  Arguments arguments{.parameters = parameters, .functions = hub_.context().functions};
  if (once) arguments.now = start;
  absl::StatusOr<BoundQuery> bound =
      BindQuery(query, arguments, hub_.router().map().catalogue, earlier, guest_.rights());
  // For indexing it, which will take about as long. The command's own time is charged as a whole.
  account().SpendOther(start, hub_.executor().Now() - start);
  return bound;
}

Projections::Made SubscriptionBinder::ProjectionOf(const SelectPlan& plan, bool once,
                                                   TableQueries& table) {
  return ReadsResult(plan, once) ? hub_.results().projections().OfResult(ResultShape(plan).layout)
                                 : table.projections.OfOutputs(plan);
}

void SubscriptionBinder::Adopt(ClientSubscription& subscription, BoundQuery bound) {
  hub_.tables().Of(bound.plan.table);  // The query may read a new column.
  CountBytes(subscription, bound.plan);
  subscription.binding = bound.binding;
  subscription.anchor.reset();
  if (subscription.reader) {
    subscription.reader->plan = std::make_shared<const SelectPlan>(std::move(bound.plan));
  } else {
    subscription.next_condition =
        std::make_shared<const Expression>(std::move(bound.plan.condition));
  }
}

void SubscriptionBinder::CountBytes(ClientSubscription& subscription, const SelectPlan& plan) {
  size_t bytes = kSubscriptionBytes + BytesOfQuery(subscription.text, subscription.parameters) +
                 plan.condition.bytes();
  for (const SelectPlan::Output& output : plan.outputs) {
    if (!output.expression.is_column()) bytes += output.expression.bytes();
  }
  holding_.Set(holding_.bytes() + bytes - std::exchange(subscription.bytes, bytes));
}

}  // namespace livegrid::gateway
