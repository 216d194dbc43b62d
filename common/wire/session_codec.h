// A session's commands and frames to and from their messages. Decoding moves text and packed bytes
// out of the message.
#pragma once

#include "common/api/gateway_api.h"
#include "livegrid/v1/fast.pb.h"

namespace livegrid {

void Encode(SessionCommand command, v1::SessionRequest::Command& out);
absl::StatusOr<SessionCommand> Decode(v1::SessionRequest::Command& message);

void Encode(const FrameMessage& frame, v1::SessionResponse& out);
absl::StatusOr<FrameMessage> Decode(v1::SessionResponse& message);

}  // namespace livegrid
