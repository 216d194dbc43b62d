#include "common/wire/grpc_link.h"

#include <grpcpp/alarm.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <random>
#include <string>
#include <vector>

#include "common/base/limits.h"
#include "common/wire/completion.h"
#include "tests/common/wire/run_until.h"
#include "tests/support/status_matchers.h"

namespace livegrid::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// One end of a connection, and all that it was given.
struct End {
  void Start(std::unique_ptr<Connection> opened) {
    connection = std::move(opened);
    connection->Start([this](const absl::StatusOr<Buffer>& message) {
      EXPECT_TRUE(IsOk(cause)) << "something came after the end";
      cause = message.status();
      if (!message.ok()) return;
      EXPECT_EQ(reinterpret_cast<uintptr_t>(message->data()) % 8, 0);
      messages.emplace_back(message->view());
    });
  }

  std::unique_ptr<Connection> connection;
  std::vector<std::string> messages;
  absl::Status cause;
};

class GrpcLinkTest : public testing::Test {
 protected:
  ~GrpcLinkTest() override { server->Stop(); }

  // The server sends each message back. It hangs up on "bye", and tells of each connection's end.
  void ServeEchoes() {
    server->Serve([this](std::unique_ptr<Connection> connection) {
      const size_t index = accepted.size();
      accepted.emplace_back(std::move(connection))
          ->Start([this, index](const absl::StatusOr<Buffer>& message) {
            if (!message.ok()) {
              loop.Post([this, cause = message.status()] { server_ends.push_back(cause); });
            } else if (message->view() == "bye") {
              accepted[index].reset();
            } else {
              accepted[index]->Send(*message);
            }
          });
    });
    bool serving = false;
    server->loop().Post([&] { loop.Post([&] { serving = true; }); });
    RunUntil(loop, [&] { return serving; });
  }

  void Greet(End& end) {
    end.Start(dialer->Dial(address));
    end.connection->Send(Buffer("hello"));
    RunUntil(loop, [&] { return !end.messages.empty() || !end.cause.ok(); });
    ASSERT_TRUE(IsOk(end.cause));
  }

  std::string CauseOfEnd(End& end) {
    RunUntil(loop, [&] { return !end.cause.ok(); });
    end.connection->Send(Buffer("goes nowhere"));
    return ErrorOf(end.cause);
  }
  std::string CauseOfFailure(const std::string& to) {
    End end;
    end.Start(dialer->Dial(to));
    EXPECT_TRUE(IsOk(end.cause)) << "the callback ran inside a call";
    return CauseOfEnd(end);
  }

  GrpcLoop loop;
  std::unique_ptr<Dialer> dialer = MakeGrpcDialer(loop);
  std::vector<absl::Status> server_ends;
  std::vector<std::unique_ptr<Connection>> accepted;  // They outlive the server.
  std::unique_ptr<GrpcLinkServer> server = Unwrap(GrpcLinkServer::Listen({"127.0.0.1", 0}));
  std::string address = fmt::format("127.0.0.1:{}", server->port());
};

TEST_F(GrpcLinkTest, MessagesOfEverySizeArriveWholeAlignedAndInOrder) {
  ServeEchoes();
  std::mt19937 random(1);
  std::vector<size_t> sizes = {0, 1, 127, 128, 4095, 4096, 0};
  sizes.insert(sizes.end(), 5, limits::kConnectionMessageBytes);
  for (int i = 0; i < 5000; ++i) sizes.push_back(random() % (size_t{4} << (random() % 14)));

  End end;
  end.Start(dialer->Dial(address));
  std::vector<std::string> sent;
  for (const size_t size : sizes) {
    std::string& message = sent.emplace_back(size, static_cast<char>(random()));
    if (size > 0) message[random() % size] = '\0';
    end.connection->Send(Buffer(message));
  }
  RunUntil(loop, [&] { return end.messages.size() == sent.size() || !end.cause.ok(); });
  EXPECT_TRUE(IsOk(end.cause));
  EXPECT_TRUE(end.messages == sent);
}

