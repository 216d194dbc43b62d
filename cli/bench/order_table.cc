#include "cli/bench/order_table.h"

#include <array>
#include <bit>
#include <numeric>

#include "cli/bench/dice.h"

namespace livegrid::cli::bench {
namespace {

constexpr std::array<ColumnIndex, 3> kMovedColumns = {1, 5, 6};
constexpr std::array<std::string_view, 3> kExtraTypes = {"int64", "double", "string"};
constexpr uint32_t kRowsForEachOfFirm = 20;
constexpr uint32_t kChangesForEachHot = 100;

// All but `_version`.
std::vector<ColumnIndex> AllColumns(const Schema& schema) {
  std::vector<ColumnIndex> columns(schema.columns.size() - 1);
  std::iota(columns.begin(), columns.end(), 1);
  return columns;
}

void DrawPriceAndVolume(uint64_t& word, OrderTable::Row& row) {
  row.cents = 1 + Draw(word, OrderTable::kMaxCents);
  row.volume = static_cast<uint16_t>(1 + Draw(word, OrderTable::kMaxVolume));
}

}  // namespace

std::string OrderTable::Create(std::string_view name, size_t columns) {
  std::string text = fmt::format("create table {} {}", name, kCreate.substr(kCreate.find('(')));
  text.pop_back();
  for (size_t column = kColumns; column < columns; ++column) {
    text += fmt::format(", c{} {}", column + 1, kExtraTypes[column % kExtraTypes.size()]);
  }
  return text + ")";
}

std::string OrderTable::SymbolName(uint32_t symbol) { return fmt::format("S{:03}", symbol); }
std::string OrderTable::OwnerName(uint32_t owner) { return fmt::format("firm{:02}", owner); }

std::vector<Value> OrderTable::Values(uint32_t id, const Row& row) {
  return {int64_t{id},          SymbolName(row.symbol),
          OwnerName(row.owner), std::string(row.buys ? "buy" : "sell"),
          row.price(),          int64_t{row.volume}};
}

OrderTable::OrderTable(const Schema& schema)
    : name_(schema.name),
      whole_rows_(batch_.Group(schema, AllColumns(schema))),
      moves_(batch_.Group(schema, kMovedColumns)) {
  for (const Column& column : batch_.columns(whole_rows_)) types_.push_back(column.type());
  for (uint32_t symbol = 0; symbol < kSymbols; ++symbol) symbols_.AppendText(SymbolName(symbol));
  for (uint32_t owner = 0; owner < kOwners; ++owner) owners_.AppendText(OwnerName(owner));
  for (const std::string_view side : {"sell", "buy"}) sides_.AppendText(side);
}

uint64_t OrderTable::Word(uint32_t id, size_t column) const {
  const Row& row = rows_[id];
  switch (column) {
    case 0:
      return id;
    case 1:
      return symbols_.view().words[row.symbol];
    case 2:
      return owners_.view().words[row.owner];
    case 3:
      return sides_.view().words[row.buys ? 1 : 0];
    case kPriceColumn:
      return std::bit_cast<uint64_t>(row.price());
    case kVolumeColumn:
      return row.volume;
    default:
      break;
  }
  uint64_t word = ((uint64_t{id} * types_.size()) + column) * 0x9e37'79b9'7f4a'7c15;
  if (types_[column].is_text()) return symbols_.view().words[Draw(word, kSymbols)];
  const uint32_t number = 1 + Draw(word, kMaxCents);
  return types_[column] == kDoubleType ? std::bit_cast<uint64_t>(number / 100.0) : number;
}

Buffer OrderTable::Add(size_t count) {
  const std::span columns = batch_.columns(whole_rows_);
  for (size_t i = 0; i < count; ++i) {
    const auto id = static_cast<uint32_t>(rows_.size());
    rows_.push_back(DrawRow());
    for (size_t column = 0; column < columns.size(); ++column) {
      const uint64_t word = Word(id, column);
      columns[column].Append({.words = &word, .size = 1, .type = types_[column]}, 0);
    }
    batch_.Add({.kind = OperationKind::kAdd, .group = whole_rows_});
  }
  return batch_.Finish();
}

Buffer OrderTable::Move(size_t count, std::vector<Change>* log) {
  for (size_t i = 0; i < count; ++i) {
    uint64_t word = random_();
    const uint32_t id = DrawId(word);
    DrawPriceAndVolume(word, rows_[id]);
    AddMove(id, log);
  }
  return batch_.Finish();
}

Buffer OrderTable::Raise(size_t count, size_t gap, std::vector<Change>* log) {
  raisable_from_.resize(rows_.size());
  for (const uint64_t end = raises_ + count; raises_ < end;) {
    uint64_t word = random_();
    const uint32_t id = Draw(word, static_cast<uint32_t>(rows_.size()));
    if (raises_ < raisable_from_[id]) continue;
    raisable_from_[id] = ++raises_ + gap;
    ++rows_[id].cents;
    rows_[id].volume = static_cast<uint16_t>(1 + Draw(word, kMaxVolume));
    AddMove(id, log);
  }
  return batch_.Finish();
}

OrderTable::Row OrderTable::DrawRow() {
  uint64_t word = random_();
  Row row{.symbol = static_cast<uint16_t>(Draw(word, kSymbols)),
          .owner = static_cast<uint8_t>(Draw(word, kOwners)),
          .buys = Draw(word, 2) == 0};
  DrawPriceAndVolume(word, row);
  if (skew_ == Skew::kZipf) {
    row.symbol = static_cast<uint16_t>(DrawZipf(random_, kSymbols));
    const bool of_firm = rows_.size() % kRowsForEachOfFirm == 0;
    row.owner = static_cast<uint8_t>(of_firm ? kFirm : 1 + Draw(word, kOwners - 1));
  }
  return row;
}

uint32_t OrderTable::DrawId(uint64_t& word) {
  const auto rows = static_cast<uint32_t>(rows_.size());
  if (skew_ == Skew::kZipf) return DrawZipf(random_, rows);
  if (skew_ == Skew::kHotRow && Draw(word, kChangesForEachHot) == 0) return kHotRow;
  return Draw(word, rows);
}

void OrderTable::AddMove(uint32_t id, std::vector<Change>* log) {
  const std::span columns = batch_.columns(moves_);
  const Row& row = rows_[id];
  columns[0].AppendInt(id);
  columns[1].AppendDouble(row.price());
  columns[2].AppendInt(row.volume);
  batch_.Add({.kind = OperationKind::kUpdate, .group = moves_});
  if (log != nullptr) log->push_back({id, row.cents});
}

}  // namespace livegrid::cli::bench
