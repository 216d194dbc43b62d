#include "cli/bench/audience.h"

namespace livegrid::cli::bench {

const client::LiveCopy& Audience::Copy(std::string query, std::vector<Value> parameters) {
  session_.Subscribe(std::move(query), copies_.emplace_back(*this),
                     {.every_change = true, .parameters = std::move(parameters)});
  return copies_.back();
}

void Audience::Count(std::string query) {
  session_.Subscribe(std::move(query), counter_, {.every_change = true});
}

absl::Status Audience::Run() {
  client_.Run();
  LG_RETURN_IF_ERROR(testbed_.CheckNotInterrupted());
  return status_;
}

void Audience::Fail(const absl::Status& cause) {
  status_.Update(cause);
  Stop();
}

absl::Status Audience::CatchUp() {
  session_.Barrier([this](const absl::Status& status) { status.ok() ? Stop() : Fail(status); });
  return Run();
}

}  // namespace livegrid::cli::bench
