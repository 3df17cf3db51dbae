#include "host/recorder/attach_job.h"

#include <array>

#include "host/attach/coreclr_attach.h"
#include "host/attach/hotspot_attach.h"
#include "host/os/process_pin.h"
#include "host/os/signal_reader.h"
#include "host/os/unix_socket.h"
#include "host/recorder/meeting_place.h"
#include "host/recorder/perf_event.h"
#include "host/recorder/recorder.h"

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
  if (settings.trigger == TriggerChoice::kPerf) {
    if (Status usable = CheckPerf(target.pid, SIGURG); !usable) return usable;
  }
  const os::ProcessPin pin(target.pid);
  auto place = MeetingPlace::ForAttach(target);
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
    written = recorder.Step(std::array{signals->fd()});
    // A flight recorder's rules do not work until their probe is in place.
    const bool armed = !settings.keep || !settings.probe ||
                       (settings.probe->listener.armed() && !recorder.is_due_to_end());
    if (written && recorder.started() && armed && !std::exchange(announced, true)) on_sampling();
  } while (written && !recorder.is_due_to_end() && !signals->Next() &&
           (recorder.open_sessions() != 0 || os::WaitReadable(place->listener(), {})));
  const Status finished = recorder.Finish(signals->fd(), [&] {
    const auto signal = signals->Next();
    return signal && signal->number != SIGHUP;
  });

  if (auto refusals = recorder.TakeRefusals(); !refusals.empty()) return refusals.front();
  if (!recorder.started()) return Fail("stopped before sampling began; nothing was recorded");
  return written ? finished : written;
}

}  // namespace hotwick::recorder
