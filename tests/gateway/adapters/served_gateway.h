#pragma once

#include <absl/functional/function_ref.h>

#include <chrono>
#include <cstdint>
#include <deque>
#include <future>
#include <limits>
#include <string>
#include <thread>
#include <vector>

#include "gateway/adapters/grpc/grpc_server.h"
#include "tests/support/open_host.h"
#include "tests/support/scripted_gateway.h"
#include "tests/support/status_matchers.h"

namespace livegrid::test {

// Scripted gateways behind the real server, on loopback.
class ServedGateway {
 public:
  explicit ServedGateway(const std::string& address = "127.0.0.1:0", size_t loops = 1)
      : server_(address, loops) {
    std::vector<GatewayHost*> gateways;
    gateways.reserve(loops);
    for (size_t i = 0; i < loops; ++i) {
      gateways.push_back(&hosts_.emplace_back(gateways_.emplace_back(server_.executor(i))));
    }
    address_ = fmt::format("127.0.0.1:{}", Unwrap(server_.Start(gateways)));
  }
  ~ServedGateway() { server_.Stop(); }

  const std::string& address() const { return address_; }
  gateway::GrpcServer& server() { return server_; }

  // Runs `function` with a loop's gateway, on that loop, and returns its result.
  template <typename Function>
  auto With(Function function, size_t loop = 0) {
    std::packaged_task<decltype(function(gateways_[loop]))()> task(
        [&] { return function(gateways_[loop]); });
    auto result = task.get_future();
    server_.executor(loop).Post(std::move(task));
    return result.get();
  }

  // Likewise with the first loop's host.
  template <typename Function>
  auto WithHost(Function function) {
    return With([&](ScriptedGateway& /*gateway*/) { return function(hosts_.front()); });
  }

  // Whether `holds` comes true of the first loop's gateway, within a generous time.
  bool Reaches(absl::FunctionRef<bool(ScriptedGateway&)> holds) {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(30);
    while (!With(holds)) {
      if (std::chrono::steady_clock::now() > deadline) return false;
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    return true;
  }

 private:
  gateway::GrpcServer server_;
  std::deque<ScriptedGateway> gateways_;
  std::deque<OpenHost> hosts_;
  std::string address_;
};

inline std::vector<ColumnSpec> EveryType() {
  return {{"i", kInt64Type, true},   {"b", kBoolType},   {"d", kDoubleType},
          {"n", DecimalType(38, 2)}, {"s", kStringType}, {"y", kBytesType},
          {"t", kTimestampType}};
}

// Rows of EveryType: the least values, the greatest, and NULLs.
inline std::vector<std::vector<Value>> ExtremeRows() {
  using Ints = std::numeric_limits<int64_t>;
  using Doubles = std::numeric_limits<double>;
  const Int128 nines = kPowersOfTen[38] - 1;
  return {{Ints::min(), false, Doubles::denorm_min(), Decimal{-nines, 2}, "", Bytes{},
           Timestamp{Ints::min()}},
          {Ints::max(), true, Doubles::max(), Decimal{nines, 2}, "Zürich \"\n",
           Bytes{std::string("\0\xff", 2)}, Timestamp{Ints::max()}},
          {0, Null(), Null(), Null(), Null(), Null(), Null()}};
}

inline Buffer AddsOfExtremeRows() {
  std::vector<ScriptedEvent> events;
  for (const std::vector<Value>& row : ExtremeRows()) {
    events.push_back({.cells = {row.begin(), row.end()}});
  }
  return Events(EveryType(), events);
}

inline SchemaPtr TableOfEveryType() {
  Schema schema{.id = TableId{5}, .name = "t", .key = {1}, .partition_by = {1}};
  for (const ColumnSpec& column : EveryType()) schema.columns.push_back(column);
  return std::make_shared<const Schema>(schema);
}

}  // namespace livegrid::test
