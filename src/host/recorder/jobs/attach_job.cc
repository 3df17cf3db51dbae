#include "host/recorder/jobs/attach_job.h"

#include <array>

#include "host/attach/coreclr_attach.h"
#include "host/attach/hotspot_attach.h"
#include "host/os/process_pin.h"
#include "host/os/signal_reader.h"
#include "host/os/unix_socket.h"
#include "host/recorder/jobs/meeting_place.h"
#include "host/recorder/recorder.h"
#include "host/recorder/triggers/perf_event.h"

namespace hotwick::recorder {
namespace {

Status LoadAgent(const attach::Target& target, const MeetingPlace& place, bool probes) {
  if (target.runtime == attach::RuntimeKind::kHotSpot) {
    return attach::LoadAgentIntoHotSpot(target, place.agent_path(), place.agent_options());
  }
  if (probes) {
    if (Status loaded = attach::LoadProberIntoCoreClr(target, place.agent_path()); !loaded) {
      return loaded;
    }
  }
  return attach::LoadAgentIntoCoreClr(target, place.agent_path(), place.agent_options());
}

// How the caller ends a recording. The descriptors wake the recorder.
struct Stop {
  int fd;
  std::function<bool()> is_asked;
  int fd_while_ending = -1;
  std::function<bool()> is_asked_again = [] { return false; };
};

Status Record(const attach::Target& target, const Settings& settings,
              std::optional<OutputFile> output, const Stop& stop,
              const std::function<void()>& on_sampling) {
  if (settings.trigger == TriggerChoice::kPerf) {
    if (Status usable = CheckPerf(target.pid, SIGURG); !usable) return usable;
  }
  const os::ProcessPin pin(target.pid);
  auto place = MeetingPlace::ForAttach(target, settings.rotation != nullptr);
  if (!place) return place.error();
  if (Status loaded = LoadAgent(target, *place, settings.probe != nullptr); !loaded) return loaded;
  // The agent connects before its loading ends, so nothing is left behind if we are killed later.
  place->RemoveFiles();
  if (!os::WaitReadable(place->listener(), {})) {
    return Fail("the agent in process {} could not reach us; attach as its user, or as root",
                target.pid);
  }

  Recorder recorder(
      settings, std::move(output),
      {.listener = place->listener(), .attached = true, .admits = [&](const ucred& peer) {
         return peer.pid == target.pid && pin.Holds();
       }});
  Status written;
  bool announced = false;
  do {
    written = recorder.Step(std::array{stop.fd});
    // A flight recorder's rules do not work until their probe is in place.
    const bool armed = !settings.keep || !settings.probe ||
                       (settings.probe->listener.armed() && !recorder.is_due_to_end());
    if (written && recorder.started() && armed && !std::exchange(announced, true)) on_sampling();
  } while (written && !recorder.is_due_to_end() && !stop.is_asked() &&
           (recorder.open_sessions() != 0 || os::WaitReadable(place->listener(), {})));
  const Status finished = recorder.Finish(stop.fd_while_ending, stop.is_asked_again);

  if (auto refusals = recorder.TakeRefusals(); !refusals.empty()) return refusals.front();
  if (!recorder.started()) return Fail("stopped before sampling began; nothing was recorded");
  return written ? finished : written;
}

}  // namespace

Status RecordAttached(const attach::Target& target, const Settings& settings, OutputFile output,
                      const std::function<void()>& on_sampling) {
  if (settings.recompile && target.runtime != attach::RuntimeKind::kHotSpot) {
    return Fail("cannot record process {}: {}", target.pid, kRecompileNeedsHotSpot);
  }
  if (settings.heap.gc_detail) {
    return Fail("cannot record process {}: {}", target.pid, kGcDetailNeedsLaunchedDotnet);
  }
  const auto signals = os::SignalReader::Catch({SIGINT, SIGTERM, SIGHUP});
  if (!signals) return signals.error();
  const auto is_asked_again = [&] {
    const auto signal = signals->Next();
    return signal && signal->number != SIGHUP;
  };
  const Stop stop{signals->fd(), [&] { return signals->Next().has_value(); }, signals->fd(),
                  is_asked_again};
  return Record(target, settings, std::move(output), stop, on_sampling);
}

Status RecordRotating(const attach::Target& target, const Settings& settings, int stop_fd,
                      const std::function<void()>& on_sampling) {
  const Stop stop{stop_fd, [&] { return os::WaitReadable(stop_fd, {}); }};
  return Record(target, settings, std::nullopt, stop, on_sampling);
}

}  // namespace hotwick::recorder
