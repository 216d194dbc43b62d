#include "cli/load/load_plan.h"

#include <algorithm>

#include "cli/load/load_report.h"
#include "cli/load/record_source.h"
#include "cli/load/spool.h"
#include "cli/load/survey.h"
#include "cli/load/table_changes.h"
#include "cli/load/time_field.h"
#include "cli/load/typed_text.h"
#include "common/data/read_only.h"

namespace livegrid::cli {
namespace {

class Planner {
 public:
  Planner(client::Client& client, const LoadRequest& request, Input input, const StopSignal& stop)
      : client_(client),
        request_(request),
        plan_{std::move(input), nullptr, request.reading, request.encoding,
              Spelling(request.spelling)},
        check_stop_([&stop](bool /*idle*/) {
          return stop.WaitFor(Duration::zero()) ? Aborted("interrupted") : absl::OkStatus();
        }),
        note_([name = plan_.input.name()](const std::string& text) { PrintNote(name, text); }) {}

  absl::StatusOr<LoadPlan> Plan() {
    const absl::StatusOr<SchemaPtr> table = client_.Describe(request_.table);
    if (table.ok()) {
      LG_RETURN_IF_ERROR(Use(*table));
    } else if (!absl::IsNotFound(table.status())) {
      return table.status();
    } else if (request_.create) {
      LG_RETURN_IF_ERROR(Create());
    } else {
      return NotFound("{} (--create makes it)", Message(table.status()));
    }
    return std::move(plan_);
  }

 private:
  absl::Status Create() {
    if (!plan_.input.size()) {
      absl::StatusOr<Input> copy = Spool(plan_.input, check_stop_);
      LG_RETURN_IF_ERROR(WithContext(plan_.input.name(), copy.status()));
      plan_.input = *std::move(copy);
    }
    ChooseTotals();
    const ReadOptions& reading = plan_.reading;
    LG_ASSIGN_OR_RETURN(Survey::Result found,
                        SurveyInput({.key = request_.key,
                                     .trusts_header = reading.skip || !reading.header.empty()}));
    LG_ASSIGN_OR_RETURN(plan_.table, CreateTable(client_, request_.table, std::move(found.columns),
                                                 std::move(found.key), note_));
    return absl::OkStatus();
  }

  absl::Status Use(const SchemaPtr& table) {
    LG_RETURN_IF_ERROR(CheckWritable(*table));
    plan_.table = table;
    plan_.reading.columns = ColumnNames(*table);
    plan_.reading.key = KeyNames(*table);
    ChooseTotals();
    if (request_.create) LG_RETURN_IF_ERROR(CheckRerun());
    LG_RETURN_IF_ERROR(CheckGivenTypes());
    if (IsNumbered(*table)) {
      LG_ASSIGN_OR_RETURN(plan_.encoding.first_row, NextRowNumber(client_, *table));
    }
    if (plan_.encoding.unknown != UnknownFields::kAdd || !plan_.input.size()) {
      return absl::OkStatus();
    }
    LG_ASSIGN_OR_RETURN(const Survey::Result found,
                        SurveyInput({.table = table.get(), .key = plan_.reading.key}));
    LG_ASSIGN_OR_RETURN(plan_.table, AddColumns(client_, *table, found.columns, note_));
    return absl::OkStatus();
  }

  // To know that a line is the last, a pipe's reader would have to hold it back.
  void ChooseTotals() {
    plan_.reading.totals =
        request_.totals.value_or(plan_.input.size() ? Totals::kError : Totals::kKeep);
  }

  // With the same key, running a command again does no harm. With row numbers it doubles the rows.
  absl::Status CheckRerun() const {
    const std::vector<std::string>& key = plan_.reading.key;
    const std::vector<std::string>& columns = plan_.reading.columns;
    const auto is_part = [&](const std::string& name) {
      const std::optional<size_t> place = FindName(columns, name);
      return place && std::ranges::find(key, columns[*place]) != key.end();
    };
    if (!key.empty() && key.size() == request_.key.size() &&
        std::ranges::all_of(request_.key, is_part)) {
      return absl::OkStatus();
    }
    return AlreadyExists("table \"{}\" already exists{}; without --create the rows go into it",
                         Excerpt(plan_.table->name),
                         request_.key.empty() ? "" : ", with another key");
  }

  absl::Status CheckGivenTypes() const {
    for (const ColumnSpec& given : plan_.encoding.types) {
      const std::optional<size_t> place = FindName(plan_.reading.columns, given.name);
      if (!place) continue;
      const ColumnSpec& column = plan_.table->columns[kFirstUserColumn + *place];
      // A near name may be that of a field to add, which only the survey can tell.
      if (plan_.encoding.unknown == UnknownFields::kAdd && !SameName(column.name, given.name)) {
        continue;
      }
      LG_RETURN_IF_ERROR(CheckGivenType(*plan_.table, column, given.type));
    }
    return absl::OkStatus();
  }

  absl::StatusOr<Survey::Result> SurveyInput(Survey::Options options) {
    options.encoding = plan_.encoding;
    options.note = note_;
    Survey survey(std::move(options), plan_.spelling);
    plan_.surveyed = true;
    const absl::Status read = ShowInput(survey);
    absl::StatusOr<Survey::Result> result = read.ok() ? survey.Finish() : read;
    const absl::Status status = result.ok() ? CheckFirstTime() : result.status();
    if (status.ok()) return result;
    return WithContext(plan_.input.name(), status);
  }

  // A replay ends at once if its first row has no time, and should then have changed no table.
  absl::Status CheckFirstTime() const {
    if (request_.pace.time_field.empty()) return absl::OkStatus();
    LG_ASSIGN_OR_RETURN(Input input, plan_.input.Again());
    RecordSource records(input, plan_.reading, check_stop_);
    const Record* row = records.Next();
    while (row != nullptr && (row->is_header || !row->error.ok())) row = records.Next();
    if (row == nullptr) return records.status();
    TimeField field(request_.pace.time_field);
    Spelling spelling = plan_.spelling;
    if (field.Read(*row, spelling).ok()) return absl::OkStatus();
    for (Convention* convention : {&spelling.decimal(), &spelling.date_order()}) {
      if (!convention->TakeDoubt()) continue;
      const auto learn = [&](const Record& later) {
        field.Learn(later, spelling);
        return !convention->settled();
      };
      LG_RETURN_IF_ERROR(records.LookAhead(learn).status());
      convention->AllowPresumption();
    }
    return AtLine(records.current().line, field.Read(records.current(), spelling).status());
  }

  absl::Status ShowInput(Survey& survey) const {
    LG_ASSIGN_OR_RETURN(Input input, plan_.input.Again());
    ReadOptions reading = plan_.reading;
    reading.note = note_;
    RecordSource records(input, std::move(reading), check_stop_);
    while (const Record* record = records.Next()) LG_RETURN_IF_ERROR(survey.Add(*record));
    LG_RETURN_IF_ERROR(records.status());
    return check_stop_(/*idle=*/false);
  }

  client::Client& client_;
  const LoadRequest& request_;
  LoadPlan plan_;
  const BeforeRead check_stop_;
  const Note note_;
};

}  // namespace

absl::StatusOr<LoadPlan> PlanLoad(client::Client& client, const LoadRequest& request, Input input,
                                  const StopSignal& stop) {
  return Planner(client, request, std::move(input), stop).Plan();
}

}  // namespace livegrid::cli
