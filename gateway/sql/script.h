#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "common/api/gateway_api.h"
#include "common/base/counters.h"
#include "common/query/sql.h"
#include "gateway/access/guests.h"
#include "gateway/routing/router.h"
#include "gateway/sql/catalogue_editor.h"
#include "gateway/sql/explain_call.h"
#include "gateway/sql/select_call.h"
#include "gateway/system/roster.h"

namespace livegrid::gateway {

// Runs a script's statements one after another, up to the first that fails.
class Script {
 public:
  struct Context {
    Executor& executor;
    GuestPtr guest;
    std::function<std::unique_ptr<SessionStream>()> open_session;
    Router& router;
    CatalogueEditor& editor;
    Roster& roster;
    Counters& counters;
    const NativeFunctions* functions = nullptr;
  };

  // `done` runs later, and may destroy this object.
  Script(Context context, SqlRequest request, Callback<SqlResponse> done);

 private:
  bool SucceededBefore() const;
  absl::Status CompileError(const absl::Status& cause) const;
  void Step();
  absl::StatusOr<Plan> CompileNext() const;
  absl::Status CheckRequest() const;
  void Finish(absl::StatusOr<StatementResult> result);
  const ScriptStatement& current() const { return statements_[response_.results.size()]; }
  Attempt CurrentAttempt() const;
  Account& account() const { return *context_.guest->account(); }

  void Run(WritePlan plan);
  void Run(ExplainPlan plan);
  void Run(CatalogueEditor::Edit edit);
  void Run(const ShowTablesPlan& plan);
  void Run(const DescribePlan& plan);
  void Run(const KillPlan& plan);
  void Run(const SelectPlan& plan);

  Context context_;
  SqlRequest request_;
  Callback<SqlResponse> done_;
  std::vector<ScriptStatement> statements_;
  SqlResponse response_;
  size_t result_bytes_ = 0;
  Holding holding_{account()};
  std::shared_ptr<void> ticket_;  // Of the statement under way, if it needs one.
  Time started_;
  std::optional<SelectCall> select_;
  std::optional<ExplainCall> explain_;
  Trigger step_;
  Lifetime lifetime_;
};

}  // namespace livegrid::gateway
