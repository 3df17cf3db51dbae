#include "agent/hotspot/java_stacks.h"

#include "base/hash.h"

namespace hotwick::hotspot {

JavaStacks::JavaStacks(const Jvm& jvm, const agent::WatchContext& context)
    : jvmti_(jvm.jvmti),
      max_depth_(context.max_depth),
      names_(context.output.names()),
      methods_(jvm, context.output.names(), &context.output.mutex()),
      named_(max_depth_) {
  AskForSources(jvmti_);
}

// On JDK 21, GetStackTrace makes a safepoint for each unmounted thread. A list of one does not, but
// holds back all mounts and unmounts meanwhile.
std::optional<JavaStacks::Stack> JavaStacks::Take(jthread thread) {
  JvmtiOwned<jvmtiStackInfo> list(jvmti_);
  if (jvmti_->GetThreadListStackTraces(1, &thread, static_cast<jint>(max_depth_ + 1), list.out()) !=
          JVMTI_ERROR_NONE ||
      list.get() == nullptr) {
    return std::nullopt;
  }
  const jvmtiStackInfo& info = *list.get();
  if ((info.state & JVMTI_THREAD_STATE_ALIVE) == 0) return std::nullopt;
  return Stack{Name(std::span(info.frame_buffer, info.frame_count)), info.state};
}

agent::EventStack JavaStacks::Name(std::span<const jvmtiFrameInfo> frames) {
  if (names_.RenewedSince(renewals_)) known_.Clear();
  named_.Clear();
  for (const jvmtiFrameInfo& frame : frames) {
    if (!named_.Push(FrameOf(frame))) break;
  }
  return {.frames = named_.view(), .truncated = named_.size() < frames.size()};
}

wire::FrameId JavaStacks::FrameOf(const jvmtiFrameInfo& frame) {
  const uint64_t key =
      base::Hash(frame.location, base::Hash(reinterpret_cast<uintptr_t>(frame.method)));
  if (const wire::FrameId* known = known_.Find(key)) return *known;
  const wire::FrameId id = methods_.Frame({static_cast<int32_t>(frame.location), frame.method});
  if (known_.full()) known_.Clear();
  if (id != wire::FrameId::kUnknown) known_.Put(key, id);
  return id;
}

}  // namespace hotwick::hotspot
