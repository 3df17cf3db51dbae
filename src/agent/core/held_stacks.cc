#include "agent/core/held_stacks.h"

#include "agent/core/blocked_threads.h"
#include "agent/core/shortfalls.h"
#include "base/hash.h"

namespace hotwick::agent {

bool HoldStack(KernelRoute memory, uint64_t cpu_ns, const KernelWait& wait,
               const TimedEvent& event) {
  const wire::EventRecord record = RecordOf(event);
  return CopyBlocked(memory, event.tid, cpu_ns, wait,
                     AttachmentOf(event, record, SampleUse::kEventToHold))
      .has_value();
}

void PostWithHeldStack(const TimedEvent& event) {
  const wire::EventRecord record = RecordOf(event);
  if (!AddWithoutStack(AttachmentOf(event, record, SampleUse::kEventWithHeld))) {
    CountDropped(event.kind, event.weight);
  }
}

void HeldStacks::Hold(const TimedEvent& event, const EventStack& stack) {
  const std::string_view name = event.texts[0];
  const uint64_t key = base::HashText(BytesOfItems(stack.frames), base::HashText(name));
  const Held* held = by_content_.Find(key);
  if (held == nullptr) {
    // The waits under way lose their stacks once, rather than all later ones.
    if (by_content_.full() || frames_.size() + stack.frames.size() > kMostFrames ||
        letters_.size() + name.size() > kMostLetters || held_.full()) {
      ReportShortfall(Shortfall::kHeldStacks);
      held_.Clear();
      by_content_.Clear();
      frames_.Clear();
      letters_.Clear();
    }
    const Held added{frames_.size(), stack.frames.size(), letters_.size(), name.size(),
                     stack.truncated};
    if (frames_.Append(stack.frames) && letters_.Append(name)) held = by_content_.Put(key, added);
  }
  held_.Erase(event.tid);
  if (held != nullptr) held_.Put(event.tid, *held);
}

void HeldStacks::Write(RingOutput& output, TimedEvent event) {
  const Held* found = held_.Find(event.tid);
  const Held held = found != nullptr ? *found : Held{};
  event.texts[0] = {letters_.data() + held.first_letter, held.letters};
  WriteEvent(output, event,
             {frames_.view().subspan(held.first_frame, held.frames), held.truncated, true});
}

}  // namespace hotwick::agent
