#include "lvc-node/partition/checkpoint.h"

#include <algorithm>

#include "common/base/bytes.h"
#include "common/base/stored_time.h"
#include "common/data/column_block.h"

namespace livegrid::node {
namespace {

absl::Status ImpossibleTime() { return DataLoss("a checkpoint has an impossible time"); }

constexpr uint32_t kFormatVersion = 1;
constexpr TableId kReceiptsPiece{0};

struct PieceHeader {
  uint32_t version = kFormatVersion;
  TableId table{};
};

void WriteChangeCounts(const Tables& tables, ByteWriter& out) {
  std::vector<const TableWriter*> changed;
  tables.ForEach([&](const TableWriter& writer) {
    if (writer.logged_changes() > 0) changed.push_back(&writer);
  });
  out.PutList(changed, [&](const TableWriter* writer) {
    out.Put(writer->table().schema().id);
    out.Put(writer->logged_changes());
  });
}

void RestoreChangeCounts(ByteReader& in, Tables& tables) {
  for (auto left = in.Get<uint32_t>(); left > 0 && in.ok(); --left) {
    TableWriter* writer = tables.Find(in.Get<TableId>());
    const auto changes = in.Get<uint64_t>();
    if (writer != nullptr) writer->CountLogged(changes);
  }
}

absl::Status RestoreRows(ByteReader& in, const Buffer& piece, TableWriter& writer) {
  const Table& table = writer.table();
  WriteTimes* times = table.write_times();
  LG_ASSIGN_OR_RETURN(const ColumnBlock block, ColumnBlock::Read(in, piece));
  const std::span written = in.GetArray<Time>(times != nullptr ? block.rows() : 0);
  if (!std::ranges::all_of(written, IsClockTime)) return ImpossibleTime();
  if (!in.ok() || !in.rest().empty()) {
    return DataLoss("stored rows of table \"{}\" have the wrong length", table.schema().name);
  }
  Slot slot = table.size();
  const std::vector<ChangeKind> kinds(block.rows(), ChangeKind::kAdd);
  LG_RETURN_IF_ERROR(
      writer.Replay(Changes::Of(table.schema().id, kinds, block.columns()), Time::max()));
  for (const Time time : written) times->Set(slot++, time);
  return absl::OkStatus();
}

}  // namespace

Checkpoint::Checkpoint(Sequence sequence, Time time, const EpochHistory& epochs,
                       const Receipts& receipts, const Tables& tables)
    : sequence_(sequence) {
  ByteWriter out;
  out.Put(PieceHeader{.table = kReceiptsPiece});
  out.Put(time);
  epochs.Write(out);
  WriteChangeCounts(tables, out);
  receipts.Write(out);
  receipts_ = out.Finish();
  tables.ForEach([&](TableWriter& writer) {
    Table& table = writer.table();
    const WriteTimes* times = table.write_times();
    Slot slot = 0;
    for (auto& rows : table.Snapshot()) {
      std::vector<Time> written(times != nullptr ? rows->front().size() : 0);
      for (Time& row_time : written) row_time = (*times)[slot++];
      chunks_.push_back({table.schema().id, std::move(rows), std::move(written)});
    }
  });
}

std::optional<Buffer> Checkpoint::NextPiece() {
  if (receipts_) return std::exchange(receipts_, std::nullopt);
  if (chunks_.empty()) return std::nullopt;
  const TableChunk chunk = std::move(chunks_.back());
  chunks_.pop_back();
  size_t size = 16 + (chunk.written.size() * sizeof(Time));
  for (const Column& column : *chunk.rows) size += 24 + column.bytes();
  ByteWriter out;
  out.Reserve(size);
  out.Put(PieceHeader{.table = chunk.table});
  ColumnBlock::Write(ViewsOf(*chunk.rows), out);
  out.PutArray<Time>(chunk.written);
  return out.Finish();
}

absl::StatusOr<bool> Checkpoint::Restore(const Buffer& piece, Time& time, EpochHistory& epochs,
                                         Receipts& receipts, Tables& tables) {
  ByteReader in(piece.view());
  const auto header = in.Get<PieceHeader>();
  if (header.version != kFormatVersion) {
    return FailedPrecondition("a checkpoint has format version {}; this program reads version {}",
                              header.version, kFormatVersion);
  }
  if (header.table == kReceiptsPiece) {
    time = in.Get<Time>();
    if (!IsClockTime(time)) return ImpossibleTime();
    epochs.Read(in);
    RestoreChangeCounts(in, tables);
    LG_RETURN_IF_ERROR(receipts.Read(in));
    return true;
  }
  TableWriter* table = tables.Find(header.table);
  if (table != nullptr) LG_RETURN_IF_ERROR(RestoreRows(in, piece, *table));
  return table != nullptr;
}

}  // namespace livegrid::node
