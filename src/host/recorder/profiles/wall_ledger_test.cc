#include "host/recorder/profiles/wall_ledger.h"

#include <gtest/gtest.h>

#include <map>
#include <string>

#include "base/clock.h"

namespace hotwick::recorder {
namespace {

using base::kNsPerMs;
using wire::Finding;

// Milliseconds by state and by the stack's one frame, such as "io 2".
using Totals = std::map<std::string, uint64_t>;

// All times are in milliseconds, and so is the interval.
class WallLedgerTest : public testing::Test {
 protected:
  wire::LookRecord Look(uint64_t time, Finding finding) {
    return {.time_ns = time * kNsPerMs,
            .since_ns = time * kNsPerMs,
            .cpu_ns = cpu_ * kNsPerMs,
            .queued_ns = queued_ ? *queued_ * kNsPerMs : UINT64_MAX,
            .sequence = sequence_++,
            .finding = finding,
            .counted = 1};
  }
  void Find(uint64_t time, Finding finding) { ledger_.AddLook(Look(time, finding), {}); }
  void Wait(uint64_t time, uint32_t frame, Finding finding = Finding::kBlocked) {
    wire::LookRecord look = Look(time, finding);
    look.spot = frame;
    ledger_.AddLook(look, {finding == Finding::kBlocked ? Stack{frame} : Stack{}, "io"});
  }
  void Sample(uint64_t time, uint32_t frame, uint64_t ticks) {
    ledger_.AddRunning(time * kNsPerMs, {frame}, ticks);
  }

  Totals Finish(uint64_t seen_until = 0) {
    ledger_.Finish(seen_until * kNsPerMs);
    Totals totals;
    for (const auto& [time_ns, ticks, place] : ledger_.TakeSpans()) {
      EXPECT_LE(ticks, 1000);
      const std::string frame = place.stack.empty() ? "none" : std::to_string(place.stack[0]);
      totals[place.dropped ? "dropped" : std::string(place.state) + " " + frame] += ticks;
    }
    return totals;
  }

  WallLedger ledger_{kNsPerMs};
  uint32_t sequence_ = 0;
  uint64_t cpu_ = 0;
  std::optional<uint64_t> queued_ = 0;
};

TEST_F(WallLedgerTest, OneStackServesUntilTheThreadRuns) {
  Wait(0, 1);
  Find(750, Finding::kSame);
  Wait(3000, 2);
  Find(3500, Finding::kSame);
  EXPECT_EQ(Finish(), (Totals{{"io 1", 3000}, {"io 2", 500}}));
}

TEST_F(WallLedgerTest, TheKernelsCountsGiveTheTotalsAndLooksOnlyTheShares) {
  Wait(0, 1);
  Wait(100, 2);
  Sample(150, 3, 100);
  cpu_ = 100;
  queued_ = 60;
  Find(400, Finding::kSame);
  EXPECT_EQ(Finish(),
            (Totals{{"io 1", 60}, {"io 2", 180}, {"running 3", 100}, {"runnable 3", 60}}));
}

TEST_F(WallLedgerTest, WithoutACountOfTheQueueLooksTellBlockedFromRunnable) {
  queued_.reset();
  Wait(0, 1);
  Find(100, Finding::kRunning);
  Sample(150, 3, 200);
  cpu_ = 200;
  Find(400, Finding::kRunning);
  EXPECT_EQ(Finish(), (Totals{{"io 1", 100}, {"running 3", 200}, {"runnable 3", 100}}));
}

TEST_F(WallLedgerTest, ALateCountOfTheQueueIsMadeUpFor) {
  Wait(0, 1);
  Find(1000, Finding::kSame);
  queued_ = 300;
  Wait(2000, 1);
  EXPECT_EQ(Finish()["runnable 1"], 300);
}

TEST_F(WallLedgerTest, TimeOffTheCoreIsNotBlockedIfNoLookFindsItSo) {
  Find(0, Finding::kRunning);
  Sample(10, 3, 700);
  cpu_ = 700;
  Find(1000, Finding::kRunning);
  EXPECT_EQ(Finish(), (Totals{{"running 3", 700}, {"runnable 3", 300}}));
}

TEST_F(WallLedgerTest, CpuTimeWithoutSamplesHasNoStack) {
  Find(0, Finding::kRunning);
  Sample(10, 3, 60);
  cpu_ = 100;
  Find(100, Finding::kRunning);
  EXPECT_EQ(Finish(), (Totals{{"running 3", 60}, {"running none", 40}}));
  EXPECT_EQ(ledger_.unsampled_ticks(), 40);
}

TEST_F(WallLedgerTest, AGlimpseBorrowsTheStackOfItsOwnSpotAndOfNoOther) {
  Wait(0, 1, Finding::kGlimpsed);
  Wait(100, 1);
  Wait(110, 2);
  Wait(130, 3, Finding::kGlimpsed);
  Find(200, Finding::kSame);
  EXPECT_EQ(Finish(), (Totals{{"io 1", 110}, {"io 2", 20}, {"io none", 70}}));
}

TEST_F(WallLedgerTest, TheTimeAroundALostLookIsDropped) {
  Wait(0, 1);
  Find(100, Finding::kSame);
  ++sequence_;
  Wait(300, 2);
  Find(350, Finding::kSame);
  EXPECT_EQ(Finish(), (Totals{{"io 1", 100}, {"dropped", 200}, {"io 2", 50}}));
}

TEST_F(WallLedgerTest, WhereAThreadIsAtTheEndIsAlwaysTold) {
  Wait(0, 1);
  wire::LookRecord look = Look(600, Finding::kBlocked);
  look.last = 1;
  ledger_.AddLook(look, {{2}, "io"});
  EXPECT_EQ(Finish(700), (Totals{{"io 1", 600}, {"io 2", 1}}));
}

TEST_F(WallLedgerTest, AnEndedThreadHasNoMoreTime) {
  Wait(100, 1);
  Find(300, Finding::kEnded);
  EXPECT_EQ(Finish(1000), (Totals{{"io 1", 200}}));
}

TEST_F(WallLedgerTest, AThreadOfAKilledProcessStaysUntilTheLastBatch) {
  Wait(0, 1);
  EXPECT_EQ(Finish(600), (Totals{{"io 1", 600}}));
}

TEST_F(WallLedgerTest, AThreadWhoseEndWasLostDoesNotLiveOn) {
  Wait(0, 1);
  Find(100, Finding::kSame);
  EXPECT_EQ(Finish(60'000), (Totals{{"io 1", 100}}));
}

TEST_F(WallLedgerTest, CountsCannotExceedItsLife) {
  Find(0, Finding::kRunning);
  cpu_ = 1'000'000'000;
  queued_ = 1'000'000'000;
  Find(100, Finding::kRunning);
  EXPECT_EQ(Finish(), (Totals{{"running none", 100}}));
}

}  // namespace
}  // namespace hotwick::recorder
