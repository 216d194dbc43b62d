// Makes an entry of the table of functions from a plain C++ function.
#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "common/query/functions/call.h"
#include "common/query/functions/function.h"

namespace livegrid {
namespace define_internal {

template <typename T>
constexpr TypeKind kKindOf = static_cast<TypeKind>(Value(T{}).index());
template <>
inline constexpr TypeKind kKindOf<std::string> = TypeKind::kString;
template <>
inline constexpr TypeKind kKindOf<std::string_view> = TypeKind::kString;
template <typename T>
constexpr TypeKind kKindOf<Outcome<T>> = kKindOf<T>;

template <auto kBody>
struct Lifted;

template <typename Result, typename... Parameters, Result (*kBody)(Parameters...)>
struct Lifted<kBody> {
  static void Run(Call& call) { Run(call, std::index_sequence_for<Parameters...>()); }

  template <size_t... kIndex>
  static void Run(Call& call, std::index_sequence<kIndex...> /*arguments*/) {
    call.Strict().ForEach(
        [&](uint32_t lane) { call.Put(lane, kBody(call.Get<Parameters>(kIndex, lane)...)); });
  }

  static Function Describe(Function function) {
    function.run = Run;
    function.parameters = {kKindOf<Parameters>...};
    function.result = kKindOf<Result>;
    return function;
  }
};

}  // namespace define_internal

// `kBody` takes and returns bool, int64_t, double, Decimal, Timestamp or std::string_view. It may
// also return a std::string, or an Outcome of any of these. It is not called with NULL, which gives
// NULL. It must depend on nothing but its arguments.
template <auto kBody>
Function Define(Function function) {
  return define_internal::Lifted<kBody>::Describe(std::move(function));
}

}  // namespace livegrid
