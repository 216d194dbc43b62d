// The rules that replication rests on, each by itself. tests/simulation/cluster runs them together.
#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "common/base/limits.h"
#include "lvc-node/partition/epoch_history.h"
#include "lvc-node/replica/leadership.h"
#include "lvc-node/writes/throttle.h"

namespace livegrid::node {
namespace {

using std::chrono::milliseconds;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

// One digit for each record: its epoch.
EpochHistory LogOf(std::string_view epochs) {
  EpochHistory history;
  for (size_t i = 0; i < epochs.size(); ++i) {
    history.Note(static_cast<Epoch>(epochs[i] - '0'), Sequence{i + 1});
  }
  return history;
}

uint64_t Shared(std::string_view a, std::string_view b) {
  return Raw(LogOf(a).SharedWith(Sequence{a.size()}, LogOf(b).starts(), Sequence{b.size()}));
}

// The logs of figure 7 of the Raft paper.
TEST(EpochHistoryTest, FindsWhereTwoLogsPart) {
  const std::string leader = "1114455666";
  for (const auto& [log, shared] : {std::pair("111445566", 9),
                                    {"1114", 4},
                                    {"11144556666", 10},
                                    {"111445566677", 10},
                                    {"1114444", 5},
                                    {"11122233333", 3},
                                    {"", 0}}) {
    EXPECT_EQ(Shared(log, leader), shared) << log;
    EXPECT_EQ(Shared(leader, log), shared) << log;
  }
}

TEST(EpochHistoryTest, VouchesForNothingBeyondTheEpochsThatItKeeps) {
  EpochHistory history;
  for (uint32_t i = 1; i <= limits::kEpochsKept + 1; ++i) history.Note(Epoch{i}, Sequence{i});
  const Sequence head{limits::kEpochsKept + 1};
  EXPECT_EQ(history.SharedWith(head, LogOf("1").starts(), Sequence{1}), Sequence{0});
  EXPECT_EQ(history.SharedWith(head, LogOf("12").starts(), Sequence{2}), Sequence{2});
}

constexpr NodeId kSelf{1};
constexpr NodeId kMember{2};
constexpr NodeId kHopeful{3};

class LeadershipTest : public testing::Test {
 protected:
  LeadershipTest() {
    lead_.SetMap(map_);
    member().state = Follower::State::kLive;
  }

  Follower& member() { return *lead_.Find(kMember); }
  Follower& hopeful() { return *lead_.Find(kHopeful); }
  uint64_t Watermark() const { return Raw(lead_.Watermark(Sequence{10})); }
  void NextMap(NodeIds in_sync) {
    map_.version = Next(map_.version);
    map_.partitions[0].in_sync = std::move(in_sync);
    lead_.SetMap(map_);
  }
  void Beat(Duration duration) {
    for (; duration >= Duration::zero(); duration -= limits::kHeartbeatInterval) lead_.Beat();
  }
  void Hold(uint64_t head) {
    lead_.Hold(Sequence{head}, [this, head](const absl::Status&) { released_.push_back(head); });
  }

  ClusterMap map_{.replicas = 3,
                  .nodes = {{kSelf, "a"}, {kMember, "b"}, {kHopeful, "c"}},
                  .partitions = {{kSelf, Epoch{1}, {kSelf, kMember}, {kSelf, kMember, kHopeful}}}};
  Leadership lead_{{PartitionId{0}, Epoch{1}}, kSelf};
  std::vector<uint64_t> released_;
};

TEST_F(LeadershipTest, AReadWaitsForARoundThatBeganAfterIt) {
  member().confirmed = lead_.round();
  Hold(0);
  const Round asked = lead_.round();
  Hold(0);
  lead_.Release(Sequence{});
  EXPECT_THAT(released_, IsEmpty());
  member().confirmed = asked;
  lead_.Release(Sequence{});
  EXPECT_THAT(released_, ElementsAre(0));
}

TEST_F(LeadershipTest, CommitsWaitForAProposedFollowerUntilTheMapHasMovedOn) {
  member().durable = Sequence{8};
  hopeful().durable = Sequence{5};
  EXPECT_EQ(Watermark(), 8);
  hopeful().proposed = true;
  lead_.SetMap(map_);  // Only the members have changed.
  Beat(limits::kFollowerSilence);
  EXPECT_EQ(Watermark(), 5);
  NextMap({kSelf, kMember});
  EXPECT_EQ(Watermark(), 8);
}

TEST_F(LeadershipTest, ASilentMemberIsWaitedForUntilTheMapDropsIt) {
  member().durable = Sequence{8};
  Beat(limits::kCommitStall);
  EXPECT_EQ(Watermark(), 8);
  EXPECT_THAT(std::string(lead_.WhyStalled(map_).message()), HasSubstr("node \"b\""));
  NextMap({kSelf});
  EXPECT_EQ(Watermark(), 10);
  EXPECT_FALSE(lead_.stalled());
}

TEST_F(LeadershipTest, AFollowerThatIsAheadButNoLongerInSyncIsAlignedAgain) {
  member().state = Follower::State::kAhead;
  lead_.Beat();
  EXPECT_EQ(member().state, Follower::State::kAhead);
  NextMap({kSelf});
  EXPECT_EQ(member().state, Follower::State::kUnaligned);
}

TEST_F(LeadershipTest, NothingIsCommittedBelowTheMinimum) {
  map_.min_in_sync = 2;
  member().durable = Sequence{10};
  NextMap({kSelf});
  EXPECT_EQ(Watermark(), 0);
  EXPECT_TRUE(lead_.stalled());
}

// Offers 10 MB a second for a second, in which a gateway reports `fullness` throughout.
double AdmittedInASecond(Throttle& throttle, Time& now, double fullness) {
  constexpr size_t kBytes = 10'000;
  double admitted = 0;
  for (int i = 0; i < 1000; ++i, now += milliseconds(1)) {
    if (fullness > 0) throttle.Report(fullness, now);
    if (throttle.IsClosed(now)) continue;
    throttle.Admit(kBytes, now);
    admitted += kBytes;
  }
  return admitted;
}

TEST(ThrottleTest, FallsToItsFloorAndRecoversWhenReportsCease) {
  Throttle throttle;
  Time now = Time() + std::chrono::hours(1);
  EXPECT_EQ(AdmittedInASecond(throttle, now, 0), 10e6);
  AdmittedInASecond(throttle, now, 1);
  EXPECT_NEAR(AdmittedInASecond(throttle, now, 1), Throttle::kFloorBytesPerSecond, 20'000);
  EXPECT_LT(AdmittedInASecond(throttle, now, 0), 1e6);
  for (int i = 0; i < 3; ++i) AdmittedInASecond(throttle, now, 0);
  EXPECT_EQ(AdmittedInASecond(throttle, now, 0), 10e6);
}

}  // namespace
}  // namespace livegrid::node
