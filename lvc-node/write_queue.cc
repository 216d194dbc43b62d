#include "lvc-node/write_queue.h"

#include <algorithm>

#include "common/base/limits.h"

namespace livegrid::node {
namespace {

constexpr auto kCongestionRetry = std::chrono::milliseconds(1);

size_t BytesOf(const WriteRequest& request) {
  return limits::kKiB + request.work->batch.bytes().size();
}

}  // namespace

WriteQueue::WriteQueue(const NodeContext& context, CommitPipeline& pipeline,
                       const ClusterMapPtr& map)
    : context_(context),
      pipeline_(pipeline),
      map_(map),
      admit_(context.loop, [this] { Admit(); }),
      retry_(context.loop, [this] { Admit(); }) {}

void WriteQueue::Push(WriteRequest request, Callback<absl::StatusOr<WriteOutcome>> done) {
  if (waiting_bytes_ > limits::kWaitingWriteBytes) {
    done(Unavailable("the node is over its limit of {} MiB of waiting writes",
                     limits::kWaitingWriteBytes / limits::kMiB));
    return;
  }
  waiting_bytes_ += BytesOf(request);
  waiting_.push_back({std::move(request), std::move(done)});
  if (waiting_.size() == 1) Admit();
}

void WriteQueue::Resume() {
  if (!waiting_.empty()) admit_.Pull();
}

bool WriteQueue::MustPause() {
  const bool congested = context_.bus.Congested();
  if (congested) retry_.PullAt(context_.loop.Now() + kCongestionRetry);
  const bool pause = congested || pipeline_.uncommitted_bytes() > limits::kUncommittedBytes;
  if (pause && !paused_) context_.counters.Add(Counter::kAdmissionPauses);
  return paused_ = pause;
}

void WriteQueue::Admit() {
  while (!waiting_.empty() && waiting_.front().request.map_version <= map_->version &&
         !MustPause()) {
    Write write = std::move(waiting_.front());
    waiting_.pop_front();
    // A statement may scan, so it takes one partition a turn and lets other writes in between.
    const size_t links = write.request.links.size();
    Execute(write, write.request.work->mutations.empty() ? links : std::min<size_t>(links, 1));
    pipeline_.Schedule();
    if (write.links_done < links) {
      waiting_.push_back(std::move(write));
      admit_.Pull();
      return;
    }
    Answer(std::move(write));
  }
}

void WriteQueue::Execute(Write& write, size_t links) {
  const PreparedWrite prepared(write.request, map_->catalogue, map_->partitions.size());
  const Time now = context_.loop.Now();
  for (const WriteRequest::Link& link :
       std::span(write.request.links).subspan(write.links_done, links)) {
    Partition* partition = pipeline_.Find(link.partition);
    MergeOutcome(
        partition == nullptr
            ? Unavailable("this node does not hold partition {}", Raw(link.partition))
            : partition->Execute(prepared, link.previous, now, evaluator_, context_.counters),
        write.result);
  }
  write.links_done += links;
}

void WriteQueue::Answer(Write write) {
  waiting_bytes_ -= BytesOf(write.request);
  context_.counters.Add(Counter::kBatches);
  absl::InlinedVector<Partition*, 16> partitions;
  for (const WriteRequest::Link& link : write.request.links) {
    if (Partition* partition = pipeline_.Find(link.partition)) partitions.push_back(partition);
  }
  CommitPipeline::AfterCommit(
      partitions, [done = std::move(write.done), result = std::move(write.result)]() mutable {
        done(std::move(result));
      });
}

}  // namespace livegrid::node
