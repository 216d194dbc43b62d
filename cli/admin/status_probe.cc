#include "cli/admin/status_probe.h"

#include <absl/strings/str_join.h>

#include <algorithm>
#include <chrono>
#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace livegrid::cli {

absl::StatusOr<GridStatus> ProbeStatus(client::Client& client, size_t servers) {
  std::vector<std::string> causes;
  // After kUnavailable the client's next call goes to its next server.
  for (size_t i = 0; i < servers; ++i) {
    auto status = client.Await<absl::StatusOr<GridStatus>>(
        [&](auto done) { client.gateway().GetStatus(std::move(done)); });
    if (!absl::IsUnavailable(status.status())) return status;
    const std::string_view cause = Message(status.status());
    if (std::ranges::find(causes, cause) == causes.end()) causes.emplace_back(cause);
  }
  return Unavailable("{}", absl::StrJoin(causes, "; "));
}

bool HasUnattendedViews(client::Client& client) {
  const auto response = client.Await<SqlResponse>([&](Callback<SqlResponse> done) {
    const auto once =
        [done = std::make_shared<Callback<SqlResponse>>(std::move(done))](SqlResponse answer) {
          if (auto first = std::exchange(*done, nullptr)) first(std::move(answer));
        };
    Executor& loop = client.executor();
    loop.PostAt(loop.Now() + std::chrono::seconds(1), [once] { once({}); });
    client.gateway().RunSql(
        {.statements = "select name from sys.views limit 1; "
                       "select instance from sys.processors where plugin = 'views'"},
        once);
  });
  const std::vector<StatementResult>& results = response.results;
  return results.size() == 2 && !results[0].rows.empty() && results[1].rows.empty();
}

}  // namespace livegrid::cli
