#include "tests/bench/redis_commands.h"

#include <fmt/format.h>

namespace livegrid::peers {
namespace {

void AppendLength(char kind, size_t length, std::string& out) {
  const fmt::format_int digits(length);
  out += kind;
  out.append(digits.data(), digits.size());
  out += "\r\n";
}

}  // namespace

void AppendCommand(std::initializer_list<std::string_view> words, std::string& out) {
  AppendLength('*', words.size(), out);
  for (const std::string_view word : words) {
    AppendLength('$', word.size(), out);
    out += word;
    out += "\r\n";
  }
}

void AppendSetRow(const Order& order, std::string& out) {
  const OrderTable::Row& row = order.row;
  AppendCommand({"HSET", std::to_string(order.id), "price", PriceText(row), "volume",
                 std::to_string(row.volume), "symbol", OrderTable::SymbolName(row.symbol), "owner",
                 OrderTable::OwnerName(row.owner), "side", row.buys ? "buy" : "sell"},
                out);
}

void AppendSetChange(const Order& order, std::string& out) {
  AppendCommand({"HSET", std::to_string(order.id), "price", PriceText(order.row), "volume",
                 std::to_string(order.row.volume)},
                out);
}

void AppendPublish(std::string_view topic, const Payload& payload, std::string& out) {
  AppendCommand({"PUBLISH", topic, {reinterpret_cast<const char*>(&payload), sizeof payload}}, out);
}

}  // namespace livegrid::peers
