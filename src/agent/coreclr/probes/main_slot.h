#pragma once

// Only the runtime's main profiler may recompile methods, and a profiler chooses its slot as it is
// loaded. So probes have a profiler of their own, which is loaded when the first is wanted. It
// cannot leave again, and between probes it hears of nothing.

#include "agent/coreclr/callback_slot.h"
#include "agent/coreclr/profiling_api.h"

namespace hotwick::agent::coreclr {

// Each is called on the program's thread that caused it.
class RejitListener {
 public:
  virtual void OnModuleLoaded(ModuleId module) = 0;
  virtual void OnModuleUnloading(ModuleId module) = 0;

  // `control` is an ICorProfilerFunctionControl. Left alone, it keeps the method's own IL.
  virtual void OnBodyWanted(ModuleId module, Token method, ComObject* control) = 0;
  // These two come for each instantiation and tier. A collection may be waiting for the caller, so
  // they take no lock whose holder can wait for one.
  virtual void OnCompiling(FunctionId function, RejitId version) = 0;
  virtual void OnCompiled(FunctionId function, Hresult status) = 0;
  // The same, for a method's first IL.
  virtual void OnFirstIlCompiled(FunctionId function) = 0;
  virtual void OnInlining(FunctionId caller, FunctionId callee) = 0;
  virtual void OnError(ModuleId module, Token method, Hresult status) = 0;

 protected:
  ~RejitListener() = default;
};

class MainSlot {
 public:
  static constexpr Guid kClassId = Guid::Of(0x686f7477, 0x6963, 0x4b01, 0x9c1e'5a3d7b0f42c8);

  static void FillTable();
  static Hresult GetFactory(const Guid* wanted, ComObject** out);

  // Null unless the slot is ours, and once the runtime has begun to shut down.
  static ComObject* info();
  // Whether it has been ours.
  static bool taken();

  // Turns the callbacks on. False if the runtime refuses.
  static bool Listen(RejitListener& listener);
  // Returns once no call is under way.
  static void StopListening();
};

}  // namespace hotwick::agent::coreclr
