// How a session begins: the greeting is checked, a trigger is chosen, and the ring is shared.

#include <csignal>

#include "host/os/process.h"
#include "host/os/unix_socket.h"
#include "host/recorder/codemap/code_sink.h"
#include "host/recorder/flight/plan.h"
#include "host/recorder/older_agent.h"
#include "host/recorder/session.h"
#include "host/recorder/triggers/perf_rate.h"
#include "wire/budget.h"
#include "wire/flight.h"
#include "wire/give_way.h"
#include "wire/messages.h"

namespace hotwick::recorder {
namespace {

wire::StartWithEvents StartMessage(const Settings& settings, bool attached) {
  return {.max_depth = settings.max_depth,
          .features = (settings.code == nullptr ? wire::kWatchDeath : 0) |
                      (settings.recompile && attached ? wire::kRecompile : 0) |
                      (settings.heap.live ? wire::kFollowObjects : 0) |
                      (settings.heap.gc_detail ? wire::kGcDetail : 0) |
                      (settings.heap.walk ? wire::kWillWalkHeap : 0) |
                      (settings.code != nullptr ? settings.code->features() : 0) |
                      (settings.keep ? settings.keep->AgentFeatures() : 0) |
                      (settings.rotation != nullptr ? wire::kRenewNames | wire::kGiveWay : 0) |
                      (settings.budgeted ? wire::kKeepBudget : 0) |
                      (settings.lenient ? wire::kLenient : 0) |
                      (settings.probe ? wire::kProbing : 0),
          .interval_bytes = settings.heap.interval_bytes,
          .interval_ns = static_cast<uint64_t>(settings.interval.count()),
          .groups = settings.groups};
}

}  // namespace

Status Session::OnHello(std::string_view packet) {
  const auto hello = wire::Parse<wire::Hello>(packet);
  if (!hello) return Fail("what answered is not hotwick's agent");
  // The agent does not know the pid that we see.
  if (const auto why = hello->refusal.view(); why.ends_with("`hotwick stop`")) {
    return Fail("{} --pid {}`", why.substr(0, why.size() - 1), process_.pid);
  }
  if (!hello->refusal.view().empty()) return Fail("{}", hello->refusal.view());
  // We may be root, so the target cannot have us send a signal that it does not itself catch.
  const auto status = os::ReadTaskStatus(static_cast<pid_t>(process_.pid));
  if (!status) return status.error();
  if (!pin_.Holds()) return Fail("it has ended");
  if (hello->signal <= 0 || hello->signal >= NSIG ||
      !os::HasSignal(status->caught_signals, hello->signal)) {
    return Fail("it has no handler for the signal that its agent named");
  }
  process_.runtime = hello->runtime.view();
  if (Status able = CheckAbilities(hello->features); !able) return able;
  if (const auto note = NoteOnOlderAgent(owner_.settings(), hello->features); !note.empty()) {
    AddNote(note);
  }
  if (!hello->runtime_version.view().empty())
    process_.runtime_version = hello->runtime_version.view();
  trigger_setup_ = {.socket = socket_.get(),
                    .process = &pin_,
                    .signal = hello->signal,
                    .interval_ns = static_cast<uint64_t>(owner_.settings().interval.count()),
                    .wanted = owner_.settings().needs_trigger()};
  if (Status chosen = ChooseTrigger(); !chosen) return chosen;

  const wire::StartWithEvents start = StartMessage(owner_.settings(), process_.attached);
  auto ring =
      SharedRing::Share(socket_.get(), wire::BytesOf(start), owner_.settings().rotation != nullptr);
  if (!ring) return ring.error();
  ring_ = std::move(*ring);
  phase_ = Phase::kAwaitingRunning;
  if (CodeSink* code = owner_.settings().code) return code->Begin(socket_.get());
  const auto& probe = owner_.settings().probe;
  return probe ? os::Send(socket_.get(), wire::BytesOf(probe->request.plan)) : Status{};
}

Status Session::CheckAbilities(uint64_t features) const {
  const Settings& settings = owner_.settings();
  const bool hotspot = process_.runtime == "hotspot";
  if (settings.recompile && !hotspot) return Fail("{}", kRecompileNeedsHotSpot);
  if (settings.heap.gc_detail && hotspot) return Fail("{}", kGcDetailNeedsLaunchedDotnet);
  if (settings.probe && settings.probe->request.plan.debug != 0 && !hotspot) {
    return Fail("--debug is for HotSpot, and this process runs .NET; leave the option out");
  }
  return CheckAgentCan(settings, features);
}

Status Session::ChooseTrigger() {
  if (!trigger_setup_.wanted) return {};
  const TriggerChoice choice = owner_.settings().trigger;
  process_.trigger = "timer";
  if (choice == TriggerChoice::kTimer) return {};
  Status usable = CheckPerf(static_cast<pid_t>(process_.pid), trigger_setup_.signal);
  if (usable) usable = CheckPerfRate(trigger_setup_.interval_ns);
  if (usable) {
    process_.trigger = "perf";
    trigger_setup_.use_perf = true;
    trigger_setup_.may_leave_perf = choice == TriggerChoice::kAuto;
  } else if (choice == TriggerChoice::kPerf) {
    return usable;
  } else {
    AddNote(fmt::format(
        "perf is not available ({}), so CPU timers took the samples. They fire only on the "
        "kernel's tick, every 1 to 10 ms; weights keep the totals right.",
        usable.error().error_number == 0
            ? usable.error().message
            : std::generic_category().message(usable.error().error_number)));
  }
  return {};
}

}  // namespace hotwick::recorder
