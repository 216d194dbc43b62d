#pragma once

#include <sys/eventfd.h>

#include "common/base/status.h"
#include "common/wire/system/descriptor.h"

namespace livegrid::cli {

// Something that happens once, on any thread. Its descriptor is readable from then on.
class Event {
 public:
  Event() { Require(descriptor_.valid(), "no descriptors are left to wait with"); }

  void Set() const { eventfd_write(descriptor_.get(), 1); }
  int fd() const { return descriptor_.get(); }

 private:
  Descriptor descriptor_{eventfd(0, EFD_CLOEXEC)};
};

}  // namespace livegrid::cli
