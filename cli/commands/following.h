#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cli/commands/followed_queries.h"
#include "cli/commands/query_file.h"
#include "cli/commands/resume_file.h"
#include "cli/output/dashboard.h"
#include "cli/output/format.h"
#include "cli/output/json_events.h"
#include "cli/output/live_display.h"
#include "client/cpp/adapters/client.h"
#include "client/cpp/session.h"

namespace livegrid::cli {

struct FollowOptions {
  Format format = Format::kJsonl;
  bool numbered = false;  // Each JSON line says which query it belongs to.
  bool until_live = false;
  double max_rate = 0;
  client::SubscribeOptions subscription;
  ResumeFile* resume_file = nullptr;  // Only for JSON Lines: the other formats need the whole copy.
  std::string footer;                 // Below tables that update in place.
};

// Prints live queries on `output`, and their errors on standard error. The client's loop must not
// be running.
class Following {
 public:
  Following(client::Client& client, Output& output, std::vector<FollowedQuery> queries,
            FollowOptions options);

  // Once. It ends when the queries do, the user types `q`, or the output or the resume file fails,
  // which is the result. It also ends once `interrupted` holds or, without that, at Client::Stop.
  absl::Status Run(const std::function<bool()>& interrupted = nullptr);

  // Whether it was the queries that ended it, with an error in any.
  bool failed() const { return ended_ && followed_.any_failed(); }
  // What the tables last showed, as plain lines.
  void PrintLastView();

 private:
  absl::Status Subscribe();
  client::Subscriber& MakePrinter(size_t number);
  void OnFrameEnd();
  void Save(const std::string& token);
  void Quit();
  void PrintTables();
  void PrintErrors();

  client::Client& client_;
  Output& output_;
  std::vector<FollowedQuery> queries_;
  FollowOptions options_;

  Dashboard dashboard_;
  Interner<JsonEvents::Labels> labels_;
  std::vector<std::unique_ptr<client::Subscriber>> printers_;
  FollowedQueries followed_;
  std::optional<LiveDisplay> display_;
  client::Session session_;
  Trigger save_;
  absl::Status status_;
  bool ended_ = false;  // By the queries themselves, not by the user.
  bool quit_ = false;
};

}  // namespace livegrid::cli
