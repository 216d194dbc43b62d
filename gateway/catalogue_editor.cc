#include "gateway/catalogue_editor.h"

#include <algorithm>

#include "common/base/limits.h"
#include "common/query/sql.h"

namespace livegrid::gateway {
namespace {

// Each returns whether it changed the catalogue.

absl::StatusOr<bool> Change(const CreateTablePlan& plan, Catalogue& catalogue) {
  if (const SchemaPtr held = catalogue.Find(plan.schema.name)) {
    if (plan.if_not_exists) return false;
    return AlreadyExists("table \"{}\" already exists", Excerpt(held->name));
  }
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
  if (!held && !plan.if_exists) return NoSuchTable(plan.name, catalogue);
  return std::erase(catalogue.tables, held) > 0;
}

}  // namespace

void CatalogueEditor::Apply(Edit edit, const Attempt& attempt, Callback<absl::Status> done) {
  ClusterMap next = router_.map();
  const ClusterMap::CatalogueReceipt receipt{attempt.writer, attempt.number};
  if (std::ranges::find(next.receipts, receipt) != next.receipts.end()) {
    done(absl::OkStatus());
    return;
  }
  const absl::StatusOr<bool> changed =
      std::visit([&](const auto& plan) { return Change(plan, next.catalogue); }, edit);
  if (!changed.value_or(false)) {
    done(changed.status());
    return;
  }
  if (attempt.writer != WriterId{}) next.receipts.push_back(receipt);
  if (next.receipts.size() > limits::kCatalogueReceipts) next.receipts.erase(next.receipts.begin());
  coordinator_.CompareAndSwap(
      std::move(next), executor_,
      lifetime_.Guard([this, edit = std::move(edit), attempt,
                       done = std::move(done)](const absl::Status& swapped) mutable {
        if (absl::IsAborted(swapped)) {
          Apply(std::move(edit), attempt, std::move(done));
        } else {
          done(swapped);
        }
      }));
}

}  // namespace livegrid::gateway
