#include <gtest/gtest.h>
#include <poll.h>
#include <sys/socket.h>

#include <cstring>
#include <future>

#include "host/heap/search.h"
#include "host/heap/stream_reader.h"
#include "host/os/test_support.h"
#include "host/os/unix_socket.h"
#include "host/recorder/profiles/walk_memory.h"
#include "host/recorder/recorder.h"
#include "host/recording/reader.h"
#include "wire/messages.h"

namespace hotwick::recorder {
namespace {

TEST(MemoryHeadroom, IsTheLeastOfTheMachinesAndEveryCgroups) {
  const os::ScratchFolder root;
  root.Write("proc/meminfo", "MemFree: 1 kB\nMemAvailable:     1000 kB\n");
  root.Write("proc/self/cgroup", "4:memory:/not/mounted\n3:cpu:/x\n0::/pod/app\n");
  root.Write("sys/fs/cgroup/pod/app/memory.max", "max\n");
  root.Write("sys/fs/cgroup/pod/app/memory.current", "100\n");
  EXPECT_EQ(MemoryHeadroom(root.path()), 1'024'000);
  root.Write("sys/fs/cgroup/pod/memory.max", "9000\n");
  root.Write("sys/fs/cgroup/pod/memory.current", "5000\n");
  root.Write("sys/fs/cgroup/pod/memory.stat", "active_file 70\ninactive_file 300\n");
  EXPECT_EQ(MemoryHeadroom(root.path()), 4300);
  root.Write("sys/fs/cgroup/pod/app/memory.high", "2100\n");
  EXPECT_EQ(MemoryHeadroom(root.path()), 2000);
  root.Write("sys/fs/cgroup/memory/memory.limit_in_bytes", "700\n");
  root.Write("sys/fs/cgroup/memory/memory.usage_in_bytes", "701\n");
  EXPECT_EQ(MemoryHeadroom(root.path()), 0);
}

TEST(WalkMemory, IsSharedAndMakesUsTheFirstToBeKilled) {
  const auto score = [] { return *os::ReadFile("/proc/self/oom_score_adj"); };
  const std::string before = score();
  {
    const auto pool = WalkMemory();
    EXPECT_EQ(WalkMemory(), pool);
    EXPECT_EQ(score(), "1000\n");
  }
  EXPECT_EQ(score(), before);
}

// A recorder on a thread of its own, to which the test speaks as an agent would.
class WalkSession : public testing::Test {
 protected:
  WalkSession() {
    previous_handler_ = signal(SIGURG, [](int) {});
    recorded_ = std::async(std::launch::async, [this] { return Record(); });
    wire::Hello hello{.signal = SIGURG, .features = wire::kKnowsHeap};
    hello.runtime.Set("hotspot");
    Send(hello);
    EXPECT_TRUE(wire::ParseStart(Receive()));
    Send(wire::Running{});
    EXPECT_TRUE(wire::Parse<wire::Running>(Receive()));
  }
  ~WalkSession() override { (void)signal(SIGURG, previous_handler_); }

  template <typename Message>
  void Send(const Message& message) {
    EXPECT_TRUE(os::Send(agent_.get(), wire::BytesOf(message)));
  }
  // Keeps a descriptor that comes with it as the stream.
  std::string Receive() {
    std::string packet(wire::kMaxMessageBytes, '\0');
    alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
    iovec data{packet.data(), packet.size()};
    msghdr message{nullptr, 0, &data, 1, control.data(), control.size()};
    EXPECT_TRUE(os::WaitReadable(agent_.get(), std::chrono::seconds(60)));
    packet.resize(std::max<ssize_t>(recvmsg(agent_.get(), &message, MSG_DONTWAIT), 0));
    if (const cmsghdr* header = packet.empty() ? nullptr : CMSG_FIRSTHDR(&message)) {
      int fd = -1;
      std::memcpy(&fd, CMSG_DATA(header), sizeof(fd));
      stream_ = os::Fd(fd);
    }
    return packet;
  }
  void AwaitRequest() {
    const auto request = wire::Parse<wire::WalkHeap>(Receive());
    EXPECT_TRUE(request && request->max_heap_bytes != 0);
  }
  void Interrupt() { EXPECT_TRUE(os::Send(keyboard_.get(), "C")); }

