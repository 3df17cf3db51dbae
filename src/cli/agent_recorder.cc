#include "cli/agent_recorder.h"

#include <fcntl.h>
#include <unistd.h>

#include <csignal>

#include "cli/agent_options.h"
#include "cli/background_recording.h"
#include "host/os/unix_socket.h"
#include "host/recorder/jobs/agent_job.h"

namespace hotwick::cli {
namespace {

class AgentCommand final : public Command {
 public:
  explicit AgentCommand(pid_t target) : target_(target) {}

  CommandHelp Help() const override { return {.name = "start"}; }
  void Declare(Options& options) override { recording_.Declare(options); }

  int Run() override {
    if (const auto exit_code = recording_.Check(true)) return *exit_code;
    if (const Status possible = CheckPossible(); !possible) return ReportFailure(possible.error());
    // These stay open here too, so the program waits until a failure has been told.
    const int socket = dup(STDIN_FILENO);
    const int lifeline = dup(STDOUT_FILENO);
    recorder::Unattended unattended{.kept_fds = {socket, lifeline}};
    const Status started = recording_.Start(
        target_,
        [&](const auto& settings, auto output, const auto& on_sampling) -> Status {
          const auto signalled =
              recorder::RecordForAgent(os::Fd(socket), settings, std::move(output), on_sampling);
          if (!signalled) return signalled.error();
          unattended.stopped = *signalled;
          return {};
        },
        &unattended);
    return started ? kExitDone : ReportFailure(started.error());
  }

 private:
  // .NET must hear of these before it loads the agent, or from outside.
  Status CheckPossible() const {
    const recorder::Settings& settings = recording_.settings();
    if (settings.heap.gc_detail) return Fail("{}", recorder::kGcDetailNeedsLaunchedDotnet);
    if (!settings.probe) return {};
    const auto target = attach::IdentifyTarget(target_);
    if (!target || target->runtime == attach::RuntimeKind::kHotSpot) return {};
    return Fail("on .NET, a 'call' rule needs `hotwick record` or `hotwick start`");
  }

  pid_t target_;
  BackgroundRecording recording_;
};

int Record(pid_t target, const std::string& options, const Execute& execute) {
  const auto words = WordsOfAgentOptions(options, target, std::time(nullptr));
  if (!words) return ReportUsage(words.error().message);
  AgentCommand command(target);
  return execute(command, *words);
}

}  // namespace

int RunForAgent(const std::string& options, const Execute& execute) {
  const auto agent = os::PeerCredentials(STDIN_FILENO);
  if (!agent) return ReportUsage("only hotwick's agent runs it so; see 'hotwick --help'");
  // What the program ignores is no guide for us, and `stop` must be heard.
  for (const int number : {SIGTERM, SIGCHLD}) (void)std::signal(number, SIG_DFL);
  const pid_t child = fork();
  if (child > 0) _exit(kExitDone);
  const int exit_code = child == 0 ? Record(agent->pid, options, execute)
                                   : ReportFailure(FailErrno("cannot start the recorder"));
  if (exit_code != kExitDone) Tell("the program runs on, and is not recorded");
  return exit_code;
}

}  // namespace hotwick::cli
