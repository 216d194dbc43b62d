#pragma once

#include <absl/functional/function_ref.h>

#include <cstdint>
#include <memory>
#include <span>

#include "common/base/status.h"
#include "common/data/change_record.h"
#include "common/query/index/match.h"
#include "common/query/plan.h"

namespace livegrid {

namespace results {
class ChangeMemo;
}  // namespace results

enum class WindowId : uint32_t {};

// The groups or the top-N of a query, kept current at O(log n) a change, and read through any
// number of windows. Rows going in and coming out are as ResultShape says. Serves one thread.
class LiveResult {
 public:
  // Some of a window's rows, an event for each. The images are as in Changes: `before` differs from
  // `after` only in updates, and a remove has the row as it was last emitted. Valid during the
  // call.
  using Emit = absl::FunctionRef<void(WindowId, const Changes&, std::span<const EventKind>)>;

  // Only if the plan has a window, any will do, can windows other than Window() be opened.
  LiveResult(const SelectPlan& plan, size_t max_bytes);
  ~LiveResult();

  // Takes the changes that concern the query's condition, in order; a match's query is ignored.
  // There may be only one or two, so a call costs next to nothing by itself. An error names the
  // memory limit and is final, here and in Flush. A `memo` has these inputs selected.
  absl::Status Apply(const Changes& inputs, std::span<const Match> matches,
                     results::ChangeMemo* memo = nullptr);
  // Emits the net difference in each open window since the last flush, a bounded batch at a time.
  // Without a window it stops after `most_groups`, and is not a whole flush while any are left.
  absl::Status Flush(Emit emit, size_t most_groups = SIZE_MAX);
  size_t groups_left() const;
  // How often a group's row has been computed with a fault, since the last call.
  uint32_t TakeFaults();

  // The rest only after a flush and before the next Apply.
  // Opening a window that lies far past the others sorts the rows up to it. Prepare does a slice
  // of that work beforehand, and returns whether it was the last. It refuses a window that would
  // pass the memory limit, which leaves the others as they are.
  absl::StatusOr<bool> Prepare(Window window);
  // From now on, only the rows that open windows need are kept sorted.
  void StopPreparing();
  WindowId Open(Window window);
  void Close(WindowId window);
  // Emits the window's rows as adds, a bounded batch at a time.
  void Read(WindowId window, Emit emit);
  // The rows that the result has in all.
  uint64_t total() const;
  size_t bytes() const;

 private:
  class Pipeline;
  std::unique_ptr<Pipeline> pipeline_;
};

}  // namespace livegrid
