#pragma once

#include <deque>
#include <memory>
#include <optional>

#include "common/api/node_api.h"
#include "lvc-node/commit/commit_pipeline.h"
#include "lvc-node/reads/table_scan.h"

namespace livegrid::node {

// A scan from its request to its last page. The snapshot is taken at once, and shown once it is
// committed. It may be destroyed after the node, but not used.
class OpenScan final : public ScanStream {
 public:
  // Expires when the reader lets go of the scan.
  using Handle = std::weak_ptr<OpenScan*>;

  explicit OpenScan(const NodeContext& context) : context_(context) {}

  Handle handle() const { return self_; }
  void Begin(const ScanRequest& request, const Replicas& replicas, CommitPipeline& pipeline);
  // Frees its rows. Its reader hears the first such `cause`, later.
  void Fail(const absl::Status& cause);

  void Next(Callback<absl::StatusOr<ScanPage>> done) override;

  Duration Age() const { return context_.loop.Now() - opened_; }
  // How long it has waited for its reader: in all, and since its last page.
  Duration Waited() const { return waited_ + Silence(); }
  Duration Silence() const { return paged_ ? context_.loop.Now() - *paged_ : Duration(); }
  size_t HeldBytes() const;

 private:
  absl::Status TakeSnapshot(const ScanRequest& request, const Replicas& replicas,
                            CommitPipeline& pipeline);
  void Continue();

  const NodeContext& context_;
  Time opened_ = context_.loop.Now();
  Duration waited_{};
  std::optional<Time> paged_;     // When it gave a page, until it is asked for the next.
  std::deque<TableScan> tables_;  // Those that are left.
  bool committed_ = false;
  absl::Status error_;
  Callback<absl::StatusOr<ScanPage>> reader_;
  Trigger continue_{context_.loop, [this] { Continue(); }};
  std::shared_ptr<OpenScan*> self_ = std::make_shared<OpenScan*>(this);
  Lifetime lifetime_;
};

}  // namespace livegrid::node
