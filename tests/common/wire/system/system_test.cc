// The adapters over the operating system: threads, the clock, cores and addresses.
#include <pthread.h>
#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <fstream>
#include <future>
#include <map>
#include <optional>
#include <thread>
#include <vector>

#include "common/wire/direct/direct_bus.h"
#include "common/wire/direct/embedded_coordinator.h"
#include "common/wire/system/address.h"
#include "common/wire/system/clock.h"
#include "common/wire/system/cores.h"
#include "common/wire/system/thread_loop.h"
#include "tests/support/status_matchers.h"
#include "tests/support/temporary_directory.h"

namespace livegrid::test {
namespace {

using std::chrono::hours;
using std::chrono::milliseconds;
using testing::ElementsAre;
using testing::HasSubstr;

void RunOn(Executor& executor, Task task) {
  std::promise<void> done;
  std::future<void> finished = done.get_future();
  executor.Post([&task, done = std::move(done)]() mutable {
    task();
    done.set_value();
  });
  finished.get();
}

TEST(TaskQueueTest, AsksForOneWakeUpAndOnlyOfASleepingLoop) {
  TaskQueue queue;
  EXPECT_FALSE(queue.Push([] {}));
  EXPECT_EQ(queue.PrepareToSleep(), std::nullopt);
  queue.RunReady(Time());
  EXPECT_EQ(queue.PrepareToSleep(), Time::max());
  EXPECT_TRUE(queue.PushAt(Time(hours(2)), [] {}));
  EXPECT_EQ(queue.PrepareToSleep(), Time(hours(2)));
  EXPECT_FALSE(queue.PushAt(Time(hours(3)), [] {}));
  EXPECT_TRUE(queue.Push([] {}));
  EXPECT_FALSE(queue.Push([] {}));
}

TEST(TaskQueueTest, RunsBackgroundTasksOneAtATimeAndOnlyWhenAsked) {
  TaskQueue queue;
  std::vector<int> ran;
  EXPECT_EQ(queue.PrepareToSleep(), Time::max());
  EXPECT_TRUE(queue.PushInBackground([&] { ran.push_back(1); }));
  EXPECT_FALSE(queue.PushInBackground([&] { ran.push_back(2); }));
  EXPECT_FALSE(queue.Push([&] { ran.push_back(3); }));
  queue.RunReady(Time());
  EXPECT_TRUE(queue.RunOneInBackground());
  EXPECT_THAT(ran, ElementsAre(3, 1));
  EXPECT_TRUE(queue.RunOneInBackground());
  EXPECT_FALSE(queue.RunOneInBackground());
  EXPECT_THAT(ran, ElementsAre(3, 1, 2));
}

TEST(TaskQueueTest, RunsDueTimersByTimeAndThenAsPosted) {
  TaskQueue queue;
  std::vector<int> ran;
  int id = 0;
  for (const int hour : {2, 1, 3, 2, 1, 2}) {
    EXPECT_FALSE(queue.PushAt(Time(hours(hour)), [&ran, id = id++] { ran.push_back(id); }));
  }
  queue.RunReady(Time(hours(2)));
  EXPECT_THAT(ran, ElementsAre(1, 4, 0, 3, 5));
}

TEST(ThreadLoopTest, RunsEachPostersTasksInOrderOnItsNamedThread) {
  ThreadLoop loop("a-name-of-over-15-bytes");
  std::array<int, 3> next{};
  std::vector<std::jthread> posters;
  posters.reserve(next.size());
  for (int& expected : next) {
    posters.emplace_back([&] {
      for (int i = 0; i < 5000; ++i) loop.Post([&expected, i] { EXPECT_EQ(expected++, i); });
    });
  }
  posters.clear();
  std::array<char, 16> name{};
  RunOn(loop, [&] { pthread_getname_np(pthread_self(), name.data(), name.size()); });
  EXPECT_THAT(next, testing::Each(5000));
  EXPECT_STREQ(name.data(), "a-name-of-over-");
}

TEST(ThreadLoopTest, AnEarlierTimerCutsASleepShortAndIsNotEarly) {
  std::promise<Time> fired;
  ThreadLoop loop("timers");
  RunOn(loop, [&] { loop.PostAt(loop.Now() + hours(1), [] { ADD_FAILURE(); }); });
  const Time due = loop.Now() + milliseconds(20);
  loop.PostAt(due, [&] { fired.set_value(loop.Now()); });
  EXPECT_GE(fired.get_future().get(), due);
}

TEST(ThreadLoopTest, StopDestroysPendingAndLaterTasksWithoutRunningThem) {
  ThreadLoop loop("stopping");
  int destroyed = 0;
  const auto doomed = [&]() -> Task {
    const auto on_destruction = [&](int* count) {
      ++*count;
      loop.Post([] { ADD_FAILURE(); });
    };
    return [witness = std::shared_ptr<int>(&destroyed, on_destruction)] { ADD_FAILURE(); };
  };
  loop.PostAt(loop.Now() + hours(1), doomed());
  loop.Stop();
  EXPECT_EQ(destroyed, 1);
  loop.Post(doomed());
  EXPECT_EQ(destroyed, 2);
}

TEST(ThreadLoopTest, ListenersAndWatchersComeAndGoWhileOtherThreadsPublishAndSwap) {
  ThreadLoop io("io");
  ThreadLoop node("node");
  ThreadLoop gateway("gateway");
  DirectBus bus(/*backpressure=*/true);
  EmbeddedCoordinator coordinator({}, io, [](const Buffer&) { return absl::OkStatus(); });
  MapVersion seen{};
  int heard = 0;
  auto watch = coordinator.Watch(gateway, [&](const ClusterMapPtr& map) { seen = map->version; });
  auto listener = bus.Listen(gateway, [&](const Publication&) { ++heard; });
  for (uint64_t version = 0; version < 200; ++version) {
    gateway.Post([&] {
      const auto brief_watch = coordinator.Watch(gateway, [](const ClusterMapPtr&) {});
      const auto brief_listener = bus.Listen(gateway, [](const Publication&) {});
    });
    bus.Publish({});
    std::promise<MapVersion> answer;
    std::future<MapVersion> seen_at_answer = answer.get_future();
    coordinator.CompareAndSwap(
        {.version = MapVersion{version}}, node,
        [&, answer = std::move(answer)](const absl::Status&) mutable { answer.set_value(seen); });
    EXPECT_EQ(Raw(seen_at_answer.get()), version + 1);
  }
  RunOn(gateway, [&] {
    watch.reset();
    listener.reset();
  });
  EXPECT_EQ(heard, 200);
}

// The exit status of a child process that runs `work`.
int InChild(absl::FunctionRef<int()> work) {
  const pid_t child = fork();
  if (child == 0) _exit(work());
  int status = 0;
  return waitpid(child, &status, 0) == child && WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

// A time namespace moves the boot clock alone, as a suspension does.
TEST(ClockTest, CountsTheTimeForWhichTheMachineWasSuspended) {
  constexpr int kNoNamespace = 99;
  const Clock clock;
  const Time before = clock.Now();
  const int hours_passed = InChild([&] {
    if (unshare(CLONE_NEWTIME) != 0) return kNoNamespace;
    std::ofstream("/proc/self/timens_offsets") << "boottime 28800 0";
    return InChild([&] { return static_cast<int>((clock.Now() - before) / hours(1)); });
  });
  if (hours_passed == kNoNamespace) GTEST_SKIP() << "a time namespace takes root";
  EXPECT_EQ(hours_passed, 8);
}

TEST(CoresTest, TheTightestCgroupQuotaCountsRoundedUp) {
  struct Case {
    std::string groups;
    std::map<std::string, std::string> files;
    std::optional<size_t> cores;
  };
  const std::vector<Case> cases = {
      {"", {}, std::nullopt},
      {"0::/\n", {{"cpu.max", "max 100000"}}, std::nullopt},
      {"0::/\n", {{"cpu.max", "150000 100000"}}, 2},
      {"0::/a/b\n", {{"a/cpu.max", "300000 100000"}, {"a/b/cpu.max", "800000 100000"}}, 3},
      {"5:cpuset:/\n4:cpu,cpuacct:/the/hosts/name\n",
       {{"cpu/cpu.cfs_quota_us", "5000"}, {"cpu/cpu.cfs_period_us", "100000"}},
       1},
      {"4:cpu:/\n", {{"cpu/cpu.cfs_quota_us", "-1"}, {"cpu/cpu.cfs_period_us", "100000"}}, {}},
  };
  for (const Case& c : cases) {
    const TemporaryDirectory root;
    const auto write = [&](const std::string& name, const std::string& text) {
      std::filesystem::create_directories((root.path() / name).parent_path());
      std::ofstream(root.path() / name) << text;
    };
    write("proc/self/cgroup", c.groups);
    for (const auto& [name, text] : c.files) write("sys/fs/cgroup/" + name, text);
    EXPECT_EQ(CgroupCoreLimit(root.path()), c.cores) << c.groups;
  }
  EXPECT_GE(UsableCores(), 1);
}

TEST(AddressTest, ReadsBackWhatItPrintsAndKnowsLoopback) {
  const std::map<std::string, bool> cases = {
      {"127.0.0.1:7400", true},       {"127.9.8.7:0", true},
      {"LocalHost:65535", true},      {"[::1]:80", true},
      {"[::ffff:127.0.0.1]:1", true}, {"0.0.0.0:7400", false},
      {"[::]:7400", false},           {"192.0.2.1:1", false},
      {"localhost.example:1", false}, {"127.0.0.1.example:1", false}};
  for (const auto& [text, loopback] : cases) {
    const Address address = Unwrap(Address::Parse(text));
    EXPECT_EQ(address.ToString(), text);
    EXPECT_EQ(address.IsLoopback(), loopback) << text;
  }
  EXPECT_EQ(Unwrap(Address::Parse("[::1]:80")), (Address{"::1", 80}));
}

TEST(AddressTest, SaysWhatIsWrong) {
  const std::map<std::string, std::string> cases = {{"", "no port"},
                                                    {"localhost", "no port"},
                                                    {"[::1]", "no port"},
                                                    {":7400", "no host"},
                                                    {"::1:7400", "brackets"},
                                                    {"[name]:1", "IPv6"},
                                                    {"host:", "0 to 65535"},
                                                    {"host:-1", "0 to 65535"},
                                                    {"host:65536", "0 to 65535"},
                                                    {"host:8x", "0 to 65535"},
                                                    {"127.1:80", "neither"},
                                                    {"a b:80", "neither"},
                                                    {"http://host:80", "scheme"}};
  for (const auto& [text, cause] : cases) {
    EXPECT_THAT(ErrorOf(Address::Parse(text)), HasSubstr(cause)) << text;
  }
}

}  // namespace
}  // namespace livegrid::test
