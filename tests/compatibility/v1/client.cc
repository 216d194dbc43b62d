// Uses each class of docs/cpp.md against the server in its argument, and prints client.txt.
#include <livegrid/client.h>

#include <iostream>
#include <string>
#include <vector>

namespace {

using namespace livegrid;
using namespace livegrid::client;

std::string Text(const std::vector<Value>& values) {
  std::string text;
  for (const Value& value : values) {
    text += text.empty() ? "" : " ";
    IsNull(value) ? void(text += "NULL") : AppendValueText(value, text);
  }
  return text;
}

class Printer : public Subscriber {
 public:
  void OnStarted(const ResultLayout& layout) override {
    std::cout << "started " << layout.key[0].name << ' ' << layout.columns[0].name << '\n';
  }
  void OnRow(const RowEvent& event) override {
    std::vector<Value> values = {event.key(0).Get()};
    if (event.kind() != EventKind::kDeleted) values.push_back(event.column(0).Get());
    std::cout << event.operation() << ' ' << Text(values) << '\n';
  }
  void OnTotal(uint64_t rows) override { std::cout << "total " << rows << '\n'; }
  void OnLive() override { std::cout << "live\n"; }
  void OnStale(const absl::Status& reason) override { std::cout << "stale " << reason << '\n'; }
  void OnReset(const absl::Status& reason) override { std::cout << "reset " << reason << '\n'; }
  void OnError(const absl::Status& reason) override { std::cout << reason.code() << '\n'; }
};

absl::Status EveryType(Client& client) {
  LG_ASSIGN_OR_RETURN(const Value price, ParseDecimalAsWritten("12.50"));
  LG_ASSIGN_OR_RETURN(const Timestamp time, ParseTimestamp("2020-02-29T12:00:00Z"));
  const SqlResponse response = client.Sql(
      "create table kinds (i int64 primary key, b bool, f double, d decimal(9, 2), s string, "
      "y bytes, ts timestamp, nothing int64); "
      "insert into kinds values ($1, $2, $3, $4, $5, $6, $7, $8); select * from kinds",
      {int64_t{7}, true, 0.5, price, std::string("ALV"), Bytes{"abc"}, time, Null()});
  LG_RETURN_IF_ERROR(response.error);
  const StatementResult& result = response.results[2];
  std::cout << response.results[1].rows_written << " written: " << Text(result.rows[0]) << '\n';
  const Decimal digits = std::get<Decimal>(result.rows[0][3]);
  std::cout << result.columns[3].name << ' ' << TypeName(result.columns[3].type) << ' '
            << int64_t(digits.unscaled) << ' ' << int(digits.scale) << '\n';
  return absl::OkStatus();
}

absl::Status NamedWrites(Client& client) {
  LG_RETURN_IF_ERROR(client.Sql("create table t (id int64 primary key, n int64)").error);
  Batcher batcher(client, WriteWindow{.batches = 2});
  for (const int id : {1, 2, 3, 3}) {
    LG_RETURN_IF_ERROR(batcher.Add({OperationKind::kAdd, "t", {{"id", id}, {"n", 10 * id}}}));
  }
  LG_ASSIGN_OR_RETURN(const WriteOutcome outcome, batcher.Flush());
  const Refusal& refusal = outcome.refusals.at(0);
  std::cout << outcome.rows << " written, " << refusal.operation << ' ' << refusal.cause.code()
            << '\n';

  const std::vector<NamedOperation> operations = {
      {.kind = OperationKind::kCheck, .table = "t", .row = {{"id", 4}}, .required_version = kNoRow},
      {.kind = OperationKind::kUpsert, .table = "t", .row = {{.column = "id", .value = 4}}},
      {OperationKind::kExpect, "t", {{"id", 4}, {"n", Null()}}},
      {OperationKind::kUpdate, "t", {{"id", 4}, {"n", 40}}}};
  LG_RETURN_IF_ERROR(client.Transact(operations));
  const NamedOperation removal{OperationKind::kRemove, "t", {{"id", 1}}};
  return client.Write({&removal, 1}).status();
}

absl::Status Copies(Client& client) {
  client.Start();
  LiveCopy copy;
  BlockingSession session(client);
  const std::string query = "select n from t where n > $1 order by n desc limit 2";
  const SubscriptionId id = session.Subscribe(query, copy, {.parameters = {35}});
  LG_RETURN_IF_ERROR(session.Modify(id, query, {0}));
  LG_RETURN_IF_ERROR(session.Barrier());
  client.Call([&] {
    for (const size_t row : copy.Sorted()) {
      std::cout << Text(copy.Key(row)) << '=' << Text(copy.Row(row)) << ' ';
    }
    const size_t row = copy.Find(std::vector<Value>{3}).value();
    std::cout << copy.size() << " of " << copy.total().value() << ", " << copy.key(0).Int(row)
              << '=' << copy.column(0).Int(row)
              << (copy.state() == LiveCopy::State::kLive ? " live\n" : "\n");
  });
  session.Cancel(id);
  client.Stop();
  return copy.status();
}

absl::Status Callbacks(Client& client) {
  const auto catch_up = [&](Session& session) {
    return client.Await<absl::Status>([&](auto done) { session.Barrier(std::move(done)); });
  };
  const std::string query = "select n from t where id = 2";
  Printer printer;
  Session first(client.executor(), client.gateway(), /*on_frame_end=*/[] {});
  const SubscriptionId id = first.Subscribe(query, printer, {.every_change = true});
  LG_RETURN_IF_ERROR(catch_up(first));
  const std::string token = first.Token();
  first.Cancel(id);

  LG_ASSIGN_OR_RETURN(const SchemaPtr table, client.Describe("t"));
  WriteBatchBuilder batch;
  const std::vector<ColumnIndex> columns = {table->key[0], table->FindColumn("n").value()};
  const uint16_t group = batch.Group(*table, columns);
  batch.columns(group)[0].AppendInt(2);
  batch.columns(group)[1].AppendValue(21);
  batch.Add({.kind = OperationKind::kUpdate, .group = group});
  Writer writer(client.executor(), client.gateway());
  Caller caller(client.executor(), client.gateway());
  LG_RETURN_IF_ERROR(writer.Send(batch.Finish(), [](absl::StatusOr<WriteOutcome> outcome) {
    std::cout << outcome.value().rows << " written\n";
  }));
  writer.WhenIdle(
      [&] { caller.Sql("delete from t where id = $1", {2}, [&](SqlResponse) { client.Stop(); }); });
  client.Run();

  Session second(client.executor(), client.gateway());
  LG_RETURN_IF_ERROR(second.ResumeFrom(token));
  second.Subscribe(query, printer, {.every_change = true, .continues = id});
  LG_RETURN_IF_ERROR(catch_up(second));
  second.SetMaxRate(10);
  second.Subscribe("select * from nowhere", printer, {.once = true});
  return catch_up(second);
}

absl::Status Run(const std::string& server) {
  const ClientOptions options{
      .servers = {server},
      .connect_timeout = std::chrono::seconds(60),
      .credentials = {.tls = std::nullopt, .token = "", .latest_token = nullptr}};
  LG_ASSIGN_OR_RETURN(const std::unique_ptr<Client> client, Client::Connect(options));
  for (const auto part : {EveryType, NamedWrites, Copies, Callbacks}) {
    LG_RETURN_IF_ERROR(part(*client));
  }
  return absl::OkStatus();
}

}  // namespace

int main(int /*count*/, char** arguments) {
  const absl::Status status = Run(arguments[1]);
  if (!status.ok()) std::cerr << status << '\n';
  return status.ok() ? 0 : 1;
}
