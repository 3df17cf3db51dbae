#pragma once

#include <atomic>
#include <optional>
#include <span>
#include <string_view>

#include "agent/core/process_memory.h"
#include "agent/coreclr/method_namer.h"
#include "base/array.h"
#include "base/flat_map.h"
#include "base/hash.h"
#include "base/mutex.h"

namespace hotwick::agent::coreclr {

struct LoadedModule {
  ModuleId id;
  uint64_t name_hash;  // Of its assembly.
  bool is_collectible;
  bool is_precompiled;
};

struct TypeDefinition {
  ModuleId module = 0;
  Token token = 0;  // 0 if it is not known.

  bool operator==(const TypeDefinition&) const = default;
};

struct MethodDefinition {
  ModuleId module = 0;
  Token token = 0;

  uint64_t key() const { return base::Hash(token, base::Hash(module)); }
};

// The loaded modules that have metadata of their own, and the names in them.
//
// Hold `mutex` for every call, and for as long as any tables are used. An unload waits for it, so
// its holder must never wait for a collection.
class Catalog {
 public:
  Catalog(ComObject* info, int runtime_major)
      : info_(info), runtime_major_(runtime_major), namer_(runtime_major, memory_) {}

  base::Mutex& mutex() { return mutex_; }

  // Nothing if it is here already, was emitted at run time, or finds no room.
  std::optional<LoadedModule> Add(ModuleId id);
  void Remove(ModuleId id);

  std::span<const LoadedModule> modules() const { return modules_.view(); }
  // System.Private.CoreLib.
  ModuleId core() const { return core_; }
  // Its TypeDef of that name, or 0.
  Token FindCoreType(std::string_view name);
  // Nothing for a module that is not here.
  std::optional<MetadataTables> TablesOf(ModuleId id);
  MethodNamer& namer() { return namer_; }

  // Follows a token of `module` to the type's definition, unless that is not loaded or in doubt.
  TypeDefinition Resolve(ModuleId module, Token type);
  // Takes an answer of Resolve. Nothing for a type that has no base.
  std::optional<TypeDefinition> BaseOf(TypeDefinition type);

  // It takes the mutex itself.
  bool IsLasting(ModuleId id);

  // These need no lock.
  // Nothing for a dynamic method.
  std::optional<MethodDefinition> DefinitionOf(FunctionId function) const;
  ComObject* info() const { return info_; }
  int runtime_major() const { return runtime_major_; }
  const ProcessMemory& memory() const { return memory_; }
  // It changes before an id that died with a module can come to mean something else.
  uint64_t unloads() const { return unloads_.load(); }

 private:
  static constexpr size_t kMaxModules = 1 << 16;

  // 0 unless exactly one has the name.
  ModuleId FindAssembly(std::string_view name) const;

  ComObject* const info_;
  const int runtime_major_;
  const ProcessMemory memory_;
  std::atomic<uint64_t> unloads_ = 0;

  base::Mutex mutex_;
  MethodNamer namer_;
  base::Array<LoadedModule> modules_{kMaxModules};
  ModuleId core_ = 0;
  base::FlatMap<Token> core_types_{4096};  // By name.
};

}  // namespace hotwick::agent::coreclr
