#include "cli/codemap.h"
#include "cli/command.h"
#include "cli/daemon/command.h"
#include "cli/doctor/command.h"
#include "cli/fleet/command.h"
#include "cli/flight/save_command.h"
#include "cli/top/command.h"

namespace hotwick::cli {

std::vector<std::unique_ptr<Command>> MakeAllCommands() {
  std::vector<std::unique_ptr<Command>> commands;
  commands.push_back(MakePsCommand());
  commands.push_back(MakeRecordCommand());
  commands.push_back(MakeTopCommand());
  commands.push_back(MakeLeaksCommand());
  commands.push_back(MakeThreadsCommand());
  commands.push_back(MakeTraceCommand());
  commands.push_back(MakeLogCommand());
  commands.push_back(MakeWatchCommand());
  commands.push_back(MakeStepCommand());
  commands.push_back(MakeInjectCommand());
  commands.push_back(MakeCodemapCommand());
  commands.push_back(MakeStartCommand());
  commands.push_back(MakeStatusCommand());
  commands.push_back(MakeStopCommand());
  commands.push_back(MakeSaveCommand());
  commands.push_back(MakeReportCommand(Source::kPath));
  commands.push_back(MakeExportCommand(Source::kPath));
  commands.push_back(MakeDiffCommand(Source::kPath));
  commands.push_back(MakeDaemonCommand());
  commands.push_back(MakeFleetCommand());
  commands.push_back(MakeDoctorCommand());
  return commands;
}

}  // namespace hotwick::cli
