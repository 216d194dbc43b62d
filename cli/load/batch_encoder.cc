#include "cli/load/batch_encoder.h"

#include <algorithm>
#include <array>

#include "common/query/sql.h"

namespace livegrid::cli {
namespace {

constexpr size_t kFullOperations = 8192;
constexpr size_t kFullBytes = 512 * limits::kKiB;
constexpr size_t kFullGroups = 64;  // Finding a group is a linear search.
constexpr size_t kRememberedShapes = 64;

// The most that a cell takes beside its text, and that a group takes for each column.
constexpr size_t kCellBytes = 17;
constexpr size_t kColumnBytes = 64;

static_assert(kFullOperations <= limits::kBatchOperations && kFullGroups <= limits::kBatchGroups);
static_assert(kFullBytes + limits::kRowBytes + (limits::kColumns * (kCellBytes + kColumnBytes)) <
              limits::kBatchBytes);

constexpr std::array<std::pair<std::string_view, OperationKind>, 4> kOperations = {{
    {"upsert", OperationKind::kUpsert},
    {"add", OperationKind::kAdd},
    {"update", OperationKind::kUpdate},
    {"remove", OperationKind::kRemove},
}};

}  // namespace

absl::Status BatchEncoder::SetHeader(std::span<const std::string_view> names) {
  const Shape& shape = ShapeOf(names);
  has_header_ = true;
  if (shape.row.columns.empty()) {
    return InvalidArgument(
        R"(the first line must name columns of table "{}", and starts with "{}")",
        Excerpt(schema_->name), Excerpt(names.front()));
  }
  return shape.key_error.ok() ? shape.row_error : shape.key_error;
}

absl::Status BatchEncoder::Add(const Record& record) {
  const Shape& shape = has_header_ ? shapes_[last_shape_] : ShapeOf(record.names);
  LG_RETURN_IF_ERROR(shape.key_error);
  LG_ASSIGN_OR_RETURN(const OperationKind kind, OperationOf(record, shape));
  const bool removes = kind == OperationKind::kRemove;
  if (!removes) {
    LG_RETURN_IF_ERROR(shape.row_error);
    for (const size_t field : shape.unnamed) {
      if (record.fields[field].text.empty()) continue;
      return InvalidArgument("field {} holds '{}' and has no name; --unknown ignore skips it",
                             field + 1, Excerpt(record.fields[field].text));
    }
  }
  const Mapping& mapping = removes ? shape.key : shape.row;
  LG_RETURN_IF_ERROR(Parse(record, mapping));
  Append(record.line, mapping, kind);
  return absl::OkStatus();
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

const BatchEncoder::Shape& BatchEncoder::ShapeOf(std::span<const std::string_view> names) {
  for (size_t tried = 0; tried < shapes_.size(); ++tried) {
    if (std::ranges::equal(shapes_[last_shape_].names, names)) return shapes_[last_shape_];
    last_shape_ = (last_shape_ + 1) % shapes_.size();
  }
  if (shapes_.size() == kRememberedShapes) shapes_.clear();
  last_mapping_ = nullptr;
  last_shape_ = shapes_.size();
  return shapes_.emplace_back(MakeShape(names));
}

BatchEncoder::Shape BatchEncoder::MakeShape(std::span<const std::string_view> names) const {
  Shape shape{.names = {names.begin(), names.end()}};
  std::vector<std::optional<size_t>> field_of(schema_->columns.size());
  for (size_t field = 0; field < names.size(); ++field) {
    const std::string_view name = names[field];
    const bool is_operation = !name.empty() && SameName(name, options_.op_column);
    const ColumnIndex column = schema_->FindColumn(name).value_or(kVersionColumn);
    if ((is_operation && std::exchange(shape.operation, field)) ||
        (column != kVersionColumn && std::exchange(field_of[column], field))) {
      shape.key_error.Update(InvalidArgument("column \"{}\" is given twice", Excerpt(name)));
    }
    if (is_operation || column != kVersionColumn || options_.unknown == UnknownFields::kIgnore) {
      continue;
    }
    if (name.empty()) {
      shape.unnamed.push_back(field);
    } else if (shape.row_error.ok()) {
      shape.row_error = Unknown(name);
    }
  }
  for (size_t i = kFirstUserColumn; i < field_of.size(); ++i) {
    const auto column = static_cast<ColumnIndex>(i);
    if (field_of[i]) {
      shape.row.columns.push_back(column);
      shape.row.fields.push_back(*field_of[i]);
    }
    if (!schema_->IsKey(column)) continue;
    shape.key.columns.push_back(column);
    shape.key.fields.push_back(field_of[i].value_or(0));
    if (!field_of[i]) {
      shape.key_error.Update(InvalidArgument("key column \"{}\" is not given and cannot be NULL",
                                             Excerpt(schema_->columns[i].name)));
    }
  }
  if (!options_.op_column.empty() && !shape.operation) {
    shape.key_error.Update(InvalidArgument("there is no field \"{}\", which --op-column names",
                                           Excerpt(options_.op_column)));
  }
  return shape;
}

absl::Status BatchEncoder::Unknown(std::string_view name) const {
  const absl::Status cause = schema_->FindColumn(name)
                                 ? InvalidArgument("only the server writes \"{}\"", name)
                                 : NoSuchColumn(name, *schema_);
  return InvalidArgument("{} (--unknown ignore skips it)", Message(cause));
}

absl::StatusOr<OperationKind> BatchEncoder::OperationOf(const Record& record,
                                                        const Shape& shape) const {
  if (!shape.operation) return OperationKind::kUpsert;
  const std::string_view text = record.fields[*shape.operation].text;
  for (const auto& [word, kind] : kOperations) {
    if (SameName(text, word)) return kind;
  }
  return InvalidArgument("column \"{}\": '{}' is not add, update, upsert or remove",
                         Excerpt(options_.op_column), Excerpt(text));
}

absl::Status BatchEncoder::Parse(const Record& record, const Mapping& mapping) {
  const size_t count = mapping.columns.size();
  if (parsed_.size() < count) parsed_.resize(count);
  size_t text_bytes = 0;
  for (size_t i = 0; i < count; ++i) {
    const ColumnSpec& column = schema_->columns[mapping.columns[i]];
    const Field& field = record.fields[mapping.fields[i]];
    ParsedField& parsed = parsed_[i];
    if (!parsed.ReadPlain(field, column.type)) LG_RETURN_IF_ERROR(parsed.Read(field, column));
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
