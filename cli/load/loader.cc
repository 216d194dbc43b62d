#include "cli/load/loader.h"

#include <thread>

#include "cli/load/survey.h"

namespace livegrid::cli {
namespace {

constexpr auto kShortestPause = std::chrono::milliseconds(1);
constexpr auto kLongestPause = std::chrono::milliseconds(200);  // Before a stop is noticed.

}  // namespace

Loader::Loader(Input& input, ReadOptions reading, BatchEncoder encoder, const Pace& pace,
               LoadReport& report, Grid grid)
    : records_(input, std::move(reading),
               [this](bool idle) { return idle ? SendBatch() : report_.status(); }),
      encoder_(std::move(encoder)),
      report_(report),
      grid_(std::move(grid)) {
  if (!pace.is_limited()) return;
  pacer_.emplace(pace);
  if (!pace.time_field.empty()) time_field_.emplace(pace.time_field);
  records_.ReadSparingly();  // Progress is counted in bytes read.
}

absl::Status Loader::Run() {
  absl::Status status = ReadAll();
  // Even after a failure, the lines before it are applied.
  status.Update(SendBatch());
  return status;
}

absl::Status Loader::ReadAll() {
  while (const Record* record = records_.Next()) {
    if (record->is_header) {
      header_ = *record;
      LG_RETURN_IF_ERROR(AtLine(record->line, encoder_.SetHeader(*record)));
      continue;
    }
    if (pacer_ && record->error.ok()) {
      LG_RETURN_IF_ERROR(AwaitTurn());
      record = &records_.current();
    }
    absl::Status added = record->error.ok() ? encoder_.Add(*record) : record->error;
    if (!added.ok()) LG_RETURN_IF_ERROR(AddOrReport(std::move(added)));
    if (encoder_.full()) LG_RETURN_IF_ERROR(SendBatch());
  }
  return records_.status();
}

absl::Status Loader::AddOrReport(absl::Status cause) {
  LG_RETURN_IF_ERROR(Retry(cause, [&](const Record& row) { return encoder_.Add(row); }));
  if (cause.ok()) return absl::OkStatus();
  const Record& record = records_.current();
  if (record.element > 0) cause = WithContext(fmt::format("element {}", record.element), cause);
  report_.BadLine(record.line, cause);
  return absl::OkStatus();
}

absl::Status Loader::Retry(absl::Status& cause,
                           absl::FunctionRef<absl::Status(const Record&)> attempt) {
  Convention& decimal = encoder_.spelling().decimal();
  Convention& date_order = encoder_.spelling().date_order();
  const bool had_mark = decimal.side().has_value();
  // A record can raise each of the three questions.
  for (int round = 0; round < 3 && !cause.ok(); ++round) {
    if (decimal.TakeDoubt()) {
      LG_RETURN_IF_ERROR(SeekEvidence(decimal, decimal_searched_));
      decimal.AllowPresumption(!encoder_.SuspectsThousands());
    } else if (date_order.TakeDoubt()) {
      LG_RETURN_IF_ERROR(SeekEvidence(date_order, date_order_searched_));
      date_order.AllowPresumption();
    } else if (encoder_.TakeNeedOfColumns()) {
      const size_t columns = encoder_.schema().columns.size();
      LG_RETURN_IF_ERROR(AddColumns(cause));
      if (encoder_.schema().columns.size() == columns) break;
    } else {
      break;
    }
    cause = attempt(records_.current());
  }
  for (Convention* convention : {&decimal, &date_order}) {
    convention->TakeDoubt();
    convention->AllowPresumption(false);  // By the next doubt, a pipe may have shown more.
  }
  encoder_.TakeNeedOfColumns();
  if (!had_mark && decimal.side() && !decimal.settled()) report_.Note(decimal.source());
  return absl::OkStatus();
}

absl::Status Loader::SeekEvidence(const Convention& convention, uint64_t& searched) {
  if (records_.count() <= searched) return absl::OkStatus();
  LG_ASSIGN_OR_RETURN(searched, records_.LookAhead([&](const Record& record) {
    encoder_.Learn(record);
    if (time_field_) time_field_->Learn(record, encoder_.spelling());
    return !convention.settled();
  }));
  return absl::OkStatus();
}

absl::Status Loader::AddColumns(absl::Status& cause) {
  Survey survey({.table = &encoder_.schema(),
                 .key = KeyNames(encoder_.schema()),
                 .encoding = encoder_.options(),
                 .wants_null_fields = false,
                 .note = [this](const std::string& text) { report_.Note(text); }},
                encoder_.spelling());
  absl::Status surveyed = header_ ? survey.Add(*header_) : absl::OkStatus();
  const auto visit = [&](const Record& record) {
    if (surveyed.ok()) surveyed = survey.Add(record);
    return surveyed.ok();
  };
  uint64_t last = columns_searched_;
  if (records_.count() <= last) {
    visit(records_.current());
  } else {
    LG_ASSIGN_OR_RETURN(last, records_.LookAhead(visit));
  }
  const absl::StatusOr<Survey::Result> found = surveyed.ok() ? survey.Finish() : surveyed;
  if (!found.ok()) cause = found.status();
  if (!found.ok() || found->columns.empty()) {
    columns_searched_ = last;
    return absl::OkStatus();
  }
  LG_RETURN_IF_ERROR(SendBatch());
  LG_ASSIGN_OR_RETURN(SchemaPtr table, grid_.add_columns(found->columns));
  encoder_.Widen(std::move(table));
  return absl::OkStatus();
}

absl::StatusOr<std::optional<Timestamp>> Loader::ReadTime() {
  std::optional<Timestamp> time;
  if (!time_field_) return time;
  const auto read = [&](const Record& row) -> absl::Status {
    LG_ASSIGN_OR_RETURN(time, time_field_->Read(row, encoder_.spelling()));
    return absl::OkStatus();
  };
  absl::Status cause = read(records_.current());
  if (!cause.ok()) LG_RETURN_IF_ERROR(Retry(cause, read));
  // If the very first row has no time, the flags are more likely at fault than the row.
  if (!cause.ok() && !pacer_->has_started()) return AtLine(records_.current().line, cause);
  return time;
}

absl::Status Loader::AwaitTurn() {
  using Clock = Pacer::Clock;
  LG_ASSIGN_OR_RETURN(const std::optional<Timestamp> time, ReadTime());
  const Clock::time_point now = Clock::now();
  const Clock::time_point due = pacer_->Due(time, now);
  for (Clock::duration left = due - now; left.count() > 0; left = due - Clock::now()) {
    LG_RETURN_IF_ERROR(SendBatch());
    std::this_thread::sleep_for(std::clamp<Clock::duration>(left, kShortestPause, kLongestPause));
  }
  return absl::OkStatus();
}

absl::Status Loader::SendBatch() {
  LG_RETURN_IF_ERROR(report_.status());
  report_.Progress(records_.bytes_read());
  return encoder_.empty() ? absl::OkStatus() : grid_.send(encoder_.Take());
}

}  // namespace livegrid::cli
