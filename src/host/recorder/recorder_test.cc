#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <future>
#include <random>
#include <thread>

#include "base/clock.h"
#include "host/recorder/jobs/launch_plan.h"
#include "host/recorder/profiles/frame_catalog.h"
#include "host/recorder/triggers/kernel_ledger.h"
#include "host/recorder/triggers/kernel_stacks.h"
#include "host/recorder/triggers/perf_event.h"
#include "host/recorder/triggers/thread_list.h"
#include "host/recorder/triggers/thread_trigger.h"
#include "host/symbols/kernel_symbols.h"

namespace hotwick::recorder {
namespace {

std::map<Stack, uint64_t> ByStack(const std::vector<KernelLedger::Charge>& charges) {
  std::map<Stack, uint64_t> ticks;
  for (const KernelLedger::Charge& charge : charges) ticks[charge.stack] += charge.ticks;
  return ticks;
}

class IdleThread {
 public:
  IdleThread() = default;
  // A joined thread stays in /proc a little longer.
  ~IdleThread() {
    end_.set_value();
    thread_.join();
    while (access(fmt::format("/proc/self/task/{}", tid_).c_str(), F_OK) == 0) usleep(100);
  }

 private:
  std::promise<void> end_;
  pid_t tid_ = 0;
  std::thread thread_{[this, ended = end_.get_future()] {
    tid_ = gettid();
    ended.wait();
  }};
};

TEST(ThreadList, NoticesEveryChange) {
  std::array<std::optional<IdleThread>, 3> threads;
  ThreadList list(getpid());
  const auto is_noticed = [&](auto change) {
    list.Read();
    list.Read();
    EXPECT_TRUE(list.IsCurrent());
    change();
    return !list.IsCurrent();
  };
  for (auto& thread : threads) EXPECT_TRUE(is_noticed([&] { thread.emplace(); }));
  // Each ends one thread and starts another, so that their number stays the same.
  EXPECT_TRUE(is_noticed([&] { threads[2].emplace(); }));
  EXPECT_TRUE(is_noticed([&] { threads[0].emplace(); }));
  EXPECT_TRUE(is_noticed([&] { threads[1].reset(); }));
  EXPECT_TRUE(is_noticed([&] { threads[0].reset(); }));
}

TEST(KernelLedger, SharesTheMissingTicksAmongTheEntriesSeen) {
  KernelLedger ledger;
  ledger.CountUserTicks(50);
  ledger.AddSystemCall({1, {1}}, 30);
  ledger.AddSystemCall({2, {2}}, 10);
  ledger.AddPageFault({3, {3}}, 100);
  EXPECT_EQ(ByStack(ledger.Settle(9, 100)),
            (std::map<Stack, uint64_t>{{{1}, 30}, {{2}, 10}, {{3}, 10}}));
}

TEST(KernelLedger, DoesNotBlameOneSightingForEverything) {
  KernelLedger ledger;
  ledger.AddSystemCall({1, {1}}, 2);
  EXPECT_EQ(ByStack(ledger.Settle(9, 100)), (std::map<Stack, uint64_t>{{{}, 96}, {{1}, 4}}));
}

TEST(KernelLedger, ChargesExactlyWhatWasMissed) {
  std::mt19937 random(1);
  KernelLedger ledger;
  uint64_t total = 0;
  uint64_t missed = 0;
  uint64_t charged = 0;
  for (uint32_t round = 0; round < 2000; ++round) {
    const uint64_t user = random() % 50;
    const uint64_t kernel = random() % 20;
    ledger.CountUserTicks(user);
    total += user + kernel;
    missed += kernel;
    for (auto i = random() % 4; i > 0; --i)
      ledger.AddSystemCall({round, {round}}, 0.7 * (1 + round % 9));
    for (auto i = random() % 3; i > 0; --i) ledger.AddPageFault({round, {round}}, 1.3);
    for (const auto& charge : ledger.Settle(round, total)) charged += charge.ticks;
    ASSERT_EQ(charged, missed);
  }
}

TEST(KernelLedger, KeepsWhatCameAfterAReadingForTheNext) {
  KernelLedger ledger;
  ledger.OnReading(10);
  ledger.CountUserTicks(45, 5);
  ledger.AddSystemCall({6, {1}}, 5);
  ledger.CountUserTicks(45, 15);
  ledger.AddSystemCall({16, {2}}, 5);
  // One of the later ticks is in doubt.
  EXPECT_EQ(ByStack(ledger.Settle(10, 50)), (std::map<Stack, uint64_t>{{{1}, 4}}));
  ledger.OnReading(20);
  EXPECT_EQ(ByStack(ledger.Settle(20, 100)), (std::map<Stack, uint64_t>{{{2}, 6}}));
}

TEST(KernelLedger, WantsEntriesOnlyWhileThereIsKernelTime) {
  KernelLedger ledger;
  ledger.CountUserTicks(300);
  ledger.Settle(1, 300);
  EXPECT_FALSE(ledger.wants_entries());
  ledger.Settle(2, 310);
  EXPECT_TRUE(ledger.wants_entries());
}

TEST(KernelStacks, JoinsByPlaceAndKeepsEveryTick) {
  const std::vector<KernelLedger::Charge> charges = {
      {{0, {1}, 7}, 5}, {{0, {2}, 8}, 2}, {{0, {}}, 3}};
  KernelStacks stacks;
  stacks.Refresh({{7, {70}}, {7, {71}}, {9, {90}}, {9, {90}}}, charges);
  const auto split = [&](const KernelLedger::Charge& charge) {
    std::map<uint64_t, uint64_t> ticks;
    for (const auto& part : stacks.Split(charge)) {
      ticks[part.addresses.empty() ? 0 : part.addresses[0]] += part.ticks;
    }
    return ticks;
  };
  using Ticks = std::map<uint64_t, uint64_t>;
  EXPECT_EQ(split(charges[0]), (Ticks{{70, 2}, {71, 3}}));
  EXPECT_EQ(split(charges[1]), (Ticks{{0, 2}}));
  EXPECT_EQ(split(charges[2]), (Ticks{{90, 3}}));
}

TEST(KernelSymbols, NameOnlyFunctionsThatAreNotHidden) {
  const symbols::KernelSymbols shown("2000 t b.isra.0\t[mod]\n1000 T a\n3000 D data\nnonsense");
  EXPECT_EQ(shown.NameAt(0xfff), std::nullopt);
  EXPECT_EQ(shown.NameAt(0x1fff), "a");
  EXPECT_EQ(shown.NameAt(0x2000), "b");
  EXPECT_EQ(shown.NameAt(0x3001), std::nullopt);
  EXPECT_EQ(symbols::KernelSymbols("0000 T a\n").NameAt(0x1000), std::nullopt);
}

TEST(OuterFrames, AreThoseThatAllRecentSamplesShare) {
  recording::Writer frames(os::Fd(open("/dev/null", O_WRONLY)), "nothing", {});
  for (char name = '0'; name < '8'; ++name) frames.AddFrame({.name = {name}});
  OuterFrames outer;
  const auto add = [&](const Stack& stack, int count) {
    for (int i = 0; i < count; ++i) outer.Add(stack, frames);
    outer.Turn();
  };
  add({1, 2, 3, 4}, 2);
  EXPECT_EQ(outer.Get(frames), Stack{});
  add({1, 2, 5}, 100);
  EXPECT_EQ(outer.Get(frames), (Stack{1, 2}));
  add({1, 6, 7}, 10);
  EXPECT_EQ(outer.Get(frames), Stack{1});
  add({1, 6, 7}, 100);
  EXPECT_EQ(outer.Get(frames), (Stack{1, 6, 7}));

  const auto at = [&](const char* name, uint32_t line) {
    return frames.AddFrame({.name = name, .line = line});
  };
  add({at("1", 10), at("2", 20), at("3", 30), 4}, 100);
  add({at("1", 10), at("2", 21), at("3", 30), 5}, 100);
  add({at("1", 10), at("2", 22), at("3", 30), 6}, 1);
  EXPECT_EQ(outer.Get(frames), (Stack{at("1", 10), 2, at("3", 30)}));
}

void Spin(uint64_t cpu_ns) {
  const uint64_t end = base::ClockNs(CLOCK_THREAD_CPUTIME_ID) + cpu_ns;
  while (base::ClockNs(CLOCK_THREAD_CPUTIME_ID) < end) {
    for (int i = 0; i < 100'000; ++i) asm volatile("");
  }
}

class QueuedSignals : public testing::Test {
 protected:
  void SetUp() override {
    sigemptyset(&set_);
    sigaddset(&set_, SIGRTMIN);
    if (!CheckPerf(gettid(), SIGRTMIN)) GTEST_SKIP() << "perf is forbidden here";
    (void)signal(SIGRTMIN, [](int) {});
  }
  void TearDown() override { sigprocmask(SIG_UNBLOCK, &set_, nullptr); }

  // Its allowance is 100.
  static Result<PerfEvent> Open() {
    rlimit queue{};
    getrlimit(RLIMIT_SIGPENDING, &queue);
    const rlimit small{1600, queue.rlim_max};
    setrlimit(RLIMIT_SIGPENDING, &small);
    auto event = PerfEvent::Open(PerfEvent::Kind::kCpuClock, 100'000, gettid(), SIGRTMIN);
    setrlimit(RLIMIT_SIGPENDING, &queue);
    return event;
  }
  void Block() { sigprocmask(SIG_BLOCK, &set_, nullptr); }
  int SpinAndTakePending() {
    Spin(50 * base::kNsPerMs);
    const timespec now{};
    int count = 0;
    while (sigtimedwait(&set_, nullptr, &now) > 0) ++count;
    return count;
  }

 private:
  sigset_t set_{};
};

TEST_F(QueuedSignals, AreOnlyTheAllowance) {
  Block();
  auto event = Open();
  ASSERT_TRUE(event);
  EXPECT_EQ(SpinAndTakePending(), 32) << "until the thread is heard from";
  event->RenewAllowance();
  EXPECT_EQ(SpinAndTakePending(), 100);
  for (int i = 0; i < 50; ++i) event->Acknowledge();
  EXPECT_EQ(SpinAndTakePending(), 50);
  event->RenewAllowance();
  EXPECT_EQ(SpinAndTakePending(), 100);
}

TEST_F(QueuedSignals, HardlyGrowFromOneRecordingToTheNext) {
  Block();
  for (int recording = 0; recording < 4; ++recording) {
    const auto event = Open();
    ASSERT_TRUE(event);
    Spin(20 * base::kNsPerMs);
  }
  EXPECT_EQ(SpinAndTakePending(), 32 + 3);
}

TEST_F(QueuedSignals, AreNotSentWhereTheyWouldKill) {
  (void)signal(SIGRTMIN, SIG_DFL);
  EXPECT_FALSE(Open());
}

TEST(ThreadTrigger, AThreadThatIsEndingIsNoShortageOfPerf) {
  const pid_t child = fork();
  if (child == 0) _exit(0);
  siginfo_t ended{};
  ASSERT_EQ(waitid(P_PID, child, &ended, WEXITED | WNOWAIT), 0);
  const TriggerSetup setup{.signal = SIGURG, .interval_ns = base::kNsPerSecond, .use_perf = true};
  const bool perf_works = !ThreadTrigger(setup, gettid(), 0).was_denied_perf();
  const bool denied = ThreadTrigger(setup, child, 0).was_denied_perf();
  waitpid(child, nullptr, 0);
  if (!perf_works) GTEST_SKIP() << "perf is not available";
  EXPECT_FALSE(denied);
}

class Catalog : public testing::Test {
 protected:
  template <typename Record>
  void Define(const Record& record, const std::string& tail = {}) {
    catalog_.Define({Record::kType, std::string(BytesOf(record)) + tail});
  }
  template <typename Value>
  static std::string_view BytesOf(const Value& value) {
    return {reinterpret_cast<const char*>(&value), sizeof(value)};
  }

  recording::Writer writer_{os::Fd(open("/dev/null", O_WRONLY)), "nothing", {}};
  symbols::Symbolizer symbolizer_;
  FrameCatalog catalog_{getpid(), writer_, symbolizer_};
};

TEST_F(Catalog, NamesFramesRootFirst) {
  Define(wire::SymbolRecord{wire::SymbolId{1}, 3}, "A.bA.java");
  Define(wire::SymbolFrameRecord{wire::FrameId{1}, wire::SymbolId{1}});
  Define(wire::ModuleRecord{wire::ModuleId{1}, 1}, "\xab/gone/libjvm.so");
  Define(wire::NativeFrameRecord{wire::FrameId{2}, wire::ModuleId{1}, 0x1a2b, 0x1a40});
  const uint32_t native = writer_.AddFrame({.name = "libjvm.so+0x1a2b",
                                            .kind = recording::FrameKind::kRuntime,
                                            .unnamed = true,
                                            .module = "/gone/libjvm.so",
                                            .build_id = "ab",
                                            .offset = 0x1a2b,
                                            .instruction = 0x1a40});
  EXPECT_EQ(catalog_.StackOf(BytesOf(std::array<uint32_t, 2>{2, 1}), true),
            (Stack{MarkerFrame(writer_, recording::kTruncatedFrame),
                   writer_.AddFrame({.name = "A.b", .source_file = "A.java"}), native}));
}

TEST_F(Catalog, AFrameWithoutAPdbKeepsItsName) {
  Define(wire::SymbolRecord{wire::SymbolId{1}, 3}, "A.B");
  Define(wire::AssemblyRecord{wire::AssemblyId{1}}, "/gone/A.dll");
  Define(wire::IlFrameRecord{wire::FrameId{1}, wire::SymbolId{1}, {wire::AssemblyId{1}, 1, 2}});
  Define(wire::IlFrameRecord{wire::FrameId{2}, wire::SymbolId{1}, {wire::AssemblyId{9}, 1, 3}});
  EXPECT_EQ(catalog_.StackOf(BytesOf(std::array<uint32_t, 2>{2, 1}), false),
            Stack(2, writer_.AddFrame({.name = "A.B"})));
}

TEST_F(Catalog, WhatWasNeverProperlyDefinedIsUnknown) {
  Define(wire::SymbolRecord{wire::SymbolId{1}, 999}, "too short");
  Define(wire::SymbolFrameRecord{wire::FrameId{1}, wire::SymbolId{1}});
  Define(wire::NativeFrameRecord{wire::FrameId{2}, wire::ModuleId{77}});
  Define(wire::NativeFrameRecord{wire::FrameId{4'000'000'000}});
  EXPECT_EQ(catalog_.StackOf(BytesOf(std::array<uint32_t, 4>{0, 1, 2, 4'000'000'000}), false),
            Stack(4, MarkerFrame(writer_, recording::kUnknownFrame)));
}

TEST(LaunchPlan, GivesJavaAFlagAndAWrapperTheVariable) {
  const os::Environment own = {{"JAVA_TOOL_OPTIONS", "-Xmx1g"}};
  LaunchPlan java = PlanLaunch({{"/jdk/bin/java", "Main"}, own}, "/a b/lib.so", "socket=/s");
  EXPECT_EQ(java.command, (std::vector<std::string>{"/jdk/bin/java",
                                                    "-agentpath:/a b/lib.so=socket=/s", "Main"}));
  EXPECT_EQ(java.environment["JAVA_TOOL_OPTIONS"], "-Xmx1g");

  LaunchPlan wrapper = PlanLaunch({{"mvn"}, own}, "/a b/lib.so", "socket=/s");
  EXPECT_EQ(wrapper.command, std::vector<std::string>{"mvn"});
  EXPECT_EQ(wrapper.environment["JAVA_TOOL_OPTIONS"],
            R"(-Xmx1g "-agentpath:/a b/lib.so=socket=/s")");
}

}  // namespace
}  // namespace hotwick::recorder
