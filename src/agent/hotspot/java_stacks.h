#pragma once

#include <optional>
#include <span>

#include "agent/core/event_watcher.h"
#include "agent/hotspot/jvm.h"
#include "agent/hotspot/method_id_names.h"
#include "base/array.h"
#include "base/flat_map.h"

namespace hotwick::hotspot {

// Gets stacks from JVMTI and names them, for agent::WriteEvent. It belongs to one watcher's thread,
// which must be a Java thread and must not hold the ring's lock.
class JavaStacks {
 public:
  // It lasts until the next call.
  struct Stack {
    agent::EventStack named;
    jint state;  // JVMTI_THREAD_STATE_ bits.
  };

  JavaStacks(const Jvm& jvm, const agent::WatchContext& context);

  // While JDK 21 gives one thread's stack, no other can mount or unmount.
  static bool HoldsBackCarriers(const Jvm& jvm) { return jvm.java_version < 25; }

  // Nothing for a thread that is not alive. It needs no safepoint, but a thread that is on a
  // carrier, or is a platform thread, is stopped for a handshake.
  std::optional<Stack> Take(jthread thread);
  // `frames` are leaf first. The result lasts until the next call.
  agent::EventStack Name(std::span<const jvmtiFrameInfo> frames);

 private:
  wire::FrameId FrameOf(const jvmtiFrameInfo& frame);

  jvmtiEnv* jvmti_;
  uint32_t max_depth_;
  const agent::Names& names_;
  uint32_t renewals_ = 0;
  MethodIdNames methods_;
  base::FlatMap<wire::FrameId> known_{size_t{1} << 17};
  base::Array<wire::FrameId> named_;
};

}  // namespace hotwick::hotspot
