#include "lvc-node/partition/checkpoint.h"

#include "common/base/bytes.h"
#include "common/data/column_block.h"

namespace livegrid::node {
namespace {

constexpr uint32_t kFormatVersion = 1;
constexpr TableId kReceiptsPiece{0};

struct PieceHeader {
  uint32_t version = kFormatVersion;
  TableId table{};
};

}  // namespace

Checkpoint::Checkpoint(Sequence sequence, Time time, const Receipts& receipts, const Tables& tables)
    : sequence_(sequence) {
  ByteWriter out;
  out.Put(PieceHeader{.table = kReceiptsPiece});
  out.Put(time);
  receipts.Write(out);
  receipts_ = out.Finish();
  tables.ForEach([&](TableWriter& writer) {
    for (auto& rows : writer.table().Snapshot()) {
      chunks_.push_back({writer.table().schema().id, std::move(rows)});
    }
  });
}

std::optional<Buffer> Checkpoint::NextPiece() {
  if (receipts_) return std::exchange(receipts_, std::nullopt);
  if (chunks_.empty()) return std::nullopt;
  const TableChunk chunk = std::move(chunks_.back());
  chunks_.pop_back();
  size_t size = 16;
  for (const Column& column : *chunk.rows) size += 24 + column.bytes();
  ByteWriter out;
  out.Reserve(size);
  out.Put(PieceHeader{.table = chunk.table});
  ColumnBlock::Write(ViewsOf(*chunk.rows), out);
  return out.Finish();
}

absl::Status Checkpoint::Restore(const Buffer& piece, Time& time, Receipts& receipts,
                                 Tables& tables) {
  ByteReader in(piece.view());
  const auto header = in.Get<PieceHeader>();
  if (header.version != kFormatVersion) {
    return FailedPrecondition("a checkpoint has format version {}; this program reads version {}",
                              header.version, kFormatVersion);
  }
  if (header.table == kReceiptsPiece) {
    time = in.Get<Time>();
    return receipts.Read(in);
  }
  TableWriter* table = tables.Find(header.table);
  if (table == nullptr) return absl::OkStatus();
  LG_ASSIGN_OR_RETURN(const ColumnBlock block, ColumnBlock::Read(in, piece));
  const std::vector<ChangeKind> kinds(block.rows(), ChangeKind::kAdd);
  const Changes adds = Changes::Of(header.table, kinds, block.columns());
  LG_RETURN_IF_ERROR(adds.CheckAgainst(table->table().schema()));
  return table->Replay(adds);
}

}  // namespace livegrid::node
