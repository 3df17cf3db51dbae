#include "agent/hotspot/java_watcher.h"

#include <algorithm>
#include <utility>

#include "agent/hotspot/agent_threads.h"

namespace hotwick::hotspot {

void EarlyWatchers::OnLaunched() {
  const base::Mutex::Lock lock(mutex_);
  for (JavaWatcher* watcher : waiting_) {
    if (watcher != nullptr) watcher->BeforeJvm();
  }
}

void EarlyWatchers::OnLive(JNIEnv* jni) {
  const base::Mutex::Lock lock(mutex_);
  live_ = true;
  for (JavaWatcher* watcher : std::exchange(waiting_, {})) {
    if (watcher == nullptr) continue;
    watcher->obstacle_ = watcher->TurnOn(jni);
    watcher->owes_look_ = true;
  }
}

JavaWatcher::~JavaWatcher() { Detach(); }

std::string_view JavaWatcher::Start() {
  {
    const base::Mutex::Lock lock(early_.mutex_);
    if (!early_.live_) {
      *std::ranges::find(early_.waiting_, nullptr) = this;
      return {};
    }
  }
  return Attach() ? TurnOn(jni_) : "its JVM has no room for another thread; give it more memory";
}

uint64_t JavaWatcher::Poll() {
  if (!Attach()) return 20 * base::kNsPerMs;
  owes_look_ = false;
  if (obstacle_.empty()) return Look(jni_);
  base::Text<256> note;
  context_.Note(note.Append("Some events are missing: ").Append(obstacle_).Append('.').view());
  return EventWatcher::Poll();
}

void JavaWatcher::Finish() {
  {
    const base::Mutex::Lock lock(early_.mutex_);
    std::ranges::replace(early_.waiting_, this, nullptr);
    if (!early_.live_) return;
  }
  if (owes_look_) Poll();
  if (obstacle_.empty() && Attach()) TurnOff(jni_);
  // A prober that is still in use is never destroyed, and no thread may end while it is attached.
  Detach();
}

bool JavaWatcher::Attach() {
  if (jni_ != nullptr) return true;
  {
    const base::Mutex::Lock lock(early_.mutex_);
    if (!early_.live_) return false;
  }
  jni_ = AttachAgentThread(jvm_.vm, thread_name_);
  return jni_ != nullptr;
}

void JavaWatcher::Detach() {
  if (std::exchange(jni_, nullptr) != nullptr) jvm_.vm->DetachCurrentThread();
}

}  // namespace hotwick::hotspot
