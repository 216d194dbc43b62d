#include "gateway/sql/catalogue_editor.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "common/base/limits.h"
#include "common/query/sql.h"

namespace livegrid::gateway {
namespace {

// A dead gateway's lease has ended by then; one that hangs is left behind.
constexpr auto kWaitForGateways = 2 * limits::kLease;

std::string_view KindOf(const Schema& table) { return table.is_view() ? "view" : "table"; }

// The view was compiled against an earlier map, in which the same names may have been other tables.
absl::Status CheckInputsExist(const Schema& view, const Catalogue& catalogue) {
  const auto exists = [&](const ViewInput& input) {
    return catalogue.Find(input.table) != nullptr;
  };
  if (std::ranges::all_of(view.inputs, exists)) return absl::OkStatus();
  return NotFound("a table that view \"{}\" reads was dropped while the view was being made",
                  Excerpt(view.name));
}

absl::Status CheckUnread(const Schema& table, const Catalogue& catalogue) {
  std::vector<std::string> readers;
  for (const SchemaPtr& view : catalogue.tables) {
    if (std::ranges::count(view->inputs, table.id, &ViewInput::table) == 0) continue;
    readers.push_back(fmt::format("\"{}\"", view->name));
  }
  if (readers.empty()) return absl::OkStatus();
  return FailedPrecondition("cannot drop {} \"{}\": first drop the view{} that read{} it: {}",
                            KindOf(table), Excerpt(table.name), readers.size() == 1 ? "" : "s",
                            readers.size() == 1 ? "s" : "",
                            Excerpt(fmt::to_string(fmt::join(readers, ", "))));
}

// Each returns whether it changed the catalogue.

absl::StatusOr<bool> Change(const CreateTablePlan& plan, Catalogue& catalogue) {
  if (const SchemaPtr held = catalogue.Find(plan.schema.name)) {
    if (plan.if_not_exists) return false;
    return AlreadyExists("{} \"{}\" already exists", KindOf(*held), Excerpt(held->name));
  }
  LG_RETURN_IF_ERROR(CheckInputsExist(plan.schema, catalogue));
  if (catalogue.tables.size() >= limits::kTables) {
    return LimitExceeded("the grid is at its limit of {} tables", limits::kTables);
  }
  auto schema = std::make_shared<Schema>(plan.schema);
  schema->id = std::exchange(catalogue.next_id, Next(catalogue.next_id));
  catalogue.tables.push_back(std::move(schema));
  return true;
}

absl::StatusOr<bool> Change(const DropTablePlan& plan, Catalogue& catalogue) {
  const SchemaPtr held = catalogue.Find(plan.name);
  if (!held && plan.if_exists) return false;
  if (!held) return NoSuchTable(plan.name, catalogue);
  if (held->is_view() != plan.view) {
    return InvalidArgument("\"{}\" is a {}; use DROP {}", Excerpt(held->name), KindOf(*held),
                           held->is_view() ? "VIEW" : "TABLE");
  }
  LG_RETURN_IF_ERROR(CheckUnread(*held, catalogue));
  return std::erase(catalogue.tables, held) > 0;
}

absl::StatusOr<bool> Change(const AddColumnPlan& plan, Catalogue& catalogue) {
  const SchemaPtr held = catalogue.Find(plan.table);
  if (!held) return NoSuchTable(plan.table, catalogue);
  if (held->is_view()) {
    return InvalidArgument("\"{}\" is a view, so it cannot be altered; drop it and create it again",
                           Excerpt(held->name));
  }
  if (plan.column.not_null) {
    return InvalidArgument("column \"{}\" cannot be NOT NULL: it is NULL in the existing rows",
                           Excerpt(plan.column.name));
  }
  auto schema = std::make_shared<Schema>(*held);
  schema->columns.push_back(plan.column);
  LG_RETURN_IF_ERROR(schema->Validate());
  *std::ranges::find(catalogue.tables, held) = std::move(schema);
  return true;
}

// Whether this statement has already succeeded, if that can still be told.
absl::StatusOr<bool> WasApplied(std::span<const ClusterMap::CatalogueReceipt> receipts,
                                const Attempt& attempt, Time now) {
  bool earlier_one_kept = false;
  for (const ClusterMap::CatalogueReceipt& receipt : receipts) {
    if (receipt.writer != attempt.writer) continue;
    if (receipt.number == attempt.number) return true;
    earlier_one_kept |= receipt.number < attempt.number;
  }
  const Time first_sent = EarliestFirstSent(attempt, now);
  if (attempt.writer != WriterId{} && !earlier_one_kept &&
      receipts.size() >= limits::kCatalogueReceipts && first_sent < receipts.front().time) {
    return OutcomeUnknown(
        "outcome unknown: the statement may have been applied, but its receipt is gone. Receipts "
        "are kept up to a limit of {} CREATE, ALTER and DROP statements",
        limits::kCatalogueReceipts);
  }
  return false;
}

}  // namespace

Time EarliestFirstSent(const Attempt& attempt, Time now) {
  // The margin shrinks with the age, or others' latest statements would cast doubt on a first
  // attempt.
  return now - attempt.age - std::min<Duration>(attempt.age, kFirstSentMargin);
}

void CatalogueEditor::Apply(Edit edit, const Attempt& attempt, Callback<absl::Status> done) {
  ClusterMap next = router_.map();
  const Time now = executor_.Now();
  if (const auto applied = WasApplied(next.receipts, attempt, now); applied.value_or(true)) {
    AnswerOnceSeen(applied.status(), std::move(done));
    return;
  }
  const absl::StatusOr<bool> changed = std::visit(
      [&]<typename Specific>(const Specific& specific) {
        if constexpr (std::is_same_v<Specific, MapEdit>) {
          return specific.change(next);
        } else {
          return Change(specific, next.catalogue);
        }
      },
      edit);
  // One that changed nothing needs its receipt too: retried later, it might change something.
  const bool wants_receipt = attempt.writer != WriterId{};
  if (changed.value_or(false)) next.catalogue_version = Next(next.version);
  if (changed.ok() && wants_receipt) next.receipts.push_back({attempt.writer, attempt.number, now});
  if (next.receipts.size() > limits::kCatalogueReceipts) next.receipts.erase(next.receipts.begin());
  // Even a refusal is swapped, which shows that it was not made from an old map.
  coordinator_.CompareAndSwap(
      std::move(next), executor_,
      lifetime_.Guard([this, edit = std::move(edit), attempt, base = router_.map().version,
                       outcome = changed.status(),
                       done = std::move(done)](const absl::Status& swapped) mutable {
        if (!absl::IsAborted(swapped)) {
          AnswerOnceSeen(swapped.ok() ? outcome : swapped, std::move(done));
        } else if (router_.map().version == base) {
          done(Unavailable("etcd has lost the cluster map; see \"livegrid recover --help\""));
        } else {
          Apply(std::move(edit), attempt, std::move(done));
        }
      }));
}

void CatalogueEditor::AnswerOnceSeen(const absl::Status& status, Callback<absl::Status> done) {
  if (!status.ok()) return done(status);
  waiting_.push_back(
      {router_.map().catalogue_version, executor_.Now() + kWaitForGateways, std::move(done)});
  AnswerThoseSeen();
}

void CatalogueEditor::AnswerThoseSeen() {
  const auto lags = [&](const ClusterMember& member) {
    return member.node == kNoNode && member.catalogue_seen < waiting_.front().version;
  };
  while (!waiting_.empty()) {
    const Time deadline = waiting_.front().deadline;
    if (executor_.Now() < deadline && std::ranges::any_of(router_.map().members, lags)) {
      return timeout_.PullAt(deadline);
    }
    Callback<absl::Status> done = std::move(waiting_.front().done);
    waiting_.pop_front();
    done(absl::OkStatus());
  }
}

}  // namespace livegrid::gateway
