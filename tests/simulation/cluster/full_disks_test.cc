// Below the disk's reserve a refusal is not journalled, so a new primary has never heard of it.
#include <gmock/gmock.h>

#include <memory>
#include <optional>

#include "tests/lvc-node/grid_fixture.h"
#include "tests/simulation/cluster/world/simulated_cluster.h"

namespace livegrid::test {
namespace {

TEST(FullDisks, ABatchAfterAFailoverDoesNotWaitForOneThatWasRefusedBeforeIt) {
  const auto shortage = std::make_shared<Latest<node::Shortage>>();
  shortage->Set({.disk = LimitExceeded("the disk is below its reserve")});
  SimulatedCluster cluster({.partitions = 1, .shortage = shortage});
  ASSERT_TRUE(IsOk(cluster.Settle()));
  ASSERT_TRUE(IsOk(cluster.Sql("create table t (id int64 primary key)").error));
  const Buffer batch =
      BatchOf(*cluster.map().catalogue.tables.back(), {{{OperationKind::kAdd, {1}}}});
  const std::unique_ptr<ClientLink> link = cluster.Connect();
  const std::unique_ptr<WriteStream> stream = link->OpenWriteStream();

  // Neither acknowledges the other, as when they are pipelined.
  for (const BatchNumber number : {BatchNumber{1}, BatchNumber{2}}) {
    std::optional<absl::StatusOr<WriteOutcome>> answer;
    stream->Send({WriterId{7}, number}, batch, [&](auto given) { answer = std::move(given); });
    ASSERT_TRUE(cluster.RunUntil([&] { return answer.has_value(); }, 2 * limits::kLease));
    EXPECT_THAT(Refusals(Unwrap(*answer)), testing::ElementsAre("0 RESOURCE_EXHAUSTED"));
    cluster.Kill(cluster.PrimaryOf(PartitionId{0}));
  }
}

}  // namespace
}  // namespace livegrid::test
