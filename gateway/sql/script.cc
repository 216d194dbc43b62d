#include "gateway/sql/script.h"

#include <algorithm>

#include "common/base/limits.h"
#include "gateway/routing/routes.h"
#include "gateway/sql/listings.h"

namespace livegrid::gateway {
namespace {

// For a user's other statements to end.
constexpr Duration kLeastWait = std::chrono::milliseconds(1);
constexpr Duration kLongestWait = std::chrono::seconds(1);

// A statement is atomic for each partition value, so a failed one may have written other rows.
absl::StatusOr<StatementResult> ResultOf(const absl::StatusOr<WriteOutcome>& outcome) {
  LG_RETURN_IF_ERROR(outcome.status());
  if (outcome->refusals.empty()) return StatementResult{.rows_written = outcome->rows};
  const absl::Status& cause = outcome->refusals.front().cause;
  if (outcome->rows == 0) return cause;
  return MakeStatus(cause.code(),
                    fmt::format("{} (the statement did write {} row{} of other partition values)",
                                Message(cause), outcome->rows, outcome->rows == 1 ? "" : "s"));
}

bool OnlyReads(const Plan& plan) {
  return std::holds_alternative<SelectPlan>(plan) || std::holds_alternative<ExplainPlan>(plan) ||
         std::holds_alternative<ShowTablesPlan>(plan) ||
         std::holds_alternative<DescribePlan>(plan) || std::holds_alternative<KillPlan>(plan);
}

}  // namespace

Script::Script(Context context, SqlRequest request, Callback<SqlResponse> done)
    : context_(std::move(context)),
      request_(std::move(request)),
      done_(std::move(done)),
      statements_(SplitScript(request_.statements)),
      started_(context_.executor.Now()),
      step_(context_.executor, [this] { Step(); }) {
  request_.attempt.writer = context_.guest->rights().OwnWriter(request_.attempt.writer);
  response_.error = CheckRequest();
  holding_.Set(request_.statements.size());
  context_.counters.CountError(response_.error);
  step_.Pull();
}

absl::Status Script::CheckRequest() const {
  if (statements_.size() > limits::kStatementsPerCall) {
    return LimitExceeded("the script has {} statements, over the limit of {} for one call",
                         statements_.size(), limits::kStatementsPerCall);
  }
  LG_RETURN_IF_ERROR(account().CheckRoomFor(request_.statements.size()));
  return CheckAttempt(request_.attempt);
}

Attempt Script::CurrentAttempt() const {
  Attempt attempt = request_.attempt;
  attempt.number = BatchNumber{Raw(attempt.number) + response_.results.size()};
  return attempt;
}

// A script stops at its first failure, so the receipt of a CREATE, ALTER or DROP vouches for every
// statement up to it. The partitions' receipts cannot: a write might now be routed elsewhere.
bool Script::SucceededBefore() const {
  const Attempt attempt = CurrentAttempt();
  const BatchNumber end{Raw(request_.attempt.number) + statements_.size()};
  return std::ranges::any_of(context_.router.map().receipts, [&](const auto& edit) {
    return edit.writer == attempt.writer && edit.number >= attempt.number && edit.number < end;
  });
}

// A retry is compiled against the tables as they are now, which may be after the first attempt.
absl::Status Script::CompileError(const absl::Status& cause) const {
  const Attempt attempt = CurrentAttempt();
  if (attempt.writer == WriterId{} || current().is_query) return cause;
  const auto may_be_since = [&](const ClusterMap::CatalogueReceipt& edit) {
    if (edit.writer == attempt.writer) return edit.number >= attempt.number;
    return edit.time > EarliestFirstSent(attempt, context_.executor.Now());
  };
  if (std::ranges::none_of(context_.router.map().receipts, may_be_since)) return cause;
  return OutcomeUnknown(
      "outcome unknown: the statement may have been applied, but the tables have changed since it "
      "was first sent: {}",
      Message(cause));
}

absl::StatusOr<Plan> Script::CompileNext() const {
  const Guest& guest = *context_.guest;
  LG_RETURN_IF_ERROR(guest.Check());
  const Time start = context_.executor.Now();
  absl::StatusOr<Plan> plan = Compile(current().text, context_.router.map().catalogue,
                                      {.parameters = request_.parameters,
                                       .now = start,
                                       .functions = context_.functions,
                                       .screen = &guest.rights()});
  guest.account()->SpendOther(start, context_.executor.Now() - start);
  return plan;
}

void Script::Step() {
  ticket_.reset();
  select_.reset();
  explain_.reset();
  if (!response_.error.ok() || response_.results.size() == statements_.size()) {
    context_.counters.Observe(Latency::kSql, context_.executor.Now() - started_);
    std::exchange(done_, nullptr)(std::move(response_));
    return;
  }
  if (const Time until = context_.guest->account()->paused_until();
      until > context_.executor.Now()) {
    return step_.PullAt(until);
  }
  absl::StatusOr<Plan> plan = CompileNext();
  if (!plan.ok()) {
    const absl::Status cause = context_.router.VouchFor(plan.status());
    Finish(absl::IsUnavailable(cause) ? cause : CompileError(cause));
    return;
  }
  if (!OnlyReads(*plan) && SucceededBefore()) {
    Finish(StatementResult());
    return;
  }
  std::visit([this](auto& specific) { Run(std::move(specific)); }, *plan);
}

void Script::Finish(absl::StatusOr<StatementResult> result) {
  if (!select_ && !explain_) context_.counters.CountError(result.status());  // Or a session has.
  if (result.ok()) {
    response_.results.push_back(*std::move(result));
  } else if (!absl::IsUnavailable(result.status()) && SucceededBefore()) {
    response_.results.emplace_back();  // The script itself has since changed its tables.
  } else if (statements_.size() == 1) {
    response_.error = result.status();
  } else {
    const size_t failed = response_.results.size();
    response_.error =
        WithContext(fmt::format("statement {} (line {})", failed + 1, statements_[failed].line),
                    result.status());
  }
  step_.Pull();
}

// From its text, since only a session joins a query to the read rule.
void Script::Run(const SelectPlan& /*plan*/) {
  select_.emplace(
      context_.open_session(),
      SubscribeCommand{.query = std::string(current().text), .parameters = request_.parameters},
      limits::kSqlResultBytes - result_bytes_, [this](absl::StatusOr<StatementResult> result) {
        result_bytes_ += select_->bytes();
        holding_.Set(request_.statements.size() + result_bytes_);
        Finish(std::move(result));
      });
}

void Script::Run(WritePlan plan) {
  const auto scans = [](const auto& write) { return std::holds_alternative<MutationPlan>(write); };
  if (account().is_metered() && std::ranges::any_of(plan.writes, scans)) {
    ticket_ = account().StartStatement();
    if (ticket_ == nullptr) {
      const Time now = context_.executor.Now();
      return step_.PullAt(now +
                          std::clamp<Duration>((now - started_) / 4, kLeastWait, kLongestWait));
    }
  }
  absl::StatusOr<std::vector<RowRules>> rules = context_.guest->rights().RulesFor(plan);
  if (!rules.ok()) return Finish(rules.status());
  absl::StatusOr<RoutedWrite> routed = RouteStatement(std::move(plan), context_.router.map());
  if (!routed.ok()) return Finish(routed.status());
  routed->work->rules = *std::move(rules);
  routed->work->metered = account().is_metered();
  context_.router.writes().Write(
      CurrentAttempt(), std::move(routed->work), routed->links,
      lifetime_.Guard([this](const absl::StatusOr<WriteOutcome>& outcome) {
        if (outcome.ok()) {
          context_.counters.Add(Counter::kRefusals, outcome->refusals.size());
          account().SpendOther(context_.executor.Now(), outcome->cost);
        }
        Finish(ResultOf(outcome));
      }));
}

void Script::Run(CatalogueEditor::Edit edit) {
  const absl::Status allowed = context_.guest->rights().CheckAdmin("create, alter or drop");
  if (!allowed.ok()) return Finish(allowed);
  context_.editor.Apply(std::move(edit), CurrentAttempt(),
                        lifetime_.Guard([this](absl::Status status) {
                          Finish(status.ok() ? absl::StatusOr<StatementResult>(StatementResult())
                                             : std::move(status));
                        }));
}

void Script::Run(ExplainPlan plan) {
  explain_.emplace(context_.executor, context_.open_session(), std::move(plan),
                   [this](absl::StatusOr<StatementResult> result) {
                     account().SpendOther(context_.executor.Now(), explain_->cost());
                     Finish(std::move(result));
                   });
}

void Script::Run(const ShowTablesPlan& /*plan*/) {
  Finish(ShowTables(context_.router.map().catalogue, context_.guest->rights()));
}

void Script::Run(const DescribePlan& plan) { Finish(DescribeTable(*plan.table)); }

void Script::Run(const KillPlan& plan) {
  const Rights& rights = context_.guest->rights();
  const Roster::KillOrder order{plan.subscription, rights.user(), rights.is_admin()};
  context_.roster.Kill(order, context_.executor, lifetime_.Guard([this, order](bool killed) {
    if (killed) return Finish(StatementResult());
    Finish(NotFound("this gateway has no subscription {}{}", order.id,
                    order.of_anyone ? "; see sys.subscriptions" : " of yours"));
  }));
}

}  // namespace livegrid::gateway
