#include "host/analysis/idle.h"

#include <algorithm>
#include <array>

#include "host/analysis/lines.h"

namespace hotwick::analysis {
namespace {

using recording::Frame;
using recording::FrameKind;

constexpr std::array<std::string_view, kThreadStates> kStateNames = {
    "running", "runnable", "blocked", "waiting", "sleeping", "io", "unknown"};

// These do nothing but wait for work, whatever they call. Like the next list's, they are matched
// against the end of a name, since libraries get copied into other packages.
constexpr auto kWaitsForWork = std::to_array<std::string_view>({
    ".ThreadPoolExecutor.getTask",
    ".ForkJoinPool.awaitWork",
    ".ForkJoinPool.deactivate",
    ".ReferenceQueue.remove",
    ".Reference.waitForReferencePendingList",
    ".ProcessHandleImpl.waitForProcessExit0",
    ".UNIXProcess.waitForProcessExit",
    ".AbstractWatchService.take",
    ".PlatformRecorder.takeNap",
    "java.net.ServerSocket.accept",
    ".ServerSocketChannelImpl.accept",
    ".EPollPort$EventHandlerTask.poll",
    ".StandardServer.await",
    ".SingleThreadEventExecutor.takeTask",
    ".GlobalEventExecutor.takeTask",
    ".HashedWheelTimer$Worker.waitForNextTick",
    ".NioEventLoop.select",
    ".NioIoHandler.select",
    ".epoll.Native.epollWait",
    ".ManagedSelector.select",
    ".QueuedThreadPool$Runner.idleJobPoll",
    ".QueuedThreadPool.join",
    "$ReservedThread.reservedWait",
    "$ReservedThread.waitForTask",
    ".CoroutineScheduler$Worker.park",
    ".LowLevelLifoSemaphore.Wait",
    ".LowLevelLifoSemaphore.WaitForSignal",
    ".ConsoleLoggerProcessor.TryDequeue",
    ".HostingAbstractionsHostExtensions.Run",
    "System.Net.Sockets.Socket.Accept",
});

// These wait for work when all that they call is of kPrimitives.
constexpr auto kLoops = std::to_array<std::string_view>({
    "java.util.TimerThread.mainLoop",
    ".DelayScheduler.loop",
    ".Reference.tryHandlePending",
    ".VirtualThread.unblockVirtualThreads",
    ".VirtualThread.lambda$static$0",
    ".KeepAliveCache.run",
    ".LinuxWatchService$Poller.run",
    ".Poller.pollerLoop",
    ".Poller.subPollerLoop",
    ".Poller.pollLoop",
    ".Poller.updateLoop",
    ".AsynchronousChannelGroupImpl$1.run",
    ".EPollPort$EventHandlerTask.run",
    ".Nio2Endpoint$Nio2Acceptor.run",
    ".AbstractProtocol$AsyncTimeout.run",
    ".ContainerBase$ContainerBackgroundProcessor.run",
    ".AsyncFileHandler$LoggerThread.run",
    ".AsyncAppenderBase$Worker.run",
    ".EnhancedQueueExecutor$ThreadBody.run",
    ".EnhancedQueueExecutor$PoolThreadNode.park",
    ".PortableThreadPool.GateThread.GateThreadStart",
    ".PortableThreadPool.WaitThread.WaitThreadStart",
    ".TimerQueue.TimerThread",
    ".SocketAsyncEngine.EventLoop",
    ".Heartbeat.TimerLoop",
    ".ConsoleLoggerProcessor.ProcessLogQueue",
    ".RunningInstance.TryReadEvent",
    ".RunningInstance.ProcessEvents",
    ".CounterGroup.PollForValues",
    ".WebApplication.Run",
});

// The starts of the names of what a wait is made of.
constexpr auto kPrimitives = std::to_array<std::string_view>(
    {"java.lang.Object.wait", "java.lang.Thread.sleep", "java.lang.VirtualThread.",
     "java.lang.System$", "java.util.concurrent.", "jdk.internal.misc.", "jdk.internal.vm.",
     "sun.misc.Unsafe.", "sun.nio.", "Interop.", "System.Threading.",
     "System.Runtime.CompilerServices.", "System.Collections.Concurrent.", "ILStubClass."});

// Any selector waits for work if few calls lead to it. Deep in a stack it is a client's wait.
constexpr std::string_view kSelector = "sun.nio.ch.SelectorImpl.lockAndDoSelect";
constexpr uint8_t kMostCallsToSelector = 6;

enum class Role : uint8_t { kNative, kBroken, kPrimitive, kSelect, kWaitForWork, kLoop, kOther };

Role RoleOf(const Frame& frame) {
  const std::string_view name = NameWithoutLine(frame.name);
  if (frame.kind == FrameKind::kMarker) {
    return name == recording::kUnknownFrame ? Role::kNative : Role::kBroken;
  }
  if (frame.kind != FrameKind::kManaged) return Role::kNative;
  const auto ends = [&](std::string_view end) { return name.ends_with(end); };
  const auto starts = [&](std::string_view start) { return name.starts_with(start); };
  if (std::ranges::any_of(kWaitsForWork, ends)) return Role::kWaitForWork;
  if (std::ranges::any_of(kLoops, ends)) return Role::kLoop;
  if (name == kSelector) return Role::kSelect;
  return std::ranges::any_of(kPrimitives, starts) ? Role::kPrimitive : Role::kOther;
}

// What a stack's frames, read from the root, say so far.
struct SoFar {
  bool only_native = true;  // As the runtime's own threads are.
  bool in_loop = false;
  bool waits_for_work = false;
  uint8_t calls = 0;

  bool idle() const { return only_native || in_loop || waits_for_work; }

  void Add(Role role) {
    if (role == Role::kNative) return;
    only_native = false;
    if (role == Role::kPrimitive) return;
    in_loop = role == Role::kLoop;
    if (role == Role::kWaitForWork) waits_for_work = true;
    if (role == Role::kSelect && calls <= kMostCallsToSelector) waits_for_work = true;
    if (calls <= kMostCallsToSelector) ++calls;
  }
};

}  // namespace

std::string_view NameOf(ThreadState state) { return kStateNames.at(static_cast<size_t>(state)); }

ThreadState StateOf(const recording::Recording& recording, const recording::TimedEvent& wall) {
  const auto* found =
      std::find(kStateNames.begin(), kStateNames.end() - 1, recording.texts[wall.texts[0]]);
  return static_cast<ThreadState>(found - kStateNames.begin());
}

IdleStacks::IdleStacks(const recording::Recording& recording) : recording_(recording) {
  std::vector<Role> roles(recording.frames.size());
  std::ranges::transform(recording.frames, roles.begin(), RoleOf);
  std::vector<SoFar> callers;
  callers.reserve(recording.stacks.size());
  for (const auto [parent, frame] : recording.stacks) {
    SoFar so_far = parent == recording::kNoStack ? SoFar{} : callers[parent];
    so_far.Add(roles[frame]);
    callers.push_back(so_far);
    stacks_.push_back(so_far.idle());
  }
}

bool IdleStacks::IsIdle(const recording::TimedEvent& event) const {
  return event.kind == recording::EventKind::kWall && stacks_[event.stack] &&
         !WantsCpu(StateOf(recording_, event));
}

}  // namespace hotwick::analysis
