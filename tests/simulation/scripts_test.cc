// Runs the transcripts in tests/scripts, whose README gives their syntax, under every setting.
#include <absl/strings/str_join.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>

#include "common/data/value_text.h"
#include "tests/simulation/simulated_user.h"
#include "tests/support/status_matchers.h"

namespace livegrid::test {
namespace {

std::string Field(const std::string& name, const Value& value) {
  return name + ": " + QuoteValue(value);
}

std::string Braced(const std::vector<std::string>& fields) {
  return "{" + absl::StrJoin(fields, ", ") + "}";
}

// Writes down what one subscription hears.
class Listener : public client::Subscriber {
 public:
  void OnRow(const RowEvent& event) override {
    constexpr std::array kVerbs = {"add", "update", "remove", "remove", "remove"};
    constexpr std::array kReasons = {"", "", " filtered", " deleted", " expired"};
    const ResultLayout& layout = event.layout();
    std::vector<std::string> fields;
    fields.reserve(layout.key.size());
    for (size_t i = 0; i < layout.key.size(); ++i) {
      fields.push_back(Field(layout.key[i].name, event.key(i).Get()));
    }
    const std::string key = Braced(fields);
    for (size_t i = 0; i < layout.columns.size(); ++i) {
      const ResultColumn& column = layout.columns[i];
      if (event.column(i).column == nullptr ||
          std::ranges::count(layout.key, column.name, &ResultColumn::name) > 0)
        continue;
      fields.push_back(Field(column.name, event.column(i).Get()));
    }
    const size_t kind = Raw(event.kind());
    rows_.emplace(key, fmt::format("{} {}{}", kVerbs.at(kind), Braced(fields), kReasons.at(kind)));
  }
  void OnTotal(uint64_t rows) override { total_ = rows; }
  void OnLive() override { Note("live"); }
  void OnStale(const absl::Status& /*reason*/) override { Note("stale"); }
  void OnReset(const absl::Status& /*reason*/) override { Note("reset"); }
  void OnError(const absl::Status& reason) override { Note("error: " + ErrorOf(reason)); }

  std::vector<std::string> TakeLines() {
    FlushRows();
    return std::exchange(lines_, {});
  }

  SubscriptionId id{};

 private:
  void Note(std::string line) {
    FlushRows();
    lines_.push_back(std::move(line));
  }
  void FlushRows() {
    for (auto& [key, line] : std::exchange(rows_, {})) lines_.push_back(std::move(line));
    if (total_) lines_.push_back(fmt::format("total {}", *std::exchange(total_, std::nullopt)));
  }

  std::optional<uint64_t> total_;
  std::multimap<std::string, std::string> rows_;  // By key, since partitions have no order.
  std::vector<std::string> lines_;
};

class ScriptRunner {
 public:
  explicit ScriptRunner(const GridOptions& options) : user_(options) {}

  // The script with its commands' output made afresh.
  std::string Replay(const std::string& script) {
    std::istringstream lines(script);
    std::string command;
    for (std::string line; std::getline(lines, line);) {
      const bool is_command = line.starts_with("> ") || line.starts_with(". ");
      if (is_command || line.empty() || line.starts_with('#')) transcript_ += line + "\n";
      if (!is_command) continue;
      command += (command.empty() ? "" : "\n") + line.substr(2);
      if (lines.peek() != '.') Run(std::exchange(command, {}));
    }
    return transcript_;
  }

 private:
  void Run(const std::string& command) {
    const size_t name = command.find(' ') + 1;
    const size_t colon = command.find(": ");
    if (command.starts_with("subscribe ") && colon + 1 == command.find(' ', name)) {
      Listener& listener = listeners_[command.substr(name, colon - name)];
      listener.id = user_.session().Subscribe(command.substr(colon + 2), listener);
    } else if (command.starts_with("modify ")) {
      const Listener& listener = listeners_.at(command.substr(name, colon - name));
      Print({.error = user_.viewer().Modify(listener.id, command.substr(colon + 2))}, false);
    } else if (command.starts_with("cancel ")) {
      user_.session().Cancel(listeners_.at(command.substr(name)).id);
    } else if (command.starts_with("wait ")) {
      user_.grid().simulator().RunFor(std::chrono::seconds(std::stoi(command.substr(name))));
    } else if (!RunOnLink(command)) {
      Print(user_.Sql(command), command.find("order by") != std::string::npos);
    }
    if (reading_) {
      user_.CatchUp();
    } else {
      user_.grid().simulator().RunFor(std::chrono::seconds(1));
    }
    for (auto& [label, listener] : listeners_) {
      for (const std::string& line : listener.TakeLines()) {
        transcript_ += fmt::format("{}: {}\n", label, line);
      }
    }
  }

  bool RunOnLink(const std::string& command) {
    if (command == "restart") {
      user_.Restart();
    } else if (command == "disconnect") {
      user_.viewer().link().Disconnect();
    } else if (command == "connect") {
      user_.viewer().link().Connect();
    } else {
      return false;
    }
    reading_ = command != "disconnect";
    return true;
  }

  void Print(const SqlResponse& response, bool in_order) {
    for (const StatementResult& result : response.results) {
      std::vector<std::string> lines;
      for (const std::vector<Value>& row : result.rows) {
        std::vector<std::string> fields(row.size());
        for (size_t i = 0; i < row.size(); ++i) fields[i] = Field(result.columns[i].name, row[i]);
        lines.push_back(Braced(fields) + "\n");
      }
      if (!in_order) std::ranges::sort(lines);
      transcript_ += absl::StrJoin(lines, "");
    }
    if (!response.error.ok()) transcript_ += "error: " + ErrorOf(response.error) + "\n";
  }

  std::map<std::string, Listener> listeners_;
  SimulatedUser user_;
  bool reading_ = true;
  std::string transcript_;
};

TEST(Scripts, ReplayAsWrittenUnderEverySetting) {
  size_t scripts = 0;
  for (const auto& file : std::filesystem::directory_iterator("tests/scripts")) {
    if (file.path().extension() != ".txt") continue;
    ++scripts;
    std::ostringstream script;
    script << std::ifstream(file.path()).rdbuf();
    for (const Setting& setting : AllSettings(1)) {
      const std::string replayed = ScriptRunner(setting.options).Replay(script.str());
      if (replayed != script.str() && std::getenv("LIVEGRID_REWRITE") != nullptr) {
        std::ofstream(file.path()) << replayed;
      }
      EXPECT_EQ(script.str(), replayed) << file.path() << ", " << setting.name;
      if (replayed != script.str()) break;
    }
  }
  EXPECT_GT(scripts, 0);
}

TEST(Scripts, TheExamplesOfTheGuaranteesHold) {
  std::ifstream page("docs/guarantees.md");
  std::string script;
  bool inside = false;
  for (std::string line; std::getline(page, line);) {
    if (line.starts_with("```")) {
      inside = line == "```transcript";
    } else if (inside) {
      script += line + "\n";
    }
  }
  ASSERT_THAT(script, testing::HasSubstr("> subscribe"));
  for (const Setting& setting : AllSettings(1)) {
    ASSERT_EQ(script, ScriptRunner(setting.options).Replay(script)) << setting.name;
  }
}

}  // namespace
}  // namespace livegrid::test
