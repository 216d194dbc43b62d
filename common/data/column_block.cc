#include "common/data/column_block.h"

#include <algorithm>

#include "common/base/limits.h"
#include "common/base/utf8.h"

namespace livegrid {
namespace {

struct ColumnHeader {
  DataType type;
  uint8_t has_nulls = 0;
  uint32_t heap_size = 0;
};
static_assert(sizeof(ColumnHeader) == 8);

struct BlockHeader {
  uint32_t rows = 0;
  uint32_t columns = 0;
};

bool IsAscii(std::string_view text) {
  unsigned bits = 0;
  for (const char c : text) bits |= static_cast<unsigned char>(c);
  return bits < 0x80;
}

absl::Status CheckText(const ColumnView& column) {
  uint64_t heap_used = 0;
  for (uint32_t row = 0; row < column.size; ++row) {
    const uint64_t word = column.words[row];
    bool ascii = false;
    if (IsLongText(word)) {
      // Bounding the sum stops overlapping cells from standing for far more text than was sent.
      heap_used += LongTextSize(word);
      if (LongTextSize(word) <= kShortTextBytes || heap_used > column.heap_size ||
          uint64_t{LongTextOffset(word)} + LongTextSize(word) > column.heap_size) {
        return InvalidArgument("the text of row {} lies outside its column", row);
      }
      ascii = LongTextSize(word) <= 32 && IsAscii(column.Text(row));
    } else {
      const uint64_t size = word >> 56;
      if (size > kShortTextBytes || (word << 8 >> 8) >> (8 * size) != 0) {
        return InvalidArgument("the text of row {} is malformed", row);
      }
      ascii = (word & 0x0080'8080'8080'8080) == 0;
    }
    if (!ascii && column.type.kind == TypeKind::kString && !IsUtf8(column.Text(row))) {
      return InvalidArgument("the text of row {} is not UTF-8", row);
    }
  }
  return absl::OkStatus();
}

template <typename Predicate>
absl::Status CheckEach(const ColumnView& column, std::string_view fault, Predicate is_valid) {
  for (uint32_t row = 0; row < column.size; ++row) {
    if (!is_valid(row)) [[unlikely]]
      return InvalidArgument("row {} holds {}", row, fault);
  }
  return absl::OkStatus();
}

absl::Status CheckCells(const ColumnView& column) {
  if (column.nulls != nullptr) {
    const size_t width = column.type.width();
    LG_RETURN_IF_ERROR(CheckEach(column, "a malformed NULL", [&](size_t row) {
      const uint64_t bits = column.words[row * width] | column.words[(row * width) + width - 1];
      return column.nulls[row] == 0 || (column.nulls[row] == 1 && bits == 0);
    }));
  }
  switch (column.type.kind) {
    case TypeKind::kBool:
      return CheckEach(column, "a BOOL other than 0 or 1",
                       [&](size_t row) { return column.words[row] <= 1; });
    case TypeKind::kDouble:
      return CheckEach(column, "NaN, an infinity or -0.0", [&](size_t row) {
        const uint64_t word = column.words[row];
        return ((word >> 52) & 0x7ff) != 0x7ff && word != uint64_t{1} << 63;
      });
    case TypeKind::kDecimal:
      return CheckEach(column, "an overflow of its DECIMAL's precision", [&](size_t row) {
        return FitsPrecision(column.DecimalAt(row).unscaled, column.type.precision);
      });
    case TypeKind::kString:
    case TypeKind::kBytes:
      return CheckText(column);
    case TypeKind::kInt64:
    case TypeKind::kTimestamp:
      break;
  }
  return absl::OkStatus();
}

}  // namespace

ColumnViews ViewsOf(std::span<const Column> columns) {
  ColumnViews views;
  views.reserve(columns.size());
  for (const Column& column : columns) views.push_back(column.view());
  return views;
}

void WriteColumn(const ColumnView& column, ByteWriter& out) {
  const bool has_nulls = column.nulls != nullptr;
  out.Put(ColumnHeader{column.type, static_cast<uint8_t>(has_nulls), column.heap_size});
  out.PutArray(std::span(column.words, size_t{column.size} * column.type.width()));
  if (has_nulls) out.PutArray(std::span(column.nulls, column.size));
  if (column.heap_size != 0) out.PutArray(std::span(column.heap, column.heap_size));
}

absl::StatusOr<ColumnView> ReadColumn(ByteReader& in, uint32_t rows) {
  const auto header = in.Get<ColumnHeader>();
  ColumnView column{.heap_size = header.heap_size, .size = rows, .type = header.type};
  column.words = in.GetArray<uint64_t>(size_t{rows} * header.type.width()).data();
  if (header.has_nulls != 0) column.nulls = in.GetArray<uint8_t>(rows).data();
  column.heap = in.GetArray<char>(header.heap_size).data();
  if (!in.ok()) return InvalidArgument("a column is cut short");
  if (!header.type.valid() || (header.heap_size != 0 && !header.type.is_text())) {
    return InvalidArgument("a column has no valid type");
  }
  LG_RETURN_IF_ERROR(CheckCells(column));
  return column;
}

void ColumnBlock::Write(std::span<const ColumnView> columns, ByteWriter& out) {
  out.Pad();
  out.Put(BlockHeader{columns.empty() ? 0 : columns.front().size,
                      static_cast<uint32_t>(columns.size())});
  for (const ColumnView& column : columns) WriteColumn(column, out);
}

absl::StatusOr<ColumnBlock> ColumnBlock::Read(ByteReader& in, const Buffer& owner) {
  in.SkipPadding();
  const auto header = in.Get<BlockHeader>();
  if (!in.ok()) return InvalidArgument("a block is cut short");
  if (header.columns > limits::kColumns + 1) {
    return LimitExceeded("a block has {} columns, over the limit of {}", header.columns,
                         limits::kColumns);
  }
  ColumnBlock block;
  block.owner_ = owner;
  block.columns_.reserve(header.columns);
  for (uint32_t i = 0; i < header.columns; ++i) {
    const absl::StatusOr<ColumnView> column = ReadColumn(in, header.rows);
    if (!column.ok()) return WithContext(fmt::format("column {}", i), column.status());
    block.columns_.push_back(*column);
  }
  return block;
}

ColumnBlock ColumnBlock::CopyOf(std::span<const ColumnView> columns) {
  ByteWriter out;
  Write(columns, out);
  const Buffer bytes = out.Finish();
  ByteReader in(bytes.view());
  absl::StatusOr<ColumnBlock> block = Read(in, bytes);
  Require(block.ok(), Message(block.status()));
  return *std::move(block);
}

}  // namespace livegrid
