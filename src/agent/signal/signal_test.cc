#include <gtest/gtest.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <functional>
#include <string>
#include <thread>

#include "agent/signal/death.h"
#include "agent/signal/handler.h"
#include "agent/signal/lanes.h"
#include "agent/signal/stack_extent.h"
#include "base/pages.h"
#include "wire/crash_records.h"

namespace hotwick::agent {
namespace {

class LanesTest : public testing::Test {
 protected:
  static constexpr size_t kAllBytes = Lanes::kCount * Lanes::kBytes;

  LanesTest() { lanes_.SetMemory(static_cast<std::byte*>(memory_)); }
  ~LanesTest() override { base::FreePages(memory_, kAllBytes); }

  void Add(uint32_t number, uint32_t words) {
    lanes_.Add(sizeof(RawSample) + words * sizeof(uintptr_t), 1, [&](RawSample& sample) {
      sample = {.record = {.tid = number}, .captured_words = words};
      std::fill_n(sample.words(), words, number);
    });
  }

  void* memory_ = base::AllocatePages(kAllBytes);
  Lanes lanes_;
};

TEST_F(LanesTest, EverySampleArrivesWholeOrIsCounted) {
  constexpr uint32_t kEach = 20'000;
  std::atomic<int> writing = 3;
  std::array<std::jthread, 3> writers;
  for (std::jthread& writer : writers) {
    writer = std::jthread([&] {
      for (uint32_t number = 0; number < kEach; ++number) Add(number, number % 50);
      --writing;
    });
  }
  uint64_t arrived = 0;
  uint64_t torn = 0;
  for (bool last = false; !last;) {
    last = writing == 0;
    lanes_.Drain([&](const RawSample& sample) {
      ++arrived;
      for (const uintptr_t word : sample.captured()) torn += word != sample.record.tid ? 1 : 0;
    });
  }
  EXPECT_EQ(torn, 0U);
  EXPECT_EQ(arrived + lanes_.dropped(), 3 * kEach);
}

TEST_F(LanesTest, DropsAndCountsWhenAllAreFull) {
  constexpr uint32_t kOverHalfALane = Lanes::kBytes / sizeof(uintptr_t) / 2;
  for (uint32_t number = 0; number < Lanes::kCount + 5; ++number) Add(number, kOverHalfALane);
  EXPECT_EQ(lanes_.dropped(), 5U);
  size_t arrived = 0;
  EXPECT_TRUE(lanes_.Drain([&](const RawSample&) { ++arrived; }));
  EXPECT_EQ(arrived, Lanes::kCount);
}

TEST_F(LanesTest, ASampleInsideAnotherTakesTheNextLaneOrIsCounted) {
  const std::function<void()> nest = [&] {
    lanes_.Add(sizeof(RawSample), 1, [&](RawSample& sample) {
      nest();
      sample = {};
    });
  };
  nest();
  size_t arrived = 0;
  EXPECT_TRUE(lanes_.Drain([&](const RawSample&) { ++arrived; }));
  EXPECT_EQ(arrived, Lanes::kCount);
  EXPECT_EQ(lanes_.dropped(), 1U);
}

TEST_F(LanesTest, OnlyWhatTheRuntimeCouldFreeIsAwaited) {
  lanes_.Add(sizeof(RawSample), 1,
             [](RawSample& sample) { sample = {.use = SampleUse::kEventAlone}; });
  EXPECT_TRUE(lanes_.AwaitDrain(0));
  Add(1, 1);
  EXPECT_FALSE(lanes_.AwaitDrain(0));
  lanes_.Drain([](const RawSample&) {});
  EXPECT_TRUE(lanes_.AwaitDrain(0));
}

uintptr_t Here() { return reinterpret_cast<uintptr_t>(__builtin_frame_address(0)); }

TEST(StackExtent, ReachesTheTopOfAThreadsOwnStack) {
  LearnMainStack();
  const auto check = [] {
    const uintptr_t deep = Here() - 5 * base::kPageSize;
    EXPECT_GT(ReadableStackEnd(gettid(), deep), Here());
    EXPECT_GT(ReadableStackEnd(gettid(), deep), Here()) << "when it is remembered";
  };
  check();
  std::thread(check).join();
}

TEST(StackExtent, StaysInOnePageOfAnyOtherStack) {
  std::thread([] {
    void* other = base::AllocatePages(4 * base::kPageSize);
    const auto start = reinterpret_cast<uintptr_t>(other);
    EXPECT_EQ(ReadableStackEnd(gettid(), start + 100), start + base::kPageSize);
    base::FreePages(other, 4 * base::kPageSize);
  }).join();
}

TEST(StackExtent, TellsAGuardPage) {
  void* guard = mmap(nullptr, base::kPageSize, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  EXPECT_FALSE(IsReadable(reinterpret_cast<uintptr_t>(guard)));
  EXPECT_FALSE(IsReadable(0));
  EXPECT_TRUE(IsReadable(Here()));
  munmap(guard, base::kPageSize);
}

int g_forwarded = 0;

TEST(Handler, PassesOnWhatIsNotOurs) {
  g_handler.previous.sa_handler = [](int) { ++g_forwarded; };
  ucontext_t context{};
  siginfo_t info{};
  HandleSampleSignal(SIGURG, nullptr, nullptr);
  info.si_code = SI_TKILL;
  HandleSampleSignal(SIGURG, &info, &context);
  info.si_code = SI_TIMER;
  HandleSampleSignal(SIGURG, &info, &context);
  EXPECT_EQ(g_forwarded, 3);

  info.si_value.sival_int = kTimerMark;
  HandleSampleSignal(SIGURG, &info, &context);
  info.si_code = POLL_IN;
  HandleSampleSignal(SIGURG, &info, &context);
  EXPECT_EQ(g_forwarded, 3);
}

TEST(Handler, SparesTheEarlierHandlerANullPointerThatMayBeOurFault) {
  g_forwarded = 0;
  g_handler.previous.sa_sigaction = [](int, siginfo_t*, void*) { ++g_forwarded; };
  g_handler.previous.sa_flags = SA_SIGINFO;
  siginfo_t info{};
  info.si_code = POLL_IN;
  HandleSampleSignal(SIGURG, &info, nullptr);
  HandleSampleSignal(SIGURG, nullptr, nullptr);
  EXPECT_EQ(g_forwarded, 0);
  info.si_code = SI_TKILL;
  HandleSampleSignal(SIGURG, &info, nullptr);
  EXPECT_EQ(g_forwarded, 1);
  g_handler.previous = {};
}

TEST(Handler, CopiesNothingWhereTheStackPointerIsPastItsMemory) {
  g_handler.lanes.SetMemory(
      static_cast<std::byte*>(base::AllocatePages(Lanes::kCount * Lanes::kBytes)));
  g_handler.stack_bytes = StackBytesFor(1);
  void* guard = mmap(nullptr, base::kPageSize, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  for (const uintptr_t offset : {0, 8, 1000}) {
    ucontext_t context{};
    unwind::SetStackPointer(context.uc_mcontext, reinterpret_cast<uintptr_t>(guard) + offset);
    EXPECT_TRUE(TakeSampleAt(context, {}));
  }
  g_handler.lanes.Drain([](const RawSample& sample) { EXPECT_EQ(sample.stack_bytes, 0U); });
  munmap(guard, base::kPageSize);
}

TEST(LastWords, AreMarkedWhereTheyAreCut) {
  std::array<int, 2> ends{};
  ASSERT_EQ(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK, 0, ends.data()), 0);
  struct stat identity = {};
  fstat(ends[0], &identity);
  g_death.socket = ends[0];
  g_death.socket_inode = identity.st_ino;
  g_death.process = getpid();
  g_death.state = DeathSlot::kArmed;
  const auto heard = [&] {
    std::string text;
    for (wire::Dying piece; read(ends[1], &piece, sizeof(piece)) > 0;) text += piece.words.view();
    return text;
  };
  constexpr std::array<std::string_view, 1> kOpenings{"x"};

  Overhear("xyz", kOpenings);
  EXPECT_EQ(heard(), "xyz");
  Overhear(std::string(5000, 'x'), kOpenings);
  EXPECT_EQ(heard(), std::string(3840, 'x') + "[cut]\n");
  for (int count = 0; count < 200; ++count) Overhear("y", kOpenings);
  EXPECT_TRUE(heard().ends_with("y[cut]\n"));
  g_death.state = DeathSlot::kOff;
  for (const int end : ends) close(end);
}

}  // namespace
}  // namespace hotwick::agent
