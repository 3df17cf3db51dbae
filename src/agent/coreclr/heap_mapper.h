#pragma once

// Lists all of the runtime's code: compiled methods and stubs from its executable memory, and the
// ReadyToRun methods that it has prepared.

#include <cstdint>
#include <memory>

#include "agent/core/event_watcher.h"
#include "agent/coreclr/callback_slot.h"
#include "agent/coreclr/event_pipe.h"
#include "agent/coreclr/runtime_gate.h"
#include "agent/coreclr/thread_objects.h"

namespace hotwick::agent::coreclr {

// The calls that begin with Before come before the RuntimeGate hears of the unload.
class CodeListener {
 public:
  virtual void OnModuleLoaded(ModuleId module) = 0;
  virtual void BeforeAssemblyUnload(uintptr_t assembly) = 0;
  virtual void BeforeModuleUnload(ModuleId module) = 0;
  virtual void BeforeDynamicMethodUnload() = 0;
  virtual void OnDynamicMethodUnload(FunctionId function) = 0;

 protected:
  ~CodeListener() = default;
};

extern constinit CallbackSlot<CodeListener> g_code_listener;

std::unique_ptr<EventWatcher> NewHeapMapper(int runtime_major, EventPipe& pipe, RuntimeGate& gate,
                                            const ThreadObjects& threads,
                                            const WatchContext& context);

}  // namespace hotwick::agent::coreclr
