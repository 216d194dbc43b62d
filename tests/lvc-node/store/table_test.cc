#include "lvc-node/store/table.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <deque>
#include <list>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "lvc-node/store/table_reader.h"
#include "tests/simulation/dice.h"

namespace livegrid::test {
namespace {

using node::kNoSlot;
using node::RowSource;
using node::Slot;
using node::Table;

using Row = std::vector<Value>;  // `_version` first, then the key.
using Rows = std::map<std::string, Row>;

SchemaPtr MakeSchema(size_t added_columns = 0, Duration ttl = {}) {
  Schema schema{.name = "t", .key = {1}, .partition_by = {1}, .ttl = ttl};
  schema.columns.push_back({"key", kStringType, true});
  schema.columns.push_back({"price", DecimalType(38, 2)});
  schema.columns.resize(4 + added_columns, {"note", kStringType});
  return std::make_shared<const Schema>(schema);
}

std::string KeyText(int number) {
  return (number % 2 == 0 ? "" : "a key too long for a word ") + std::to_string(number);
}

Row RandomRow(const Schema& schema, int key, int64_t version, Dice& dice) {
  Row row = {version, KeyText(key), Decimal{Int128{dice.Below(1000)} << 70, 2}};
  while (row.size() < schema.columns.size()) {
    row.emplace_back(std::string(dice.Below(40), static_cast<char>('a' + dice.Below(26))));
  }
  if (dice.OneIn(3)) row[2 + dice.Below(row.size() - 2)] = Null();
  return row;
}

std::vector<Column> ColumnsOf(const Schema& schema, const std::vector<Row>& rows) {
  std::vector<Column> columns = schema.EmptyColumns();
  for (const Row& row : rows) {
    for (size_t i = 0; i < columns.size(); ++i) columns[i].AppendValue(row[i]);
  }
  return columns;
}

// Upserts or removes the row. Returns whether it was there.
bool Write(Table& table, const Row& row, bool remove) {
  const std::vector<Column> columns = ColumnsOf(table.schema(), {row});
  const RowSource source(table.schema(), ViewsOf(columns));
  const Slot slot = table.Find(source, 0);
  const auto version = static_cast<Sequence>(std::get<int64_t>(row[0]));
  if (slot == kNoSlot) {
    if (!remove) table.Add(source, 0, {version});
  } else if (remove) {
    table.Remove(slot);
  } else {
    table.Set(slot, source, 0, source.values(), version);
  }
  return slot != kNoSlot;
}

Rows RowsOf(const node::TableSnapshot& snapshot) {
  Rows rows;
  for (const auto& chunk : snapshot) {
    EXPECT_GT(chunk->front().size(), 0);
    for (uint32_t i = 0; i < chunk->front().size(); ++i) {
      Row row;
      for (const Column& column : *chunk) row.push_back(column.view().Get(i));
      EXPECT_TRUE(rows.emplace(std::get<std::string>(row[1]), row).second);
    }
  }
  return rows;
}

TEST(Table, FollowsAMapWhileItsSnapshotsStandStill) {
  for (uint32_t seed = 0; seed < 8; ++seed) {
    SCOPED_TRACE(seed);
    Dice dice(seed);
    Table table(MakeSchema(), /*chunk_rows_log2=*/seed % 4 * 2);
    Rows model;
    std::deque<std::pair<node::TableSnapshot, Rows>> snapshots;
    for (int step = 1; step <= 3000; ++step) {
      // The table fills and drains in turn, so its index grows and shrinks.
      const bool remove = dice.Below(10) < (step / 750 % 2 == 0 ? 1 : 10);
      const Row row = RandomRow(table.schema(), dice.Below(200), step, dice);
      const auto& key = std::get<std::string>(row[1]);
      ASSERT_EQ(Write(table, row, remove), model.erase(key) == 1);
      if (!remove) model[key] = row;
      ASSERT_EQ(table.size(), model.size());

      if (step % 700 == 0) {
        table.Widen(MakeSchema(step / 700));
        for (auto& [name, held] : model) held.emplace_back();
      }
      if (dice.OneIn(60)) snapshots.emplace_back(table.Snapshot(), model);
      for (; snapshots.size() > (step == 3000 ? 0 : 2); snapshots.pop_front()) {
        ASSERT_TRUE(RowsOf(snapshots.front().first) == snapshots.front().second) << step;
      }
    }
  }
}

TEST(TableReader, GivesTheRowsAsTheyWereAtAnyPaceAndAfterTheTableIsGone) {
  struct Reading {
    Reading(Table& table, Rows model, int slowness)
        : reader(table), expected(std::move(model)), slowness(slowness) {}

    // Returns whether it has ended.
    bool Step() {
      read.push_back(reader.Next());
      if (read.back() != nullptr) return false;
      read.pop_back();
      EXPECT_TRUE(RowsOf(read) == expected);
      return true;
    }

    node::TableReader reader;
    Rows expected;
    int slowness;
    node::TableSnapshot read;
  };
  for (uint32_t seed = 0; seed < 8; ++seed) {
    SCOPED_TRACE(seed);
    Dice dice(seed);
    std::optional<Table> table(std::in_place, MakeSchema(), /*chunk_rows_log2=*/seed % 4 * 2);
    Rows model;
    std::list<Reading> readings;
    for (int step = 1; step <= 2000; ++step) {
      const bool remove = dice.Below(10) < (step / 700 % 2 == 0 ? 2 : 9);
      const Row row = RandomRow(table->schema(), dice.Below(200), step, dice);
      const auto& key = std::get<std::string>(row[1]);
      Write(*table, row, remove);
      model.erase(key);
      if (!remove) model[key] = row;
      if (dice.OneIn(40) || step % 490 == 0 || step == 1995) {
        readings.emplace_back(*table, model, 1 + dice.Below(8));
      }
      if (step % 491 == 0) {
        table->Widen(MakeSchema(step / 491));
        for (auto& [name, held] : model) held.emplace_back();
      }
      readings.remove_if([&](Reading& one) { return dice.OneIn(one.slowness) && one.Step(); });
    }
    table.reset();
    while (!readings.empty()) readings.remove_if([](Reading& one) { return one.Step(); });
  }
}

TEST(TableReader, SeesNothingOfARunEvenIfItGivesUpInTheMiddleOfIt) {
  for (const std::vector<Slot>& slots : {std::vector<Slot>{5}, {0, 1, 2, 3, 4, 5, 6, 7}}) {
    Dice dice(1);
    Table table(MakeSchema(), 2);
    for (int key = 0; key < 8; ++key) Write(table, RandomRow(table.schema(), key, 1, dice), false);
    const Rows expected = RowsOf(table.Snapshot());
    node::TableReader reader(table);
    Column versions(kInt64Type);
    versions.AppendInt(2);
    Column olds(kInt64Type);
    table.Open(slots).Exchange(kVersionColumn, versions.view(),
                               std::vector<uint32_t>(slots.size(), 0), olds);
    node::TableSnapshot read;
    while (auto chunk = reader.Next()) read.push_back(std::move(chunk));
    EXPECT_TRUE(RowsOf(read) == expected);
    EXPECT_FALSE(RowsOf(table.Snapshot()) == expected);
  }
}

TEST(TableReader, MakesAWriterCopyNoChunk) {
  Dice dice(1);
  Table table(MakeSchema(), 2);
  const auto write = [&](int key) { Write(table, RandomRow(table.schema(), key, 1, dice), false); };
  for (int key = 0; key < 8; ++key) write(key);
  const node::Chunk* second = table.Snapshot()[1].get();
  const node::TableReader reader(table);
  write(7);
  EXPECT_EQ(table.Snapshot()[1].get(), second);
}

TEST(Table, LooksUpEachNamedRowOnce) {
  Dice dice(1);
  Table table(MakeSchema(), 1);
  std::vector<Row> rows;
  rows.reserve(9);
  for (int key = 0; key < 9; ++key) {
    rows.push_back(RandomRow(table.schema(), key, 1, dice));
    if (key < 8) Write(table, rows.back(), /*remove=*/false);
  }
  const auto keys = ColumnsOf(table.schema(), {rows[5], rows[8], rows[0], rows[5], rows[3]});
  EXPECT_TRUE(RowsOf(table.SnapshotOf(RowSource(table.schema(), ViewsOf(keys)))) ==
              (Rows{{KeyText(0), rows[0]}, {KeyText(3), rows[3]}, {KeyText(5), rows[5]}}));
}

TEST(Table, CopiesOnlyTheChunkThatIsWrittenAndOnlyWhileASnapshotLives) {
  Dice dice(1);
  Table table(MakeSchema(), 2);
  const auto write = [&](int key) { Write(table, RandomRow(table.schema(), key, 1, dice), false); };
  for (int key = 0; key < 8; ++key) write(key);

  node::TableSnapshot before = table.Snapshot();
  write(0);
  EXPECT_NE(table.Snapshot()[0], before[0]);
  EXPECT_EQ(table.Snapshot()[1], before[1]);

  const node::Chunk* second = before[1].get();
  before.clear();
  write(7);
  EXPECT_EQ(table.Snapshot()[1].get(), second);
}

TEST(Table, ChurnAtConstantSizeStaysAtConstantMemory) {
  constexpr int kRows = 300;
  Dice dice(1);
  Table table(MakeSchema(1, std::chrono::hours(1)), 6);
  const size_t empty = table.bytes();
  const auto write = [&](int key, bool remove) {
    Row row = RandomRow(table.schema(), key, 1, dice);
    row[3] = std::string(dice.Between(500, 1500), 'x');
    Write(table, row, remove);
  };
  for (int key = 0; key < kRows; ++key) write(key, false);
  const size_t filled = table.bytes();

  constexpr int kLast = 30 * kRows;
  for (int key = kRows; key < kLast; ++key) {
    write(key - kRows, true);
    write(key, false);
    write(key - dice.Below(kRows), false);
    // Text is compacted once half of it is garbage.
    ASSERT_LT(table.bytes(), 2 * filled) << key;
  }
  for (int key = kLast - kRows; key < kLast; ++key) write(key, true);
  EXPECT_EQ(table.bytes(), empty);
}

TEST(Table, KeepsNoWriteTimesWithoutATtl) {
  EXPECT_EQ(Table(MakeSchema(), 4).write_times(), nullptr);
}

TEST(KeyIndex, TellsApartKeysWhoseHashesCollideAtItsEnd) {
  Dice dice(1);
  node::KeyIndex index;
  std::set<Slot> model;
  const auto hash = [](Slot slot) { return ~(uint64_t{slot % 3} << 58); };
  for (int step = 0; step < 2000; ++step) {
    const auto slot = static_cast<Slot>(dice.Below(40));
    const bool held = model.erase(slot) == 1;
    ASSERT_EQ(index.Find(hash(slot), [&](Slot at) { return at == slot; }), held ? slot : kNoSlot);
    if (held) {
      index.Erase(hash(slot), slot);
    } else {
      index.Insert(hash(slot), slot);
      model.insert(slot);
    }
  }
}

TEST(WriteTimes, FindsTheLongestUnwrittenRow) {
  Dice dice(1);
  node::WriteTimes times;
  std::vector<Time> model;
  for (int step = 0; step < 20'000; ++step) {
    const Time time(Duration(step - dice.Below(200)));
    const auto slot = static_cast<Slot>(dice.Below(120));
    if (slot >= model.size()) {
      times.Append(time);
      model.push_back(time);
    } else if (dice.OneIn(3)) {
      times.SwapRemove(slot);
      model[slot] = model.back();
      model.pop_back();
    } else {
      times.Set(slot, time);
      model[slot] = time;
    }
    if (model.empty()) continue;
    ASSERT_LE(times.front_time(), std::ranges::min(model));
    if (!dice.OneIn(20)) continue;
    while (times.front_time() < times[times.front()]) times.Requeue(times.front());
    ASSERT_EQ(model[times.front()], std::ranges::min(model));
  }
}

}  // namespace
}  // namespace livegrid::test
