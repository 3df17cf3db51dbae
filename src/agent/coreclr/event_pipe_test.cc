#include "agent/coreclr/event_pipe.h"

#include <gmock/gmock.h>

#include <atomic>
#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <utility>

#include "agent/core/shortfalls.h"
#include "agent/coreclr/exception_watcher.h"
#include "agent/coreclr/throw_events.h"
#include "agent/coreclr/timeline_watcher.h"
#include "agent/coreclr/weak_handles.h"
#include "wire/messages.h"

namespace hotwick::agent::coreclr {
namespace {

using Level = EventSession::Level;
using testing::_;
using testing::IsEmpty;
using testing::Pair;
using testing::UnorderedElementsAre;

// Keeps what it is asked to turn on.
struct FakeRuntime : ComObject {
  FakeRuntime() : ComObject{} {
    methods = table.data();
    table[82] = reinterpret_cast<void*>(+[](FakeRuntime* self, uint32_t low) {
      self->mask = low;
      return kOk;
    });
    table[101] = reinterpret_cast<void*>(+[](FakeRuntime* self, uint32_t /*count*/,
                                             const info::ProviderConfig* provider,
                                             int32_t /*rundown*/, uint64_t* id) {
      {
        const std::scoped_lock lock(self->mutex);
        self->sessions[*id = ++self->last_id] = {provider->keywords, provider->level};
      }
      self->collecting.wait(true);
      return kOk;
    });
    table[103] = reinterpret_cast<void*>(+[](FakeRuntime* self, uint64_t id) {
      self->collecting.wait(true);
      const std::scoped_lock lock(self->mutex);
      self->sessions.erase(id);
      return kOk;
    });
  }

  std::map<uint64_t, std::pair<uint64_t, uint32_t>> Sessions() {
    const std::scoped_lock lock(mutex);
    return sessions;
  }

  std::array<void*, 128> table{};
  std::atomic<bool> collecting = false;  // Meanwhile no start or stop returns.
  uint32_t mask = 0;
  std::atomic<int> destroyed = 0;
  std::mutex mutex;
  uint64_t last_id = 0;
  std::map<uint64_t, std::pair<uint64_t, uint32_t>> sessions;  // Their keywords and level.
};

struct Counter final : EventListener {
  void OnEvent(const Event& /*event*/) override { ++events; }
  int events = 0;
};

class EventPipeTest : public testing::Test {
 protected:
  static constexpr uint32_t kLasting = info::kMonitorThreads;
  static constexpr uint64_t kLongNs = 60 * base::kNsPerSecond;

  EventPipeTest() { pipe_.Open(&runtime_, {kLasting}); }

  void Raise(uint64_t keywords, uint32_t level) {
    const std::string id_and_name(6, '\0');
    const std::string version(4, '\0');
    pipe_.Deliver({}, id_and_name + std::string(wire::BytesOf(keywords)) + version +
                          std::string(wire::BytesOf(level)));
  }

  void EndCollection() {
    runtime_.collecting = false;
    runtime_.collecting.notify_all();
  }

