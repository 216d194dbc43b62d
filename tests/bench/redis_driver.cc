// Redis: HSET and PUBLISH for each change, and one subscriber in the same process.
#include <hiredis/hiredis.h>

#include <future>
#include <memory>
#include <utility>

#include "tests/bench/drivers.h"
#include "tests/bench/redis_commands.h"

namespace livegrid::peers {
namespace {

// Redis reads about 16 KiB from each connection between two syncs, so more connections share one.
constexpr uint64_t kWriters = 32;
constexpr size_t kChangesInBatch = 4096;
constexpr std::string_view kLastTopic = "end";

using Reply = std::unique_ptr<redisReply, decltype([](redisReply* r) { freeReplyObject(r); })>;

std::string_view Text(const redisReply& reply) { return {reply.str, reply.len}; }

// A blocking connection, on which any number of commands may wait for their replies.
class Pipeline {
 public:
  absl::Status Connect(uint64_t port) {
    context_.reset(redisConnect("127.0.0.1", static_cast<int>(port)));
    if (context_->err != 0) return Failure();
    const timeval patience{.tv_sec = kPatience.count()};
    return redisSetTimeout(context_.get(), patience) == REDIS_OK ? absl::OkStatus() : Failure();
  }

  // Append one command to this.
  std::string& NextCommand() {
    ++unsent_;
    return commands_;
  }

  absl::Status Send() {
    redisAppendFormattedCommand(context_.get(), commands_.data(), commands_.size());
    commands_.clear();
    unanswered_ += std::exchange(unsent_, 0);
    for (int done = 0; done == 0;) {
      if (redisBufferWrite(context_.get(), &done) != REDIS_OK) return Failure();
    }
    return absl::OkStatus();
  }

  // The next reply, or a subscriber's next message.
  absl::StatusOr<Reply> Read() {
    void* read = nullptr;
    if (redisGetReply(context_.get(), &read) != REDIS_OK) return Failure();
    Reply reply(static_cast<redisReply*>(read));
    if (unanswered_ > 0) --unanswered_;
    if (reply->type == REDIS_REPLY_ERROR) return FailedPrecondition("Redis: {}", Text(*reply));
    return reply;
  }

  // Sends, and waits for the replies to what had been sent before. The server thus always has work.
  absl::Status Advance() {
    const size_t earlier = unanswered_;
    LG_RETURN_IF_ERROR(Send());
    for (size_t i = 0; i < earlier; ++i) LG_RETURN_IF_ERROR(Read().status());
    return absl::OkStatus();
  }

  // Sends, and waits for every reply.
  absl::Status Finish() {
    LG_RETURN_IF_ERROR(Advance());
    return Advance();
  }

 private:
  struct Closer {
    void operator()(redisContext* context) const { redisFree(context); }
  };

  absl::Status Failure() const { return Unavailable("Redis: {}", &context_->errstr[0]); }

