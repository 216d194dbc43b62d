#include <algorithm>
#include <map>

#include "cli/bench/workloads.h"

namespace livegrid::cli::bench {
namespace {

using Row = OrderTable::Row;

// The index by price and volume is a grid of cells of this size.
constexpr int64_t kCellCents = 1024;
constexpr int64_t kCellVolumes = 16;

size_t Cell(int64_t cents, int64_t volume) {
  constexpr int64_t kMaxVolume = OrderTable::kMaxVolume;
  return static_cast<size_t>((cents / kCellCents * (1 + (kMaxVolume / kCellVolumes))) +
                             (std::clamp<int64_t>(volume, 0, kMaxVolume) / kCellVolumes));
}

size_t Pair(uint32_t symbol, uint32_t owner) { return (symbol * OrderTable::kOwners) + owner; }

// All but the lists, which are where the rows come from.
bool MeetsOtherConditions(const Query& query, const Row& row) {
  return row.volume > query.volume_above && query.owner.value_or(row.owner) == row.owner &&
         (!query.price || query.price->Contains(row.cents)) &&
         (!query.blend || query.blend->range.Contains(query.blend->Of(row.cents, row.volume)));
}

}  // namespace

void Answers::VisitBySymbol(const Query& query, Visit visit) const {
  if (!by_symbol_and_owner_) {
    by_symbol_and_owner_.emplace(rows_, [](const Row& row) { return Pair(row.symbol, row.owner); });
  }
  const auto visit_symbol = [&](uint32_t symbol) {
    visit(
        by_symbol_and_owner_->Buckets(Pair(symbol, query.owner.value_or(0)),
                                      Pair(symbol, query.owner.value_or(OrderTable::kOwners - 1))));
  };
  std::ranges::for_each(query.symbols, visit_symbol);
  if (!query.symbols.empty()) return;
  for (uint32_t symbol = 0; symbol < OrderTable::kSymbols; ++symbol) visit_symbol(symbol);
}

void Answers::VisitByPrice(const Query& query, Visit visit) const {
  if (!by_price_and_volume_) {
    by_price_and_volume_.emplace(rows_, [](const Row& row) { return Cell(row.cents, row.volume); });
  }
  const auto [low, high] = query.price.value_or(Query::Range{0, OrderTable::kMaxCents});
  for (int64_t cents = low - (low % kCellCents); cents <= high; cents += kCellCents) {
    int64_t least = 0;
    int64_t most = OrderTable::kMaxVolume;
    if (const auto& blend = query.blend) {
      least = (blend->range.low - blend->Of(cents + kCellCents, 0)) / blend->Of(0, 1);
      most = (blend->range.high - blend->Of(cents, 0)) / blend->Of(0, 1);
    }
    visit(by_price_and_volume_->Buckets(Cell(cents, least), Cell(cents, most)));
  }
}

std::vector<uint32_t> Answers::Matching(const Query& query) const {
  std::vector<uint32_t> ids;
  const auto consider = [&](uint32_t id, const Row& row) {
    if (MeetsOtherConditions(query, row) && id != query.or_id) ids.push_back(id);
  };
  const auto consider_all = [&](std::span<const RowIndex::Entry> entries) {
    for (const RowIndex::Entry& entry : entries) consider(entry.id, entry.row);
  };
  if (!query.ids.empty()) {
    for (const uint32_t id : query.ids) consider(id, rows_[id]);
  } else if (!query.symbols.empty() || query.owner) {
    VisitBySymbol(query, consider_all);
  } else if (query.price || query.blend) {
    VisitByPrice(query, consider_all);
  } else {
    for (uint32_t id = 0; id < rows_.size(); ++id) consider(id, rows_[id]);
  }
  if (query.or_id) ids.push_back(*query.or_id);
  return ids;
}

std::vector<uint32_t> Answers::Result(const Query& query) const {
  std::vector<uint32_t> ids = Matching(query);
  if (query.shape == Query::Shape::kTopByVolume && ids.size() > Query::kTopRows) {
    std::ranges::nth_element(ids, ids.begin() + Query::kTopRows, {},
                             [&](uint32_t id) { return std::pair(-rows_[id].volume, id); });
    ids.resize(Query::kTopRows);
  }
  return ids;
}

absl::Status Answers::Check(const Query& query, const OrderCopy& copy) const {
  LG_RETURN_IF_ERROR(copy.status());
  const std::vector<uint32_t> ids = Result(query);
  const auto right =
      std::ranges::count_if(ids, [&](uint32_t id) { return copy.Holds(table_, id); });
  return Verdict(query, copy.size(), static_cast<size_t>(right), ids.size());
}

absl::Status Answers::Check(const Query& query, const client::LiveCopy& copy) const {
  LG_RETURN_IF_ERROR(copy.status());
  if (query.shape == Query::Shape::kVolumeBySymbol) return CheckSums(query, copy);
  std::vector<uint32_t> ids = Result(query);
  std::ranges::sort(ids);
  const auto is_right = [&](size_t row) {
    const int64_t id = copy.key(0).Int(row);
    if (copy.layout().columns.size() != table_.columns()) return false;
    if (!std::ranges::binary_search(ids, id)) return false;
    for (size_t i = 0; i < table_.columns(); ++i) {
      const auto word = static_cast<uint64_t>(copy.column(i).Int(row));
      if (word != table_.Word(static_cast<uint32_t>(id), i)) return false;
    }
    return true;
  };
  size_t right = 0;
  for (size_t row = 0; row < copy.size(); ++row) right += is_right(row) ? 1 : 0;
  return Verdict(query, copy.size(), right, ids.size());
}

absl::Status Answers::CheckSums(const Query& query, const client::LiveCopy& copy) const {
  std::map<uint32_t, Int128> sums;
  for (const uint32_t id : Matching(query)) sums[rows_[id].symbol] += rows_[id].volume;
  size_t right = 0;
  for (const auto& [symbol, sum] : sums) {
    const std::vector<Value> row = {OrderTable::SymbolName(symbol), Decimal{.unscaled = sum}};
    const std::optional<size_t> found = copy.Find(std::span(row).first(1));
    right += found && copy.Row(*found) == row ? 1 : 0;
  }
  return Verdict(query, copy.size(), right, sums.size());
}

absl::Status Answers::Verdict(const Query& query, size_t held, size_t right,
                              size_t expected) const {
  if (right == expected && right == held) return absl::OkStatus();
  return DataLoss("a copy is wrong: it has {} rows, and {} of the {} that it should, for: {}", held,
                  right, expected, Excerpt(query.Text(table_.name())));
}

}  // namespace livegrid::cli::bench
