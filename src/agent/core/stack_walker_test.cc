#include "agent/core/stack_walker.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <gtest/gtest.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <ucontext.h>
#include <unistd.h>

#include <csignal>
#include <random>
#include <thread>
#include <vector>

#include "agent/core/channel.h"
#include "agent/core/sample_signal.h"
#include "agent/core/shortfalls.h"
#include "agent/signal/stack_extent.h"
#include "base/clock.h"

namespace hotwick::agent {
namespace {

class NoManagedCode final : public ManagedWalker {
  Step StepOut(Walk& /*walk*/) override { return Step::NotMine(); }
};

class Walker : public testing::Test, public Names::Output {
 protected:
  Walker() { LearnMainStack(); }
  ~Walker() override { base::FreePages(shared_, wire::kSharedBytes); }

  bool MakeRoom() override { return has_room_; }
  void Hurry() override {}

  // Samples the calling thread, and has the C library count its frames.
  void Capture() {
    ucontext_t context{};
    getcontext(&context);
    std::array<void*, 256> frames{};
    expected_depth_ = backtrace(frames.data(), frames.size());
    sample().registers = unwind::Registers::FromSignal(context.uc_mcontext);
    const uintptr_t sp = sample().registers.frame().sp;
    sample().stack_start = sp;
    sample().stack_bytes = static_cast<uint32_t>(ReadableStackEnd(gettid(), sp) - sp);
    EXPECT_TRUE(memory_.Read(sp, sample().words(), sample().stack_bytes));
  }

  StackWalker::Stack WalkIt(StackWalker& walker) {
    walker.BeginBatch();
    return walker.WalkSample(sample());
  }

  void ExpectAWholeStack() {
    const StackWalker::Stack stack = WalkIt(walker_);
    EXPECT_FALSE(stack.truncated);
    // ASan's wrapper of backtrace is one more frame.
    EXPECT_NEAR(static_cast<double>(stack.frames.size()), expected_depth_ - 0.5, 0.5);
    EXPECT_NE(stack.frames.back(), Broken("unknown code"));
  }

  wire::FrameId Broken(std::string_view reason) {
    return names_.Frame(names_.Symbol(wire::SymbolRole::kBrokenReason, reason));
  }
  RawSample& sample() { return *reinterpret_cast<RawSample*>(storage_.data()); }

