#pragma once

#include <vector>

#include "common/base/counters.h"
#include "common/base/executor.h"
#include "lvc-node/partition/journal.h"

namespace livegrid::node {

// Group commit. Appends run on the journal's own executor, and one sync covers all that arrived
// together, from however many nodes. It must outlive the running of that executor.
class JournalWriter {
 public:
  // After a failure nothing more is acknowledged: what a failed sync leaves on disk is unknown.
  // `on_failure` runs once, on `executor`.
  JournalWriter(Journal& journal, Executor& executor, bool sync, Counters& counters,
                Callback<absl::Status> on_failure);

  // Thread-safe. `done` gets the records back once they are durable; it runs on the journal's
  // executor, in the order of the calls.
  void Write(std::vector<ChangeRecord> records, Callback<std::vector<ChangeRecord>> done);
  // Thread-safe. Runs a Truncate or a Reset after the writes made so far, and then `done` on
  // `caller`.
  void Rewrite(absl::AnyInvocable<absl::Status(Journal&)> change, Executor& caller, Task done);

 private:
  struct Pending {
    std::vector<ChangeRecord> records;
    Callback<std::vector<ChangeRecord>> done;
  };

  void Commit();
  absl::Status AppendAndSync();
  void Fail(const absl::Status& cause);

  Journal& journal_;
  Executor& executor_;
  bool sync_;
  Counters& counters_;
  Callback<absl::Status> on_failure_;
  bool failed_ = false;
  std::vector<Pending> pending_;
  Trigger commit_;
};

}  // namespace livegrid::node
