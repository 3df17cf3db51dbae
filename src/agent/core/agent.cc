// The control thread owns a session and listens to the recorder; the walker's thread pumps samples;
// and the heap and each group of timed events have a thread when they are wanted. Between sessions
// the agent has no thread, descriptor or timer.

#include "agent/core/agent.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>

#include "agent/core/agent_thread.h"
#include "agent/core/blocked_threads.h"
#include "agent/core/channel.h"
#include "agent/core/cpu_timers.h"
#include "agent/core/crash_report.h"
#include "agent/core/death_watch.h"
#include "agent/core/event_session.h"
#include "agent/core/heap_session.h"
#include "agent/core/hubs.h"
#include "agent/core/jitdump_marker.h"
#include "agent/core/own_recorder.h"
#include "agent/core/probe_session.h"
#include "agent/core/ring_output.h"
#include "agent/core/sample_pump.h"
#include "agent/core/sample_signal.h"
#include "agent/core/shortfalls.h"
#include "agent/probe/session.h"
#include "agent/signal/handler.h"
#include "base/futex.h"
#include "base/hash.h"
#include "base/mutex.h"
#include "base/text.h"
#include "wire/crash_records.h"
#include "wire/flight.h"
#include "wire/give_way.h"
#include "wire/ring.h"

namespace hotwick::agent {
namespace {

enum Phase : uint32_t { kIdle, kStarting, kRunning };
// Whom a session gives way to.
enum class Deference : uint8_t { kNone, kToUsers, kToAll };

// How long the program is ever held for the recorder's sake.
constexpr uint64_t kPatienceNs = base::kNsPerSecond;

struct Session {
  std::atomic<uint32_t> phase = kIdle;
  std::atomic<bool> stopping = false;
  std::atomic<bool> leaving = false;
  std::atomic<Deference> deference = Deference::kNone;
  HeapSession::Shared heap;
  // A forked child has this state and none of the threads.
  std::atomic<pid_t> process = 0;
  std::atomic<uint64_t> options_hash = 0;
  Runtime* runtime = nullptr;
  int signal = 0;
  uint64_t features = 0;
  base::Mutex channel_mutex;  // Keeps the channel open for threads outside the session.
  Channel channel;
  OwnRecorder own_recorder;
};
constinit Session g_session;

void SetPhase(Phase phase) {
  g_session.phase.store(phase);
  base::FutexWakeAll(g_session.phase);
}

template <typename Done>
void WaitForPhase(Done done) {
  const uint64_t deadline = base::MonotonicNs() + kPatienceNs;
  for (uint64_t now = 0; (now = base::MonotonicNs()) < deadline;) {
    const uint32_t phase = g_session.phase.load();
    if (done(phase)) return;
    base::FutexWait(g_session.phase, phase, deadline - now);
  }
}

// The user has asked for a walk of the heap and its pause, so an exit waits for that too, for as
// long as it gets on. A full collection comes before its first bytes.
void WaitForEnd(Exit exit) {
  const uint64_t stall_ns = (exit == Exit::kOrderly ? 10 : 1) * kPatienceNs;
  do {
    WaitForPhase([](uint32_t phase) { return phase == kIdle; });
  } while (g_session.phase.load() != kIdle &&
           base::MonotonicNs() < g_session.heap.walk_progress_ns.load() + stall_ns);
}

template <typename Message>
void SendFromOutside(const Message& message) {
  const base::Mutex::Lock lock(g_session.channel_mutex);
  g_session.channel.Send(message);
}

void StopWalker() {
  g_handler.sampling.store(false);
  g_session.stopping.store(true);
  g_handler.lanes.RingBell();
}

// Null unless the memory can never shrink, which would fault us.
void* MapSharedMemory(int fd) {
  const int seals = fcntl(fd, F_GET_SEALS);
  if (seals < 0 || (seals & F_SEAL_SHRINK) == 0 ||
      lseek(fd, 0, SEEK_END) < static_cast<off_t>(wire::kSharedBytes)) {
    return nullptr;
  }
  void* memory =
      mmap(nullptr, wire::kSharedBytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, fd, 0);
  return memory == MAP_FAILED ? nullptr : memory;
}

void ObeyRecorder(HeapSession& heap) {
  CpuTimers timers(g_session.signal);
  std::array<char, sizeof(wire::Answer) + wire::kMaxAnswerBytes> buffer;
  for (;;) {
    int fd = -1;
    const std::string_view packet = g_session.channel.Receive(buffer, &fd);
    const auto walk = wire::Parse<wire::WalkHeap>(packet);
    if (fd >= 0 && !(walk && heap.RequestWalk(*walk, fd))) close(fd);
    if (packet.empty()) return;
    if (const auto request = wire::Parse<wire::SetTimer>(packet)) timers.Set(*request);
    if (wire::Parse<wire::Running>(packet)) SetPhase(kRunning);
    if (wire::Parse<wire::Dying>(packet)) {
      g_session.heap.runtime_gone.store(true);
      CrashReport::OnRecorderAnswer();
    }
    probes::TakeAnswer(packet);
  }
}

void Sample(void* shared_memory, const wire::StartWithEvents& start) {
  const auto max_depth = std::clamp<uint32_t>(start.max_depth, 1, wire::kMaxDepth);
  RingOutput output(shared_memory, g_session.channel);
  HeapSession heap(*g_session.runtime, output, g_session.heap);
  ProbeSession probe(g_session.channel, output);
  EventSession events(*g_session.runtime, {output, start.interval_ns, max_depth},
                      g_session.heap.runtime_gone);
  g_handler.lanes.Reset();
  g_handler.stack_bytes.store(StackBytesFor(max_depth));
  const bool lenient = (start.features & wire::kLenient) != 0;
  auto refusal = heap.Start(start, g_session.signal);
  const bool has_heap = !refusal;
  if (refusal && lenient) NoteRefusal(output, *refusal);
  if (lenient) refusal.reset();
  if (!refusal && (start.features & wire::kProbing) != 0) refusal = probe.Begin();
  if (!refusal) refusal = RenewJitdumpMarker(g_session.channel, start.features);
  if (!refusal) refusal = events.Start(start, g_session.signal);
  if (refusal) {
    g_session.channel.Send(*refusal);
    return;
  }
  // The search can be slow, and samples that come before its end would have no labels.
  FindHubs();
  PumpSetup setup{*g_session.runtime, g_session.channel, output, heap, probe, max_depth,
                  g_session.signal,   g_session.stopping};
  const auto body = [](void* argument) -> void* {
    prctl(PR_SET_NAME, "hotwick-walker");
    PumpSamples(*static_cast<PumpSetup*>(argument));
    return nullptr;
  };
  const auto walker = StartAgentThread(body, &setup, g_session.signal);
  if (!walker) return;
  const DeathWatch deaths(g_session.channel, (start.features & wire::kWatchDeath) != 0);
  g_handler.sampling.store(true);
  if (has_heap) heap.OpenGate();
  g_session.channel.Send(wire::Running{});
  ObeyRecorder(heap);
  events.Finish();
  StopWalker();
  pthread_join(*walker, nullptr);
}

void EndSession() {
  // A recorder in the program's container would die with it, and a script may want the file next.
  g_session.own_recorder.End(g_session.leaving.load() ? kPatienceNs : 0);
  const base::Mutex::Lock lock(g_session.channel_mutex);
  // Idle comes first: the recorder's successor may come the moment that the socket closes.
  SetPhase(kIdle);
  g_session.channel.Close();
}

void* ControlSession(void* /*unused*/) {
  prctl(PR_SET_NAME, "hotwick-control");
  Channel::Buffer buffer;
  int memory_fd = -1;
  const auto start = wire::ParseStart(g_session.channel.Receive(buffer, &memory_fd));
  g_session.own_recorder.Reap();
  void* shared_memory = start ? MapSharedMemory(memory_fd) : nullptr;
  if (memory_fd >= 0) close(memory_fd);
  if (start && shared_memory != nullptr) {
    g_session.features = start->features;
    if ((start->features & wire::kGiveWay) != 0) g_session.deference.store(Deference::kToUsers);
    Sample(shared_memory, *start);
    g_handler.lanes.Reset();
    munmap(shared_memory, wire::kSharedBytes);
  }
  EndSession();
  return nullptr;
}

std::string_view OptionsInEnvironment() {
  const char* options = std::getenv(wire::kOptionsVariable);
  return options == nullptr ? "" : options;
}

// Readies the handler. Returns why that cannot be done, or nothing.
std::string_view PrepareHandler(const Runtime::Description& description) {
  if (!description.refusal.empty()) return description.refusal;
  if (!g_handler.lanes.has_memory()) {
    void* memory = base::AllocatePages(Lanes::kCount * Lanes::kBytes);
    if (memory == nullptr) return "it has no address space left for sample buffers";
    g_handler.lanes.SetMemory(static_cast<std::byte*>(memory));
    // A child that kept the socket would hide this process's end, or its exec, from the recorder.
    pthread_atfork(nullptr, nullptr, [] { GuardedFd(g_session.channel.socket()).Close(); });
  }
  g_handler.hook.store(description.hook);
  SetBlockedHook(description.blocked_hook);
  g_session.signal = ClaimSampleSignal(description.shared_signal);
  if (g_session.signal == 0) return "other code in it has taken the signals that sampling needs";
  return {};
}

}  // namespace

bool InSession() { return g_session.phase.load() != kIdle && g_session.process.load() == getpid(); }

bool SessionIsEnding() { return g_session.stopping.load() || g_session.leaving.load(); }

uint64_t SessionFeatures() { return g_session.features; }

int SessionSignal() { return g_session.signal; }

bool StartSession(Runtime& runtime, std::string_view options, Arrival arrival) {
  if (arrival == Arrival::kLaunch && options.empty()) options = OptionsInEnvironment();
  const bool invited = options.starts_with(wire::kSocketOption);
  if (!invited && arrival != Arrival::kLaunch) return false;
  // A JVM can be given the agent both by a flag and by its environment.
  if (InSessionOf(options)) return true;
  OwnRecorder own_recorder;
  Channel channel = invited ? Channel::Connect(base::Tail(options, wire::kSocketOption.size()))
                            : own_recorder.Start(options);
  if (!channel.connected()) return false;

  // The session of a recorder that has just been killed may still be walking its last samples.
  if (arrival == Arrival::kAttach) WaitForPhase([](uint32_t phase) { return phase == kIdle; });
  wire::Hello hello{.features = wire::kKnowsHeap | wire::kKnowsEvents | wire::kKnowsProbes |
                                wire::kKnowsDeath};
  hello.features |= wire::kKnowsCode;
  uint32_t idle = kIdle;
  if (!g_session.phase.compare_exchange_strong(idle, kStarting)) {
    hello.refusal.Set(wire::kBusyRefusal);
    channel.Send(hello);
    own_recorder.End(kPatienceNs);
    channel.Close();
    return true;
  }
  {
    const base::Mutex::Lock lock(g_session.channel_mutex);
    g_session.channel = channel;
  }
  g_session.process.store(getpid());
  g_session.options_hash.store(base::HashText(options));
  g_session.stopping.store(false);
  g_session.leaving.store(false);
  g_session.deference.store(options.empty() ? Deference::kToAll : Deference::kNone);
  ForgetShortfalls();
  g_session.runtime = &runtime;
  g_session.own_recorder = own_recorder;

  const Runtime::Description description = runtime.Describe();
  const std::string_view refusal = PrepareHandler(description);
  hello.features |= wire::kKnowsDumpRequests;
  hello.signal = g_session.signal;
  hello.runtime.Set(description.name);
  hello.runtime_version.Set(description.version);
  hello.refusal.Set(refusal);
  channel.Send(hello);

  const auto control =
      refusal.empty() ? StartAgentThread(ControlSession, nullptr, hello.signal) : std::nullopt;
  if (!control) {
    EndSession();
    return true;
  }
  pthread_detach(*control);
  if (arrival == Arrival::kLaunch) WaitForPhase([](uint32_t phase) { return phase != kStarting; });
  return true;
}

bool InSessionOf(std::string_view options) {
  return InSession() && g_session.options_hash.load() == base::HashText(options);
}

void GiveWayToAttach(std::string_view options) {
  if (!InSession()) return;
  const Deference deference = g_session.deference.load();
  if (deference == Deference::kNone ||
      (deference == Deference::kToUsers && options.ends_with(wire::kYieldingSocketName))) {
    return;
  }
  SendFromOutside(wire::Leaving{});
  WaitForPhase([](uint32_t phase) { return phase == kIdle; });
}

void FinishSession(Exit exit) {
  if (!InSession()) return;
  const bool crashed = YieldToCrash();
  if (exit == Exit::kAbrupt) g_session.heap.runtime_gone.store(true);
  if (crashed) return;
  // Only the first caller waits: a recorder that does not answer delays the exit once.
  if (g_session.leaving.exchange(true)) return;
  SendFromOutside(wire::Leaving{});
  WaitForEnd(exit);
  StopWalker();
}

void WalkSoon() {
  if (g_handler.sampling.load(std::memory_order_relaxed)) g_handler.lanes.RingBell();
}

bool WalkNow(uint64_t timeout_ns) {
  // A sample that came as its session ended is never walked, so it is not waited for.
  return !InSession() || g_handler.lanes.AwaitDrain(timeout_ns);
}

void RequestSave() {
  if (g_session.phase.load() != kRunning || !InSession()) return;
  if ((g_session.features & wire::kHearDumpRequests) != 0) SendFromOutside(wire::SaveRequest{});
}

void AnnounceThread(uint32_t tid, std::string_view name) {
  if (!InSession()) return;
  wire::ThreadStarted message{.tid = tid != 0 ? tid : static_cast<uint32_t>(syscall(SYS_gettid))};
  message.name.Set(name);
  SendFromOutside(message);
}

}  // namespace hotwick::agent
