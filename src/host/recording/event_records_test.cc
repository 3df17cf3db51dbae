#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include "host/recording/reader.h"
#include "host/recording/writer.h"

namespace hotwick::recording {
namespace {

constexpr uint64_t kStart = 1'700'000'000'000'000'000;
constexpr uint64_t kPastSegmentAge = 601'000'000'000;

class EventRecords : public testing::Test {
 protected:
  EventRecords() {
    writer_.AddProcess({.pid = 7});
    writer_.AddThread({0, 8, "main"});
  }

  Result<Recording> Finish() {
    if (const Status written = writer_.Finish(kStart + kPastSegmentAge); !written) {
      return written.error();
    }
    return ParseRecording(*os::ReadFile("/proc/self/fd/" + std::to_string(file_.get())), "a.wick");
  }

  const Settings settings_{.start_ns = kStart, .groups = {0b1010}};
  os::Fd file_{memfd_create("recording", 0)};
  Writer writer_{os::Fd(dup(file_.get())), "a.wick", settings_};
};

TEST_F(EventRecords, ReadBackInTimeOrderAcrossSegments) {
  const std::vector frames{writer_.AddFrame({"main"}), writer_.AddFrame({"lock"})};
  const TimedEvent lock{EventKind::kLock,       kStart + 9, 5, uint64_t{1} << 40, 0, 1, {1},
                        {0, 8, wire::kNotKnown}};
  const TimedEvent gc{EventKind::kGc, kStart + 2, 7, 1, 0, kNoStack, {2, 0, 1}};
  writer_.AddEvent(lock, {"same"}, frames);
  ASSERT_TRUE(writer_.Flush(kStart + kPastSegmentAge));
  writer_.AddEvent(gc, {"G1", "", "same"});

  const auto recording = Finish();
  ASSERT_TRUE(recording);
  EXPECT_EQ(recording->settings, settings_);
  EXPECT_EQ(recording->events, (std::vector{gc, lock}));
  EXPECT_EQ(recording->texts, (std::vector<std::string>{"", "same", "G1"}));
}

TEST_F(EventRecords, AKindThatNeedsAStackAlwaysGetsOne) {
  writer_.AddEvent({.kind = EventKind::kWall, .time_ns = kStart}, {"running"});
  const auto recording = Finish();
  ASSERT_TRUE(recording);
  ASSERT_EQ(recording->events.size(), 1);
  EXPECT_EQ(recording->frames.at(recording->stacks.at(recording->events[0].stack).frame).name,
            kUnknownFrame);
}

TEST_F(EventRecords, OnlyACrashsDetailsAreLong) {
  const std::string text(100'000, 'x');
  writer_.AddEvent({.kind = EventKind::kCrash, .time_ns = kStart}, {"SIGSEGV", text, text});
  const auto recording = Finish();
  ASSERT_TRUE(recording);
  EXPECT_EQ(recording->texts.at(recording->events.at(0).texts[1]).size(), 4096);
  EXPECT_EQ(recording->texts.at(recording->events.at(0).texts[2]), text);
}

TEST_F(EventRecords, ALaterReleasesKindIsSkipped) {
  writer_.AddEvent({.kind = static_cast<EventKind>(200), .time_ns = kStart}, {"new"});
  writer_.AddEvent({.kind = EventKind::kVmInit, .time_ns = kStart + 1}, {});
  const auto recording = Finish();
  ASSERT_TRUE(recording);
  EXPECT_EQ(recording->integrity, Integrity::kComplete);
  ASSERT_EQ(recording->events.size(), 1);
  EXPECT_EQ(recording->events[0].time_ns, kStart + 1);
}

}  // namespace
}  // namespace hotwick::recording
