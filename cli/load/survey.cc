#include "cli/load/survey.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>

#include "cli/load/csv_header.h"
#include "cli/load/parsed_field.h"
#include "cli/load/typed_text.h"
#include "common/base/utf8.h"

namespace livegrid::cli {
namespace {

// Room for the fields that get no column.
constexpr size_t kMostFields = 2 * limits::kColumns;

}  // namespace

absl::Status Survey::Add(const Record& record) {
  if (!record.error.ok()) {
    if (first_malformed_.ok()) first_malformed_ = AtLine(record.line, record.error);
    return absl::OkStatus();
  }
  if (record.is_header) {
    header_line_ = record.line;
    spelling_.set_separator(record.separator);
    return AtLine(record.line, SetNames(record));
  }
  if (header_line_ == 0 && !std::ranges::equal(names_, record.names)) {
    LG_RETURN_IF_ERROR(AtLine(record.line, SetNames(record)));
  }
  const absl::Status added = AddRow(record);
  if (!added.ok() && first_refused_.ok()) first_refused_ = AtLine(record.line, added);
  return absl::OkStatus();
}

absl::Status Survey::AddRow(const Record& record) {
  OperationKind kind = OperationKind::kUpsert;
  for (size_t i = 0; i < fields_.size(); ++i) {
    const Field& field = record.fields[i];
    if (fields_[i]->key_part && field.kind == Field::Kind::kNull) {
      return InvalidArgument("key column \"{}\" cannot be NULL", Excerpt(fields_[i]->name));
    }
    if (!fields_[i]->is_operation) continue;
    LG_ASSIGN_OR_RETURN(kind, OperationOf(field.text, options_.encoding));
  }
  const bool removes = kind == OperationKind::kRemove;
  if (!removes && !names_error_.ok()) return names_error_;
  if (!has_rows_) LG_RETURN_IF_ERROR(CheckGivenTypes(record, removes));
  has_rows_ = true;
  for (size_t i = 0; i < fields_.size(); ++i) {
    Entry& entry = *fields_[i];
    if (entry.is_operation || (removes && !entry.key_part)) continue;
    if (entry.type) spelling_.Learn(record.fields[i], *entry.type, record.line);
    if (entry.column == nullptr) entry.profile.Add(record.fields[i], record.line, spelling_);
  }
  return absl::OkStatus();
}

absl::Status Survey::CheckGivenTypes(const Record& record, bool only_key) const {
  for (size_t i = 0; i < fields_.size(); ++i) {
    const Entry& entry = *fields_[i];
    if (!entry.type || entry.column != nullptr || (only_key && !entry.key_part)) continue;
    Spelling trial = spelling_;
    absl::Status read =
        ParsedField().Read(record.fields[i], {entry.name, *entry.type}, trial, record.line);
    if (!read.ok() && !trial.decimal().TakeDoubt() && !trial.date_order().TakeDoubt()) return read;
  }
  return absl::OkStatus();
}

absl::Status Survey::SetNames(const Record& record) {
  names_.assign(record.names.begin(), record.names.end());
  names_error_ = CheckDistinct(names_);
  fields_.clear();
  for (size_t i = 0; i < names_.size(); ++i) {
    const bool is_unnamed = names_[i].empty();
    std::string name = is_unnamed && record.is_header ? NameOfUnnamed(i) : names_[i];
    Entry*& entry = by_name_[absl::AsciiStrToLower(name)];
    if (entry != nullptr && record.is_header) {
      return InvalidArgument(
          "column \"{}\" is given twice; --skip {} --header NAME,... renames them", Excerpt(name),
          record.line);
    }
    if (entry == nullptr) {
      if (name.size() > limits::kNameBytes) {
        return LimitExceeded("the name \"{}\" is over the limit of {} bytes", Excerpt(name),
                             limits::kNameBytes);
      }
      if (entries_.size() == kMostFields) {
        return LimitExceeded("the fields are over the limit of {} columns", limits::kColumns);
      }
      entry = &entries_.emplace_back(
          Entry{.name = name, .loose_name = LooseName(name), .is_unnamed = is_unnamed});
      // It may have the very name that an earlier field was only near.
      for (Entry& each : entries_) {
        if (each.loose_name == entry->loose_name) AssignRoles(each);
      }
    }
    fields_.push_back(entry);
  }
  if (!record.is_header) return absl::OkStatus();
  LG_RETURN_IF_ERROR(CheckNamedFields());
  return FindKey().status();
}

void Survey::AssignRoles(Entry& entry) const {
  const std::string& operation = options_.encoding.op_column;
  entry.is_operation = !operation.empty() && IsMeant(entry, operation);
  entry.column = ColumnOf(entry);
  entry.type.reset();
  for (const ColumnSpec& given : options_.encoding.types) {
    if (IsMeant(entry, given.name) && (!entry.type || SameName(entry.name, given.name))) {
      entry.type = given.type;
    }
  }
  if (entry.column != nullptr) entry.type = entry.column->type;
  entry.key_part = FindName(options_.key, entry.name);
  if (!entry.key_part) return;
  const std::string& part = options_.key[*entry.key_part];
  const bool is_key = options_.table == nullptr
                          ? IsMeant(entry, part)
                          : entry.column != nullptr && SameName(entry.column->name, part);
  if (!is_key) entry.key_part.reset();
}

// A flag's "order_id" means "order id" only if no field has that very name.
bool Survey::IsMeant(const Entry& entry, const std::string& name) const {
  return SameName(entry.name, name) ||
         (!by_name_.contains(absl::AsciiStrToLower(name)) && entry.loose_name == LooseName(name));
}

// As in the load, a near name takes no column from the field of its record that has the very name.
const ColumnSpec* Survey::ColumnOf(const Entry& entry) const {
  if (options_.table == nullptr) return nullptr;
  const std::optional<size_t> place = FindName(ColumnNames(*options_.table), entry.name);
  if (!place) return nullptr;
  const ColumnSpec& column = options_.table->columns[kFirstUserColumn + *place];
  const auto is_exact = [&](const std::string& name) { return SameName(name, column.name); };
  return is_exact(entry.name) || std::ranges::none_of(names_, is_exact) ? &column : nullptr;
}

std::vector<std::string> Survey::AllNames() const {
  std::vector<std::string> names;
  names.reserve(entries_.size());
  for (const Entry& entry : entries_) names.push_back(entry.name);
  return names;
}

bool Survey::IsWanted(const Entry& entry) const {
  if (entry.column != nullptr || entry.is_operation || entry.name.empty()) return false;
  if (SameName(entry.name, "_version") || SameName(entry.name, kPartitionColumnName)) {
    // For a new table, it is left to the server to say why not.
    return options_.table == nullptr && options_.encoding.unknown != UnknownFields::kIgnore;
  }
  if (entry.is_unnamed) return entry.profile.has_values();
  if (!entry.profile.is_all_null() || entry.key_part) return true;
  // A nested object that is sometimes null has its members' columns.
  const std::string prefix = entry.name + "_";
  const auto is_member = [&](const Entry& other) { return other.name.starts_with(prefix); };
  return options_.wants_null_fields &&
         (header_line_ > 0 || std::ranges::none_of(entries_, is_member));
}

absl::StatusOr<std::vector<std::string>> Survey::FindKey() const {
  const std::vector<std::string> names = AllNames();
  std::vector<std::string> key;
  for (size_t part = 0; part < options_.key.size(); ++part) {
    const auto found = std::ranges::find(entries_, std::optional(part), &Entry::key_part);
    if (found == entries_.end()) {
      return InvalidArgument("key column \"{}\" is not among the fields: {}",
                             Excerpt(options_.key[part]),
                             Excerpt(fmt::format("{}", fmt::join(names, ", "))));
    }
    if (options_.table == nullptr) {
      LG_RETURN_IF_ERROR(FindField(names, options_.key[part], "--key").status());
    }
    key.push_back(found->name);
  }
  return key;
}

absl::Status Survey::CheckNamedFields() const {
  const std::vector<std::string> names = AllNames();
  if (const std::string& operation = options_.encoding.op_column; !operation.empty()) {
    LG_RETURN_IF_ERROR(FindField(names, operation, "--op-column").status());
  }
  for (const ColumnSpec& given : options_.encoding.types) {
    const auto is_meant = [&](const Entry& entry) { return IsMeant(entry, given.name); };
    // With a table, a later line may bring the field.
    if (options_.table != nullptr && std::ranges::none_of(entries_, is_meant)) continue;
    LG_ASSIGN_OR_RETURN(const size_t place, FindField(names, given.name, "--type"));
    if (const ColumnSpec* column = entries_[place].column) {
      LG_RETURN_IF_ERROR(CheckGivenType(*options_.table, *column, given.type));
    }
  }
  return absl::OkStatus();
}

absl::Status Survey::CheckAnyRow() const {
  if (has_rows_) return absl::OkStatus();
  if (!first_refused_.ok()) return first_refused_;
  if (first_malformed_.ok() || header_line_ == 0) return first_malformed_;
  return InvalidArgument("{}, and no other line fits it; is --skip or --separator needed?",
                         Message(first_malformed_));
}

// Where columns disagree, those that do not follow the side chosen stay text.
void Survey::SettleSpelling() {
  const auto settle = [&](Convention& convention, size_t likelier, auto evidence_of) {
    for (const size_t side : {likelier, 1 - likelier}) {
      for (const Entry& entry : entries_) {
        if (convention.settled() || convention.side().value_or(side) != side) break;
        if (entry.type) continue;
        if (const Example* found = evidence_of(entry.profile, side)) {
          convention.Settle(side, *found);
        }
      }
    }
    convention.AllowPresumption();
  };
  settle(spelling_.decimal(), spelling_.has_semicolons() ? 1 : 0,
         [&](const ColumnProfile& profile, size_t side) {
           return profile.DecimalEvidence(side, spelling_);
         });
  settle(spelling_.date_order(), 0,
         [](const ColumnProfile& profile, size_t side) { return profile.DateEvidence(side); });
}

absl::Status Survey::CheckHeader(const Result& result) const {
  if (header_line_ == 0 || options_.trusts_header) return absl::OkStatus();
  const ColumnSpec* witness = nullptr;
  for (const ColumnSpec& column : result.columns) {
    if (column.type == kStringType) continue;
    if (LooksLikeValue(column.name)) {
      witness = witness != nullptr ? witness : &column;
    } else if (!(column.type == kBoolType && ReadTruth(column.name)) && !IsNumber(column.name)) {
      return absl::OkStatus();
    }
  }
  if (witness == nullptr) return absl::OkStatus();
  return InvalidArgument(
      "line {}: '{}' looks like a value, not a name; --header NAME,... names the fields of a file "
      "without a header, and --skip {} takes this line for one",
      header_line_, Excerpt(witness->name), header_line_ - 1);
}

absl::StatusOr<ColumnSpec> Survey::ColumnFor(const Entry& entry, std::vector<std::string>& notes) {
  const std::string name = Excerpt(entry.name);
  const std::string column = fmt::format("column \"{}\"", name);
  if (!IsUtf8(entry.name)) {
    return InvalidArgument("{} is not UTF-8; --encoding names the file's encoding", column);
  }
  if (entry.type) return ColumnSpec{entry.name, *entry.type};
  const absl::StatusOr<DataType> type = entry.profile.Type(spelling_, entry.key_part.has_value());
  if (!type.ok()) return WithContext(column, type.status());
  if (const std::string remark = entry.profile.Remark(name, *type, spelling_); !remark.empty()) {
    notes.push_back(fmt::format("{} is {} {}", column, TypeName(*type), remark));
  }
  return ColumnSpec{entry.name, *type};
}

absl::StatusOr<Survey::Result> Survey::Finish() {
  // With a table, it is the load that tells of each bad line.
  if (options_.table != nullptr && (entries_.empty() || (!has_rows_ && !first_refused_.ok()))) {
    return Result();
  }
  LG_RETURN_IF_ERROR(CheckAnyRow());
  if (entries_.empty()) return InvalidArgument("there are no fields to make a table of");
  LG_RETURN_IF_ERROR(CheckNamedFields());
  Result result;
  LG_ASSIGN_OR_RETURN(result.key, FindKey());
  Convention& decimal = spelling_.decimal();
  const bool was_settled = decimal.settled();
  SettleSpelling();
  std::vector<std::string> notes;
  // Without semicolons, "38,40" may be a list, and it changes how every other number is read.
  if (!was_settled && decimal.side() == size_t{1} && !spelling_.has_semicolons()) {
    notes.push_back(
        fmt::format("in all numbers a point groups digits, because {}", decimal.source()));
  }
  for (const Entry& entry : entries_) {
    if (!IsWanted(entry)) continue;
    LG_ASSIGN_OR_RETURN(result.columns.emplace_back(), ColumnFor(entry, notes));
  }
  // What may be presumed in the columns whose types were given is for the load to judge.
  decimal.AllowPresumption(false);
  LG_RETURN_IF_ERROR(CheckHeader(result));
  if (options_.note) std::ranges::for_each(notes, options_.note);
  return result;
}

}  // namespace livegrid::cli
