#include "host/import/jfr_first_samples.h"

#include <gtest/gtest.h>

namespace hotwick::imports::jfr {
namespace {

TEST(JfrFirstSamples, OnlyWhatPrecededTheRecordingIsTakenOff) {
  recording::Recording whole{.processes = {{.attached = true}}, .threads = {{0, 1}, {0, 2}}};
  whole.allocations = {{.time_ns = 2, .weight = 10},
                       {.time_ns = 1, .weight = 9000},
                       {.time_ns = 3, .weight = 30},
                       {.time_ns = 1, .thread = 1, .weight = 25}};
  recording::Recording late = whole;
  EXPECT_EQ(TrimFirstAllocations(late), 8980);
  EXPECT_EQ(late.allocations[1].weight, 20);
  EXPECT_EQ(late.allocations[3].weight, 25);

  recording::Recording new_thread = whole;
  new_thread.events.push_back({.kind = recording::EventKind::kThreadStart});
  EXPECT_EQ(TrimFirstAllocations(new_thread), 0);

  whole.processes[0].attached = false;
  EXPECT_EQ(TrimFirstAllocations(whole), 0);
}

}  // namespace
}  // namespace hotwick::imports::jfr
