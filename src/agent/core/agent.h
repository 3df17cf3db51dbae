#pragma once

// What a runtime's entry points and callbacks call. None of it is for a signal handler.

#include <cstdint>
#include <string_view>

#include "agent/core/runtime.h"

namespace hotwick::agent {

enum class Arrival : uint8_t {
  kLaunch,  // Holds the caller, briefly, until sampling runs.
  kAttach,  // Does not wait for the recorder, which is waiting for this call to end.
};

// Connects to the recorder that `options` names, or at a launch starts one, and records until
// either side ends. At a launch, empty options are taken from the environment. The recorder is told
// of any refusal, so false means only that it could not be reached.
bool StartSession(Runtime& runtime, std::string_view options, Arrival arrival);

// For the start of an attach: ends a daemon's session, or that of an agent that was loaded without
// any option. Such an agent may be there only to prepare its runtime for later attaches.
void GiveWayToAttach(std::string_view options);
// Whether the session that runs is the one that an attach with these options asked for.
bool InSessionOf(std::string_view options);

// True from StartSession until that session has ended.
bool InSession();

// True once the recorder has ended the session, or the process has begun to exit.
bool SessionIsEnding();

// What the recorder has asked for, as in wire::Start. For the walker's thread.
uint64_t SessionFeatures();
// The signal that takes its samples.
int SessionSignal();

enum class Exit : uint8_t {
  kOrderly,  // The runtime has announced its end, and still works.
  kAbrupt,   // Something has called C's `exit`, in any state: the runtime is asked nothing more.
};

// Walks the waiting samples and ends the session; returns within a second, unless the recorder
// has the heap walked first. It is also called at exit.
void FinishSession(Exit exit = Exit::kOrderly);

// Has the waiting samples walked now, because code or classes may be about to go. It neither
// blocks nor locks.
void WalkSoon();

// Waits until every sample taken so far has been walked; false when `timeout_ns` passes first. It
// returns at once when none is waiting that has a stack or an id.
bool WalkNow(uint64_t timeout_ns);

// Passes on the runtime's request for a dump, if the recorder has asked to hear of those.
void RequestSave();

// Lets the recorder sample a new thread at once, or learn its full name. `tid` 0 is the calling
// thread, and `name` may be empty. It does not block, and costs next to nothing between sessions.
void AnnounceThread(uint32_t tid, std::string_view name);

}  // namespace hotwick::agent
