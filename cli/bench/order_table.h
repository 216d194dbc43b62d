#pragma once

#include <cstdint>
#include <random>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/data/schema.h"
#include "common/data/write_batch.h"

namespace livegrid::cli::bench {

// The benchmarks' table as the generator knows it. It makes the writes, and afterwards says what
// the grid must hold.
class OrderTable {
 public:
  static constexpr std::string_view kCreate =
      "create table orders (id int64 primary key, symbol string, owner string, side string, "
      "price double, volume int64)";
  static constexpr size_t kColumns = 6;  // At least.
  static constexpr size_t kPriceColumn = 4;
  static constexpr size_t kVolumeColumn = 5;
  static constexpr uint32_t kSymbols = 1000;
  static constexpr uint32_t kOwners = 100;
  static constexpr uint32_t kMaxVolume = 10'000;
  static constexpr uint32_t kMaxCents = 1'000'000;
  static constexpr uint32_t kFirm = 0;
  static constexpr uint32_t kHotRow = 0;

  enum class Skew : uint8_t {
    kNone,
    // The rows' symbols, and the rows that change, follow Zipf's law from number 0 on. Every
    // twentieth row, from the first, belongs to kFirm.
    kZipf,
    kHotRow,  // It takes one change in a hundred.
  };

  // Its place in rows() is its id.
  struct Row {
    uint32_t cents = 0;
    uint16_t volume = 0;
    uint16_t symbol = 0;
    uint8_t owner = 0;
    bool buys = false;

    double price() const { return cents / 100.0; }
  };
  struct Change {
    uint32_t id = 0;
    uint32_t cents = 0;
  };

  // kCreate with another name, or more columns. Those are INT64, DOUBLE and STRING in turn, and
  // never change.
  static std::string Create(std::string_view name, size_t columns);
  static std::string SymbolName(uint32_t symbol);
  static std::string OwnerName(uint32_t owner);
  // The first kColumns of what `select *` gives.
  static std::vector<Value> Values(uint32_t id, const Row& row);

  explicit OrderTable(const Schema& schema);

  const std::string& name() const { return name_; }
  size_t columns() const { return types_.size(); }
  std::span<const Row> rows() const { return rows_; }
  // A cell of `select *`, as a Column holds it. No text is too long for its word.
  uint64_t Word(uint32_t id, size_t column) const;

  // For the rows and changes to come.
  void set_skew(Skew skew) { skew_ = skew; }

  // A batch of `count` new rows.
  Buffer Add(size_t count);
  // A batch of `count` transactions, each setting the price and volume of a random row. They are
  // appended to `log`, if there is one.
  Buffer Move(size_t count, std::vector<Change>* log);
  // The same, but each price rises by a cent, and no row changes twice within `gap` changes, which
  // is at most half the rows.
  Buffer Raise(size_t count, size_t gap, std::vector<Change>* log);

 private:
  Row DrawRow();
  uint32_t DrawId(uint64_t& word);
  void AddMove(uint32_t id, std::vector<Change>* log);

  std::string name_;
  std::vector<DataType> types_;
  Column symbols_{kStringType};
  Column owners_{kStringType};
  Column sides_{kStringType};  // Sell, then buy.
  Skew skew_ = Skew::kNone;
  std::vector<Row> rows_;
  std::vector<uint64_t> raisable_from_;  // By id: a value of `raises_`.
  uint64_t raises_ = 0;
  std::mt19937_64 random_{1};
  WriteBatchBuilder batch_;
  uint16_t whole_rows_;
  uint16_t moves_;
};

}  // namespace livegrid::cli::bench
