#include <chrono>

#include "cli/commands/script_buffer.h"
#include "cli/flags/command_line.h"
#include "tests/cli/files.h"

namespace livegrid::cli {
namespace {

using std::chrono::milliseconds;
using testing::ElementsAre;
using testing::HasSubstr;

struct Options {
  bool sync = true;
  int partitions = 16;
  std::string data_dir = "data";
  std::vector<std::string> servers = {"default"};
  char mode = 'a';
  Duration wait{};
  uint64_t memory = 0;
  std::string file;
};

class Serve final : public Command {
 public:
  explicit Serve(Options& options) : options_(options) {}

  Help help() const override { return {"serve", "Serve"}; }
  void Declare(FlagSet& flags) override {
    flags.Bool("sync", options_.sync, "sync");
    flags.Integer("partitions", options_.partitions, 1, 1024, "how many");
    flags.String("data-dir", options_.data_dir, "DIR", "where");
    flags.List("server", options_.servers, "ADDR", "which");
    flags.Enum("mode", options_.mode, {{"alpha", 'a'}, {"beta", 'b'}}, "how");
    flags.Interval("wait", options_.wait, "how long");
    flags.ByteSize("memory", options_.memory, "how much");
    flags.Positional("FILE", options_.file, "what");
  }
  int Run() override { return 0; }

 private:
  Options& options_;
};

class Copy final : public Command {
 public:
  Help help() const override { return {"copy", "Copy"}; }
  void Declare(FlagSet& flags) override {
    flags.String("owner", owner_, "NAME", "whose");
    flags.Positional("TARGET", target_, "where to").required = true;
  }
  int Run() override { return 0; }

