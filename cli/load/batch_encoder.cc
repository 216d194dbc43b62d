#include "cli/load/batch_encoder.h"

#include <algorithm>
#include <limits>

namespace livegrid::cli {
namespace {

constexpr size_t kFullOperations = 8192;
constexpr size_t kFullBytes = 512 * limits::kKiB;
constexpr size_t kFullGroups = 64;  // Finding a group is a linear search.
constexpr size_t kRememberedMaps = 64;

// The most that a cell takes beside its text, and that a group takes for each column.
constexpr size_t kCellBytes = 17;
constexpr size_t kColumnBytes = 64;

static_assert(kFullOperations <= limits::kBatchOperations && kFullGroups <= limits::kBatchGroups);
static_assert(kFullBytes + limits::kRowBytes + (limits::kColumns * (kCellBytes + kColumnBytes)) <
              limits::kBatchBytes);

}  // namespace

absl::Status BatchEncoder::SetHeader(const Record& header) {
  has_header_ = true;
  spelling_.set_separator(header.separator);
  const FieldMap& map = MapOf(header.names);
  const bool may_add_all = map.numbered && options_.unknown == UnknownFields::kAdd;
  if (map.row.columns.size() == (map.numbered ? 1 : 0) && !may_add_all) {
    return InvalidArgument(R"(the header must name columns of table "{}", and starts with "{}"; )"
                           "--header names the fields of a file that has none",
                           Excerpt(schema_->name), Excerpt(header.names.front()));
  }
  return map.key_error.ok() ? map.row_error : map.key_error;
}

absl::Status BatchEncoder::Add(const Record& record) {
  const FieldMap& map = has_header_ ? maps_[last_map_] : MapOf(record.names);
  if (!map.key_error.ok()) return map.key_error;
  OperationKind kind = OperationKind::kUpsert;
  if (map.operation) {
    LG_ASSIGN_OR_RETURN(kind, OperationOf(record.fields[*map.operation].text, options_));
  }
  const bool removes = kind == OperationKind::kRemove;
  if (!removes) {
    if (!map.row_error.ok()) return map.row_error;
    if (!map.spare.empty()) LG_RETURN_IF_ERROR(CheckSpare(record, map));
  }
  if (map.numbered) return AddNumbered(record, map.row);
  const Mapping& mapping = removes ? map.key : map.row;
  LG_RETURN_IF_ERROR(Parse(record.line, record.fields, mapping));
  Append(record.line, mapping, kind);
  return absl::OkStatus();
}

void BatchEncoder::Learn(const Record& record) {
  const Mapping& mapping = (has_header_ ? maps_[last_map_] : MapOf(record.names)).row;
  for (size_t i = 0; i < mapping.fields.size(); ++i) {
    if (mapping.fields[i] == record.fields.size()) continue;
    const DataType type = schema_->columns[mapping.columns[i]].type;
    const Field& field = record.fields[mapping.fields[i]];
    spelling_.Learn(field, type, record.line);
    if (type.is_numeric()) clues_[mapping.columns[i]].Add(field, record.line);
  }
}

bool BatchEncoder::SuspectsThousands() const {
  return std::ranges::any_of(clues_, [](auto& clue) { return clue.found().has_value(); });
}

void BatchEncoder::Widen(SchemaPtr schema) {
  schema_ = std::move(schema);
  clues_.resize(schema_->columns.size());
  builder_.Clear();
  last_mapping_ = nullptr;
  const std::vector<FieldMap> old = std::exchange(maps_, {});
  if (!has_header_) return;
  const std::vector<std::string>& names = old[last_map_].names;
  MapOf(std::vector<std::string_view>(names.begin(), names.end()));
}

bool BatchEncoder::full() const {
  return lines_.size() >= kFullOperations || bytes_ >= kFullBytes ||
         builder_.group_count() >= kFullGroups;
}

LineBatch BatchEncoder::Take() {
  LineBatch batch{builder_.Finish(), std::exchange(lines_, {})};
  // Kept groups keep their capacity: one for the rows, and one for the removes.
  if (builder_.group_count() > 2) builder_.Clear();
  last_mapping_ = nullptr;
  bytes_ = builder_.bytes();
  lines_.reserve(batch.lines.size());
  return batch;
}

const FieldMap& BatchEncoder::MapOf(std::span<const std::string_view> names) {
  for (size_t tried = 0; tried < maps_.size(); ++tried) {
    if (std::ranges::equal(maps_[last_map_].names, names)) return maps_[last_map_];
    last_map_ = (last_map_ + 1) % maps_.size();
  }
  if (maps_.size() == kRememberedMaps) maps_.clear();
  last_mapping_ = nullptr;
  last_map_ = maps_.size();
  return maps_.emplace_back(FieldMap::Make(names, has_header_, *schema_, options_));
}

absl::Status BatchEncoder::CheckSpare(const Record& record, const FieldMap& map) {
  for (const size_t place : map.spare) {
    const Field& field = record.fields[place];
    const std::string& name = map.names[place];
    if (field.kind == Field::Kind::kNull || (name.empty() && field.text.empty())) continue;
    needs_columns_ = options_.unknown == UnknownFields::kAdd;
    if (!name.empty()) return UnknownField(name, *schema_);
    return InvalidArgument("field {} holds '{}' and has no name; --unknown ignore skips it",
                           place + 1, Excerpt(field.text));
  }
  return absl::OkStatus();
}

absl::Status BatchEncoder::AddNumbered(const Record& record, const Mapping& mapping) {
  const std::string number = std::to_string(next_row_);
  numbered_ = record.fields;
  numbered_.emplace_back(number, Field::Kind::kJsonOther);
  LG_RETURN_IF_ERROR(Parse(record.line, numbered_, mapping));
  // Not an upsert: a number that another load has taken meanwhile must not cost that one its row.
  Append(record.line, mapping, OperationKind::kAdd);
  next_row_ += next_row_ < std::numeric_limits<int64_t>::max() ? 1 : 0;
  return absl::OkStatus();
}

absl::Status BatchEncoder::Parse(uint64_t line, std::span<const Field> fields,
                                 const Mapping& mapping) {
  const size_t count = mapping.columns.size();
  if (parsed_.size() < count) parsed_.resize(count);
  // A pipe's rows cannot be looked at again when the question of the decimal mark comes up.
  const bool gathers_clues = !spelling_.decimal().side();
  size_t text_bytes = 0;
  for (size_t i = 0; i < count; ++i) {
    const ColumnSpec& column = schema_->columns[mapping.columns[i]];
    const Field& field = fields[mapping.fields[i]];
    if (gathers_clues && column.type.is_numeric()) clues_[mapping.columns[i]].AddIfWhole(field);
    ParsedField& parsed = parsed_[i];
    if (!parsed.ReadPlain(field, column.type, spelling_)) {
      LG_RETURN_IF_ERROR(parsed.Read(field, column, spelling_, line));
    }
    text_bytes += parsed.text_bytes();
  }
  if (text_bytes > limits::kRowBytes) {
    return LimitExceeded("the row has {} bytes, over the limit of {}", text_bytes,
                         limits::kRowBytes);
  }
  record_bytes_ = sizeof(Operation) + text_bytes + (count * kCellBytes);
  return absl::OkStatus();
}

void BatchEncoder::Append(uint64_t line, const Mapping& mapping, OperationKind kind) {
  if (std::exchange(last_mapping_, &mapping) != &mapping) {
    const size_t groups = builder_.group_count();
    last_group_ = builder_.Group(*schema_, mapping.columns);
    if (last_group_ == groups) bytes_ += mapping.columns.size() * kColumnBytes;
  }
  const std::span<Column> columns = builder_.columns(last_group_);
  for (size_t i = 0; i < columns.size(); ++i) parsed_[i].AppendTo(columns[i]);
  builder_.Add({.kind = kind, .group = last_group_});
  lines_.push_back(line);
  bytes_ += record_bytes_;
}

}  // namespace livegrid::cli
