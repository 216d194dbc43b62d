#pragma once

#include <string>
#include <vector>

namespace livegrid::gateway {

// A WebSocket message as the "part" messages that spell it, or by itself if it is short. A browser
// shows no progress within a message, so on a slow link a long one would look like silence.
std::vector<std::string> PartsOf(std::string message);

}  // namespace livegrid::gateway
