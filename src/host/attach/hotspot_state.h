#pragma once

// What can be learnt of a JVM from outside, before it is sent anything.

#include <sys/types.h>

#include <cstdint>
#include <string>

#include "host/attach/target.h"
#include "host/os/result.h"

namespace hotwick::attach {

enum class HotSpotState : uint8_t {
  kStarting,
  kTakesSignal,  // SIGQUIT, with the trigger file, starts its listener.
  kTakesNoSignal,
};

// The error says why attaching cannot work, or might not be harmless.
Result<HotSpotState> ReadHotSpotState(const Target& target);

// Why loading an agent would not work now, as far as that can be told.
Status CheckHotSpotTakesAgents(const Target& target);

// Whether it holds a socket that was bound to `path`, as it names that.
bool HotSpotIsListening(pid_t pid, const std::string& path);

// Whether it answers SIGQUIT with a new socket when its own has been deleted. Old JVMs print a
// thread dump instead.
bool HotSpotRenewsSocket(const Target& target);

}  // namespace hotwick::attach
