#include "lvc-node/replication/rebuilder.h"

#include <utility>

#include "lvc-node/helper.h"
#include "lvc-node/replica/replica_loader.h"

namespace livegrid::node {

Rebuilder::Rebuilder(const NodeContext& context, Replicas& replicas, CommitPipeline& pipeline,
                     PutBack put_back)
    : context_(context), replicas_(replicas), pipeline_(pipeline), put_back_(std::move(put_back)) {}

void Rebuilder::Truncate(PartitionId partition, Sequence last, Task done) {
  context_.counters.Add(Counter::kTruncations);
  auto truncated = [this, last, replica = replicas_.Take(partition),
                    done = std::move(done)]() mutable {
    if (const PartitionId id = replica->id(); replica->partition().head() > last) {
      replica.reset();
      return Reload(id, std::move(done));
    }
    replica->DropAfter(last);
    put_back_(std::move(replica));
    done();
  };
  pipeline_.AfterDurable([this, partition, last, truncated = std::move(truncated)]() mutable {
    context_.journal_writer.Rewrite(
        [partition, last](Journal& journal) { return journal.Truncate(partition, last); },
        context_.loop, lifetime_.Guard(std::move(truncated)));
  });
}

void Rebuilder::Wipe(PartitionId partition) {
  Reset(partition, Sequence{}, [this, partition] { Reload(partition, [] {}); });
}

// It passes through the helper, so that a checkpoint that was on its way there is voided too.
void Rebuilder::Reset(PartitionId partition, Sequence after, Task done) {
  replicas_.Take(partition);
  pipeline_.AfterDurable([this, partition, after, done = std::move(done)]() mutable {
    context_.helper.Post([&writer = context_.journal_writer, &loop = context_.loop, partition,
                          after, done = lifetime_.Guard(std::move(done))]() mutable {
      writer.Rewrite([=](Journal& journal) { return journal.Reset(partition, after); }, loop,
                     std::move(done));
    });
  });
}

void Rebuilder::Reload(PartitionId partition, Task done) {
  ReplicaLoader loader(context_.journal, partition, replicas_.map(), context_.tuning);
  auto loaded = [this, done = std::move(done)](ReplicaLoader::Result replica) mutable {
    put_back_(std::move(replica));
    done();
  };
  OnHelperInSlices(
      context_, [loader = std::move(loader)]() mutable { return loader.Step(); },
      lifetime_.Guard(std::move(loaded)));
}

}  // namespace livegrid::node
