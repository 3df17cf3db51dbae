#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

#include "base/clock.h"
#include "host/recorder/profiles/event_profile.h"
#include "host/recorder/profiles/wall_profile.h"
#include "host/recording/reader.h"

namespace hotwick::recorder {
namespace {

class UntrustedEvents : public testing::Test {
 protected:
  void Throw(const std::string& type) {
    events_.Add({.time_ns = 1,
                 .weight = 1,
                 .numbers = wire::kNoNumbers,
                 .tid = wire::kNoThread,
                 .text_sizes = {static_cast<uint16_t>(type.size())},
                 .kind = wire::EventKind::kException},
                type);
  }
  recording::Recording Written() {
    EXPECT_TRUE(writer_.Flush(base::UnixNs()));
    return *recording::ReadRecording(fmt::format("/proc/self/fd/{}", file_.get()));
  }

  os::Fd file_{memfd_create("recording", MFD_CLOEXEC)};
  recording::Writer writer_{os::Fd(dup(file_.get())), "recording", {.interval_ns = 1}};
  symbols::Symbolizer symbolizer_;
  FrameCatalog frames_{getpid(), writer_, symbolizer_};
  TriggerSetup setup_{.wanted = false};
  ThreadTable table_{getpid(), true, setup_};
  ThreadCatalog threads_{writer_, writer_.AddProcess({}), table_};
  EventProfile events_{writer_, frames_, threads_};
};

TEST_F(UntrustedEvents, ATextBeyondTheAgentsLimitIsRefused) {
  Throw(std::string(wire::kMaxEventTextBytes, 'a'));
  Throw(std::string(wire::kMaxEventTextBytes + 1, 'b'));
  EXPECT_EQ(Written().events.size(), 1);
  EXPECT_EQ(events_.drops().Of(Drops::kMalformed), 1);
}

TEST_F(UntrustedEvents, TypesOfExceptionsAreCappedAndStillCounted) {
  for (size_t type = 0; type < 2 * EventProfile::kMaxTypes; ++type) Throw(std::to_string(type));
  const recording::Recording read = Written();
  EXPECT_EQ(read.events.size(), 2 * EventProfile::kMaxTypes);
  EXPECT_EQ(std::ranges::count(read.frames, recording::FrameKind::kType, &recording::Frame::kind),
            EventProfile::kMaxTypes);
  EXPECT_EQ(events_.drops().Of(Drops::kExceptionTypes), EventProfile::kMaxTypes);
}

TEST_F(UntrustedEvents, AThreadCannotRunForLongerThanTheRecording) {
  const uint64_t start_ns = base::UnixNs();
  WallProfile wall(writer_, frames_, threads_, base::kNsPerSecond);
  const Stack stack = {writer_.AddFrame({"main"})};
  for (int sample = 0; sample < 1000; ++sample) {
    wall.AddRunning(threads_.IndexOfNoThread(), start_ns, stack, UINT32_MAX);
  }
  wall.Finish();
  uint64_t seconds = 0;
  for (const recording::TimedEvent& event : Written().events) seconds += event.weight;
  EXPECT_GT(seconds, 0);
  EXPECT_LE(seconds, (base::UnixNs() - start_ns) / base::kNsPerSecond + 6);
}

TEST_F(UntrustedEvents, AnAgentCannotWriteTheRecordersOwnEvents) {
  using enum wire::EventKind;
  for (const wire::EventKind kind : {kHit, kSummary, kCrash, kSave, kGc}) {
    events_.Add({.time_ns = 1, .weight = 1, .tid = wire::kNoThread, .kind = kind}, {});
  }
  EXPECT_EQ(Written().events.size(), 1);
  EXPECT_EQ(events_.drops().Of(Drops::kMalformed), 4);
}

TEST(WallLedger, OneLookAtALongWaitMakesFewSpansAndLosesNoTime) {
  constexpr uint64_t kSeconds = 1'000'000;
  WallLedger ledger(base::kNsPerSecond);
  ledger.AddLook({.time_ns = kSeconds * base::kNsPerSecond, .counted = 1}, {.stack = {1}});
  const std::vector<WallLedger::Span> spans = ledger.TakeSpans();
  EXPECT_LE(spans.size(), 1025);
  uint64_t ticks = 0;
  for (const WallLedger::Span& span : spans) ticks += span.ticks;
  EXPECT_EQ(ticks, kSeconds);
}

TEST(KernelLedger, HoldsFewDeepStacksAndStillChargesAllTime) {
  KernelLedger ledger;
  for (int i = 0; i < 1000; ++i) ledger.AddSystemCall({1, Stack(wire::kMaxDepth)}, 1);
  const std::vector<KernelLedger::Charge> charges = ledger.Settle(2, 1000);
  EXPECT_LE(charges.size(), 10);
  uint64_t ticks = 0;
  for (const KernelLedger::Charge& charge : charges) ticks += charge.ticks;
  EXPECT_EQ(ticks, 1000);
}

}  // namespace
}  // namespace hotwick::recorder