  // Leaves when it is let go, and returns the problems of the recording's walks.
  std::vector<std::string> Problems() {
    if (agent_) {
      EXPECT_EQ(Receive(), "");
    }
    agent_ = {};
    EXPECT_TRUE(recorded_.get());
    const auto recording = recording::ReadRecording(folder_.Place("out.wick"));
    std::vector<std::string> problems;
    for (const auto& walk : recording->heap_walks) problems.push_back(walk.problem);
    return problems;
  }

  Status Record() {
    Recorder recorder({.cpu = false, .heap = {.interval_bytes = 1, .live = true, .walk = true}},
                      std::move(*OutputFile::Reserve(folder_.Place("out.wick"))),
                      {listener_.get(), true, [](const ucred&) { return true; }});
    const auto interrupted = [&] { return bool{os::Receive(signals_.get(), 1, {})}; };
    while (recorder.Step(std::array{signals_.get()}) && !interrupted() &&
           (!recorder.started() || recorder.open_sessions() != 0)) {
    }
    return recorder.Finish(signals_.get(), interrupted);
  }

  os::ScratchFolder folder_;
  os::Fd listener_ = std::move(*os::ListenUnix(folder_.Place("agents"), SOCK_SEQPACKET));
  os::Fd keys_ = std::move(*os::ListenUnix(folder_.Place("keys"), SOCK_STREAM));
  os::Fd keyboard_ = std::move(*os::ConnectUnix(folder_.Place("keys"), SOCK_STREAM));
  os::Fd signals_{accept(keys_.get(), nullptr, nullptr)};
  std::future<Status> recorded_;
  os::Fd agent_ = std::move(*os::ConnectUnix(folder_.Place("agents"), SOCK_SEQPACKET));
  os::Fd stream_;
  sighandler_t previous_handler_;
};

using Texts = std::vector<std::string>;

TEST_F(WalkSession, WalksAProcessThatLeavesAndKeepsWhatItSays) {
  Send(wire::Leaving{});
  AwaitRequest();
  const wire::ChunkHeader header{wire::ChunkType::kProblem, 3};
  EXPECT_TRUE(os::Send(stream_.get(), std::string(wire::BytesOf(header)) + "why"));
  EXPECT_EQ(Problems(), Texts{"why"});
}

TEST_F(WalkSession, ACutStreamIsAProblem) {
  Interrupt();
  AwaitRequest();
  stream_ = {};
  EXPECT_EQ(Problems(), Texts{std::string(heap::kCutShort)});
}

TEST_F(WalkSession, SoIsAnEndWithoutAWord) {
  agent_ = {};
  EXPECT_EQ(Problems(), Texts{std::string(heap::kCutShort)});
}

TEST_F(WalkSession, ASecondInterruptGivesItUp) {
  Interrupt();
  AwaitRequest();
  Interrupt();
  EXPECT_EQ(Problems(), Texts{std::string(heap::kGivenUp)});
  EXPECT_FALSE(os::Send(stream_.get(), "more"));
}

TEST_F(WalkSession, ThereIsNoneOnceTheSignalIsTaken) {
  Send(wire::SignalTaken{});
  EXPECT_EQ(Problems(), Texts{});
}

TEST(HeapWalkJob, DoesNotWaitForADeadProcessWhoseSocketLivesOn) {
  const os::ChildProcess child;
  child.Signal(SIGKILL);
  HeapWalkJob job(child.pid(), "hotspot");
  while (!job.done()) poll(nullptr, 0, 10);
  EXPECT_EQ(job.result().problem, heap::kCutShort);
}

}  // namespace
}  // namespace hotwick::recorder
