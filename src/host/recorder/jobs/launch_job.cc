#include "host/recorder/jobs/launch_job.h"

#include <unistd.h>

#include <algorithm>
#include <array>

#include "host/attach/coreclr_attach.h"
#include "host/attach/coreclr_settings.h"
#include "host/os/child.h"
#include "host/os/process.h"
#include "host/os/signal_reader.h"
#include "host/os/unix_socket.h"
#include "host/recorder/jobs/launch_plan.h"
#include "host/recorder/jobs/meeting_place.h"
#include "host/recorder/recorder.h"
#include "host/recorder/triggers/perf_event.h"
#include "wire/messages.h"

namespace hotwick::recorder {
namespace {

bool IsBelowUs(pid_t pid) {
  for (int generation = 0; generation < 256 && pid > 1; ++generation) {
    const auto status = os::ReadTaskStatus(pid);
    if (!status) return false;
    pid = status->parent_id;
    if (pid == getpid()) return true;
  }
  return false;
}

// Such a process may yet start a JVM, which would fail without the agent's file.
bool AnyProcessInherited(const std::string& agent_options) {
  return std::ranges::any_of(os::ListProcesses(), [&](pid_t pid) {
    auto environment = os::ReadEnvironment(pid);
    return environment && (*environment)[wire::kOptionsVariable] == agent_options;
  });
}

// True when one of the signals asks for an end.
bool PassSignalsOn(const os::SignalReader& signals, const os::Child& child) {
  bool end = false;
  while (const auto signal = signals.Next()) {
    // A terminal signals its whole foreground group, but tells only the leader that it hung up.
    const bool hung_up = signal->number == SIGHUP && getsid(0) == getpid();
    if (signal->number != SIGCHLD && (hung_up || !signal->from_terminal)) {
      kill(child.pid(), signal->number);
    }
    end |= signal->number == SIGINT || signal->number == SIGTERM;
  }
  return end;
}

Error NothingRecorded(const std::string& program, const Settings& settings, bool refused) {
  if (refused) return Fail("nothing was recorded, for that reason");
  if (!settings.only.empty()) {
    return Fail("nothing was recorded: no JVM or .NET process below {} matched --only '{}'",
                program, settings.only);
  }
  if (const auto environment = os::ReadEnvironment(getpid())) {
    if (const auto setting = attach::coreclr::DisablingVariable(*environment, "_Profiler")) {
      return Fail("nothing was recorded: {} keeps profilers out of .NET; unset it", *setting);
    }
  }
  return Fail(
      "nothing was recorded: {} ran no HotSpot JVM or .NET 8+ process that loaded the agent, which "
      "a NativeAOT program or a native image cannot; for one that starts in the background or with "
      "a cleared environment, use --pid",
      program);
}

Status Record(Recorder& recorder, const os::SignalReader& signals, const os::Child& child,
              const LaunchListener& listener) {
  const auto is_asked_to_end = [&] {
    const bool asked = PassSignalsOn(signals, child);
    if (asked) recorder.deaths().ExpectEnds();
    return asked;
  };
  Status written;
  while (written && !recorder.is_due_to_end() && !is_asked_to_end() && !child.HasEnded()) {
    written = recorder.Step(std::array{signals.fd()});
    for (const Error& refusal : recorder.TakeRefusals()) listener.on_warning(refusal.message);
  }
  const Status finished = recorder.Finish(signals.fd(), is_asked_to_end);
  return written ? finished : written;
}

}  // namespace

Result<int> RecordLaunched(const std::vector<std::string>& command, const Settings& settings,
                           OutputFile output, const LaunchListener& listener) {
  const auto signals =
      os::SignalReader::Catch({SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGCHLD});
  if (!signals) return signals.error();
  if (settings.trigger == TriggerChoice::kPerf) {
    if (const Status usable = CheckPerf(getpid(), SIGURG); !usable) return usable.error();
  }
  auto place = MeetingPlace::ForLaunch();
  if (!place) return place.error();
  LaunchPlan plan =
      PlanLaunch({command, os::OwnEnvironment()}, place->agent_path(), place->agent_options());
  if (settings.probe) attach::AddCoreClrProberVariables(place->agent_path(), plan.environment);
  plan.environment.erase(wire::kGcDetailVariable);
  if (settings.heap.gc_detail) plan.environment.emplace(wire::kGcDetailVariable, "1");
  const auto child = os::Child::Start(plan.command, plan.environment, signals->original_mask());
  if (!child) return child.error();

  const auto admits = [](const ucred& peer) {
    return peer.uid == geteuid() || IsBelowUs(peer.pid);
  };
  Recorder recorder(settings, std::move(output),
                    {.listener = place->listener(), .attached = false, .admits = admits});
  const Status recorded = Record(recorder, *signals, *child, listener);
  place->StopListening();
  listener.on_recorded(recorder.started()
                           ? recorded
                           : NothingRecorded(command.front(), settings, recorder.has_refused()));

  while (!child->HasEnded()) {
    os::WaitReadable(signals->fd(), std::chrono::hours(1));
    PassSignalsOn(*signals, *child);
  }
  if (place->holds_agent() && AnyProcessInherited(place->agent_options())) place->KeepAgent();
  return child->Reap();
}

}  // namespace hotwick::recorder
