#include <gtest/gtest.h>

#include <array>
#include <string>

#include "common/base/bytes.h"
#include "common/base/executor.h"
#include "common/base/interner.h"
#include "common/base/recycler.h"
#include "common/base/sliding_vector.h"
#include "common/base/status.h"
#include "tests/support/simulator.h"

namespace livegrid::test {
namespace {

using std::chrono::seconds;

TEST(Bytes, ArraysStartAndEndOnEightByteBoundaries) {
  using std::string_literals::operator""s;
  ByteWriter out;
  out.PutString("a");
  out.PutArray<uint16_t>(std::array<uint16_t, 2>{1, 0x0302});
  out.Put(uint8_t{9});
  const Buffer bytes = out.Finish();
  EXPECT_EQ(bytes.view(), "\1\0\0\0a\0\0\0\1\0\2\3\0\0\0\0\11"s);

  ByteReader in(bytes.view());
  EXPECT_EQ(in.GetString(), "a");
  EXPECT_EQ(in.GetArray<uint16_t>(2)[1], 0x0302);
  EXPECT_EQ(in.Get<uint8_t>(), 9);
  EXPECT_TRUE(in.ok());
}

TEST(Bytes, PastTheEndAReaderGivesZerosAndStaysFailed) {
  ByteReader in("abc");
  EXPECT_EQ(in.Get<uint32_t>(), 0);
  EXPECT_EQ(in.Get<uint8_t>(), 0);
  EXPECT_EQ(in.GetString(), "");
  EXPECT_FALSE(in.ok());
}

TEST(Excerpt, EscapesControlCharactersAndBrokenUtf8) {
  EXPECT_EQ(Excerpt("é\n\x1b[0m\xff\xc2\x9b"), R"(é\x0a\x1b[0m\xff\xc2\x9b)");
}

TEST(Excerpt, CutsAtTwoHundredCharactersNotBytes) {
  const auto accents = [](size_t count) {
    std::string text;
    while (text.size() < 2 * count) text += "é";
    return text;
  };
  EXPECT_EQ(Excerpt(accents(200)), accents(200));
  EXPECT_EQ(Excerpt(accents(201)), accents(197) + "...");
}

TEST(Recycler, UsesAnObjectAgainOnlyWhenNoOneHoldsIt) {
  Recycler<int, 1> recycler;
  *recycler.Take() = 7;
  const std::shared_ptr<int> held = recycler.Take();
  EXPECT_EQ(*held, 7);
  EXPECT_NE(recycler.Take(), held);
}

TEST(SlidingVector, KeepsItsOrderAndLetsGoOfWhatIsPopped) {
  SlidingVector<std::shared_ptr<int>> queue;
  for (int i = 0; i < 1000; ++i) queue.push_back(std::make_shared<int>(i));
  for (int i = 0; i < 990; ++i) {
    const std::shared_ptr<int> first = queue.front();
    queue.pop_front();
    ASSERT_EQ(*first, i);
    ASSERT_EQ(first.use_count(), 1);
  }
  queue.erase_if([](const auto& item) { return *item % 2 == 0; });
  EXPECT_EQ(queue.size(), 5);
  EXPECT_EQ(*queue.all()[1], 993);
  EXPECT_EQ(*queue.back(), 999);
}

TEST(Trigger, RunsOnceForManyPullsAndNotAfterItIsGone) {
  Simulator simulator;
  int runs = 0;
  {
    Trigger trigger(simulator.NewExecutor(), [&] { ++runs; });
    trigger.Pull();
    trigger.Pull();
    simulator.RunReady();
    EXPECT_EQ(runs, 1);
    trigger.PullAt(simulator.Now() + seconds(2));
    simulator.RunFor(seconds(1));
    EXPECT_EQ(runs, 1);
    simulator.RunFor(seconds(2));
    EXPECT_EQ(runs, 2);
    trigger.Pull();
  }
  simulator.RunReady();
  EXPECT_EQ(runs, 2);
}

TEST(Interner, SharesAnObjectOnlyWhileSomeoneHoldsIt) {
  Interner<int> interner;
  int made = 0;
  const auto get = [&](const char* key) { return interner.Get(key, [&] { return ++made; }); };
  auto held = get("a");
  EXPECT_EQ(get("a"), held);
  EXPECT_EQ(*get("b"), 2);
  held.reset();
  EXPECT_EQ(*get("a"), 3);
}

}  // namespace
}  // namespace livegrid::test
