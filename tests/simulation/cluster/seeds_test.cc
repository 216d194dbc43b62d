// Whole clusters through random faults, with a checker for each promise.
//
//   LIVEGRID_SEED=N       runs one seed; with LIVEGRID_SEEDS=COUNT it is the first of that many
//   LIVEGRID_MINUTES=M    runs seeds for so long instead
//   LIVEGRID_TRACE=1      prints faults, changes of the map and what the processes say
#include <fmt/format.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>
#include <cstdlib>

#include "tests/simulation/cluster/run/seed_run.h"
#include "tests/simulation/environment.h"

namespace livegrid::test {
namespace {

#ifdef __SANITIZE_ADDRESS__
constexpr uint64_t kUsualSeeds = 60;  // Each takes about ten times as long.
#else
constexpr uint64_t kUsualSeeds = 450;
#endif
constexpr uint64_t kSeedsThatSeeEverything = 50;
constexpr int kFailuresShown = 10;

std::string ReplayCommand(uint64_t seed) {
  return fmt::format(
      "LIVEGRID_SEED={} LIVEGRID_TRACE=1 build/release/bin/cluster_test "
      "--gtest_filter='Seeds.Keep*'",
      seed);
}

// While it lives, a broken invariant or a bad pointer names its seed as it ends the process.
class LastWords {
 public:
  explicit LastWords(uint64_t seed) {
    text = "replay with " + ReplayCommand(seed) + "\n";
    for (size_t i = 0; i < kSignals.size(); ++i) former[i] = std::signal(kSignals[i], Say);
  }
  ~LastWords() { Restore(); }

 private:
  static constexpr std::array kSignals = {SIGABRT, SIGSEGV};

  static void Restore() {
    for (size_t i = 0; i < kSignals.size(); ++i) std::signal(kSignals[i], former[i]);
  }
  static void Say(int signal) {
    std::ignore = write(STDERR_FILENO, text.data(), text.size());
    Restore();
    std::raise(signal);
  }

  static inline std::string text;
  static inline std::array<void (*)(int), kSignals.size()> former;
};

std::string BreachText(const SeedReport& report) {
  std::string text;
  for (const auto& [promise, breach] : report.breaches) {
    text += fmt::format("  {}: {}\n", promise, breach);
  }
  return text;
}

TEST(Seeds, KeepEveryPromiseThroughFaults) {
  const uint64_t first = FromEnvironment("LIVEGRID_SEED", 1);
  const uint64_t count =
      FromEnvironment("LIVEGRID_SEEDS", std::getenv("LIVEGRID_SEED") ? 1 : kUsualSeeds);
  const auto end = std::chrono::steady_clock::now() +
                   std::chrono::minutes(FromEnvironment("LIVEGRID_MINUTES", 0));
  uint64_t seeds = 0;
  int failures = 0;
  std::map<std::string, uint64_t> totals;
  for (; (seeds < count || std::chrono::steady_clock::now() < end) && failures < kFailuresShown;
       ++seeds) {
    const uint64_t seed = first + seeds;
    const LastWords last_words(seed);
    const SeedReport report = RunSeed(seed);
    for (const auto& [name, amount] : report.totals) totals[name] += amount;
    if (report.breaches.empty()) continue;
    ++failures;
    ADD_FAILURE() << fmt::format("seed {}: {}\n{}replay with {}", seed, report.shape,
                                 BreachText(report), ReplayCommand(seed));
  }
  fmt::print("{} seeds from {}, {} failed", seeds, first, failures);
  for (const auto& [name, amount] : totals) fmt::print(", {} {}", amount, name);
  fmt::print("\n");
  if (seeds < kSeedsThatSeeEverything) return;
  for (const auto& [name, amount] : totals) EXPECT_GT(amount, 0) << "there were no " << name;
}

std::string TraceHashes() {
  std::string hashes = "traces";
  for (uint64_t seed = 1; seed <= 6; ++seed) {
    hashes += fmt::format(" {:x}", RunSeed(seed).trace_hash);
  }
  return hashes;
}

// In this style the statement runs in the program started anew, where addresses and Abseil's hashes
// are different, and its output must match the hashes of this process.
TEST(Seeds, ReplayExactlyInAnotherProcess) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const std::string hashes = TraceHashes();
  EXPECT_EXIT((fmt::print(stderr, "{}\n", hashes), std::_Exit(0)), testing::ExitedWithCode(0),
              hashes);
}

testing::AssertionResult IsCaught(Sabotage sabotage, const std::string& promise) {
  constexpr uint64_t kSeeds = 300;
  for (uint64_t seed = 1; seed <= kSeeds; ++seed) {
    const SeedReport report = RunSeed(seed, sabotage);
    if (!report.breaches.contains(promise)) continue;
    fmt::print("seed {}: {}: {}\n", seed, promise, report.breaches.at(promise));
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << promise << " held for " << kSeeds << " seeds";
}

TEST(Checkers, CatchAWriteAcknowledgedBeforeItsReplicasHaveIt) {
  EXPECT_TRUE(IsCaught(Sabotage::kCommit, "Durable"));
  EXPECT_TRUE(IsCaught(Sabotage::kCommit, "Exact"));
}

TEST(Checkers, CatchADeposedPrimaryThatGoesOnServing) {
  EXPECT_TRUE(IsCaught(Sabotage::kFencing, "Once"));
}

TEST(Checkers, CatchARetryThatIsAppliedAgain) {
  EXPECT_TRUE(IsCaught(Sabotage::kRetry, "Once"));
  EXPECT_TRUE(IsCaught(Sabotage::kRetry, "Ordered"));
}

}  // namespace
}  // namespace livegrid::test
