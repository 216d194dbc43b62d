// The table in Redis: a hash for each row, under its id. Each function appends one command, in
// RESP.
#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

#include "tests/bench/topics.h"

namespace livegrid::peers {

void AppendCommand(std::initializer_list<std::string_view> words, std::string& out);

void AppendSetRow(const Order& order, std::string& out);
void AppendSetChange(const Order& order, std::string& out);
void AppendPublish(std::string_view topic, const Payload& payload, std::string& out);

}  // namespace livegrid::peers
