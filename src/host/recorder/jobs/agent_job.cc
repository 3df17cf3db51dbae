#include "host/recorder/jobs/agent_job.h"

#include <fcntl.h>

#include <array>
#include <utility>

#include "host/os/signal_reader.h"
#include "host/recorder/recorder.h"

namespace hotwick::recorder {

Result<bool> RecordForAgent(os::Fd socket, const Settings& settings, OutputFile output,
                            const std::function<void()>& on_sampling) {
  const auto signals = os::SignalReader::Catch({SIGINT, SIGTERM, SIGHUP});
  if (!signals) return signals.error();
  if (fcntl(socket.get(), F_SETFL, O_NONBLOCK) != 0) return FailErrno("cannot hear the agent");
  Recorder recorder(
      settings, std::move(output),
      {.listener = -1, .attached = false, .admits = [](const ucred&) { return true; }});
  recorder.Admit(std::move(socket));
  Status written;
  bool announced = false;
  bool signalled = false;
  while (written && !recorder.is_due_to_end() && !signalled && recorder.open_sessions() != 0) {
    written = recorder.Step(std::array{signals->fd()});
    if (written && recorder.started() && !std::exchange(announced, true)) on_sampling();
    signalled = signals->Next().has_value();
  }
  const Status finished =
      recorder.Finish(signals->fd(), [&] { return signals->Next().has_value(); });

  if (auto refusals = recorder.TakeRefusals(); !refusals.empty()) return refusals.front();
  if (!recorder.started()) return Fail("stopped before sampling began");
  if (const Status outcome = written ? finished : written; !outcome) return outcome.error();
  return signalled;
}

}  // namespace hotwick::recorder
