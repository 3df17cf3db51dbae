#pragma once

// Turns the hooks that hear of a crash on and off with a session.

#include <atomic>
#include <cstdint>

#include "agent/core/channel.h"

namespace hotwick::agent {

// A runtime's own hooks, which call agent/signal/death.h. For the control thread.
class DeathHooks {
 public:
  virtual void Install() = 0;
  virtual void Remove() = 0;

 protected:
  ~DeathHooks() = default;
};

// Before the first session. `hooks` is never destroyed.
void SetDeathHooks(DeathHooks& hooks);

class DeathWatch {
 public:
  DeathWatch(const Channel& channel, bool wanted);
  DeathWatch(const DeathWatch&) = delete;
  DeathWatch& operator=(const DeathWatch&) = delete;
  ~DeathWatch();

 private:
  bool wanted_;
};

// For a thread that ends the process. It waits for as long as a dying thread has been held, so
// that the same one of them wins as without us. True if the process has crashed.
bool YieldToCrash();

}  // namespace hotwick::agent
