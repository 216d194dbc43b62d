#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <stdexcept>
#include <string>
#include <utility>

#include "common/base/status.h"

namespace livegrid::test {

inline absl::Status StatusOf(const absl::Status& status) { return status; }
template <typename T>
absl::Status StatusOf(const absl::StatusOr<T>& result) {
  return result.status();
}

// EXPECT_TRUE(IsOk(status)), which prints the error if there is one.
template <typename T>
testing::AssertionResult IsOk(const T& result) {
  if (StatusOf(result).ok()) return testing::AssertionSuccess();
  return testing::AssertionFailure() << StatusOf(result);
}

// The error's message, for EXPECT_THAT(ErrorOf(...), HasSubstr(...)).
template <typename T>
std::string ErrorOf(const T& result) {
  return StatusOf(result).ok() ? "(no error)" : std::string(Message(StatusOf(result)));
}

// The value of a result that must be one. An error fails the test and ends it.
template <typename T>
T Unwrap(absl::StatusOr<T> result) {
  if (!result.ok()) throw std::runtime_error(result.status().ToString());
  return *std::move(result);
}

}  // namespace livegrid::test
