#pragma once

#include <benchmark/benchmark.h>

#include <cstdint>
#include <random>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "common/base/status.h"
#include "common/data/catalogue.h"
#include "common/data/change_record.h"

namespace livegrid::micro {

template <typename T>
T Must(absl::StatusOr<T> result) {
  if (!result.ok()) Panic(result.status().ToString());
  return *std::move(result);
}

// The table `orders` of `livegrid bench`, and fresh random changes to it.
class Market {
 public:
  static constexpr uint32_t kRows = 100'000;
  static constexpr uint32_t kSymbols = 1000;
  static constexpr uint32_t kOwners = 100;
  static constexpr uint32_t kMaxCents = 100'000;
  static constexpr uint32_t kMaxVolume = 10'000;
  static constexpr uint32_t kBatch = 1024;
  static constexpr ColumnIndex kId = 1;
  static constexpr ColumnIndex kPrice = 5;
  static constexpr ColumnIndex kVolume = 6;

  struct Order {
    uint32_t id = 0;
    uint32_t symbol = 0;
    uint32_t owner = 0;
    double price = 0;
    int64_t volume = 0;
  };
  struct Move {
    Order before;
    Order after;
  };

  // If `skewed`, symbols follow Zipf's law.
  explicit Market(bool skewed = false);

  const Catalogue& catalogue() const { return catalogue_; }
  const Schema& schema() const { return *catalogue_.tables.back(); }
  std::span<const Order> orders() const { return orders_; }
  // Appends the order to the six columns that a user writes.
  static void Append(const Order& order, std::span<Column> columns);

  uint32_t Below(uint32_t bound) { return random_() % bound; }
  uint32_t DrawSymbol() { return symbols_(random_); }

  // Sets the price and volume of kBatch random rows. Both are valid until the next call.
  const Changes& Draw();
  std::span<const Move> moves() const { return moves_; }

 private:
  void Reprice(Order& order);

  Catalogue catalogue_;
  std::mt19937_64 random_{1};
  std::discrete_distribution<uint32_t> symbols_;
  std::vector<Order> orders_;
  std::vector<Move> moves_;
  std::vector<ChangeKind> kinds_;
  std::vector<Column> before_;
  std::vector<Column> after_;
  Changes changes_;
};

// Runs `prepare` outside the measured time.
template <typename Prepare>
decltype(auto) Untimed(benchmark::State& state, Prepare prepare) {
  state.PauseTiming();
  decltype(auto) result = prepare();
  state.ResumeTiming();
  return result;
}

// Reports the time that a change takes, an iteration being one batch.
void ReportChanges(benchmark::State& state);

}  // namespace livegrid::micro
