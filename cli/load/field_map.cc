#include "cli/load/field_map.h"

#include <absl/container/flat_hash_set.h>
#include <absl/strings/ascii.h>

#include <algorithm>
#include <array>

#include "cli/load/record_reader.h"
#include "cli/load/typed_text.h"
#include "common/query/sql.h"

namespace livegrid::cli {
namespace {

constexpr std::array<std::pair<std::string_view, OperationKind>, 4> kOperations = {{
    {"upsert", OperationKind::kUpsert},
    {"add", OperationKind::kAdd},
    {"update", OperationKind::kUpdate},
    {"remove", OperationKind::kRemove},
}};

// The places of the names that an earlier one has taken.
std::vector<size_t> Repeats(std::span<const std::string> names) {
  absl::flat_hash_set<std::string> taken;
  std::vector<size_t> repeats;
  for (size_t i = 0; i < names.size(); ++i) {
    if (names[i].empty()) continue;
    if (!taken.insert(absl::AsciiStrToLower(names[i])).second) repeats.push_back(i);
  }
  return repeats;
}

absl::Status GivenTwice(const std::string& name, std::span<const std::string> names) {
  std::string flags;
  for (const size_t i : Repeats(names)) flags += fmt::format(" --rename {0}={0}_2", names[i]);
  if (flags.empty() || std::ranges::count(names, name) > 1) {
    return InvalidArgument("column \"{}\" is given twice", Excerpt(name));
  }
  return InvalidArgument("column \"{}\" is given twice, since names ignore case; try{}",
                         Excerpt(name), Excerpt(flags));
}

// Gives each column at most one field.
class Matcher {
 public:
  Matcher(const Schema& table, const EncodeOptions& options, FieldMap& map)
      : table_(table), options_(options), map_(map), field_of_(table.columns.size()) {}

  void Match(bool is_header) {
    std::vector<size_t> rest;
    for (size_t field = 0; field < map_.names.size(); ++field) {
      if (!MatchExactly(field, is_header)) rest.push_back(field);
    }
    const absl::Status has_operation = FindOperation();
    // Only now, so that a near name takes no column from the field that has its very name.
    std::erase_if(rest, [&](size_t field) { return MatchLoosely(field); });
    if (options_.unknown == UnknownFields::kIgnore) {
      rest.clear();
    } else {
      map_.row_error = CheckDistinct(map_.names);
    }
    for (const size_t field : rest) {
      const std::string& name = map_.names[field];
      if (name.empty() || (!is_header && MatchMembers(field)) ||
          options_.unknown == UnknownFields::kAdd) {
        map_.spare.push_back(field);
      } else if (map_.row_error.ok()) {
        map_.row_error = UnknownField(name, table_);
      }
    }
    ListColumns();
    map_.key_error.Update(has_operation);
  }

 private:
  bool MatchExactly(size_t field, bool is_header) {
    const std::string& name = map_.names[field];
    const bool is_operation = !name.empty() && SameName(name, options_.op_column);
    const ColumnIndex column =
        table_.FindColumn(name.empty() && is_header ? NameOfUnnamed(field) : name)
            .value_or(kVersionColumn);
    if (column != kVersionColumn && YieldsToTwin(name, table_.columns[column].name)) return true;
    if ((is_operation && std::exchange(map_.operation, field)) ||
        (column != kVersionColumn && std::exchange(field_of_[column], field))) {
      map_.key_error.Update(GivenTwice(name, map_.names));
    }
    return is_operation || column != kVersionColumn;
  }

  // Of "e" and "E", the one that is not spelled like the column is as good as unknown.
  bool YieldsToTwin(const std::string& name, const std::string& column) const {
    return options_.unknown == UnknownFields::kIgnore && name != column &&
           std::ranges::find(map_.names, column) != map_.names.end();
  }

  absl::Status FindOperation() {
    if (map_.operation || options_.op_column.empty()) return absl::OkStatus();
    LG_ASSIGN_OR_RETURN(map_.operation, FindField(map_.names, options_.op_column, "--op-column"));
    return absl::OkStatus();
  }

  bool MatchLoosely(size_t field) {
    if (map_.names[field].empty()) return false;
    if (loose_.empty()) {
      for (const ColumnSpec& column : table_.columns) loose_.push_back(LooseName(column.name));
    }
    const std::string loose = LooseName(map_.names[field]);
    const size_t column = std::ranges::find(loose_, loose) - loose_.begin();
    if (std::ranges::count(loose_, loose) != 1 || column == kVersionColumn || field_of_[column]) {
      return field == map_.operation;
    }
    field_of_[column] = field;
    return true;
  }

