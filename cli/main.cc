#include <absl/synchronization/mutex.h>
#include <unistd.h>

#include <string>
#include <vector>

#include "cli/admin/commands.h"
#include "cli/archive/commands.h"
#include "cli/bench/bench_command.h"
#include "cli/cluster/commands.h"
#include "cli/commands/commands.h"
#include "cli/completion/completion_command.h"
#include "cli/demo/demo_command.h"
#include "cli/flags/command_line.h"
#include "cli/process/log.h"
#include "cli/process/signals.h"
#include "cli/processor/processor_command.h"
#include "cli/security/token_command.h"
#include "cli/serve/serve_command.h"

namespace livegrid::cli {
namespace {

// In the order that --help lists them.
Commands AllCommands() {
  Commands commands;
  commands.push_back(MakeServeCommand());
  commands.push_back(MakeNodeCommand());
  commands.push_back(MakeGatewayCommand());
  commands.push_back(MakeProcessorCommand());
  commands.push_back(MakeSqlCommand());
  commands.push_back(MakeSubscribeCommand());
  commands.push_back(MakeLoadCommand());
  commands.push_back(MakeStatusCommand());
  commands.push_back(MakeDrainCommand());
  commands.push_back(MakeUndrainCommand());
  commands.push_back(MakeForgetCommand());
  commands.push_back(MakeRecoverCommand());
  commands.push_back(MakeBackupCommand());
  commands.push_back(MakeRestoreCommand());
  commands.push_back(MakeHistoryCommand());
  commands.push_back(MakeTokenCommand());
  commands.push_back(MakeBenchCommand());
  commands.push_back(MakeDemoCommand());
  commands.push_back(MakePlaygroundCommand());
  commands.push_back(MakeCompletionCommand(AllCommands));
  return commands;
}

}  // namespace
}  // namespace livegrid::cli

int main(int argc, char** argv) {
  namespace cli = livegrid::cli;
  // gRPC locks through absl::Mutex, and this build of Abseil would check every lock for cycles.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  cli::IgnoreWriteSignals();
  cli::ObeySignalsAsFirstProcess();
  cli::StartLogging();

  cli::Invocation invocation{.arguments = {argv + 1, argv + argc}};
  for (char** entry = environ; *entry != nullptr; ++entry) {
    invocation.environment.emplace_back(*entry);
  }
  return cli::RunCommandLine(cli::AllCommands(), invocation, LIVEGRID_VERSION);
}
