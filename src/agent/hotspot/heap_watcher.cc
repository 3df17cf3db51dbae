#include "agent/hotspot/heap_watcher.h"

#include <utility>

#include "agent/hotspot/agent_threads.h"
#include "agent/hotspot/allocation_sampler.h"
#include "agent/hotspot/collection_count.h"
#include "agent/hotspot/heap_dump.h"
#include "agent/hotspot/heap_dump_limits.h"
#include "agent/hotspot/heap_size.h"
#include "agent/hotspot/object_handles.h"
#include "agent/hotspot/sample_weights.h"
#include "base/array.h"
#include "base/text.h"

namespace hotwick::hotspot {

class HeapWatchers::Watcher final : public agent::HeapWatcher {
 public:
  Watcher(HeapWatchers& owner, const agent::HeapSettings& settings, agent::HeapReport& report)
      : owner_(owner), settings_(settings), report_(report) {}

  ~Watcher() override {
    {
      const base::Mutex::Lock lock(owner_.mutex_);
      owner_.awaited_interval_ = 0;
    }
    if (started_ && Attach()) {
      StopSampling();
      collections_.Release(jni_);
    }
    if (jni_ != nullptr) owner_.jvm_.vm->DetachCurrentThread();
  }

  std::string_view Start() override {
    const std::string_view why = Begin();
    started_ = why.empty();
    return why;
  }

  State Poll() override {
    if (!Attach()) return {};
    if (!std::exchange(noted_, true)) NoteLimits();
    if (SamplerWasUneven()) {
      report_.Note(
          "Before JDK 25 the JVM samples unevenly around objects that overflow a thread's buffer. "
          "That was corrected, but a site can still be off by about 10%.");
    }
    if (!settings_.follow) return {};
    return {.collections = collections_.Count(jni_),
            .heap_bytes = ReadHeapSize(owner_.jvm_).value_or(HeapSize{}).used};
  }

  bool IsAlive(agent::ObjectHandle handle, wire::ObjectFate& /*fate*/) override {
    return !Attach() || hotspot::IsAlive(jni_, handle);
  }

  void Release(agent::ObjectHandle handle) override {
    if (Attach()) hotspot::Release(jni_, handle);
  }

  void WalkHeap(agent::HeapStream& stream, std::span<const agent::FollowedObject> objects,
                uint64_t max_heap_bytes) override {
    if (!Attach()) return stream.Fail("its JVM was not running");
    base::Array<agent::FollowedObject> weak(objects.size());
    if (!weak.Append(objects)) return stream.Fail("it has no memory to spare");
    for (agent::FollowedObject& object : weak) object.handle = AsWeakReference(jni_, object.handle);
    collections_.IncludeNewestObjects(jni_);
    if (const auto missed = WhatDumpMisses(owner_.jvm_, jni_); !missed.empty())
      report_.Note(missed);
    DumpHeap(owner_.jvm_, jni_, dump_path_, stream, weak.view(), max_heap_bytes, report_);
    for (size_t index = 0; index < objects.size(); ++index) {
      if (weak[index].handle != objects[index].handle) Release(weak[index].handle);
    }
  }

 private:
  std::string_view Begin() {
    {
      const base::Mutex::Lock lock(owner_.mutex_);
      if (!owner_.live_) {
        if (owner_.obstacle_.empty()) owner_.awaited_interval_ = settings_.interval_bytes;
        return std::exchange(owner_.obstacle_, {});
      }
    }
    if (!Attach()) return "its JVM has no room for another thread; give it more memory";
    return StartSampling(owner_.jvm_, settings_.interval_bytes);
  }

  void NoteLimits() {
    const std::string_view side_effect = SideEffectOfFollowing(owner_.jvm_);
    if (settings_.follow && !side_effect.empty()) report_.Note(side_effect);
  }

  // False until the JVM is up. A daemon does not hold up the exit.
  bool Attach() {
    if (jni_ != nullptr) return true;
    std::string_view obstacle;
    {
      const base::Mutex::Lock lock(owner_.mutex_);
      if (!owner_.live_) return false;
      obstacle = std::exchange(owner_.obstacle_, {});
    }
    if (base::Text<256> note; !obstacle.empty()) {
      report_.Note(
          note.Append("No allocations were sampled: ").Append(obstacle).Append('.').view());
    }
    jni_ = AttachAgentThread(owner_.jvm_.vm, "hotwick-heap");
    if (jni_ != nullptr && settings_.will_walk) dump_path_ = NewDumpPath(jni_);
    return jni_ != nullptr;
  }

  HeapWatchers& owner_;
  agent::HeapSettings settings_;
  agent::HeapReport& report_;
  bool started_ = false;
  bool noted_ = false;
  JNIEnv* jni_ = nullptr;
  jstring dump_path_ = nullptr;
  CollectionCounter collections_;
};

// The sampler is not taken yet, since an agent that is loaded later might end the JVM without it.
void HeapWatchers::OnLaunch() {
  const base::Mutex::Lock lock(mutex_);
  obstacle_ = WhyNoSampling(jvm_);
}

void HeapWatchers::OnLive() {
  const base::Mutex::Lock lock(mutex_);
  if (std::exchange(live_, true)) return;
  obstacle_ = awaited_interval_ == 0 ? std::string_view() : StartSampling(jvm_, awaited_interval_);
}

std::unique_ptr<agent::HeapWatcher> HeapWatchers::New(const agent::HeapSettings& settings,
                                                      agent::HeapReport& report) {
  return std::make_unique<Watcher>(*this, settings, report);
}

}  // namespace hotwick::hotspot
