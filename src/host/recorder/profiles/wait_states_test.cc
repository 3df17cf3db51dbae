#include "host/recorder/profiles/wait_states.h"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/syscall.h>

#include <string>
#include <vector>

namespace hotwick::recorder {
namespace {

using recording::FrameKind;
using Names = std::vector<std::string>;

// The frames go from the root to the leaf.
std::string_view StateOf(const Names& managed, const Names& runtime, const Names& native = {},
                         int32_t system_call = SYS_futex) {
  recording::Writer writer(os::Fd(open("/dev/null", O_WRONLY)), "nothing", {});
  std::vector<uint32_t> stack;
  for (const auto& name : managed) stack.push_back(writer.AddFrame({name, FrameKind::kManaged}));
  for (const auto& name : runtime) stack.push_back(writer.AddFrame({name, FrameKind::kRuntime}));
  for (const auto& name : native) stack.push_back(writer.AddFrame({name, FrameKind::kNative}));
  return StateOfWait(system_call, stack, writer);
}

TEST(WaitStates, MostSystemCallsSayItAll) {
  EXPECT_EQ(StateOf({"java.lang.Thread.sleep"}, {}, {}, SYS_epoll_pwait), "io");
  EXPECT_EQ(StateOf({}, {}, {}, SYS_clock_nanosleep), "sleeping");
  EXPECT_EQ(StateOf({}, {}, {}, SYS_flock), "blocked");
  EXPECT_EQ(StateOf({}, {}, {}, -1), "io");
  EXPECT_EQ(NameOfSystemCall(SYS_ppoll), "ppoll");
  EXPECT_EQ(NameOfSystemCall(-1), "page_fault");
  EXPECT_EQ(NameOfSystemCall(SYS_getpid), "");
}

TEST(WaitStates, NativeCodeTellsALockFromACondition) {
  EXPECT_EQ(StateOf({"App.call"}, {}, {"pthread_mutex_lock"}), "blocked");
  EXPECT_EQ(StateOf({"App.call"}, {}, {"pthread_cond_wait"}), "waiting");
  EXPECT_EQ(StateOf({"java.lang.Object.wait"}, {"ObjectMonitor::ReenterI"}), "blocked");
  EXPECT_EQ(StateOf({}, {"Monitor::wait"}), "waiting");
  EXPECT_EQ(StateOf({}, {}), "waiting");
}

TEST(WaitStates, OnlyTheLibrarysFramesAtTheTopCount) {
  const std::string lock = "java.util.concurrent.locks.ReentrantLock.lock";
  const std::string park = "jdk.internal.misc.Unsafe.park";
  EXPECT_EQ(StateOf({"App.run", lock, park}, {"Unsafe_Park"}), "blocked");
  EXPECT_EQ(StateOf({lock, "App.run", park}, {"Unsafe_Park"}), "waiting");
  EXPECT_EQ(StateOf({"System.Threading.Thread.Sleep"}, {"libcoreclr.so+0x10"}), "sleeping");
}

TEST(WaitStates, CodeThatDidNotAskToWaitIsBlockedByTheRuntime) {
  EXPECT_EQ(StateOf({"App.WaitForIt"}, {"libcoreclr.so+0x10"}), "blocked");
  EXPECT_EQ(StateOf({"System.Threading.Monitor.Wait"}, {"libcoreclr.so+0x10"}), "waiting");
}

TEST(WaitStates, ARestartedWaitKeepsItsState) {
  EXPECT_EQ(StateOf({"java.lang.Thread.sleep"}, {"JVM_Sleep"}, {}, SYS_restart_syscall),
            "sleeping");
  EXPECT_EQ(StateOf({}, {}, {"clock_nanosleep"}, SYS_restart_syscall), "sleeping");
}

}  // namespace
}  // namespace hotwick::recorder