  std::vector<uintptr_t> storage_ = std::vector<uintptr_t>(1 << 18);
  int expected_depth_ = 0;
  bool has_room_ = true;
  void* shared_ = base::AllocatePages(wire::kSharedBytes);
  wire::RingWriter ring_{shared_};
  Names names_{ring_, *this};
  ProcessMemory memory_;
  NoManagedCode managed_;
  StackWalker walker_{names_, memory_, managed_, wire::kMaxDepth};
};

TEST_F(Walker, LosesLinesLongBeforeNames) {
  wire::RingReader recorder(shared_);
  std::array<char, wire::kMaxRecordBytes> buffer;
  const wire::SymbolId method = names_.Symbol(wire::SymbolRole::kMethod, "A.b");
  const auto at = [&](uint32_t line) { return names_.Frame(method, {}, 0, line); };
  const wire::FrameId first = at(1);
  for (uint32_t line = 2; line <= wire::kMaxFrames / 4; ++line) {
    at(line);
    recorder.Next(buffer);
  }
  EXPECT_EQ(at(1), first);
  EXPECT_NE(at(0), wire::FrameId::kUnknown);
  EXPECT_EQ(at(wire::kMaxFrames), at(0));
  EXPECT_EQ(names_.IlFrame(method, {}, 0, {names_.Assembly("/A.dll"), 1, 2}), at(0));
  const wire::ModuleId module = names_.Module("/a.so", "");
  EXPECT_EQ(names_.NativeFrame(module, 16, 20), names_.NativeFrame(module, 16, 24));
  EXPECT_NE(names_.NativeFrame(module, 16, 20), names_.NativeFrame(module, 32, 36));
}

TEST_F(Walker, ReachesTheRootOfTheMainThreadAndOfAnother) {
  Capture();
  ExpectAWholeStack();
  std::thread([&] { Capture(); }).join();
  ExpectAWholeStack();
}

std::function<void()> g_in_handler;

TEST_F(Walker, CrossesASignalFrame) {
  g_in_handler = [&] { Capture(); };
  signal(SIGUSR1, [](int) { g_in_handler(); });  // NOLINT(bugprone-signal-handler)
  raise(SIGUSR1);
  ExpectAWholeStack();
}

TEST_F(Walker, SaysWhenAStackIsTooDeepOrItsCopyWasCut) {
  Capture();
  StackWalker shallow(names_, memory_, managed_, 3);
  EXPECT_TRUE(WalkIt(shallow).truncated);
  EXPECT_EQ(WalkIt(shallow).frames.size(), 3U);

  sample().stack_bytes = 64;
  EXPECT_EQ(WalkIt(walker_).frames.back(), Broken("native frame outside the stack"));
  sample().record.truncated = 1;
  EXPECT_TRUE(WalkIt(walker_).truncated);
}

TEST_F(Walker, KnowsALibraryThatWasLoadedAfterItsBatchBegan) {
  walker_.BeginBatch();
  void* library = dlopen("libBrokenLocale.so.1", RTLD_NOW);
  ASSERT_NE(library, nullptr);
  sample().registers.values.fill(
      reinterpret_cast<uintptr_t>(dlsym(library, "__ctype_get_mb_cur_max")));
  sample().record.time_ns = base::UnixNs();
  EXPECT_NE(walker_.WalkSample(sample()).frames.front(), wire::FrameId::kUnknown);
  dlclose(library);
}

TEST_F(Walker, KeepsUnknownCodeAsTheLeaf) {
  sample().registers.values.fill(0x1000);
  const auto frames = WalkIt(walker_).frames;
  EXPECT_EQ(std::vector(frames.begin(), frames.end()),
            (std::vector{wire::FrameId::kUnknown, Broken("unknown code")}));
}

TEST_F(Walker, EndsOnAShuffledStack) {
  Capture();
  std::mt19937 random(1);
  for (int round = 0; round < 300; ++round) {
    std::shuffle(sample().words(), sample().words() + sample().stack_bytes / 8, random);
    ASSERT_FALSE(WalkIt(walker_).frames.empty());
  }
}

TEST_F(Walker, ANameThatCouldNotBeSentIsTriedAgain) {
  has_room_ = false;
  EXPECT_EQ(names_.StubFrame("stub"), wire::FrameId::kUnknown);
  has_room_ = true;
  EXPECT_EQ(names_.StubFrame("stub"), wire::FrameId{1});
  EXPECT_EQ(names_.StubFrame("other"), wire::FrameId{2});
  EXPECT_EQ(names_.StubFrame("stub"), wire::FrameId{1});
}

TEST(ProcessMemory, FailsWhereAReadWouldFault) {
  const ProcessMemory memory;
  auto* pages = static_cast<char*>(base::AllocatePages(2 * base::kPageSize));
  base::FreePages(pages + base::kPageSize, base::kPageSize);
  pages[base::kPageSize - 1] = 42;
  const uintptr_t last = reinterpret_cast<uintptr_t>(pages) + base::kPageSize - 1;
  const CachedMemory cached(memory);
  const NearbyMemory nearby(memory, last + 1);
  const NearbyMemory beyond(memory, last + 2);
  for (const auto* reader :
       std::array<const unwind::Memory*, 4>{&memory, &cached, &nearby, &beyond}) {
    EXPECT_EQ(reader->Load<char>(last), 42);
    EXPECT_FALSE(reader->Load<uint16_t>(last));
    EXPECT_FALSE(reader->Load<char>(8));
  }
  base::FreePages(pages, base::kPageSize);
}

TEST(SampleSignal, LeavesASignalThatIsInUseToItsOwner) {
  const auto theirs = [](int) {};
  signal(SIGURG, theirs);
  EXPECT_EQ(ClaimSampleSignal(0), SIGVTALRM);
  EXPECT_EQ(ClaimSampleSignal(0), SIGVTALRM);
  signal(SIGVTALRM, theirs);
  EXPECT_FALSE(OwnsSignal(SIGVTALRM));
  EXPECT_EQ(ClaimSampleSignal(0), SIGSTKFLT);
  signal(SIGSTKFLT, theirs);
  EXPECT_EQ(ClaimSampleSignal(0), 0);
}

TEST_F(Walker, AShortfallIsNotedOnceAndAsSoonAsThereIsRoom) {
  wire::RingReader reader(shared_);
  std::array<char, wire::kMaxRecordBytes> buffer{};
  ForgetShortfalls();
  ReportShortfall(Shortfall::kLibraries);
  has_room_ = false;
  NoteShortfalls(names_);
  has_room_ = true;
  EXPECT_FALSE(reader.Next(buffer));
  NoteShortfalls(names_);
  NoteShortfalls(names_);
  EXPECT_NE(reader.Next(buffer).value_or(wire::RecordView{}).bytes.find("table of libraries"),
            std::string_view::npos);
  EXPECT_FALSE(reader.Next(buffer));
}

TEST(SampleSignal, KeepsOtherHandlersOffItsOwnButNotFaults) {
  signal(SIGURG, SIG_DFL);
  struct sigaction action = {};
  ASSERT_EQ(sigaction(ClaimSampleSignal(0), nullptr, &action), 0);
  EXPECT_EQ(sigismember(&action.sa_mask, SIGUSR2), 1);
  EXPECT_EQ(sigismember(&action.sa_mask, SIGSEGV), 0);
}

TEST(Channel, NeverTakesTheNumberOfAStandardStream) {
  const std::string path = testing::TempDir() + "channel-" + std::to_string(getpid());
  sockaddr_un address{.sun_family = AF_UNIX};
  path.copy(address.sun_path, sizeof(address.sun_path) - 1);
  const int listener = socket(AF_UNIX, SOCK_SEQPACKET, 0);
  ASSERT_EQ(bind(listener, reinterpret_cast<const sockaddr*>(&address), sizeof(address)), 0);
  ASSERT_EQ(listen(listener, 1), 0);
  const int input = dup(STDIN_FILENO);
  close(STDIN_FILENO);
  Channel channel = Channel::Connect(path);
  EXPECT_GT(channel.socket().Checked(), STDERR_FILENO);
  channel.Close();
  dup2(input, STDIN_FILENO);
  close(input);
  close(listener);
  unlink(path.c_str());
}

}  // namespace
}  // namespace hotwick::agent