  bool MatchMembers(size_t field) {
    const std::string prefix = map_.names[field] + "_";
    bool any = false;
    for (size_t i = kFirstUserColumn; i < field_of_.size(); ++i) {
      const std::string_view name = table_.columns[i].name;
      if (field_of_[i] || !SameName(name.substr(0, prefix.size()), prefix)) continue;
      field_of_[i] = field;
      any = true;
    }
    return any;
  }

  void ListColumns() {
    map_.numbered = IsNumbered(table_) && !field_of_[table_.key[0]] && options_.op_column.empty();
    if (map_.numbered) field_of_[table_.key[0]] = map_.names.size();
    for (size_t i = kFirstUserColumn; i < field_of_.size(); ++i) {
      const auto column = static_cast<ColumnIndex>(i);
      if (field_of_[i]) {
        map_.row.columns.push_back(column);
        map_.row.fields.push_back(*field_of_[i]);
      }
      if (!table_.IsKey(column)) continue;
      map_.key.columns.push_back(column);
      map_.key.fields.push_back(field_of_[i].value_or(0));
      if (field_of_[i]) continue;
      map_.key_error.Update(InvalidArgument("key column \"{}\" is not given and cannot be NULL",
                                            Excerpt(table_.columns[i].name)));
    }
  }

  const Schema& table_;
  const EncodeOptions& options_;
  FieldMap& map_;
  std::vector<std::optional<size_t>> field_of_;  // Each column's.
  std::vector<std::string> loose_;               // Likewise, once a name needs them.
};

}  // namespace

std::optional<OperationKind> OperationNamed(std::string_view word) {
  for (const auto& [name, kind] : kOperations) {
    if (SameName(word, name)) return kind;
  }
  return std::nullopt;
}

absl::StatusOr<OperationKind> OperationOf(std::string_view text, const EncodeOptions& options) {
  for (const auto& [word, kind] : options.op_words) {
    if (SameName(text, word)) return kind;
  }
  if (const std::optional<OperationKind> kind = OperationNamed(text)) return *kind;
  return InvalidArgument(
      "column \"{}\": '{}' is not add, update, upsert or remove; --op WORD=OPERATION says which "
      "a word means",
      Excerpt(options.op_column), Excerpt(text));
}

bool IsNumbered(const Schema& table) {
  const ColumnSpec& first = table.columns[table.key.front()];
  return table.key.size() == 1 && first.name == kRowColumn && first.type == kInt64Type;
}

std::vector<std::string> ColumnNames(const Schema& table) {
  std::vector<std::string> names;
  for (const ColumnSpec& column : std::span(table.columns).subspan(kFirstUserColumn)) {
    names.push_back(column.name);
  }
  return names;
}

std::vector<std::string> KeyNames(const Schema& table) {
  std::vector<std::string> names;
  if (IsNumbered(table)) return names;
  for (const ColumnIndex column : table.key) names.push_back(table.columns[column].name);
  return names;
}

std::string NameOfUnnamed(size_t field) { return fmt::format("column_{}", field + 1); }

FieldMap FieldMap::Make(std::span<const std::string_view> names, bool is_header,
                        const Schema& table, const EncodeOptions& options) {
  FieldMap map{.names = {names.begin(), names.end()}};
  Matcher(table, options, map).Match(is_header);
  return map;
}

absl::StatusOr<size_t> FindField(std::span<const std::string> fields, std::string_view name,
                                 std::string_view flag) {
  if (const std::optional<size_t> place = FindName(fields, name)) return *place;
  const std::string loose = LooseName(name);
  const auto is_near = [&](const std::string& field) { return LooseName(field) == loose; };
  const auto first = std::ranges::find_if(fields, is_near);
  if (first == fields.end()) return NoSuchField(name, flag);
  return InvalidArgument(R"({} "{}" could mean "{}" or "{}"; spell it as the input does)", flag,
                         Excerpt(name), Excerpt(*first),
                         Excerpt(*std::find_if(first + 1, fields.end(), is_near)));
}

absl::Status CheckGivenType(const Schema& table, const ColumnSpec& column, DataType given) {
  if (column.type == given) return absl::OkStatus();
  return AlreadyExists(R"(column "{}" of table "{}" already exists as {}, not {})",
                       Excerpt(column.name), Excerpt(table.name), TypeName(column.type),
                       TypeName(given));
}

absl::Status CheckDistinct(std::span<const std::string> names) {
  const std::vector<size_t> repeats = Repeats(names);
  return repeats.empty() ? absl::OkStatus() : GivenTwice(names[repeats.front()], names);
}

absl::Status UnknownField(std::string_view name, const Schema& table) {
  if (table.FindColumn(name) == kVersionColumn) {
    return InvalidArgument("only the server writes \"{}\" (--unknown ignore skips it)", name);
  }
  return InvalidArgument("{} (--unknown ignore skips it, and --unknown add adds it)",
                         Message(NoSuchColumn(name, table)));
}

}  // namespace livegrid::cli
