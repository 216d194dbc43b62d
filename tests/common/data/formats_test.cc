#include <algorithm>
#include <array>
#include <functional>
#include <numeric>
#include <random>
#include <vector>

#include "common/base/utf8.h"
#include "common/data/change_buffer.h"
#include "common/data/change_record.h"
#include "common/data/column_block.h"
#include "common/data/deltas.h"
#include "common/data/schema.h"
#include "common/data/value_text.h"
#include "common/data/write_batch.h"
#include "tests/support/status_matchers.h"

namespace livegrid::test {
namespace {

using testing::HasSubstr;
using Values = std::vector<Value>;

Column ColumnOf(const Values& values) {
  Column column(TypeOf(values.front()));
  for (const Value& value : values) column.AppendValue(value);
  return column;
}

Values ValuesOf(const ColumnView& column) {
  Values values;
  values.reserve(column.size);
  for (size_t row = 0; row < column.size; ++row) values.push_back(column.Get(row));
  return values;
}

// Three rows of each type, by column.
std::vector<Values> Sample() {
  return {{int64_t{1}, int64_t{-2}, int64_t{3}},
          {true, Null(), false},
          {1.5, -1e300, Null()},
          {Decimal{-kPowersOfTen[37], 2}, Null(), Decimal{5, 2}},
          {std::string("seven b"), std::string("longer than a word: é"), Null()},
          {Bytes{std::string("\0\xff", 2)}, Bytes{}, Bytes{std::string(8, '\x80')}},
          {Timestamp{-1}, Null(), Timestamp{1}}};
}

std::vector<Column> SampleColumns() {
  std::vector<Column> columns;
  for (const Values& values : Sample()) columns.push_back(ColumnOf(values));
  return columns;
}

void ExpectSample(std::span<const ColumnView> columns) {
  const std::vector<Values> sample = Sample();
  ASSERT_EQ(columns.size(), sample.size());
  for (size_t i = 0; i < sample.size(); ++i) EXPECT_TRUE(ValuesOf(columns[i]) == sample[i]) << i;
}

Schema SampleSchema() {
  Schema schema{.id = TableId{9}, .name = "sample", .key = {1}, .partition_by = {1}};
  for (const Column& column : SampleColumns()) {
    schema.columns.push_back({TypeName(column.type()), column.type(), schema.columns.size() == 1});
  }
  schema.version_by = 2;
  schema.ttl = std::chrono::minutes(5);
  return schema;
}

// Whatever a decoder lets through must be a value of its column.
void ExpectWellFormed(std::span<const ColumnView> columns) {
  for (const ColumnView& column : columns) {
    for (const Value& value : ValuesOf(column)) {
      if (IsNull(value)) continue;
      std::string text;
      AppendValueText(value, text);
      ASSERT_TRUE(Unwrap(ParseValue(text, column.type)) == value) << text;
    }
  }
}

// `read` decodes its bytes and visits all that they hold.
void ExpectDamageIsHarmless(const Buffer& whole,
                            const std::function<absl::Status(const Buffer&)>& read) {
  ASSERT_TRUE(IsOk(read(whole)));
  size_t refused = 0;
  for (size_t i = 0; i < whole.size(); ++i) {
    EXPECT_FALSE(read(Buffer(std::string(whole.view().substr(0, i)))).ok()) << i << " bytes";
    for (const int bits : {0x01, 0x80, 0xff}) {
      std::string damaged(whole.view());
      damaged[i] = static_cast<char>(damaged[i] ^ bits);
      refused += read(Buffer(std::move(damaged))).ok() ? 0 : 1;
    }
  }
  EXPECT_GT(refused, 0);
}

TEST(Column, FollowsAVectorThroughRandomEdits) {
  std::mt19937 random(1);
  for (const Values& pool : Sample()) {
    const Column source = ColumnOf(pool);
    Column column(source.type());
    Values expected;
    for (int step = 0; step < 1000; ++step) {
      const auto from = static_cast<uint32_t>(random() % pool.size());
      const size_t row = expected.empty() ? 0 : random() % expected.size();
      const size_t action = expected.empty() ? 0 : random() % 12;
      if (action == 0) {
        column.Append(source.view(), from);
        expected.push_back(pool[from]);
      } else if (action == 1) {
        column.AppendAll(source.view());
        expected.insert(expected.end(), pool.begin(), pool.end());
      } else if (action == 2) {
        column.AppendRows(source.view(), std::array{from, 0U});
        expected.insert(expected.end(), {pool[from], pool[0]});
      } else if (action <= 5) {
        column.Set(row, source.view(), from);
        expected[row] = pool[from];
      } else {
        column.SwapRemove(row);
        std::swap(expected[row], expected.back());
        expected.pop_back();
      }
      ASSERT_TRUE(ValuesOf(column.view()) == expected) << TypeName(source.type()) << " " << step;
    }
  }
}

TEST(Column, ChurnOfLongStringsStaysAtConstantMemory) {
  constexpr size_t kRows = 100;
  constexpr size_t kLength = 200;
  Column column = ColumnOf(Values(kRows, std::string(kLength, 'a')));
  for (size_t step = 0; step < 20'000; ++step) {
    const Column fresh = ColumnOf({std::string(kLength, static_cast<char>('a' + (step % 26)))});
    column.Set(step * 7 % kRows, fresh.view(), 0);
    column.SwapRemove(step * 3 % kRows);
    column.Append(fresh.view(), 0);
    ASSERT_LE(column.bytes(), 2 * kRows * (kLength + 8)) << step;
  }
}

TEST(Column, EqualTextIsEqualWhereverItLies) {
  const Column a =
      ColumnOf({std::string("the first long text"), std::string("the same long text")});
  const Column b = ColumnOf({std::string("the same long text"), std::string(), Null()});
  EXPECT_TRUE(SameCell(a.view(), 1, b.view(), 0));
  EXPECT_EQ(HashCell(a.view(), 1), HashCell(b.view(), 0));
  EXPECT_FALSE(SameCell(a.view(), 0, b.view(), 0));
  EXPECT_FALSE(SameCell(b.view(), 1, b.view(), 2));
}

TEST(ColumnBlock, KeepsEveryTypeAndRefusesDamage) {
  ExpectSample(ColumnBlock::CopyOf(ViewsOf(SampleColumns())).columns());
  ByteWriter out;
  ColumnBlock::Write(ViewsOf(SampleColumns()), out);
  ExpectDamageIsHarmless(out.Finish(), [](const Buffer& bytes) -> absl::Status {
    ByteReader in(bytes.view());
    LG_ASSIGN_OR_RETURN(const ColumnBlock block, ColumnBlock::Read(in, bytes));
    ExpectWellFormed(block.columns());
    return absl::OkStatus();
  });
}

TEST(ColumnBlock, NamesACellThatIsNoValue) {
  const auto error = [](DataType type, std::array<uint64_t, 2> cell) {
    ByteWriter out;
    WriteColumn({.words = cell.data(), .size = 1, .type = type}, out);
    const Buffer bytes = out.Finish();
    ByteReader in(bytes.view());
    return ErrorOf(ReadColumn(in, 1));
  };
  EXPECT_THAT(error(kBoolType, {2}), HasSubstr("BOOL"));
  EXPECT_THAT(error(kDoubleType, {0x7ff8'0000'0000'0000}), HasSubstr("NaN"));
  EXPECT_THAT(error(kDoubleType, {0x8000'0000'0000'0000}), HasSubstr("-0.0"));
  EXPECT_THAT(error(DecimalType(2, 0), {100}), HasSubstr("overflow"));
  EXPECT_THAT(error(kStringType, {0x0100'0000'0000'00ff}), HasSubstr("UTF-8"));
  EXPECT_THAT(error(kBytesType, {0x8000'0009'0000'0000}), HasSubstr("outside"));
}

TEST(WriteBatch, KeepsItsOperationsAndRefusesDamage) {
  const Schema schema = SampleSchema();
  std::vector<ColumnIndex> all(schema.columns.size() - 1);
  std::iota(all.begin(), all.end(), kFirstUserColumn);
  WriteBatchBuilder builder;
  const uint16_t rows = builder.Group(schema, all);
  const uint16_t keys = builder.Group(schema, schema.key);
  EXPECT_EQ(builder.Group(schema, all), rows);
  std::ranges::move(SampleColumns(), builder.columns(rows).begin());
  builder.columns(keys)[0].AppendInt(42);
  builder.Add({OperationKind::kAdd, 0, rows});
  builder.Add({OperationKind::kRemove, 1, keys}, Sequence{17});
  builder.Add({OperationKind::kUpdate, 0, rows});
  builder.Add({OperationKind::kUpsert, 0, rows});
  const size_t estimate = builder.bytes();
  const Buffer whole = builder.Finish();
  EXPECT_LE(whole.size(), estimate);

  const WriteBatch batch = Unwrap(WriteBatch::Decode(whole));
  ASSERT_EQ(batch.operations().size(), 4);
  EXPECT_EQ(batch.operations()[1].kind, OperationKind::kRemove);
  EXPECT_EQ(batch.operations()[1].joined, 1);
  EXPECT_EQ(batch.required_version(0), kAnyVersion);
  EXPECT_EQ(batch.required_version(1), Sequence{17});
  EXPECT_EQ(batch.required_version(3), kAnyVersion);
  EXPECT_TRUE(IsOk(batch.groups()[rows].CheckAgainst(schema)));
  ExpectSample(batch.groups()[rows].rows.columns());
  EXPECT_EQ(batch.groups()[keys].Select(schema.key)[0].Int(0), 42);

  ExpectDamageIsHarmless(whole, [&](const Buffer& bytes) -> absl::Status {
    LG_ASSIGN_OR_RETURN(const WriteBatch damaged, WriteBatch::Decode(bytes));
    for (const RowGroup& group : damaged.groups()) {
      LG_RETURN_IF_ERROR(group.CheckAgainst(schema));
      ExpectWellFormed(group.rows.columns());
    }
    return absl::OkStatus();
  });
}

TEST(ChangeRecord, KeepsBothImagesAndRefusesDamage) {
  const std::vector<Column> after = SampleColumns();
  const Values old_values = {1.5, 7.0, Null()};
  const Column old = ColumnOf(old_values);
  const std::array kinds = {ChangeKind::kAdd, ChangeKind::kUpdate, ChangeKind::kExpire};
  Changes changes{TableId{9}, kinds, ViewsOf(after), ViewsOf(after)};
  changes.before[2] = old.view();
  const Receipt receipt{WriterId{5}, BatchNumber{6}, BatchNumber{4}, {3, {{1, NotFound("gone")}}}};
  const Renewals renewals{TableId{7}, {old.view()}};
  ByteWriter out;
  ChangeRecord::Write({PartitionId{2}, Epoch{3}, Sequence{10}, Time(Duration(77))}, {&changes, 1},
                      {&receipt, 1}, out, {&renewals, 1});
  ChangeRecord::Write({.sequence = Sequence{11}}, {}, {}, out);

  std::vector<ChangeRecord> records;
  ASSERT_TRUE(IsOk(ChangeRecord::Split(out.Finish(), records)));
  ASSERT_EQ(records.size(), 2);
  EXPECT_EQ(records[1].sequence(), Sequence{11});
  const ChangeRecord& record = records[0];
  EXPECT_EQ(record.partition(), PartitionId{2});
  EXPECT_EQ(record.epoch(), Epoch{3});
  EXPECT_EQ(record.sequence(), Sequence{10});
  EXPECT_EQ(record.time(), Time(Duration(77)));
  const Receipt read = Unwrap(record.ReadReceipts()).at(0);
  EXPECT_TRUE(read.writer == receipt.writer && read.number == receipt.number &&
              read.acknowledged == receipt.acknowledged && read.outcome == receipt.outcome);
  const Renewals renewed = Unwrap(record.ReadRenewals()).at(0);
  EXPECT_TRUE(renewed.table == TableId{7} && ValuesOf(renewed.keys.at(0)) == old_values);
  EXPECT_TRUE(Unwrap(records[1].ReadRenewals()).empty());

  int visits = 0;
  const auto check = [&](const Changes& section) {
    ++visits;
    EXPECT_TRUE(std::ranges::equal(section.kinds, kinds));
    ExpectSample(section.after);
    EXPECT_TRUE(ValuesOf(section.before[2]) == old_values);
    for (size_t i = 0; i < after.size(); ++i) EXPECT_EQ(section.Touches(i), i == 2);
    return absl::OkStatus();
  };
  EXPECT_TRUE(IsOk(record.ForEachTable([](TableId id) { return id == TableId{9}; }, check)));
  EXPECT_TRUE(IsOk(record.ForEachTable([](TableId id) { return id == TableId{8}; }, check)));
  EXPECT_EQ(visits, 1);

  ExpectDamageIsHarmless(record.bytes(), [](const Buffer& bytes) -> absl::Status {
    LG_ASSIGN_OR_RETURN(const ChangeRecord damaged, ChangeRecord::Decode(bytes));
    LG_RETURN_IF_ERROR(damaged.ReadReceipts().status());
    LG_ASSIGN_OR_RETURN(const std::vector<Renewals> all, damaged.ReadRenewals());
    for (const Renewals& one : all) ExpectWellFormed(one.keys);
    return damaged.ForEachTable([](TableId /*id*/) { return true; },
                                [](const Changes& section) {
                                  ExpectWellFormed(section.after);
                                  ExpectWellFormed(section.before);
                                  return absl::OkStatus();
                                });
  });
}

TEST(ChangeBuffer, TakesRecordsFromBeforeAndAfterAColumnWasAdded) {
  Schema schema{.id = TableId{1}, .name = "t"};
  schema.columns.push_back({"id", kInt64Type, true});
  schema.columns.push_back({"added", kInt64Type});
  const Column ones = ColumnOf({int64_t{1}});
  const Column twos = ColumnOf({int64_t{2}});
  const Column text = ColumnOf({std::string("text")});
  const std::array kinds = {ChangeKind::kUpdate};
  const auto rows = [&](const ColumnViews& views) { return Changes::Of(schema.id, kinds, views); };
  const Changes narrow = rows({ones.view(), ones.view()});
  Changes wide = rows({ones.view(), ones.view(), twos.view(), text.view()});
  wide.before[2] = ones.view();

  ChangeBuffer buffer(schema);
  for (const Changes& changes : {narrow, wide, narrow}) {
    ASSERT_TRUE(IsOk(changes.CheckAgainst(schema)));
    buffer.AppendAll(changes);
  }
  const Changes all = buffer.View();
  ASSERT_EQ(all.after.size(), 3);
  EXPECT_TRUE(ValuesOf(all.after[2]) == (Values{Null(), int64_t{2}, Null()}));
  EXPECT_TRUE(ValuesOf(all.before[2]) == (Values{Null(), int64_t{1}, Null()}));
  EXPECT_TRUE(absl::IsDataLoss(rows({ones.view()}).CheckAgainst(schema)));
  EXPECT_TRUE(absl::IsDataLoss(rows({ones.view(), text.view()}).CheckAgainst(schema)));
}

TEST(Deltas, FindsSparseCellsAndRefusesDamage) {
  using enum Presence;
  const Column ids = ColumnOf({int64_t{7}, int64_t{8}, int64_t{9}});
  const Column names = ColumnOf({std::string("longer than a word"), Null()});
  const std::array everywhere = {kUnchanged, kUnchanged, kUnchanged};
  const std::array sparse = {kUnchanged, kAbsent, kChanged};
  const std::array<Deltas::Field, 2> fields = {
      {{FieldId{1}, everywhere, ids.view()}, {FieldId{4}, sparse, names.view()}}};
  const std::array subscriptions = {SubscriptionId{5}, SubscriptionId{6}, SubscriptionId{5}};
  const std::array rows = {0U, 1U, 2U};
  const std::array kinds = {EventKind::kAdd, EventKind::kDeleted, EventKind::kUpdate};
  const Buffer whole = Deltas::Encode(3, fields, {subscriptions, rows, kinds});

  const Deltas deltas = Unwrap(Deltas::Decode(whole));
  EXPECT_TRUE(std::ranges::equal(deltas.events().subscriptions, subscriptions));
  EXPECT_TRUE(std::ranges::equal(deltas.events().rows, rows));
  EXPECT_TRUE(std::ranges::equal(deltas.events().kinds, kinds));
  EXPECT_EQ(QuoteValue(deltas.Find(FieldId{1}, 2).Get()), "9");
  EXPECT_EQ(QuoteValue(deltas.Find(FieldId{4}, 0).Get()), "'longer than a word'");
  EXPECT_FALSE(deltas.Find(FieldId{4}, 0).changed);
  EXPECT_EQ(deltas.Find(FieldId{4}, 1).column, nullptr);
  EXPECT_TRUE(IsNull(deltas.Find(FieldId{4}, 2).Get()));
  EXPECT_TRUE(deltas.Find(FieldId{4}, 2).changed);
  EXPECT_EQ(deltas.Find(FieldId{2}, 0).column, nullptr);

  ExpectDamageIsHarmless(whole, [&](const Buffer& bytes) -> absl::Status {
    LG_ASSIGN_OR_RETURN(const Deltas damaged, Deltas::Decode(bytes));
    for (const uint32_t row : damaged.events().rows) {
      const Deltas::Cell cell = damaged.Find(FieldId{4}, row);
      if (cell.column == nullptr) continue;
      EXPECT_LT(cell.index, cell.column->size);
      ExpectWellFormed({cell.column, 1});
    }
    return absl::OkStatus();
  });
}

TEST(Schema, IsReadBackAndRefusesDamage) {
  ByteWriter out;
  SampleSchema().Write(out);
  const Buffer whole = out.Finish();
  ByteReader in(whole.view());
  EXPECT_TRUE(Unwrap(Schema::Read(in)) == SampleSchema());
  ExpectDamageIsHarmless(whole, [](const Buffer& bytes) -> absl::Status {
    ByteReader damaged(bytes.view());
    LG_ASSIGN_OR_RETURN(const Schema schema, Schema::Read(damaged));
    EXPECT_TRUE(IsUtf8(schema.name));
    return absl::OkStatus();
  });
}

// Stored rows depend on these. They come from libxxhash 0.8.1, called from Python on bytes packed
// there: eight little-endian bytes; a 32-bit length and the text; 128 bits and the least scale.
TEST(PartitionHash, NeverChanges) {
  struct Golden {
    Values key;
    std::array<int, 3> partitions;
  };
  constexpr std::array<size_t, 3> kCounts = {16, 1000, 1024};
  const std::vector<Golden> cases = {
      {{int64_t{7}}, {15, 455, 687}},
      {{int64_t{-1}}, {3, 627, 19}},
      {{true}, {14, 78, 302}},
      {{1.5}, {8, 384, 88}},
      {{Timestamp{1'700'000'000'000'000'000}}, {8, 944, 984}},
      {{std::string("ALV")}, {4, 316, 1012}},
      {{std::string()}, {13, 669, 317}},
      {{std::string("a rather long key")}, {14, 494, 526}},
      {{Bytes{"\xff\x01"}}, {10, 938, 826}},
      {{Decimal{125, 1}}, {14, 78, 334}},
      {{Decimal{125'000, 4}}, {14, 78, 334}},
      {{Decimal{-10'000, 2}}, {9, 305, 873}},
      {{std::string("ALV"), int64_t{7}}, {14, 22, 510}},
  };
  for (const auto& [key, partitions] : cases) {
    std::vector<Column> columns;
    columns.reserve(key.size());
    for (const Value& value : key) columns.push_back(ColumnOf({value}));
    for (size_t i = 0; i < kCounts.size(); ++i) {
      PartitionId partition{};
      PartitionRows(ViewsOf(columns), kCounts[i], {&partition, 1});
      EXPECT_EQ(Raw(partition), partitions[i]) << QuoteValue(key[0]) << " of " << kCounts[i];
    }
  }
}

}  // namespace
}  // namespace livegrid::test
