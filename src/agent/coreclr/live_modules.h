#pragma once

// Knows which methods the runtime may be asked about. It follows a method's pointers unchecked, and
// a method's code stays in memory for a while after its module has been destroyed.
//
// The runtime announces the end of all of a loader's assemblies before it frees anything of theirs.
// A module is taken out of this set before its announcement reaches the RuntimeGate. So a module
// that is in it under a Pass, and all of its loader, lasts as long as that Pass.

#include <cstdint>

#include "agent/coreclr/profiling_api.h"
#include "base/array.h"
#include "base/flat_map.h"
#include "base/mutex.h"
#include "unwind/memory.h"

namespace hotwick::agent::coreclr {

class LiveModules {
 public:
  struct Module {
    ModuleId id;
    uint64_t loaded_ns;  // Unix; 0 if that was before we listened.
  };
  static constexpr size_t kMaxModules = size_t{1} << 18;

  explicit LiveModules(int runtime_major) : runtime_major_(runtime_major) {}

  // All of these are for any thread. A listing may be older than an unload, and does not undo one.
  void OnListed(ModuleId module);
  void OnLoaded(ModuleId module);
  void OnUnloading(ModuleId module);

  bool Has(ModuleId module);
  // Those that have come since the last call.
  void TakeNew(base::Array<Module>& modules);

  // Whether the class of `function` belongs to a live loader. It reads private structures, and so
  // believes only what leads to a module of this set.
  bool HasClassOf(const unwind::Memory& memory, FunctionId function);

 private:
  void Add(Module module);

  const int runtime_major_;
  base::Mutex mutex_;
  base::FlatMap<bool> alive_{kMaxModules};
  base::Array<Module> new_{kMaxModules};
};

// Whether `function` has type arguments of its own, whose loader may be another than its class's.
bool IsGenericMethod(const unwind::Memory& memory, FunctionId function);

}  // namespace hotwick::agent::coreclr
