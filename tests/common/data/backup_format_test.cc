#include "common/data/backup_format.h"

#include <absl/strings/str_join.h>
#include <gmock/gmock.h>

#include "tests/support/status_matchers.h"

namespace livegrid::test {
namespace {

// The pieces of a backup with one table, and a piece for each of the keys 0, 1 and 2.
std::vector<std::string> Pieces() {
  Schema table{.id = TableId{7}, .name = "t", .key = {1}, .partition_by = {1}};
  table.columns.push_back({"id", kInt64Type, true});
  table.columns.push_back({"note", kStringType});
  BackupWriter writer;
  std::vector<std::string> pieces;
  pieces.emplace_back(writer.Begin(Time(std::chrono::seconds(5)), 1).view());
  pieces.emplace_back(writer.AddTable(table).view());
  for (int64_t id = 0; id < 3; ++id) {
    std::vector<Column> columns = {Column(kInt64Type), Column(kStringType)};
    columns[0].AppendInt(id);
    columns[1].AppendText("longer than a word");
    pieces.emplace_back(writer.AddRows(table.id, ViewsOf(columns)).view());
  }
  pieces.emplace_back(writer.End().view());
  return pieces;
}

absl::StatusOr<std::vector<int64_t>> KeysIn(std::string_view bytes, size_t at_once = 4096) {
  BackupReader reader;
  std::vector<int64_t> keys;
  for (size_t fed = 0;;) {
    LG_ASSIGN_OR_RETURN(const std::optional<BackupReader::Rows> rows, reader.Next());
    if (rows) {
      keys.push_back(rows->columns[0].Int(0));
    } else if (fed < bytes.size()) {
      reader.Feed(bytes.substr(std::exchange(fed, fed + at_once), at_once));
    } else {
      LG_RETURN_IF_ERROR(reader.CheckComplete());
      return keys;
    }
  }
}

TEST(BackupFormat, ReadsTheSameHoweverItIsCutUp) {
  for (const size_t at_once : {1, 7, 4096}) {
    EXPECT_THAT(Unwrap(KeysIn(absl::StrJoin(Pieces(), ""), at_once)),
                testing::ElementsAre(0, 1, 2));
  }
}

TEST(BackupFormat, EveryFlippedBitAndEveryOtherLengthIsRefused) {
  const std::string whole = absl::StrJoin(Pieces(), "");
  for (size_t bit = 0; bit < 8 * whole.size(); ++bit) {
    std::string damaged = whole;
    damaged[bit / 8] = static_cast<char>(damaged[bit / 8] ^ (1 << (bit % 8)));
    EXPECT_FALSE(KeysIn(damaged).ok()) << bit;
  }
  for (size_t size = 0; size < whole.size(); ++size) {
    EXPECT_FALSE(KeysIn(whole.substr(0, size)).ok()) << size;
  }
  EXPECT_FALSE(KeysIn(whole + '\0').ok());
}

TEST(BackupFormat, APieceCannotBeLostRepeatedOrMoved) {
  const std::vector<std::string> pieces = Pieces();
  for (const std::vector<int>& order :
       {std::vector{0, 1, 2, 4, 5}, {0, 1, 2, 3, 3, 4, 5}, {0, 1, 3, 2, 4, 5}}) {
    std::string bytes;
    for (const int piece : order) bytes += pieces[piece];
    EXPECT_TRUE(absl::IsDataLoss(KeysIn(bytes).status()));
  }
}

}  // namespace
}  // namespace livegrid::test