  FakeRuntime runtime_;
  EventPipe pipe_;
};

TEST_F(EventPipeTest, NeverHasAKeywordInTwoSessions) {
  Counter terse;
  Counter verbose;
  EventSession first(pipe_);
  EventSession second(pipe_);
  ASSERT_TRUE(first.Start(0x3, Level::kInformational, terse));
  ASSERT_TRUE(second.Start(0x1, Level::kVerbose, verbose));
  EXPECT_THAT(runtime_.sessions, UnorderedElementsAre(Pair(_, Pair(0x3, 5))));

  Raise(0x1, 5);
  Raise(0x1, 5);
  Raise(0x2, 4);
  EXPECT_EQ(terse.events, 1);
  EXPECT_EQ(verbose.events, 2);

  second.Stop();
  EXPECT_EQ(runtime_.sessions.size(), 1U);
  first.Stop();
  EXPECT_THAT(runtime_.sessions, IsEmpty());
}

TEST_F(EventPipeTest, ASlowStartIsNotedAndUndoneIfNobodyWantsItByThen) {
  Counter counter;
  EventSession session(pipe_);
  ForgetShortfalls();
  pipe_.RenewPatience(0, 0);
  runtime_.collecting = true;
  ASSERT_TRUE(session.Start(0x1, Level::kInformational, counter));
  EXPECT_TRUE(IsReported(Shortfall::kLateEvents));
  ForgetShortfalls();
  session.Stop();

  EndCollection();
  pipe_.RenewPatience(kLongNs, kLongNs);
  ASSERT_TRUE(session.Start(0x2, Level::kInformational, counter));
  EXPECT_FALSE(IsReported(Shortfall::kLateEvents));
  EXPECT_THAT(runtime_.Sessions(), UnorderedElementsAre(Pair(_, Pair(0x2, 4))));
}

TEST_F(EventPipeTest, AKeywordThatIsStillBeingStoppedIsStartedOnlyAfterThat) {
  Counter counter;
  EventSession session(pipe_);
  ASSERT_TRUE(session.Start(0x3, Level::kInformational, counter));
  pipe_.RenewPatience(0, 0);
  runtime_.collecting = true;
  session.Stop();
  ASSERT_TRUE(session.Request(0x1, Level::kVerbose, counter));
  EXPECT_TRUE(session.IsPending());
  EXPECT_THAT(runtime_.Sessions(), UnorderedElementsAre(Pair(_, Pair(0x3, 4))));

  EndCollection();
  while (session.IsPending()) std::this_thread::yield();
  EXPECT_THAT(runtime_.Sessions(), UnorderedElementsAre(Pair(_, Pair(0x1, 5))));
  pipe_.RenewPatience(kLongNs, kLongNs);
}

TEST(Shortfalls, FullTablesOfNamesAndOfThrowsAreNoted) {
  ForgetShortfalls();
  KeptNames names;
  names.Keep(1, 0, "first");
  const auto throws = std::make_unique<OpenThrows>([](uint64_t /*key*/) {});
  throws->Open(1, 1, false);
  EXPECT_FALSE(IsReported(Shortfall::kKeptNames) || IsReported(Shortfall::kCatchers));
  for (uint64_t id = 2; id < 30'000; ++id) {
    names.Keep(id, 0, "later");
    throws->Open(id, id, false);
  }
  EXPECT_TRUE(IsReported(Shortfall::kKeptNames));
  EXPECT_TRUE(IsReported(Shortfall::kCatchers));
}

TEST_F(EventPipeTest, HandlesAreDestroyedThoughTheProgramHardlyRuns) {
  runtime_.table[109] = reinterpret_cast<void*>(+[](FakeRuntime* self, uintptr_t /*handle*/) {
    EXPECT_FALSE(self->collecting);
    ++self->destroyed;
    return kOk;
  });
  WeakHandles handles(pipe_);
  for (uintptr_t handle = 1; handle <= 100'000; ++handle)
    handles.DestroyLater(ObjectHandle{handle});
  handles.SetSuspended(true);
  const std::jthread collector([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      runtime_.collecting = true;
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
      runtime_.collecting = false;
      handles.SetSuspended(false);
      handles.SetSuspended(true);
    }
  });
  handles.DestroyWaiting(kLongNs);
  EXPECT_EQ(runtime_.destroyed, 100'000);
}

TEST_F(EventPipeTest, ExceptionsNeedOneKeywordAndNoCallback) {
  const auto watcher = std::make_unique<ExceptionWatcher>(pipe_);
  ASSERT_EQ(watcher->Start(), "");
  EXPECT_EQ(runtime_.mask, kLasting);
  EXPECT_THAT(runtime_.sessions, UnorderedElementsAre(Pair(_, Pair(kExceptionKeyword, 4))));
}

TEST_F(EventPipeTest, WhatWatchersShareStaysOnUntilTheLastHasGone) {
  const ThreadObjects threads;
  auto exceptions = std::make_unique<ExceptionWatcher>(pipe_);
  auto timeline = std::make_unique<TimelineWatcher>(10, pipe_, threads, 0);
  ASSERT_TRUE(pipe_.Enable({info::kMonitorSuspends}));
  ASSERT_EQ(exceptions->Start(), "");
  ASSERT_EQ(timeline->Start(), "");

  pipe_.Disable({info::kMonitorSuspends});
  EXPECT_NE(runtime_.mask & info::kMonitorSuspends, 0U);
  timeline.reset();
  EXPECT_EQ(runtime_.mask, kLasting);
  EXPECT_THAT(runtime_.sessions, UnorderedElementsAre(Pair(_, Pair(kExceptionKeyword, 4))));
  exceptions.reset();
  EXPECT_THAT(runtime_.sessions, IsEmpty());
}

}  // namespace
}  // namespace hotwick::agent::coreclr
