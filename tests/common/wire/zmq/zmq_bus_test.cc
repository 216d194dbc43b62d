#include "common/wire/zmq/zmq_bus.h"

#include <future>
#include <mutex>
#include <thread>

#include "common/wire/system/thread_loop.h"
#include "common/wire/zmq/fragments.h"
#include "common/wire/zmq/silence_watch.h"
#include "common/wire/zmq/socket.h"
#include "tests/support/sample_record.h"
#include "tests/support/status_matchers.h"

namespace livegrid::test {
namespace {

using bus::Fragment;
using bus::Ipv4;
using std::chrono::milliseconds;
using std::chrono::seconds;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using Strings = std::vector<std::string>;

Publication Of(std::vector<ChangeRecord> records, uint64_t history = 7) {
  return {std::move(records), {{PartitionId{1}, Sequence{9}}}, HistoryId{history}};
}

TEST(BusUrl, BothFormsAreReadAndWrittenBack) {
  for (const char* text : {"tcp://127.0.0.1:7420", "tcp://[::1]:0", "tcp://node-1.grid:7420",
                           "epgm://10.0.0.5;239.192.0.1:7420"}) {
    EXPECT_EQ(Unwrap(BusUrl::Parse(text)).ToString(), text);
  }
  const BusUrl url = Unwrap(BusUrl::Parse("epgm://10.0.0.5;239.192.0.1:7420"));
  EXPECT_EQ(std::tie(url.transport, url.host, url.group, url.port),
            std::tuple(BusUrl::Transport::kMulticast, "10.0.0.5", "239.192.0.1", 7420));
  EXPECT_EQ(Unwrap(BusUrl::Parse("tcp://[::1]:5")).host, "::1");
}

TEST(BusUrl, AnErrorShowsBothFormsAndTheCause) {
  const std::map<std::string, std::string> causes = {
      {"", "scheme"},
      {"norm://239.192.0.1:7420", "scheme"},
      {"pgm://10.0.0.5;239.192.0.1:7420", "scheme"},
      {"tcp://host", "no port"},
      {"tcp://*:7420", "neither an IP address nor a name"},
      {"tcp://a;b:7420", "neither an IP address nor a name"},
      {"tcp://::1:7420", "brackets"},
      {"tcp://host:70000", "0 to 65535"},
      {"epgm://239.192.0.1:7420", "semicolon"},
      {"epgm://eth0;239.192.0.1:7420", "\"eth0\" is not the IPv4 address"},
      {"epgm://0.0.0.0;239.192.0.1:7420", "is not the IPv4 address"},
      {"epgm://10.0.0.5;10.0.0.6:7420", "224.0.0.0"},
      {"epgm://10.0.0.5;239.192.0.1:0", "cannot be 0"}};
  for (const auto& [text, cause] : causes) {
    EXPECT_THAT(
        ErrorOf(BusUrl::Parse(text)),
        AllOf(HasSubstr("tcp://HOST:PORT or epgm://INTERFACE_IP;GROUP_IP:PORT"), HasSubstr(cause)));
  }
}

class Fragments : public testing::Test {
 protected:
  static Strings Cut(bus::Fragmenter& fragmenter, const Publication& publication) {
    Strings messages;
    fragmenter.Cut(publication, Time(), [&](const Fragment& fragment) {
      ByteWriter out;
      out.Put(fragment.header);
      out.PutBytes(fragment.bytes);
      EXPECT_LE(out.size(), bus::kFragmentBytes);
      messages.emplace_back(out.Finish().view());
    });
    return messages;
  }
  std::vector<Publication> Join(const Strings& messages) {
    std::vector<Publication> joined;
    for (const std::string& message : messages) {
      const absl::StatusOr<Fragment> fragment = Fragment::Read(message);
      if (!fragment.ok()) continue;
      if (std::optional<Publication> whole = assembler_.Add(*fragment)) joined.push_back(*whole);
    }
    return joined;
  }
  uint64_t Drops() const { return counters_.Get(Counter::kBusDrops); }

