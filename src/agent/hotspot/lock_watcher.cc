#include "agent/hotspot/lock_watcher.h"

#include <optional>
#include <utility>

#include "agent/core/lock_watcher.h"
#include "agent/hotspot/agent_threads.h"
#include "agent/hotspot/earlier_waits.h"
#include "agent/hotspot/lock_classes.h"
#include "agent/hotspot/lock_events.h"
#include "agent/hotspot/lock_layout.h"
#include "agent/hotspot/take_budget.h"
#include "agent/hotspot/virtual_owners.h"
#include "base/futex.h"

namespace hotwick::hotspot {
namespace {

using agent::LockWait;
using agent::TimedEvent;

// What needs a Java thread.
struct Tools {
  Tools(const Jvm& jvm, JNIEnv* jni, const agent::WatchContext& context,
        const agent::ProcessMemory& memory)
      : virtual_threads(jvm, jni),
        stacks(jvm, context),
        owners(jvm, jni, memory, virtual_threads),
        earlier(jvm, jni, context, owners),
        virtual_owners(jvm, jni, context, owners) {}

  VirtualThreads virtual_threads;
  JavaStacks stacks;
  LockOwners owners;
  EarlierWaits earlier;
  VirtualOwners virtual_owners;
};

}  // namespace

class LockWatchers::Watcher final : public agent::LockWatcher {
 public:
  Watcher(LockWatchers& owner, const agent::WatchContext& context)
      : LockWatcher(context), owner_(owner), jvm_(owner.jvm_) {}

  ~Watcher() override {
    LetProgramGo();
    tools_.reset();
    if (jni_ != nullptr) jvm_.vm->DetachCurrentThread();
  }

  std::string_view Start() override {
    if (jvm_.is_newer_than_known()) {
      return "its JDK is newer than hotwick knows, so there is no -e locks; run it on JDK 8 to 25";
    }
    owner_.awaited_.store(1);
    return owner_.live_.load() != 0 ? Begin() : std::string_view();
  }

  uint64_t Poll() override {
    if (tools_) {
      tools_->earlier.PostEnded(false);
      return LockWatcher::Poll();
    }
    if (owner_.awaited_.load() == 0) return base::kNsPerSecond;  // It could not begin.
    base::FutexWait(owner_.live_, 0, 20 * base::kNsPerMs);
    if (owner_.live_.load() == 0) return 0;
    base::Text<256> note;
    if (const std::string_view why = Begin(); !why.empty()) {
      context().Note(note.Append("No locks were recorded: ").Append(why).Append('.').view());
    }
    return 0;
  }

  void Finish() override {
    if (!tools_) return;
    tools_->earlier.PostEnded(true);
    tools_->owners.Hurry();
    if (tools_->virtual_threads.InUse()) tools_->virtual_owners.Find();
    LockWatcher::Finish();
    // Only now, or a wait that ended meanwhile would seem to be under way.
    StopLockEvents(jvm_, jni_, context());
  }

 private:
  std::string_view Begin() {
    const std::string_view why = TurnOn();
    LetProgramGo();
    return why;
  }

  std::string_view TurnOn() {
    jni_ = AttachAgentThread(jvm_.vm, "hotwick-locks");
    if (jni_ == nullptr) return "its JVM has no room for another thread; give it more memory";
    if (!g_lock_classes.Learn(jvm_, jni_) ||
        !LearnLockLayout(jvm_, g_lock_classes.exclusive_owner())) {
      return "this JVM's locks are not known to hotwick; run the program on JDK 8 to 25";
    }
    tools_.emplace(jvm_, jni_, context(), memory());
    Open(OwnsLock);
    StartLockEvents(jvm_, jni_, context());
    tools_->earlier.Find(tools_->virtual_threads, tools_->stacks, base::MonotonicNs());
    return {};
  }

  void LetProgramGo() {
    owner_.awaited_.store(0);
    base::FutexWakeAll(owner_.awaited_);
  }

