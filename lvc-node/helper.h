// How a node's loop has blocking work done. The work may outlive the node, so it refers only to
// what the context does; `done` should be guarded.
#pragma once

#include <type_traits>
#include <utility>

#include "lvc-node/node_context.h"

namespace livegrid::node {

// Runs `work` on the helper, and then `done` with its result on the loop.
template <typename Work, typename Result = std::invoke_result_t<Work&>>
void OnHelper(const NodeContext& context, Work work, std::type_identity_t<Callback<Result>> done) {
  context.helper.Post(
      [work = std::move(work), done = PostingTo(context.loop, std::move(done))]() mutable {
        done(work());
      });
}

namespace internal {

template <typename Slice, typename Result>
void RunSlices(Executor& helper, Slice slice, Callback<Result> done) {
  helper.Post([&helper, slice = std::move(slice), done = std::move(done)]() mutable {
    if (auto result = slice()) return done(*std::move(result));
    RunSlices(helper, std::move(slice), std::move(done));
  });
}

}  // namespace internal

// The same for long work, which must not hold up the helper's reads for subscribers. `slice`
// returns an optional, and is called until that has a value.
template <typename Slice, typename Result = typename std::invoke_result_t<Slice&>::value_type>
void OnHelperInSlices(const NodeContext& context, Slice slice,
                      std::type_identity_t<Callback<Result>> done) {
  internal::RunSlices(context.helper, std::move(slice), PostingTo(context.loop, std::move(done)));
}

}  // namespace livegrid::node
