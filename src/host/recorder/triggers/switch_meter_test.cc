#include "host/recorder/triggers/switch_meter.h"

#include <gtest/gtest.h>

#include "base/clock.h"

namespace hotwick::recorder {
namespace {

using base::kNsPerMs;

TEST(SwitchMeter, SwitchesBeforeItsFirstReadingDoNotCount) {
  SwitchMeter meter;
  EXPECT_FALSE(meter.Add(1'000'000, 10 * kNsPerMs));
  EXPECT_FALSE(meter.Add(1'000'010, 20 * kNsPerMs));
}

TEST(SwitchMeter, ShortRunsAddUpOverReadings) {
  SwitchMeter meter;
  EXPECT_FALSE(meter.Add(0, 0));
  EXPECT_FALSE(meter.Add(100, 10 * kNsPerMs));
  EXPECT_TRUE(meter.Add(200, 20 * kNsPerMs));
}

TEST(SwitchMeter, ALongBusyPastDoesNotHideShortRuns) {
  SwitchMeter meter;
  EXPECT_FALSE(meter.Add(0, 0));
  EXPECT_FALSE(meter.Add(5000, 60'000 * kNsPerMs));
  EXPECT_TRUE(meter.Add(6000, 60'100 * kNsPerMs));
}

}  // namespace
}  // namespace hotwick::recorder
