// What subscribers hold and hear when their gateway cannot vouch for it.
#include <gmock/gmock.h>

#include <string>

#include "client/cpp/live_copy.h"
#include "client/cpp/session.h"
#include "tests/simulation/cluster/world/simulated_cluster.h"
#include "tests/support/status_matchers.h"

namespace livegrid::test {
namespace {

using State = client::LiveCopy::State;

class Staleness : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_TRUE(IsOk(cluster_.Settle()));
    Run("create table t (id int64 primary key); insert into t values (1)");
  }

  void Run(std::string statements, size_t gateway = 0) {
    ASSERT_TRUE(IsOk(cluster_.Sql(std::move(statements), gateway).error));
  }
  void Await(State state) {
    ASSERT_TRUE(cluster_.RunUntil([&] { return copy_.state() == state; }, 20s))
        << Message(copy_.status());
  }

  SimulatedCluster cluster_{{.gateways = 2}};
  std::unique_ptr<ClientLink> link_ = cluster_.Connect();
  client::LiveCopy copy_;
  client::Session session_{cluster_.client_executor(), *link_};
};

TEST_F(Staleness, AWindowIsLiveAgainWithItsPresentTotal) {
  session_.Subscribe("select id from t order by id limit 1", copy_);
  Await(State::kLive);
  Run("insert into t values (2), (3)");
  cluster_.Crash(cluster_.PrimaryOf(PartitionId{0}));
  Await(State::kStale);
  Await(State::kLive);
  EXPECT_EQ(copy_.total(), 3);
}

TEST_F(Staleness, AGatewayThatIsCutOffDoesNotDenyASubscriberANewTable) {
  cluster_.Cut(Host::Gateway(0), Host::Etcd());
  cluster_.Cut(Host::Etcd(), Host::Gateway(0));
  for (const Host node : cluster_.nodes()) cluster_.Cut(node, Host::Gateway(0));
  Run("create table u (id int64 primary key); insert into u values (1)", /*gateway=*/1);
  session_.Subscribe("select id from u", copy_);
  Await(State::kStale);
  link_->MoveTo(1);
  Await(State::kLive);
  EXPECT_EQ(copy_.size(), 1);
}

}  // namespace
}  // namespace livegrid::test
