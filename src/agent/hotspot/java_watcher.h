#pragma once

#include <array>
#include <atomic>
#include <string_view>

#include "agent/core/event_watcher.h"
#include "agent/hotspot/jvm.h"
#include "base/mutex.h"

namespace hotwick::hotspot {

class JavaWatcher;

// At a launch, watchers start before there is a JVM to call. The thread that brings it up turns
// them on, so that they miss nothing.
class EarlyWatchers {
 public:
  // For the thread that loads the agent at a launch, once the session has started.
  void OnLaunched();
  // `jni` may be null before the session of an attach.
  void OnLive(JNIEnv* jni);
  // Comes before the session is finished.
  void OnDeath() { dying_.store(true); }

 private:
  friend class JavaWatcher;

  base::Mutex mutex_;
  bool live_ = false;
  std::atomic<bool> dying_ = false;
  std::array<JavaWatcher*, wire::kEventGroups + 1> waiting_{};  // One more for a prober.
};

// A watcher whose thread becomes a Java thread as soon as the JVM is up.
class JavaWatcher : public agent::EventWatcher {
 public:
  ~JavaWatcher() override;

  std::string_view Start() final;
  uint64_t Poll() final;
  void Finish() final;

 protected:
  JavaWatcher(const Jvm& jvm, EarlyWatchers& early, const agent::WatchContext& context,
              const char* thread_name)
      : jvm_(jvm), context_(context), early_(early), thread_name_(thread_name) {}

  // Only at a launch, and only JVMTI's functions of the OnLoad phase may be called.
  virtual void BeforeJvm() {}
  // On some Java thread, and before the two below. Returns why it cannot be done, or nothing.
  virtual std::string_view TurnOn(JNIEnv* jni) = 0;
  // Returns the time until the next call.
  virtual uint64_t Look(JNIEnv* jni) = 0;
  // The thread detaches after this.
  virtual void TurnOff(JNIEnv* jni) = 0;

  // Whether the JVM is on its way out, so that it need not be put back.
  bool JvmIsDying() const { return early_.dying_.load(); }

  const Jvm& jvm_;
  const agent::WatchContext context_;

 private:
  friend class EarlyWatchers;

  bool Attach();
  void Detach();

  EarlyWatchers& early_;
  const char* const thread_name_;
  std::string_view obstacle_;  // To a watcher that has waited for the JVM.
  bool owes_look_ = false;     // A launched program may end before the first.
  JNIEnv* jni_ = nullptr;
};

}  // namespace hotwick::hotspot
