#include "common/query/results/partial_result.h"

#include "common/base/bytes.h"

namespace livegrid::results {
namespace {

constexpr uint32_t kFormatVersion = 1;

struct Header {
  uint32_t version = kFormatVersion;
  uint32_t rows = 0;
  uint64_t dropped = 0;
};

}  // namespace

absl::Status DamagedPartial(std::string_view how) {
  return DataLoss("a node's partial result is damaged: {}", how);
}

Buffer PartialResult::Encode() const {
  ByteWriter out;
  out.Put(Header{.rows = rows, .dropped = dropped});
  for (const ColumnView& column : columns) WriteColumn(column, out);
  return out.Finish();
}

absl::StatusOr<PartialResult> PartialResult::Decode(const Buffer& bytes,
                                                    std::span<const DataType> types) {
  ByteReader in(bytes.view());
  const auto header = in.Get<Header>();
  if (!in.ok()) return DamagedPartial("it is cut short");
  if (header.version != kFormatVersion) {
    return DamagedPartial(
        fmt::format("it has format version {}, not {}", header.version, kFormatVersion));
  }
  // Otherwise the columns bound the rows.
  if (types.empty() && header.rows > 1) return DamagedPartial("it has rows without columns");
  PartialResult partial{.rows = header.rows, .dropped = header.dropped};
  for (const DataType type : types) {
    const absl::StatusOr<ColumnView> column = ReadColumn(in, header.rows);
    if (!column.ok()) return DamagedPartial(Message(column.status()));
    if (column->type != type) {
      return DamagedPartial(fmt::format("column {} is {}, not {}", partial.columns.size(),
                                        TypeName(column->type), TypeName(type)));
    }
    partial.columns.push_back(*column);
  }
  if (!in.rest().empty()) return DamagedPartial("bytes follow its last column");
  return partial;
}

}  // namespace livegrid::results
