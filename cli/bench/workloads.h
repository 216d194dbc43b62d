// The queries of each benchmark, and their right answers, worked out without the query engine.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cli/bench/order_copy.h"
#include "cli/bench/order_table.h"
#include "cli/bench/row_index.h"
#include "client/cpp/live_copy.h"

namespace livegrid::cli::bench {

// A row must meet every condition that is given, or else be `or_id`.
struct Query {
  enum class Shape : uint8_t { kRows, kTopByVolume, kVolumeBySymbol };

  static constexpr size_t kTopRows = 20;

  // Inclusive, in cents.
  struct Range {
    int64_t low = 0;
    int64_t high = 0;

    bool Contains(int64_t cents) const { return low <= cents && cents <= high; }
  };
  // `price * a + volume * b` is within a range. Both factors are positive.
  struct Blend {
    int64_t a = 0;
    int64_t b = 0;
    Range range;

    int64_t Of(int64_t cents, int64_t volume) const { return (cents * a) + (100 * volume * b); }
  };

  Shape shape = Shape::kRows;
  std::vector<uint32_t> symbols;  // All different; any symbol, if empty.
  std::optional<uint32_t> owner;
  uint32_t volume_above = 0;
  std::vector<uint32_t> ids;  // Likewise, but never beside `symbols`.
  std::optional<Range> price;
  std::optional<Blend> blend;
  std::optional<uint32_t> or_id;

  std::string Text(std::string_view table = "orders") const;
};

// Each wants two symbols, an owner and a least volume.
std::vector<Query> OrderQueries(size_t count);
// The same for Skew::kZipf: the symbols are as skewed as the table's, and the owner is the firm.
std::vector<Query> ZipfQueries(size_t count);
// OrderQueries, each of which also wants the hot row.
std::vector<Query> HotQueries(size_t count);
// Each wants a narrow range of prices and a least volume.
std::vector<Query> RangeQueries(size_t count);
// Each wants a tenth to a half of all prices, and a narrow range of a blend of its own.
std::vector<Query> WideRangeQueries(size_t count);
// Each wants a narrow range of a blend of its own.
std::vector<Query> UnanchoredQueries(size_t count);
// Each names a thousand of the table's `rows`, or half of them if that is fewer.
std::vector<Query> ListQueries(size_t count, size_t rows);
// All want the same hundred symbols.
std::vector<Query> FanoutQueries(size_t count);
// `windows` top-20s of four symbols each, and a tenth as many sums by symbol of one owner each.
std::vector<Query> LeaderboardQueries(size_t windows);

// An answer takes time in proportion to its size, not the table's. For one thread.
class Answers {
 public:
  // The table must not change while this lives.
  explicit Answers(const OrderTable& table) : table_(table), rows_(table.rows()) {}

  // The rows that meet the query's conditions, in no order.
  std::vector<uint32_t> Matching(const Query& query) const;

  // kDataLoss unless the copy holds exactly the query's result.
  absl::Status Check(const Query& query, const client::LiveCopy& copy) const;
  absl::Status Check(const Query& query, const OrderCopy& copy) const;

 private:
  using Visit = absl::FunctionRef<void(std::span<const RowIndex::Entry>)>;

  void VisitBySymbol(const Query& query, Visit visit) const;
  void VisitByPrice(const Query& query, Visit visit) const;
  std::vector<uint32_t> Result(const Query& query) const;
  absl::Status CheckSums(const Query& query, const client::LiveCopy& copy) const;
  absl::Status Verdict(const Query& query, size_t held, size_t right, size_t expected) const;

  const OrderTable& table_;
  std::span<const OrderTable::Row> rows_;
  // Each is built when a query first needs it.
  mutable std::optional<RowIndex> by_symbol_and_owner_;
  mutable std::optional<RowIndex> by_price_and_volume_;
};

}  // namespace livegrid::cli::bench
