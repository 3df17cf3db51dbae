// All that holds an index of the writer's from one round to the next. A flight recorder has the
// writer forget the rest, so a holder that is missing here would get another frame's name.

#include "host/recording/in_use.h"

#include "host/recorder/session.h"

namespace hotwick::recorder {

using recording::InUse;

void Session::ListInUse(InUse& in_use) const {
  in_use.processes.insert(process_index_);
  catalog_->ListInUse(in_use);
  profile_->ListInUse(in_use);
  events_->ListInUse(in_use);
  crash_->ListInUse(in_use);
  if (wall_) wall_->ListInUse(in_use);
}

void Deaths::ListInUse(InUse& in_use) const {
  for (const auto& [process, watched] : watched_) {
    in_use.processes.insert(process);
    if (!watched.told) continue;
    in_use.threads.insert(watched.told->thread);
    in_use.AddFrames(watched.told->stack);
  }
}

void CrashProfile::ListInUse(InUse& in_use) const {
  if (begun_) in_use.threads.insert(begun_->thread);
  if (stack_) in_use.AddFrames(*stack_);
  in_use.AddFrames(signal_stack_);
  for (const auto& [index, other] : others_) {
    in_use.threads.insert(index);
    in_use.AddFrames(other.stack);
  }
}

void CpuProfile::ListInUse(InUse& in_use) const { catalog_.ListInUse(in_use); }

void ThreadCatalog::ListInUse(InUse& in_use) const {
  threads_.ForEach([&](const TargetThread& thread) {
    if (thread.index) in_use.threads.insert(*thread.index);
    thread.ledger.ListInUse(in_use);
    thread.outer_frames.ListInUse(in_use);
    in_use.AddFrames(thread.unwalked.last_stack);
  });
  if (no_thread_) in_use.threads.insert(*no_thread_);
  if (virtual_threads_) in_use.threads.insert(*virtual_threads_);
  for (const auto& [tid, index] : named_virtual_) in_use.threads.insert(index);
}

void KernelLedger::ListInUse(InUse& in_use) const {
  for (const Period* period : {&read_, &unread_}) {
    for (const Entry& entry : period->system_calls.list) in_use.AddFrames(entry.sighting.stack);
    for (const Entry& entry : period->page_faults.list) in_use.AddFrames(entry.sighting.stack);
  }
}

void OuterFrames::ListInUse(InUse& in_use) const {
  in_use.AddFrames(last_.shared);
  in_use.AddFrames(current_.shared);
}

void EventProfile::ListInUse(InUse& in_use) const {
  for (const auto& [name, frame] : type_frames_) in_use.AddFrames({&frame, 1});
  throws_.ListInUse(in_use);
}

void ThrowJoiner::ListInUse(InUse& in_use) const {
  const auto add = [&](const Part& part) {
    in_use.threads.insert(part.event.thread);
    in_use.AddFrames(part.stack);
  };
  for (const auto& [key, part] : halves_) add(part);
  for (const Part& part : remainders_) add(part);
  for (const auto& [type, part] : models_) add(part);
}

void WallProfile::ListInUse(InUse& in_use) const {
  for (const Look& look : looks_) {
    in_use.threads.insert(look.thread);
    in_use.AddFrames(look.place.stack);
  }
  for (const auto& [tid, index] : indexes_) in_use.threads.insert(index);
  for (const auto& [index, thread] : threads_) {
    in_use.threads.insert(index);
    thread.ledger.ListInUse(in_use);
  }
}

void WallLedger::ListInUse(InUse& in_use) const {
  if (place_) in_use.AddFrames(place_->stack);
  for (const Stay& stay : stays_) in_use.AddFrames(stay.place.stack);
  for (const Span& span : running_) in_use.AddFrames(span.place.stack);
  for (const Span& span : spans_) in_use.AddFrames(span.place.stack);
  for (const auto& [spot, place] : by_spot_) in_use.AddFrames(place.stack);
  in_use.AddFrames(last_stack_);
}

}  // namespace hotwick::recorder
