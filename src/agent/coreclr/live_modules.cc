#include "agent/coreclr/live_modules.h"

#include "agent/core/shortfalls.h"
#include "agent/coreclr/code_layout.h"
#include "base/clock.h"

namespace hotwick::agent::coreclr {

void LiveModules::OnListed(ModuleId module) {
  const base::Mutex::Lock lock(mutex_);
  if (alive_.Find(module) == nullptr) Add({module, 0});
}

void LiveModules::OnLoaded(ModuleId module) {
  const base::Mutex::Lock lock(mutex_);
  Add({module, base::UnixNs()});
}

void LiveModules::Add(Module module) {
  if (alive_.Put(module.id, true) == nullptr || !new_.Push(module)) {
    ReportShortfall(Shortfall::kCodeMap);
  }
}

void LiveModules::OnUnloading(ModuleId module) {
  const base::Mutex::Lock lock(mutex_);
  alive_.Put(module, false);
}

bool LiveModules::Has(ModuleId module) {
  const base::Mutex::Lock lock(mutex_);
  const bool* alive = alive_.Find(module);
  return alive != nullptr && *alive;
}

void LiveModules::TakeNew(base::Array<Module>& modules) {
  modules.Clear();
  const base::Mutex::Lock lock(mutex_);
  modules.Swap(new_);
}

bool LiveModules::HasClassOf(const unwind::Memory& memory, FunctionId function) {
  constexpr size_t kLoaderModuleFieldIn8 = 24;
  constexpr size_t kAuxiliaryField = 32;
  constexpr size_t kLoaderModuleField = 8;
  const ClassId type = ClassOfMethod(memory, function);
  const uintptr_t field =
      runtime_major_ == 8 ? type + kLoaderModuleFieldIn8
                          : memory.Load(type + kAuxiliaryField).value_or(0) + kLoaderModuleField;
  return Has(memory.Load(field).value_or(0));
}

bool IsGenericMethod(const unwind::Memory& memory, FunctionId function) {
  constexpr size_t kFlagsField = 6;
  constexpr uint8_t kKindBits = 7;
  constexpr uint8_t kInstantiated = 5;
  return (memory.Load<uint8_t>(function + kFlagsField).value_or(kInstantiated) & kKindBits) ==
         kInstantiated;
}

}  // namespace hotwick::agent::coreclr
