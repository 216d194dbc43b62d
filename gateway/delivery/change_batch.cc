#include "gateway/delivery/change_batch.h"

#include <algorithm>

namespace livegrid::gateway {
namespace {

void SliceInto(const ColumnViews& columns, uint32_t first, uint32_t end, ColumnViews& out) {
  out = columns;
  for (ColumnView& column : out) {
    column.words += size_t{first} * column.type.width();
    if (column.nulls != nullptr) column.nulls += first;
    column.size = end - first;
  }
}

std::vector<Column> CopyOf(const ColumnViews& views) {
  std::vector<Column> columns;
  columns.reserve(views.size());
  for (const ColumnView& view : views) columns.emplace_back(view.type).AppendAll(view);
  return columns;
}

}  // namespace

void ChangeBatch::Set(const Changes& changes, uint32_t first, uint32_t end) {
  kept_.reset();
  changes_.table = changes.table;
  changes_.kinds = changes.kinds.subspan(first, end - first);
  SliceInto(changes.after, first, end, changes_.after);
  SliceInto(changes.before, first, end, changes_.before);
  ++serial_;
  has_faults_ = false;
}

void ChangeBatch::Compute(Field& field) {
  field.batch = serial_;
  field.touched = std::ranges::any_of(field.reads,
                                      [&](ColumnIndex column) { return changes_.Touches(column); });
  if (field.shape.code().back().opcode == Opcode::kColumn) {
    field.after = changes_.after[field.reads.front()];
    field.before = changes_.before[field.reads.front()];
    return;
  }
  const auto compute = [&](const ColumnViews& image, Column& out, std::vector<uint32_t>* faulted) {
    out.Clear();
    evaluator_.Compute(field.shape, image, 0, static_cast<uint32_t>(changes_.kinds.size()), out,
                       faulted);
    return out.view();
  };
  field.faulted.clear();
  field.after = compute(changes_.after, field.computed_after, &field.faulted);
  has_faults_ |= !field.faulted.empty();
  field.before =
      field.touched ? compute(changes_.before, field.computed_before, nullptr) : field.after;
}

const Changes& ChangeBatch::Load(const Projection& projection) {
  Changes& loaded = projection.loaded;
  if (std::exchange(projection.batch, serial_) == serial_) return loaded;
  loaded.table = changes_.table;
  loaded.kinds = changes_.kinds;
  loaded.after.resize(projection.columns.size());
  loaded.before.resize(projection.columns.size());
  for (size_t i = 0; i < projection.columns.size(); ++i) {
    const Field& field = Load(*projection.columns[i]);
    loaded.after[i] = field.after;
    loaded.before[i] = field.before;
  }
  return loaded;
}

bool ChangeBatch::HasFault(const Projection& projection, uint32_t row) const {
  return std::ranges::any_of(projection.columns, [&](const std::shared_ptr<Field>& field) {
    return field->batch == serial_ && std::ranges::binary_search(field->faulted, row);
  });
}

KeptRows::KeptRows(const Changes& original)
    : before(CopyOf(original.before)),
      after(CopyOf(original.after)),
      changes{.table = original.table, .after = ViewsOf(after), .before = ViewsOf(before)} {}

const std::shared_ptr<const KeptRows>& ChangeBatch::Keep() {
  constexpr size_t kMostBytes = size_t{32} * 1024;
  if (kept_) return kept_;
  size_t bytes = 0;
  for (const ColumnViews* image : {&changes_.before, &changes_.after}) {
    for (const ColumnView& column : *image) {
      bytes += (sizeof(uint64_t) * column.size) + column.heap_size;
    }
  }
  if (bytes <= kMostBytes) kept_ = std::make_shared<const KeptRows>(changes_);
  return kept_;
}

}  // namespace livegrid::gateway
