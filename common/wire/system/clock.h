#pragma once

#include <chrono>
#include <ctime>

#include "common/base/executor.h"

namespace livegrid {

inline Duration ReadSystemClock(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

// The wall time at construction plus the time that has passed since, so it never goes back, nor
// follows a wall clock that is set. Thread-safe.
class Clock {
 public:
  Time Now() const { return boot_ + SinceBoot(); }

 private:
  // Unlike std::chrono::steady_clock, it goes on while the machine is suspended.
  static Duration SinceBoot() { return ReadSystemClock(CLOCK_BOOTTIME); }

  Time boot_ = std::chrono::system_clock::now() - SinceBoot();
};

// Of the calling thread.
inline Duration ThreadCpuTime() { return ReadSystemClock(CLOCK_THREAD_CPUTIME_ID); }

}  // namespace livegrid
