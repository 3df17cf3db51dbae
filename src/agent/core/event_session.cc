#include "agent/core/event_session.h"

#include <sys/prctl.h>

#include <algorithm>
#include <utility>

#include "agent/core/agent_thread.h"
#include "agent/core/await_count.h"
#include "agent/core/code_mapper.h"
#include "agent/core/cost_budget.h"
#include "agent/core/wall_sampler.h"
#include "agent/probe/session.h"
#include "base/futex.h"
#include "base/text.h"

namespace hotwick::agent {
namespace {

// By worker.
constexpr std::array kThreadNames = {"hotwick-parked",  "hotwick-locks", "hotwick-throws",
                                     "hotwick-runtime", "hotwick-wall",  "hotwick-probe",
                                     "hotwick-code"};
constexpr size_t kWallSampler = wire::kEventGroups;
constexpr size_t kProber = kWallSampler + 1;
constexpr size_t kMapper = kProber + 1;

// What each one's time counts toward. A probe has a budget of its own.
constexpr std::array<std::optional<Rate>, kThreadNames.size()> kRates = {
    Rate::kFixed, Rate::kLocks, Rate::kFixed, Rate::kFixed, Rate::kWall};

// Watchers sleep on the first, which counts the calls for a poll out of turn.
constinit std::atomic<uint32_t> g_calls = 0;
constinit std::atomic<uint32_t> g_answers = 0;
constinit std::atomic<uint32_t> g_watching = 0;

void WakeWatchers() {
  ++g_calls;
  base::FutexWakeAll(g_calls);
}

}  // namespace

std::optional<wire::Refusal> EventSession::Start(const wire::StartWithEvents& start,
                                                 int sample_signal) {
  for (size_t kind = 0; kind < wire::kEventKinds; ++kind) {
    TakeDropped(static_cast<wire::EventKind>(kind));
  }
  g_wanted_groups.store(start.groups.bits);
  const auto body = [](void* argument) -> void* {
    Worker& worker = *static_cast<Worker*>(argument);
    prctl(PR_SET_NAME, kThreadNames[worker.index]);
    worker.session->Run(worker);
    return nullptr;
  };
  for (size_t index = 0; index < workers_.size(); ++index) {
    Worker& worker = workers_[index];
    worker.session = this;
    worker.index = index;
    worker.group =
        index >= kWallSampler ? wire::EventGroup::kWall : static_cast<wire::EventGroup>(index);
    const uint64_t feature = index == kProber ? wire::kProbing : wire::kMapCode;
    const bool wanted =
        index >= kProber ? (start.features & feature) != 0 : start.groups.has(worker.group);
    if (!wanted) continue;
    worker.thread = StartAgentThread(body, &worker, sample_signal);
    if (!worker.thread) return wire::Refusal::Of("it has no thread to spare");
    while (worker.started.load() == 0) base::FutexWait(worker.started, 0, base::kNsPerSecond);
    if (!worker.refusal) continue;
    if ((start.features & wire::kLenient) == 0) return worker.refusal;
    NoteRefusal(context_.output, *worker.refusal);
  }
  return std::nullopt;
}

void EventSession::Finish() {
  if (workers_[kProber].thread) probes::Stop();
  ending_.store(1);
  WakeWatchers();
  for (Worker& worker : workers_) {
    if (worker.thread) pthread_join(*worker.thread, nullptr);
    worker.thread.reset();
  }
  g_wanted_groups.store(0);
}

std::unique_ptr<EventWatcher> EventSession::NewWatcher(const Worker& worker) {
  if (worker.index == kProber) return runtime_.NewProber(context_);
  if (worker.index == kMapper) return runtime_.NewEventWatcher(kCodeGroup, context_);
  return worker.index == kWallSampler ? NewWallSampler(context_)
                                      : runtime_.NewEventWatcher(worker.group, context_);
}

void EventSession::Run(Worker& worker) {
  auto watcher = NewWatcher(worker);
  const std::string_view why = watcher == nullptr ? "it has no memory to spare" : watcher->Start();
  const bool refused = !why.empty();
  if (refused) worker.refusal = wire::Refusal::Of(why);
  worker.started.store(1);
  base::FutexWakeAll(worker.started);
  if (!refused) Watch(*watcher, worker.index);
  if (worker.index == kProber) probes::Stop();
  // A thread that is stopped inside a probe may yet go on, and use the prober.
  if (runtime_gone_.load() || (worker.index == kProber && !probes::AwaitUsers())) {
    [[maybe_unused]] const EventWatcher* left = watcher.release();
  }
}

void EventSession::Watch(EventWatcher& watcher, size_t index) {
  ThreadCost cost;
  uint32_t answered = g_calls.load();
  ++g_watching;
  for (uint32_t call = answered; ending_.load() == 0 && !runtime_gone_.load();
       call = g_calls.load()) {
    const uint64_t pause_ns = watcher.Poll();
    if (const std::optional<Rate> rate = kRates[index]) cost.ChargeTo(*rate);
    if (std::exchange(answered, call) != call) {
      ++g_answers;
      base::FutexWakeAll(g_answers);
    }
    base::FutexWait(g_calls, call, pause_ns);
  }
  --g_watching;
  if (!runtime_gone_.load()) watcher.Finish();
}

void PollWatchers(uint64_t deadline_ns) {
  const uint32_t wanted = g_answers.load() + g_watching.load();
  WakeWatchers();
  AwaitCount(g_answers, wanted, deadline_ns);
}

void WriteEvent(RingOutput& output, const TimedEvent& event, const EventStack& stack) {
  wire::EventRecord record = RecordOf(event);
  base::Text<wire::kEventTexts * wire::kMaxEventTextBytes> texts;
  for (size_t index = 0; index < wire::kEventTexts; ++index) {
    texts.Append(base::Head(event.texts[index], record.text_sizes[index]));
  }
  const size_t room =
      (wire::kMaxRecordBytes - sizeof(record) - texts.size()) / sizeof(wire::FrameId);
  const auto frames = stack.frames.first(std::min(stack.frames.size(), room));
  record.truncated = stack.truncated || frames.size() < stack.frames.size() ? 1 : 0;
  record.from_callback = stack.from_callback ? 1 : 0;
  if (!output.Write(record, texts.view(), BytesOfItems(frames))) {
    CountDropped(event.kind, event.weight);
  }
}

void WriteDroppedEvents(RingOutput& output) {
  for (size_t index = 0; index < wire::kEventKinds; ++index) {
    const auto kind = static_cast<wire::EventKind>(index);
    const uint64_t weight = TakeDropped(kind);
    if (weight == 0) continue;
    wire::EventRecord record = RecordOf({.kind = kind, .weight = weight});
    record.dropped = 1;
    if (!output.Write(record)) CountDropped(kind, weight);
  }
}

}  // namespace hotwick::agent
