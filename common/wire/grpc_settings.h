// How this program sets up gRPC, at both ends of a connection.
#pragma once

#include <vector>

namespace livegrid {

// The trailer that marks a call's error as the gateway's own rather than the transport's.
inline constexpr const char* kGatewayErrorTrailer = "livegrid-error";

// Process-wide settings. Call it before anything else of gRPC; later calls do nothing. The first
// sets an environment variable, so no other thread should be reading the environment.
void PrepareGrpc();

struct ChannelSetting {
  const char* name;
  int value;
};

std::vector<ChannelSetting> ServerSettings();
std::vector<ChannelSetting> ClientSettings();

}  // namespace livegrid
