#pragma once

// Finds virtual threads where the JDK keeps them for its thread dumps: in the root container, in
// the executors' containers, and in the structured scopes that threads have open. It only reads
// fields, so it loads no class, starts no scheduler and adds nothing to a mount.

#include <cstdint>

#include "agent/hotspot/concurrent_sets.h"
#include "agent/hotspot/jdk_fields.h"

namespace hotwick::hotspot {

// It belongs to the thread of `jni`, and must go before that detaches. Any JDK will do.
class VirtualThreads {
 public:
  VirtualThreads(const Jvm& jvm, JNIEnv* jni) : jvm_(jvm), jni_(jni) {}

  // False until the program has made its first.
  bool InUse() { return carrier_.Exists(); }
  // With -Djdk.trackAllThreads=false, those outside executors and scopes are only counted.
  bool SomeAreUntracked() { return count_in_root_.Exists(); }
  // Whether a search has left out scopes that are nested too deeply.
  bool SomeAreTooDeep() const { return some_are_too_deep_; }
  bool IsVirtual(jobject thread) { return carrier_.IsIn(thread); }
  bool IsMounted(jthread thread) { return Local(jni_, carrier_.Of(thread)).get() != nullptr; }

  // Calls visit(jthread, uint64_t stands_for) for every virtual thread that has been started; a few
  // may have ended. Of many more than `most` it picks at random, and the sums of `stands_for` are
  // then unbiased. The reference is local, and goes after the call.
  template <typename Visit>
  void ForEach(uint64_t most, Visit visit) {
    Search(most, {&visit, [](void* function, jthread thread, uint64_t stands_for) {
                    (*static_cast<Visit*>(function))(thread, stands_for);
                  }});
  }

 private:
  struct Visitor {
    void* function;
    void (*call)(void* function, jthread thread, uint64_t stands_for);
  };

  void Search(uint64_t most, Visitor visitor);
  void SearchContainers();
  void SearchSet(jobject threads, uint64_t stride, uint64_t stands_for, int depth);
  void SearchScopesOf(jthread owner, uint64_t stands_for, int depth);
  void SearchScopesOfPlatformThreads();
  jobject ThreadsIn(jobject container);

  const Jvm& jvm_;
  JNIEnv* jni_;
  Visitor visitor_{};
  uint64_t most_ = 0;
  uint64_t visited_ = 0;
  bool some_are_too_deep_ = false;
  ConcurrentSets sets_{jvm_, jni_};
  JdkField carrier_{jvm_, jni_, "java.lang.VirtualThread", "carrierThread"};
  JdkField in_root_{jvm_, jni_,
                    "jdk.internal.vm.ThreadContainers$RootContainer$TrackingRootContainer",
                    "VTHREADS"};
  JdkField count_in_root_{jvm_, jni_,
                          "jdk.internal.vm.ThreadContainers$RootContainer$CountingRootContainer",
                          "VTHREAD_COUNT"};
  JdkField registry_{jvm_, jni_, "jdk.internal.vm.ThreadContainers", "CONTAINER_REGISTRY"};
  JdkField referent_{jvm_, jni_, "java.lang.ref.Reference", "referent"};
  JdkField in_executor_{jvm_, jni_, "java.util.concurrent.ThreadPerTaskExecutor", "threads"};
  JdkField in_pool_{jvm_, jni_, "jdk.internal.vm.SharedThreadContainer", "virtualThreads"};
  JdkField flock_{jvm_, jni_, "jdk.internal.misc.ThreadFlock$ThreadContainerImpl", "flock"};
  JdkField in_flock_{jvm_, jni_, "jdk.internal.misc.ThreadFlock", "threads"};
  JdkField innermost_scope_{jvm_, jni_, "java.lang.Thread", "headStackableScopes"};
  JdkField outer_scope_{jvm_, jni_, "jdk.internal.vm.StackableScope", "previous"};
};

}  // namespace hotwick::hotspot
