#include "cli/commands/following.h"

#include "cli/commands/waiting.h"
#include "cli/output/csv_events.h"
#include "cli/process/exit.h"
#include "cli/process/log.h"

namespace livegrid::cli {
namespace {

// For --format table where the output is no terminal.
constexpr Canvas kPage{.width = 1000, .height = 1000};
// About how much a run that is killed leaves the next one to print again.
constexpr Duration kSaveInterval = std::chrono::seconds(1);

}  // namespace

Following::Following(client::Client& client, Output& output, std::vector<FollowedQuery> queries,
                     FollowOptions options)
    : client_(client),
      output_(output),
      queries_(std::move(queries)),
      options_(std::move(options)),
      session_(client.executor(), client.gateway(), [this] { OnFrameEnd(); }),
      save_(client.executor(), [this] { Save(session_.Token()); }) {}

absl::Status Following::Run(const std::function<bool()>& interrupted) {
  LG_RETURN_IF_ERROR(Subscribe());
  const bool tables = options_.format == Format::kTable;
  if (tables && !options_.until_live) {
    if (CanDrawInPlace(output_)) dashboard_.SetFooter({options_.footer});
    display_.emplace(client_.executor(), output_, dashboard_, kPage, [this] { Quit(); });
  }
  if (interrupted) {
    RunUntil(client_, [&] { return quit_ || interrupted(); });
  } else {
    client_.Run();
  }
  display_.reset();

  if (options_.resume_file != nullptr) Save(session_.Token());
  if (tables && options_.until_live && ended_) PrintTables();
  PrintErrors();
  status_.Update(output_.Flush());
  return status_;
}

absl::Status Following::Subscribe() {
  ResumeFile* file = options_.resume_file;
  const bool resumes = file != nullptr && file->token().has_value();
  if (resumes) LG_RETURN_IF_ERROR(session_.ResumeFrom(*file->token()));
  if (options_.max_rate > 0) session_.SetMaxRate(options_.max_rate);
  for (uint32_t i = 0; i < queries_.size(); ++i) {
    client::SubscribeOptions options = options_.subscription;
    if (resumes) options.continues = SubscriptionId{i + 1};
    session_.Subscribe(queries_[i].text, followed_.Add(MakePrinter(i), queries_[i].place),
                       std::move(options));
  }
  if (file == nullptr) return absl::OkStatus();
  // A reader that has dropped its copy must not be resumed, even if this run is killed next.
  followed_.BeforeReset([this] { Save(ResumeToken().ToText()); });
  // Before any row, for the same reason, and so that a path that cannot be written fails at once.
  return file->Save(session_.Token(), output_);
}

client::Subscriber& Following::MakePrinter(size_t number) {
  if (options_.format == Format::kTable) {
    const FollowedQuery& query = queries_[number];
    return dashboard_.Add(query.title.empty() ? query.text : "", query.title, query.beside);
  }
  if (options_.format == Format::kCsv) {
    return *printers_.emplace_back(std::make_unique<CsvEvents>(output_));
  }
  const auto label = options_.numbered ? std::optional(number) : std::nullopt;
  return *printers_.emplace_back(std::make_unique<JsonEvents>(output_, labels_, label));
}

void Following::OnFrameEnd() {
  status_.Update(output_.Flush());
  if (options_.resume_file != nullptr) save_.PullAt(client_.executor().Now() + kSaveInterval);
  // The tables show their own errors, which are printed when the screen is given back.
  if (!display_ || !output_.is_terminal()) PrintErrors();
  // CSV has no line that could say it.
  const absl::Status stale = followed_.TakeStaleReason();
  if (options_.format == Format::kCsv && !stale.ok()) {
    LogWarning("the result is stale: {}", Message(stale));
  }
  ended_ =
      ended_ || (options_.until_live ? followed_.all_live_or_failed() : followed_.all_failed());
  if (ended_ || !status_.ok()) Quit();
}

void Following::Save(const std::string& token) {
  if (status_.ok()) status_ = options_.resume_file->Save(token, output_);
  if (!status_.ok()) Quit();
}

void Following::Quit() {
  quit_ = true;
  client_.Stop();
}

void Following::PrintLastView() {
  Canvas canvas = CanvasOf(output_.fd());
  canvas.styled = false;
  dashboard_.SetFooter({});
  // The second drawing comes after every mark of the first has faded.
  const Time now = client_.executor().Now();
  dashboard_.Draw(canvas, now);
  const std::vector<std::string> lines = dashboard_.Draw(canvas, now + std::chrono::hours(1));
  // The query is on the screen already, and the state no longer holds.
  for (size_t i = dashboard_.tables().front().lines_above_rows() - 1; i < lines.size(); ++i) {
    if (!lines[i].empty()) output_.buffer() += lines[i] + '\n';
  }
  output_.Flush().IgnoreError();
}

void Following::PrintTables() {
  for (size_t i = 0; i < queries_.size(); ++i) {
    const FollowedQuery& query = queries_[i];
    if (queries_.size() > 1 || !query.title.empty()) {
      if (i > 0) output_.buffer() += '\n';
      output_.buffer() += Printable(query.title.empty() ? query.text : query.title) + '\n';
    }
    dashboard_.tables()[i].PrintAll(output_);
  }
  output_.Flush().IgnoreError();
}

void Following::PrintErrors() {
  for (const absl::Status& error : followed_.TakeErrors()) PrintError(Message(error));
}

}  // namespace livegrid::cli
