#pragma once

#include "agent/coreclr/heap_walk_layout.h"
#include "base/array.h"

namespace hotwick::agent::coreclr {

// The runtime has no call that lists the types that it has loaded, so this reads each module's own
// tables. It finds them by what they hold, and not by an offset.
class LoadedTypes {
 public:
  explicit LoadedTypes(const TypeLayouts& layouts) : layouts_(layouts) {}

  // `module` may be unloaded meanwhile. The core library must come first.
  void AddModule(ModuleId module);
  // The same without the instantiations of generic types, which are most.
  void AddDefinitionsOf(ModuleId module);
  // Only those.
  void AddInstantiationsOf(ModuleId module);
  // One of the definitions, which is not added; 0 unless it is loaded.
  ClassId FindDefinition(ModuleId core, ModuleId module, uint32_t row);
  std::span<const ClassId> types() const { return types_.view(); }
  bool full() const { return types_.size() == kMaxTypes; }

 private:
  static constexpr size_t kMaxTypes = size_t{1} << 20;

  bool FindMapOfDefinitions(ModuleId module);
  bool IsMapOfDefinitions(uintptr_t address) const;
  void AddDefinitions(uintptr_t map);
  void AddInstantiations(uintptr_t table);
  bool Add(uintptr_t entry);

  const TypeLayouts& layouts_;
  size_t definitions_offset_ = 0;  // In a module; 0 until it is found.
  base::Array<ClassId> types_{kMaxTypes};
};

}  // namespace hotwick::agent::coreclr