  Counters counters_;
  bus::Fragmenter first_{{.sender = bus::SenderId{1}}, counters_};
  bus::Fragmenter second_{{.sender = bus::SenderId{2}}, counters_};
  bus::Assembler assembler_{counters_};
  const Publication long_ = Of({SampleRecord(1, 1, 200'000), SampleRecord(2, 1, 3)});
};

TEST_F(Fragments, OfSeveralSendersMayInterleave) {
  const Publication other = Of({SampleRecord(3, 4, 200'000)}, 8);
  const Strings a = Cut(first_, long_);
  const Strings b = Cut(second_, other);
  ASSERT_EQ(a.size(), 4);
  const std::vector<Publication> joined = Join({a[0], b[0], b[1], a[1], a[2], b[2], b[3], a[3]});
  ASSERT_EQ(joined.size(), 2);
  EXPECT_TRUE(SameRecords(joined[0].records, other.records));
  EXPECT_TRUE(SameRecords(joined[1].records, long_.records));
  EXPECT_EQ(std::tie(joined[1].heads, joined[1].history), std::tie(long_.heads, long_.history));
  EXPECT_EQ(reinterpret_cast<uintptr_t>(joined[1].records[1].bytes().data()) % 8, 0);
  EXPECT_EQ(Drops(), 0);
}

TEST_F(Fragments, APublicationThatLacksAnyIsDroppedAndCountedOnce) {
  for (int lost = 0; lost < 4; ++lost) {
    Strings messages = Cut(first_, long_);
    messages.erase(messages.begin() + lost);
    EXPECT_THAT(Join(messages), IsEmpty());
    EXPECT_EQ(Join(Cut(first_, long_)).size(), 1);
    EXPECT_EQ(Drops(), lost + 1);
  }
}

TEST_F(Fragments, ASenderThatStopsHalfwayIsForgotten) {
  const Strings messages = Cut(first_, long_);
  Join({messages[0], messages[1]});
  assembler_.ForgetIdle();
  EXPECT_EQ(Drops(), 0);
  assembler_.ForgetIdle();
  EXPECT_EQ(Drops(), 1);
  EXPECT_THAT(Join({messages[2], messages[3]}), IsEmpty());
}

TEST_F(Fragments, DamageNeverChangesWhatIsDelivered) {
  const Publication sent = Of({SampleRecord(1, 1)});
  const std::string message = Cut(first_, sent).at(0);
  for (size_t place = 0; place < message.size(); ++place) {
    EXPECT_THAT(Join({message.substr(0, place)}), IsEmpty());
    std::string damaged = message;
    damaged[place] ^= 4;
    for (const Publication& got : Join({damaged})) {
      EXPECT_LT(place, sizeof(bus::FragmentHeader));
      EXPECT_TRUE(SameRecords(got.records, sent.records));
    }
  }
  EXPECT_EQ(Join({message}).size(), 1);
}

TEST_F(Fragments, TheHeadsAndTheOtherRecordsOutliveAnOutsizeRecord) {
  const std::vector<ChangeRecord> records = {SampleRecord(0, 1, 9 * limits::kMiB),
                                             SampleRecord(1, 9, 17 * limits::kMiB),
                                             SampleRecord(2, 1, 9 * limits::kMiB)};
  const std::vector<Publication> joined = Join(Cut(first_, Of(records)));
  ASSERT_EQ(joined.size(), 2);
  EXPECT_TRUE(SameRecords(joined[0].records, {records[0]}));
  EXPECT_THAT(joined[0].heads, IsEmpty());
  EXPECT_TRUE(SameRecords(joined[1].records, {records[2]}));
  EXPECT_EQ(joined[1].heads, Of({}).heads);
  EXPECT_EQ(Drops(), 1);
}

class Silence : public testing::Test {
 protected:
  static constexpr Ipv4 kWell{1};
  static constexpr Ipv4 kTroubled{2};

  Silence() { watch_.SetSenders({kWell, kTroubled}, now_); }

  // Calls `hear` every 100 ms, and notes what is decided when.
  Strings Run(Duration duration, const std::function<void()>& hear) {
    constexpr std::array kNames = {"", "reopen", "trial", "adopt", "drop"};
    Strings decisions;
    for (const Time end = now_ + duration; now_ < end; now_ += milliseconds(100)) {
      hear();
      const auto action = watch_.Decide(now_);
      if (action == bus::SilenceWatch::Action::kNone) continue;
      decisions.push_back(
          fmt::format("{} {}", kNames.at(Raw(action)), (now_ - start_) / milliseconds(1)));
    }
    return decisions;
  }
  void Hear(Ipv4 sender) { watch_.Hear(sender, now_ - std::chrono::hours(5), now_); }

  const Time start_{std::chrono::hours(1000)};
  Time now_ = start_;
  bus::SilenceWatch watch_;
};

TEST_F(Silence, OfAWholeGroupReopensItLessAndLessOften) {
  EXPECT_THAT(Run(seconds(40), [] {}),
              ElementsAre("reopen 400", "reopen 1200", "reopen 2800", "reopen 6000", "reopen 12400",
                          "reopen 25200", "reopen 38000"));
  Hear(kWell);
  Hear(kTroubled);
  EXPECT_THAT(Run(seconds(1), [] {}), ElementsAre("reopen 40400"));
}

TEST_F(Silence, OfADeadSenderNeverCostsTheOthersTheirSocket) {
  const auto hear = [&] {
    Hear(kWell);
    watch_.HearOnTrial(kWell);
  };
  EXPECT_THAT(Run(seconds(4), hear), ElementsAre("trial 400", "drop 800", "trial 1200", "drop 1600",
                                                 "trial 2800", "drop 3200"));
  watch_.SetSenders({kWell}, now_);
  EXPECT_THAT(Run(seconds(60), hear), IsEmpty());
}

TEST_F(Silence, OfASenderThatANewSocketHearsReplacesTheOldOne) {
  const auto hear = [&] {
    Hear(kWell);
    watch_.HearOnTrial(kTroubled);
  };
  EXPECT_THAT(Run(seconds(1), hear), ElementsAre("trial 400", "adopt 800"));
}

TEST_F(Silence, IsNotBrokenByATrickleOfOldMessages) {
  const auto hear = [&] {
    Hear(kWell);
    watch_.Hear(kTroubled, start_, now_);
    watch_.HearOnTrial(kTroubled);
  };
  EXPECT_THAT(Run(milliseconds(1300), hear), ElementsAre("trial 800", "adopt 1200"));
}

TEST_F(Silence, IsNotMadeByAClockThatDrifts) {
  const auto hear = [&] {
    Hear(kWell);
    watch_.Hear(kTroubled, now_ - ((now_ - start_) / 2000), now_);
  };
  EXPECT_THAT(Run(seconds(2000), hear), IsEmpty());
}

// A listener on a thread of its own.
class Inbox {
 public:
  explicit Inbox(BusReader& reader)
      : listener_(reader.Listen(loop_, [this](const Publication& publication) {
          const std::lock_guard lock(mutex_);
          received_.push_back(publication);
        })) {}
  ~Inbox() { loop_.Stop(); }

  Executor& loop() { return loop_; }
  std::vector<Publication> From(uint64_t history) const {
    const std::lock_guard lock(mutex_);
    std::vector<Publication> found = received_;
    std::erase_if(found, [&](const Publication& one) { return Raw(one.history) != history; });
    return found;
  }

 private:
  mutable std::mutex mutex_;
  std::vector<Publication> received_;
  ThreadLoop loop_{"inbox"};
  std::unique_ptr<BusReader::Listener> listener_;
};

class TcpBus : public testing::Test {
 protected:
  std::unique_ptr<ZmqBusWriter> Bind(const std::string& url = "tcp://127.0.0.1:0") {
    return Unwrap(ZmqBusWriter::Bind(Unwrap(BusUrl::Parse(url)), written_));
  }
  // Repeats `attempt` until it succeeds, since the bus may lose whatever it likes.
  static void Until(const std::function<bool()>& attempt) {
    for (const auto end = std::chrono::steady_clock::now() + seconds(60); !attempt();) {
      if (std::chrono::steady_clock::now() > end) throw std::runtime_error("it never happened");
      std::this_thread::sleep_for(milliseconds(5));
    }
  }
  static Publication Deliver(BusWriter& writer, const Publication& publication, Inbox& inbox) {
    Until([&] {
      writer.Publish(publication);
      return !inbox.From(Raw(publication.history)).empty();
    });
    return inbox.From(Raw(publication.history)).front();
  }
  Strings Warnings() {
    const std::lock_guard lock(mutex_);
    return warnings_;
  }

  Counters written_;
  Counters read_;
  std::mutex mutex_;
  Strings warnings_;
  std::unique_ptr<ZmqBusReader> reader_ =
      ZmqBusReader::Start({.warn =
                               [this](const absl::Status& cause) {
                                 const std::lock_guard lock(mutex_);
                                 warnings_.push_back(ErrorOf(cause));
                               }},
                          read_);
  Inbox inbox_{*reader_};
};

TEST_F(TcpBus, EveryListenerGetsEveryNodesRecordsInOneSharedBuffer) {
  const auto north = Bind();
  const auto south = Bind("tcp://localhost:0");
  Inbox other(*reader_);
  reader_->SetSources({north->url().ToString(), south->url().ToString()});
  const Publication sent = Of({SampleRecord(1, 1, 300'000), SampleRecord(2, 1)}, 1);
  const Publication got = Deliver(*north, sent, inbox_);
  EXPECT_TRUE(SameRecords(got.records, sent.records));
  EXPECT_EQ(got.heads, sent.heads);
  EXPECT_EQ(Deliver(*north, sent, other).records.at(0).bytes().data(),
            got.records[0].bytes().data());
  EXPECT_EQ(Deliver(*south, Of({}, 2), inbox_).heads, sent.heads);
  EXPECT_GT(written_.Get(Counter::kBusBytesSent), 300'000);
  EXPECT_THAT(Warnings(), IsEmpty());
}

TEST_F(TcpBus, RunsOverIpv6) {
  const auto writer = ZmqBusWriter::Bind({.host = "::1"}, written_);
  if (!writer.ok()) GTEST_SKIP() << writer.status();
  reader_->SetSources({(*writer)->url().ToString()});
  EXPECT_EQ(Deliver(**writer, Of({}), inbox_).heads, Of({}).heads);
}

TEST_F(TcpBus, ANodeThatRestartsOnItsPortIsHeardAgain) {
  auto writer = Bind();
  const std::string url = writer->url().ToString();
  reader_->SetSources({url});
  Deliver(*writer, Of({}, 1), inbox_);
  writer.reset();
  writer = Bind(url);
  EXPECT_EQ(Deliver(*writer, Of({}, 2), inbox_).heads, Of({}).heads);
}

TEST_F(TcpBus, ASilentNodeIsLookedUpAndDialledAnew) {
  const auto writer = Bind("tcp://localhost:0");
  reader_->SetSources({writer->url().ToString()});
  Deliver(*writer, Of({}, 1), inbox_);
  Until([&] { return read_.Get(Counter::kBusReopens) > 0; });
  EXPECT_EQ(Deliver(*writer, Of({}, 2), inbox_).heads, Of({}).heads);
}

TEST_F(TcpBus, ASourceThatIsTakenAwayIsNoLongerHeard) {
  const auto north = Bind();
  const auto south = Bind();
  reader_->SetSources({north->url().ToString()});
  Deliver(*north, Of({}, 1), inbox_);
  reader_->SetSources({south->url().ToString()});
  Deliver(*south, Of({}, 2), inbox_);
  north->Publish(Of({}, 3));
  Deliver(*south, Of({}, 4), inbox_);
  EXPECT_THAT(inbox_.From(3), IsEmpty());
}

TEST_F(TcpBus, AStalledListenerHoldsABoundedAmountAndHarmsNoOther) {
  const auto writer = Bind();
  reader_->SetSources({writer->url().ToString()});
  Inbox stalled(*reader_);
  std::promise<void> release;
  stalled.loop().Post([released = release.get_future()] { released.wait(); });
  const ChangeRecord record = SampleRecord(1, 1, 4 * limits::kMiB);
  for (size_t sent = 1; inbox_.From(1).size() < 20; ++sent) {
    writer->Publish(Of({record}, 1));
    Deliver(*writer, Of({}, 100 + sent), inbox_);
  }
  release.set_value();
  Deliver(*writer, Of({}, 2), stalled);
  EXPECT_EQ(stalled.From(1).size(), 15);  // With its headers, the sixteenth is over 64 MiB.
  EXPECT_GE(read_.Get(Counter::kBusDrops), 5);
}

TEST_F(TcpBus, ABadSourceIsReportedOnceAndTheOthersAreHeard) {
  const auto writer = Bind();
  Strings urls = {"norm://x", "tcp://127.0.0.1:0"};
  reader_->SetSources(urls);
  Until([&] { return Warnings().size() == 2; });
  urls.push_back(writer->url().ToString());
  reader_->SetSources(urls);
  Deliver(*writer, Of({}), inbox_);
  EXPECT_THAT(Warnings(), ElementsAre(HasSubstr("\"norm://x\" is not"), HasSubstr("port is 0")));
}

TEST_F(TcpBus, AnotherFormatVersionIsCountedAndReportedOnce) {
  bus::Context context;
  bus::Socket socket = Unwrap(bus::Socket::Publish(context, {.host = "127.0.0.1"}));
  reader_->SetSources({fmt::format("tcp://127.0.0.1:{}", Unwrap(socket.BoundPort()))});
  Until([&] {
    socket.Send({{.version = 2}, "bytes"});
    return read_.Get(Counter::kBusDrops) >= 3;
  });
  EXPECT_THAT(Warnings(), ElementsAre(HasSubstr("format version 2; this program reads version 1")));
}

TEST_F(TcpBus, AWriterThatCannotBindSaysWhy) {
  const auto writer = Bind();
  EXPECT_THAT(
      ErrorOf(ZmqBusWriter::Bind(writer->url(), written_)),
      HasSubstr("cannot publish on " + writer->url().ToString() + ": Address already in use"));
  EXPECT_THAT(ErrorOf(ZmqBusWriter::Bind({.host = "*"}, written_)), HasSubstr("neither an IP"));
  const BusUrl loopback = Unwrap(BusUrl::Parse("epgm://127.0.0.1;239.192.0.1:7420"));
  EXPECT_THAT(ErrorOf(ZmqBusWriter::Bind(loopback, written_)), HasSubstr("carries no multicast"));
}

}  // namespace
}  // namespace livegrid::test
