#pragma once

#include <memory>

#include "gateway/system/roster.h"

namespace livegrid::gateway {

class Hub;

// The hub's subscriptions, for sys.subscriptions and KILL. The hub owns it.
std::shared_ptr<Roster::Section> MakeRosterSection(Hub& hub);

}  // namespace livegrid::gateway