TEST_F(GrpcLinkTest, WhatArrivesBeforeStartIsKept) {
  ServeEchoes();
  auto early = dialer->Dial(address);
  early->Send(Buffer("first"));
  End other;
  Greet(other);
  End end;
  end.Start(std::move(early));
  EXPECT_TRUE(end.messages.empty());
  end.connection->Send(Buffer("second"));
  RunUntil(loop, [&] { return end.messages.size() == 2; });
  EXPECT_THAT(end.messages, ElementsAre("first", "second"));
}

TEST_F(GrpcLinkTest, EitherEndMayCloseInsideItsCallbackAndTheOtherIsTold) {
  ServeEchoes();
  End end;
  Greet(end);
  end.connection->Send(Buffer("bye"));
  end.connection->Send(Buffer("comes in the same batch"));
  EXPECT_EQ(CauseOfEnd(end), "no connection to " + address + ": it closed the connection");

  int heard = 0;
  auto connection = dialer->Dial(address);
  connection->Start([&](const absl::StatusOr<Buffer>&) {
    connection.reset();
    ++heard;
  });
  for (const char* text : {"one", "two"}) connection->Send(Buffer(text));
  RunUntil(loop, [&] { return !server_ends.empty(); });
  EXPECT_THAT(ErrorOf(server_ends[0]), HasSubstr("127.0.0.1"));
  EXPECT_EQ(heard, 1);
}

TEST_F(GrpcLinkTest, ANodeThatIsStartingSaysSo) {
  EXPECT_EQ(CauseOfFailure(address), "no connection to " + address + ": the node is starting");
}

TEST_F(GrpcLinkTest, AStoppedServerEndsItsCallsAndItsSuccessorIsReachedAtOnce) {
  ServeEchoes();
  End end;
  Greet(end);
  const uint16_t port = server->port();
  server.reset();
  EXPECT_THAT(CauseOfEnd(end), HasSubstr("no connection to " + address));
  EXPECT_THAT(CauseOfFailure(address), HasSubstr("Connection refused"));

  server = Unwrap(GrpcLinkServer::Listen({"127.0.0.1", port}));
  ServeEchoes();
  End next;
  Greet(next);
}

// Keeps a loop from ever sleeping. In each turn it completes an operation outside a poll, as a
// write to a socket with room does.
struct Chores : std::enable_shared_from_this<Chores> {
  explicit Chores(GrpcLoop& busy) : loop(busy) {}

  void InFront() {
    if (!over) loop.Post([self = shared_from_this()] { self->InFront(); });
  }
  void Behind() {
    if (over) return;
    ++turns_behind;
    if (!rung.pending()) {
      alarm.Set(loop.queue(), gpr_inf_past(GPR_CLOCK_MONOTONIC), rung.Arm(shared_from_this()));
    }
    loop.PostInBackground([self = shared_from_this()] { self->Behind(); });
  }

  GrpcLoop& loop;
  grpc::Alarm alarm;
  Completion rung;
  std::atomic<size_t> turns_behind = 0;
  std::atomic<bool> over = false;
};

// Both are busy, since a loop that sleeps reads the sockets of the whole process.
TEST_F(GrpcLinkTest, LoopsThatAreNeverIdleHearTheirSocketsAndRunTheirBackgroundTasks) {
  ServeEchoes();
  End end;
  Greet(end);
  const std::array all = {std::make_shared<Chores>(loop), std::make_shared<Chores>(server->loop())};
  for (const auto& chores : all) {
    chores->loop.Post([chores] {
      chores->InFront();
      chores->Behind();
    });
  }
  size_t sent = 0;
  RunUntil(loop, [&] {
    if (sent < end.messages.size()) {
      end.connection->Send(Buffer("again"));
      ++sent;
    }
    return sent > 500;
  });
  for (const auto& chores : all) {
    chores->over = true;
    EXPECT_GT(chores->turns_behind, 100);
  }
}

TEST_F(GrpcLinkTest, ABadAddressOrAPortInUseIsAnError) {
  EXPECT_THAT(CauseOfFailure("127.0.0.1"), HasSubstr("it has no port"));
  EXPECT_THAT(ErrorOf(GrpcLinkServer::Listen({"127.0.0.1", server->port()})),
              HasSubstr("already in use"));
}

}  // namespace
}  // namespace livegrid::test
