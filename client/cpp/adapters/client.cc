#include "client/cpp/adapters/client.h"

#include <absl/container/flat_hash_map.h>
#include <absl/functional/function_ref.h>

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "client/cpp/adapters/remote_gateway.h"
#include "client/cpp/caller.h"
#include "common/wire/grpc_loop.h"
#include "common/wire/system/address.h"

namespace livegrid::client {

struct Client::Parts {
  Parts(std::vector<Address> servers, const ClientOptions& options)
      : gateway(loop, std::move(servers), options.credentials),
        caller(loop, gateway),
        writer(loop, gateway, options.window) {}

  // Waits until `done` holds, and runs the loop meanwhile whenever no other thread does.
  void DriveUntil(absl::FunctionRef<bool()> done) {
    std::unique_lock lock(mutex);
    Require(driver != std::this_thread::get_id(), "a client's loop cannot wait for itself");
    changed.wait(lock, [&] { return done() || driver == std::thread::id(); });
    if (done()) return;
    driver = std::this_thread::get_id();
    lock.unlock();
    loop.RunUntil(done);
    lock.lock();
    driver = {};
    changed.notify_all();
  }

  void Raise(std::atomic<bool>& flag) {
    const std::lock_guard lock(mutex);
    flag = true;
    changed.notify_all();
  }

  void JoinThread() {
    std::unique_lock lock(mutex);
    if (!thread.joinable() || driver == std::this_thread::get_id()) return;
    std::thread ending = std::move(thread);
    lock.unlock();
    ending.join();
  }

  GrpcLoop loop;
  RemoteGateway gateway;
  Caller caller;
  Writer writer;

  std::mutex mutex;
  std::condition_variable changed;
  std::thread::id driver;  // The thread that is running the loop, if any is.
  std::thread thread;
  std::atomic<bool> stop = false;
};

absl::StatusOr<std::unique_ptr<Client>> Client::Connect(const ClientOptions& options) {
  if (options.servers.empty()) return InvalidArgument("no server address is given");
  std::vector<Address> servers;
  for (const std::string& address : options.servers) {
    LG_ASSIGN_OR_RETURN(servers.emplace_back(), Address::Parse(address));
  }
  LG_RETURN_IF_ERROR(CheckCredentials(options.credentials));
  std::unique_ptr<Client> client(new Client(std::make_unique<Parts>(std::move(servers), options)));
  LG_RETURN_IF_ERROR(client->Await<absl::Status>([&](Callback<absl::Status> done) {
    client->parts_->gateway.Connect(options.connect_timeout, std::move(done));
  }));
  return client;
}

Client::Client(std::unique_ptr<Parts> parts) : parts_(std::move(parts)) {}

Client::~Client() {
  Stop();
  parts_->loop.DiscardTasks();  // They may own streams, which must go before the gateway.
}

Executor& Client::executor() { return parts_->loop; }
GatewayApi& Client::gateway() { return parts_->gateway; }
ArchiveApi& Client::archive() { return parts_->gateway; }
Writer& Client::writer() { return parts_->writer; }

void Client::Run() {
  parts_->DriveUntil([this] { return parts_->stop.load(); });
  parts_->stop = false;
}

void Client::Start() {
  const std::lock_guard lock(parts_->mutex);
  Require(!parts_->thread.joinable(), "the client's thread has been started already");
  parts_->thread = std::thread([this] { Run(); });
}

void Client::Stop() {
  parts_->Raise(parts_->stop);
  parts_->loop.Post([] {});
  parts_->JoinThread();
}

void Client::Wait(Callback<Task> start) {
  std::atomic<bool> finished = false;
  parts_->loop.Post([this, &finished, start = std::move(start)]() mutable {
    start([this, &finished] { parts_->Raise(finished); });
  });
  parts_->DriveUntil([&] { return finished.load(); });
}

void Client::Call(Task task) {
  Wait([&](Task finish) {
    task();
    finish();
  });
}

SqlResponse Client::Sql(std::string statements, std::vector<Value> parameters) {
  return Await<SqlResponse>([&](Callback<SqlResponse> done) {
    parts_->caller.Sql(std::move(statements), std::move(parameters), std::move(done));
  });
}

absl::StatusOr<SchemaPtr> Client::Describe(std::string table) {
  return Await<absl::StatusOr<SchemaPtr>>([&](Callback<absl::StatusOr<SchemaPtr>> done) {
    parts_->caller.Describe(std::move(table), std::move(done));
  });
}

absl::StatusOr<GridStatus> Client::GetStatus() {
  return Await<absl::StatusOr<GridStatus>>([&](Callback<absl::StatusOr<GridStatus>> done) {
    parts_->caller.GetStatus(std::move(done));
  });
}

absl::StatusOr<AdminResponse> Client::Administer(AdminRequest request) {
  return Await<absl::StatusOr<AdminResponse>>([&](Callback<absl::StatusOr<AdminResponse>> done) {
    parts_->caller.Administer(std::move(request), std::move(done));
  });
}

absl::Status Client::Send(Buffer batch, Writer::Done done) {
  return Await<absl::Status>([&](Callback<absl::Status> sent) {
    parts_->writer.WhenRoom([&, sent = std::move(sent)]() mutable {
      sent(parts_->writer.Send(std::move(batch), std::move(done)));
    });
  });
}

void Client::Flush() {
  Wait([this](Task finish) { parts_->writer.WhenIdle(std::move(finish)); });
}

absl::Status Client::Transact(std::span<const NamedOperation> operations) {
  LG_ASSIGN_OR_RETURN(const WriteOutcome outcome, WriteNamed(operations, /*joined=*/true));
  if (outcome.refusals.empty()) return absl::OkStatus();
  const Refusal& refusal = outcome.refusals.front();
  return WithContext(fmt::format("operations[{}]", refusal.operation), refusal.cause);
}

absl::StatusOr<WriteOutcome> Client::Write(std::span<const NamedOperation> operations) {
  return WriteNamed(operations, /*joined=*/false);
}

absl::StatusOr<WriteOutcome> Client::WriteNamed(std::span<const NamedOperation> operations,
                                                bool joined) {
  if (operations.empty()) return WriteOutcome();
  absl::flat_hash_map<std::string, SchemaPtr> tables;
  WriteBatchBuilder batch;
  for (const NamedOperation& operation : operations) {
    SchemaPtr& schema = tables[operation.table];
    if (schema == nullptr) {
      LG_ASSIGN_OR_RETURN(schema, Describe(operation.table));
    }
    const absl::Status added =
        AddNamedOperation(operation, *schema, joined && batch.size() > 0, batch);
    if (!added.ok()) return WithContext(fmt::format("operations[{}]", batch.size()), added);
  }
  return Await<absl::StatusOr<WriteOutcome>>([&](Writer::Done done) {
    // Whichever of the writer and a failure to send has the answer gives it.
    parts_->writer.WhenRoom([&, answer = std::make_shared<Writer::Done>(std::move(done))] {
      const absl::Status sent = parts_->writer.Send(
          batch.Finish(),
          [answer](absl::StatusOr<WriteOutcome> outcome) { (*answer)(std::move(outcome)); });
      if (!sent.ok()) (*answer)(sent);
    });
  });
}

}  // namespace livegrid::client
