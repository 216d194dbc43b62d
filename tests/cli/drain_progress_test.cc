#include "cli/admin/drain_progress.h"

#include "tests/support/status_matchers.h"

namespace livegrid::test {
namespace {

using std::chrono::seconds;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr NodeId kNode{7};

class DrainProgressTest : public testing::Test {
 protected:
  static GridStatus Holding(size_t partitions) {
    return {.nodes = {{.id = kNode, .name = "a", .draining = true}},
            .partitions = std::vector<GridStatus::Partition>(partitions, {.in_sync = {kNode}}),
            .reasons = {"node \"b\" is down"},
            .map_version = MapVersion{5}};
  }
  absl::StatusOr<bool> At(int second, const absl::StatusOr<GridStatus>& status) {
    return progress_.Observe(status, Time(seconds(second)));
  }

  std::vector<std::string> said_;
  cli::DrainProgress progress_{{.node = kNode, .map_version = MapVersion{5}},
                               Time(),
                               [this](std::string_view line) { said_.emplace_back(line); }};
};

TEST_F(DrainProgressTest, SaysEachStepAndEachCauseOfADelayOnce) {
  for (const int second : {0, 14, 15, 40}) EXPECT_FALSE(Unwrap(At(second, Holding(2))));
  GridStatus only_a_target = Holding(1);
  std::swap(only_a_target.partitions[0].in_sync, only_a_target.partitions[0].target);
  EXPECT_FALSE(Unwrap(At(41, only_a_target)));
  EXPECT_TRUE(Unwrap(At(42, Holding(0))));
  EXPECT_THAT(said_, ElementsAre("2 partitions left on node \"a\"",
                                 "no partition has left node \"a\" for 15 s; still waiting\n"
                                 "  node \"b\" is down",
                                 "1 partition left on node \"a\""));
}

TEST_F(DrainProgressTest, FailsOnAnUndrainButNotOnAGatewayThatIsBehind) {
  GridStatus status = Holding(1);
  status.nodes[0].draining = false;
  status.map_version = MapVersion{4};
  EXPECT_FALSE(Unwrap(At(0, status)));
  status.map_version = MapVersion{6};
  EXPECT_EQ(ErrorOf(At(1, status)), "node \"a\" has been undrained");
}

TEST_F(DrainProgressTest, RidesOutEachOutageForAMinute) {
  EXPECT_TRUE(IsOk(At(0, Unavailable("refused"))));
  EXPECT_TRUE(IsOk(At(59, Holding(1))));
  EXPECT_TRUE(IsOk(At(60, Unavailable("refused"))));
  EXPECT_TRUE(IsOk(At(119, Unavailable("refused"))));
  EXPECT_THAT(ErrorOf(At(120, Unavailable("refused"))), HasSubstr("The drain goes on"));
}

}  // namespace
}  // namespace livegrid::test