 private:
  std::string owner_;
  std::string target_;
};

struct Result {
  int status = 0;
  Options options;
  std::string out;
  std::string err;
};

Result Invoke(const Invocation& invocation) {
  Result result;
  Commands commands;
  commands.push_back(std::make_unique<Serve>(result.options));
  commands.push_back(std::make_unique<Copy>());
  testing::internal::CaptureStdout();
  testing::internal::CaptureStderr();
  result.status = RunCommandLine(commands, invocation, "1.2.3");
  result.out = testing::internal::GetCapturedStdout();
  result.err = testing::internal::GetCapturedStderr();
  return result;
}

TEST(CommandLine, SetsEveryKindOfFlag) {
  const Result result =
      Invoke({{"serve", "--sync=false", "--partitions", "4", "--data-dir=a b", "--server", "x,y",
               "--server=z", "-", "--mode", "beta", "--wait", "1.5s", "--memory", "64MiB"}});
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_FALSE(result.options.sync);
  EXPECT_EQ(result.options.partitions, 4);
  EXPECT_EQ(result.options.data_dir, "a b");
  EXPECT_THAT(result.options.servers, ElementsAre("x", "y", "z"));
  EXPECT_EQ(result.options.mode, 'b');
  EXPECT_EQ(result.options.wait, milliseconds(1500));
  EXPECT_EQ(result.options.memory, 67'108'864);
  EXPECT_EQ(result.options.file, "-");
}

TEST(CommandLine, LeavesAnArgumentAsItIs) {
  for (const char* text : {"-- a comment\nselect 1", "[1,2]", "a=b", "copy", "", "'x'"}) {
    const Result result = Invoke({{"serve", text}});
    EXPECT_EQ(result.status, 0) << result.err;
    EXPECT_EQ(result.options.file, text);
  }
}

TEST(CommandLine, PrefersArgumentsThenEnvironmentThenSectionThenTopLevel) {
  const test::Files files;
  const std::string config =
      files.Write("grid.yaml",
                  "partitions: 1\ndata-dir: top\nwait: 1s\nserver: [p, q]\n"
                  "owner: for another command\n"
                  "serve:\n  partitions: 2\n  data-dir: section\n  wait: 2s\n");
  const Result result = Invoke(
      {{"--partitions", "4", "serve"},
       {"LIVEGRID_PARTITIONS=3", "LIVEGRID_DATA_DIR=environment", "LIVEGRID_CONFIG=" + config}});
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_EQ(result.options.partitions, 4);
  EXPECT_EQ(result.options.data_dir, "environment");
  EXPECT_EQ(result.options.wait, milliseconds(2000));
  EXPECT_THAT(result.options.servers, ElementsAre("p", "q"));
}

TEST(CommandLine, WrongUsageExitsTwoAndNamesTheCause) {
  const test::Files files;
  const auto with_config = [&](const char* name, const char* text) {
    return Invocation{{"serve", "--config", files.Write(name, text)}};
  };
  const std::vector<std::pair<Invocation, std::string>> cases = {
      {{}, "Usage: livegrid COMMAND"},
      {{{"sevre"}}, R"(unknown command "sevre"; did you mean "serve"?)"},
      {{{"serve", "--wiat=3s"}}, R"(unknown flag --wiat; did you mean "--wait"?)"},
      {{{"serve", "--nope"}}, "unknown flag --nope"},
      {{{"serve", "a", "b"}}, "unexpected argument \"b\""},
      {{{"serve", "--wait"}}, "--wait needs a value"},
      {{{"serve", "--wait", "30"}}, "--wait: \"30\" is not a duration"},
      {{{"serve", "--wait=-1s"}}, "not a duration"},
      {{{"serve", "--memory", "99999999999TB"}}, "not a size"},
      {{{"serve", "--partitions", "0"}}, "from 1 to 1024"},
      {{{"serve", "--mode", "gamma"}}, "not one of alpha, beta"},
      {{{"serve", "--sync=maybe"}}, "neither true nor false"},
      {{{"serve", "--server", "a,"}}, "empty item"},
      {{{"serve"}, {"LIVEGRID_PARTITIONS=x"}}, "LIVEGRID_PARTITIONS: \"x\""},
      {{{"copy"}}, "copy needs TARGET"},
      {{{"serve", "--config", "/no/such/file"}}, "cannot open /no/such/file"},
      {with_config("a", "wait: 1s\ndata_dir: x\n"),
       R"(line 2: unknown key "data_dir"; did you mean "data-dir"?)"},
      {with_config("b", "serve:\n  owner: x\n"), "line 2: unknown key \"owner\" for serve"},
      {with_config("c", "sevre:\n  wait: 1s\n"), "\"sevre\" is not the name of a command"},
      {with_config("d", "\nwait: soon\n"), "line 2: wait: \"soon\""},
      {with_config("e", "wait: [1s, 2s]\n"), "takes one value"},
      {with_config("f", "wait: 1s\nwait: 2s\n"), "line 2: \"wait\" is given twice"},
      {with_config("g", "wait: 1s\nmode: a: b\n"), "line 2"},
  };
  for (const auto& [invocation, message] : cases) {
    const Result result = Invoke(invocation);
    EXPECT_EQ(result.status, 2) << message;
    EXPECT_THAT(result.err, HasSubstr(message));
    EXPECT_EQ(result.out, "");
  }
}

TEST(CommandLine, PrintsHelpAndVersion) {
  EXPECT_EQ(Invoke({{"--version"}}).out, "livegrid 1.2.3\n");
  EXPECT_THAT(Invoke({{"--help"}}).out, HasSubstr("  copy "));
  EXPECT_THAT(Invoke({{"help", "serve"}}).out, HasSubstr("how many (default: 16)"));
  const Result result = Invoke({{"copy", "-h"}});
  EXPECT_EQ(result.status, 0);
  EXPECT_THAT(result.out, HasSubstr("Usage: livegrid copy [FLAGS] TARGET\n"));
}

TEST(ScriptBuffer, GivesTheSameStatementsAndLinesInPiecesOfAnySize) {
  const std::string_view script = "one 'a;\nb';\n-- c;\n\ntwo;;begin; x;\ncommit;\nlast";
  for (size_t piece = 1; piece <= script.size(); ++piece) {
    ScriptBuffer buffer;
    std::vector<std::string> seen;
    for (size_t at = 0; at < script.size(); at += piece) {
      const bool at_end = at + piece >= script.size();
      for (const auto& statement : test::Unwrap(buffer.Append(script.substr(at, piece), at_end))) {
        seen.push_back(fmt::format("{}:{}", statement.line, statement.text));
      }
    }
    EXPECT_THAT(seen, ElementsAre("1:one 'a;\nb'", "5:two", "5:begin; x;\ncommit", "7:last"));
  }
}

}  // namespace
}  // namespace livegrid::cli
