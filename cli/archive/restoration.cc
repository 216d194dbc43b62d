#include "cli/archive/restoration.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "cli/output/terminal_text.h"
#include "cli/process/exit.h"
#include "common/base/limits.h"
#include "common/wire/system/entropy.h"

namespace livegrid::cli {
namespace {

using Action = AdminRequest::Action;

// With one more of the largest rows, it is still within a batch's limit.
constexpr size_t kBatchBytes = 256 * limits::kKiB;

}  // namespace

Restoration::Restoration(client::Client& client, bool force)
    : client_(client), step_{.id = HistoryId{Entropy() | 1}, .force = force} {}

absl::StatusOr<AdminResponse> Restoration::Ask(Action action, std::string tables) {
  AdminRequest request{.action = action, .restore = step_};
  request.restore.tables = std::move(tables);
  return client_.Administer(std::move(request));
}

absl::Status Restoration::Start(std::span<const SchemaPtr> tables) {
  step_.table_count = static_cast<uint32_t>(tables.size());
  LG_ASSIGN_OR_RETURN(const AdminResponse response, Ask(Action::kStartRestore));
  started_ = true;

  const auto new_id = [&](TableId old) {
    const auto found = std::ranges::lower_bound(tables, old, {}, &Schema::id);
    return TableId{Raw(response.first_table) + static_cast<uint32_t>(found - tables.begin())};
  };
  for (const SchemaPtr& old : tables) {
    Schema& table = tables_.emplace_back(*old);
    table.id = new_id(table.id);
    for (ViewInput& input : table.inputs) input.table = new_id(input.table);
  }
  return Stage();
}

absl::Status Restoration::Stage() {
  std::string schemas;
  size_t count = 0;
  for (const Schema& table : tables_) {
    ByteWriter out;
    table.Write(out);
    const Buffer bytes = out.Finish();
    const bool fits =
        count < limits::kStagedTables && schemas.size() + bytes.size() <= limits::kStagedBytes;
    if (count != 0 && !fits) {
      LG_RETURN_IF_ERROR(Ask(Action::kStageTables, std::exchange(schemas, "")).status());
      count = 0;
    }
    schemas += bytes.view();
    ++count;
  }
  return count == 0 ? absl::OkStatus() : Ask(Action::kStageTables, schemas).status();
}

absl::Status Restoration::Add(const BackupReader::Rows& rows) {
  const std::span<const ColumnView> source = rows.columns.columns();
  std::vector<ColumnIndex> given(source.size());
  std::iota(given.begin(), given.end(), kFirstUserColumn);
  batch_.Clear();
  const uint16_t group = batch_.Group(tables_[rows.table], given);
  for (uint32_t row = 0; row < rows.columns.rows(); ++row) {
    const std::span<Column> columns = batch_.columns(group);
    for (size_t i = 0; i < source.size(); ++i) columns[i].Append(source[i], row);
    batch_.Add({.kind = OperationKind::kAdd, .group = group});
    if (batch_.bytes() >= kBatchBytes) LG_RETURN_IF_ERROR(Send());
  }
  return batch_.size() == 0 ? status_ : Send();
}

absl::Status Restoration::Send() {
  LG_RETURN_IF_ERROR(status_);
  return client_.Send(batch_.Finish(), [this](const absl::StatusOr<WriteOutcome>& outcome) {
    status_.Update(outcome.status());
    if (outcome.ok() && !outcome->refusals.empty()) status_.Update(outcome->refusals.front().cause);
    if (absl::IsNotFound(status_)) {
      status_ = Aborted(
          "this restore is no longer under way: another has been started since, or the grid has "
          "been restarted or recovered");
    }
  });
}

absl::Status Restoration::Finish() {
  client_.Flush();
  LG_RETURN_IF_ERROR(status_);
  LG_ASSIGN_OR_RETURN(const AdminResponse response, Ask(Action::kFinishRestore));
  for (const std::string& line : response.lines) PrintToStderr(Printable(line) + "\n");
  return absl::OkStatus();
}

absl::Status Restoration::Abandon() {
  client_.Flush();
  return started_ ? Ask(Action::kAbandonRestore).status() : absl::OkStatus();
}

}  // namespace livegrid::cli