  uint32_t OwnerOf(const LockWait& wait) override {
    const Local owner(jni_, tools_->owners.OwnerOf(Awaited::From(wait.words)));
    return owner.get() == nullptr ? 0 : tools_->owners.TidOf(owner.get());
  }

  Parties PartiesOf(const LockWait& wait) override {
    const Awaited awaited = Awaited::From(wait.words);
    const Local owner(jni_, tools_->owners.OwnerOf(awaited));
    auto* waiter = static_cast<jthread>(awaited.virtual_thread);
    const uint32_t owner_tid =
        owner.get() == nullptr ? 0 : tools_->virtual_owners.TidOf(owner.get());
    return {waiter == nullptr ? wait.tid : tools_->virtual_owners.TidOf(waiter),
            owner_tid == wire::kVirtualThreads ? 0 : owner_tid};
  }

  void Release(const agent::LockWords& words) override { ReleaseWords(jni_, words); }

  void PostHolder(const LockWait& wait, const TimedEvent& event) override {
    if (event.tid != wire::kVirtualThreads) return LockWatcher::PostHolder(wait, event);
    TimedEvent weighted = event;
    const uint64_t stands_for = budget_.Draw(base::MonotonicNs());
    if (stands_for != 1 && !std::exchange(thinned_, true)) {
      context().Note(
          "To keep the cost low, a random share of the parked virtual threads that held locks was "
          "read, and weighted to stand for the rest.");
    }
    if (stands_for == 0) return;
    weighted.weight *= stands_for;
    const clockid_t clock =
        JavaStacks::HoldsBackCarriers(jvm_) ? CLOCK_MONOTONIC : CLOCK_THREAD_CPUTIME_ID;
    const uint64_t began_ns = base::ClockNs(clock);
    PostUnmountedHolder(wait, weighted);
    budget_.Spend(base::ClockNs(clock) - began_ns);
  }

  void PostUnmountedHolder(const LockWait& wait, const TimedEvent& event) {
    const Awaited awaited = Awaited::From(wait.words);
    const Local owner(jni_, tools_->owners.OwnerOf(awaited));
    if (!tools_->virtual_threads.IsVirtual(owner.get())) return;
    const auto stack = tools_->stacks.Take(owner.get());
    // A thread that is on a carrier is sampled there.
    if (!stack || tools_->virtual_threads.IsMounted(owner.get())) return;
    const Local still(jni_, tools_->owners.OwnerOf(awaited));
    if (jni_->IsSameObject(owner.get(), still.get()) != JNI_FALSE) Write(event, stack->named);
  }

  void PostWaiter(const LockWait& wait, const TimedEvent& event) override {
    auto* thread = static_cast<jthread>(Awaited::From(wait.words).virtual_thread);
    if (thread == nullptr) return LockWatcher::PostWaiter(wait, event);
    const auto stack = tools_->stacks.Take(thread);
    Write(event, stack ? stack->named : agent::EventStack{});
  }

  void Write(const TimedEvent& event, const agent::EventStack& stack) {
    const base::Mutex::Lock lock(context().output.mutex());
    agent::WriteEvent(context().output, event, stack);
  }

  LockWatchers& owner_;
  const Jvm& jvm_;
  JNIEnv* jni_ = nullptr;
  std::optional<Tools> tools_;
  TakeBudget budget_;
  bool thinned_ = false;
};

void LockWatchers::OnLive() {
  if (live_.exchange(1) != 0) return;
  base::FutexWakeAll(live_);
  const uint64_t deadline_ns = base::MonotonicNs() + base::kNsPerSecond;
  while (awaited_.load() != 0 && base::MonotonicNs() < deadline_ns) {
    base::FutexWait(awaited_, 1, 50 * base::kNsPerMs);
  }
}

std::unique_ptr<agent::EventWatcher> LockWatchers::New(const agent::WatchContext& context) {
  return std::make_unique<Watcher>(*this, context);
}

}  // namespace hotwick::hotspot
