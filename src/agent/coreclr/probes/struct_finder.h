#pragma once

#include <array>
#include <cstdint>

#include "agent/coreclr/heap_walk_layout.h"
#include "agent/coreclr/heap_walk_loaded_types.h"
#include "agent/coreclr/probes/catalog.h"
#include "base/array.h"
#include "base/flat_map.h"

namespace hotwick::agent::coreclr {

// A loaded type as metadata knows it.
struct Instantiation {
  static constexpr uint32_t kMaxArguments = 32;

  TypeDefinition definition;
  uint32_t count = 0;
  std::array<ClassId, kMaxArguments> arguments{};

  // Without a token for an array, and for a type that is still being loaded.
  static Instantiation Of(ComObject* info, ClassId type);
};

// A field's signature only spells its type. This finds that type among those that are loaded, since
// asking the runtime for it could load it. It is for the holder of the catalog's mutex.
//
// The layout that is found decides which words are followed as references, so there is no guess:
// what is in doubt is not found.
class StructFinder {
 public:
  StructFinder(Catalog& catalog, const TypeLayouts& layouts)
      : catalog_(catalog), layouts_(layouts), definitions_(layouts) {}

  // More types may have been loaded, or some unloaded.
  void Forget();

  // The struct or the enum, or else the form of it that all reference types share; or 0.
  ClassId TypeOfField(ClassId owner, Token field);
  // 0 unless it is loaded.
  ClassId Find(TypeDefinition type);

 private:
  struct Scope;
  struct Candidate {
    ClassId type;
    uint32_t row;
  };
  enum class Fit : uint8_t { kNone, kShared, kExact };

  // These give 0 for what is not found.
  ClassId Take(const Scope& scope, uintptr_t& signature, int depth);
  ClassId TakeInstantiation(const Scope& scope, uintptr_t& signature, int depth);
  ClassId FindInCore(std::string_view name);
  ClassId Search(const Instantiation& wanted, ModuleId module);

  Fit FitOf(ClassId wanted, ClassId type, int depth);
  Fit FitOf(const Instantiation& wanted, ClassId type, int depth);
  bool IsStruct(ClassId type) const;

  Catalog& catalog_;
  const TypeLayouts& layouts_;
  LoadedTypes definitions_;
  base::FlatMap<ClassId> core_types_{64};  // By name.
  // The instantiations of generic structs in the modules that have been searched.
  base::Array<Candidate> candidates_{size_t{1} << 18};
  base::FlatMap<bool> searched_{1024};
};

}  // namespace hotwick::agent::coreclr
