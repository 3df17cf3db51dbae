#include "host/recorder/profiles/throw_joiner.h"

#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/clock.h"
#include "host/recording/reader.h"
#include "wire/throw_parts.h"

namespace hotwick::recorder {
namespace {

using Lines = std::vector<std::string>;

class ThrowJoinerTest : public testing::Test {
 protected:
  ThrowJoinerTest() { writer_.AddThread({writer_.AddProcess({}), 1, "main"}); }

  // With no site, the stack is the type alone.
  void Add(uint64_t key, uint64_t flags, uint64_t weight, const recording::EventTexts& texts,
           const std::string& site = {}) {
    Stack stack = {writer_.AddFrame({"Type", recording::FrameKind::kType})};
    if (!site.empty()) stack.insert(stack.begin(), writer_.AddFrame({site}));
    joiner_.Add({.kind = wire::EventKind::kException,
                 .time_ns = ++now_ns_,
                 .weight = weight,
                 .numbers = {key, flags, wire::kNotKnown}},
                texts, stack);
  }

  // The weight, site, message and catcher of each event so far.
  Lines Written() {
    EXPECT_TRUE(writer_.Flush(now_ns_));
    const auto read = recording::ReadRecording(fmt::format("/proc/self/fd/{}", file_.get()));
    Lines lines;
    for (const recording::TimedEvent& event : read->events) {
      const uint32_t site = read->stacks[read->stacks[event.stack].parent].frame;
      lines.push_back(fmt::format("{} {} {} {}", event.weight, read->frames[site].name,
                                  read->texts[event.texts[1]], read->texts[event.texts[2]]));
    }
    return lines;
  }

  uint64_t now_ns_ = 0;
  os::Fd file_{memfd_create("recording", MFD_CLOEXEC)};
  recording::Writer writer_{os::Fd(dup(file_.get())), "recording", {.interval_ns = 1}};
  ThrowJoiner joiner_{writer_};
};

TEST_F(ThrowJoinerTest, LateTextsJoinTheirEventInEitherOrder) {
  Add(1, wire::kThrowAwaitsTexts, 1, {"Type", "early"}, "a");
  Add(2, wire::kThrowLateTexts, 0, {"", "late", "second"});
  Add(1, wire::kThrowLateTexts, 0, {"", "", "first"});
  Add(2, wire::kThrowAwaitsTexts, 3, {"Type"}, "b");
  EXPECT_EQ(Written(), (Lines{"1 a early first", "3 b late second"}));
}

TEST_F(ThrowJoinerTest, AnEventDoesWithoutTextsThatNeverCome) {
  Add(1, wire::kThrowAwaitsTexts, 1, {"Type", "early"}, "a");
  Add(2, wire::kThrowLateTexts, 0, {"", "of a dropped event"});
  joiner_.Expire(base::kNsPerSecond);
  EXPECT_EQ(Written(), Lines{});
  joiner_.Expire(60 * base::kNsPerSecond);
  EXPECT_EQ(Written(), Lines{"1 a early "});
}

TEST_F(ThrowJoinerTest, TheRestOfAStormWaitsForTheStackOfItsLastEvent) {
  Add(1, wire::kThrowInStorm, 5, {"Type", "old"}, "a");
  Add(2, wire::kThrowRemainder, 7, {"Type"});
  joiner_.Expire(now_ns_);
  Add(2, wire::kThrowInStorm, 6, {"Type", "new"}, "b");
  joiner_.Expire(now_ns_);
  EXPECT_EQ(Written(), (Lines{"5 a old ", "7 b new ", "6 b new "}));
}

TEST_F(ThrowJoinerTest, ThrowsThatNoEventStandsForKeepTheirType) {
  Add(0, wire::kThrowRemainder, 7, {"Type"});
  joiner_.Expire(UINT64_MAX);
  EXPECT_EQ(Written(), Lines{"7 [unsampled]  "});
}

}  // namespace
}  // namespace hotwick::recorder