  std::unique_ptr<redisContext, Closer> context_;
  std::string commands_;
  size_t unsent_ = 0;
  size_t unanswered_ = 0;
};

absl::Status AddRows(const OrderStream& stream, Pipeline& redis) {
  for (uint32_t id = 0; id < stream.rows().size(); ++id) {
    AppendSetRow({id, stream.rows()[id]}, redis.NextCommand());
    if (id % kChangesInBatch == 0) LG_RETURN_IF_ERROR(redis.Advance());
  }
  return redis.Finish();
}

// A connection has a channel only once, however many queries want it.
absl::Status Subscribe(const Topics& topics, Pipeline& redis) {
  for (size_t topic = 0; topic < topics.size(); ++topic) {
    if (topics.subscriptions(topic) == 0) continue;
    AppendCommand({"SUBSCRIBE", topics.name(topic)}, redis.NextCommand());
  }
  AppendCommand({"SUBSCRIBE", kLastTopic}, redis.NextCommand());
  return redis.Finish();
}

absl::StatusOr<uint64_t> CountMessages(Pipeline& subscriber) {
  for (uint64_t count = 0;; ++count) {
    LG_ASSIGN_OR_RETURN(const Reply message, subscriber.Read());
    if (Text(*message->element[1]) == kLastTopic) return count;
  }
}

// Returns how many messages the subscriber must get. A row keeps to one writer, and so its order.
absl::StatusOr<uint64_t> SendChanges(OrderStream& stream, const Topics& topics, Time end,
                                     std::span<Pipeline> writers) {
  uint64_t expected = 0;
  while (Now() < end) {
    uint64_t change = stream.changes();
    for (const Order& order : stream.Next(kChangesInBatch)) {
      Pipeline& writer = writers[order.id % writers.size()];
      const size_t topic = topics.Of(order.row);
      AppendSetChange(order, writer.NextCommand());
      AppendPublish(topics.name(topic), Payload::Of(change++, order), writer.NextCommand());
      expected += topics.subscriptions(topic) != 0 ? 1 : 0;
    }
    for (Pipeline& writer : writers) LG_RETURN_IF_ERROR(writer.Advance());
  }
  for (Pipeline& writer : writers) LG_RETURN_IF_ERROR(writer.Finish());
  AppendCommand({"PUBLISH", kLastTopic, ""}, writers.front().NextCommand());
  LG_RETURN_IF_ERROR(writers.front().Finish());
  return expected;
}

absl::Status CheckHashes(const OrderStream& stream, Pipeline& redis) {
  for (size_t id = 0; id < stream.rows().size(); ++id) {
    AppendCommand({"HMGET", std::to_string(id), "price", "volume"}, redis.NextCommand());
  }
  LG_RETURN_IF_ERROR(redis.Send());
  for (size_t id = 0; id < stream.rows().size(); ++id) {
    const OrderTable::Row& row = stream.rows()[id];
    LG_ASSIGN_OR_RETURN(const Reply hash, redis.Read());
    if (Text(*hash->element[0]) != PriceText(row) ||
        Text(*hash->element[1]) != std::to_string(row.volume)) {
      return DataLoss("Redis does not have the last price and volume of row {}", id);
    }
  }
  return absl::OkStatus();
}

absl::Status ReportSyncMode(Pipeline& redis, Report& report) {
  for (const char* setting : {"appendonly", "appendfsync"}) {
    AppendCommand({"CONFIG", "GET", setting}, redis.NextCommand());
    LG_RETURN_IF_ERROR(redis.Send());
    LG_ASSIGN_OR_RETURN(const Reply pair, redis.Read());
    report.Add(setting, std::string(Text(*pair->element[1])));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status RunRedisOrders(const Settings& settings, Report& report) {
  OrderStream stream(settings.rows);
  const Topics topics = Topics::OfQueries(settings.queries);
  std::vector<Pipeline> writers(settings.connections != 0 ? settings.connections : kWriters);
  for (Pipeline& writer : writers) LG_RETURN_IF_ERROR(writer.Connect(settings.port));
  LG_RETURN_IF_ERROR(ReportSyncMode(writers.front(), report));
  LG_RETURN_IF_ERROR(AddRows(stream, writers.front()));
  Pipeline subscriber;
  LG_RETURN_IF_ERROR(subscriber.Connect(settings.port));
  LG_RETURN_IF_ERROR(Subscribe(topics, subscriber));

  auto counting = std::async(std::launch::async, CountMessages, std::ref(subscriber));
  const Time start = Now();
  const Time end = start + std::chrono::seconds(settings.seconds);
  LG_ASSIGN_OR_RETURN(const uint64_t expected, SendChanges(stream, topics, end, writers));
  LG_ASSIGN_OR_RETURN(const uint64_t received, counting.get());
  report.Add("connections", std::ssize(writers));
  ReportRates(Now() - start, stream.changes(), received, report);

  if (received != expected) {
    return DataLoss("Redis delivered {} messages instead of {}", received, expected);
  }
  return CheckHashes(stream, writers.front());
}

}  // namespace livegrid::peers
