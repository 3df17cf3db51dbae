#pragma once

#include <optional>
#include <span>

#include "agent/core/process_memory.h"
#include "agent/coreclr/il_calls.h"
#include "agent/coreclr/metadata_tables.h"
#include "agent/coreclr/profiling_api.h"
#include "agent/coreclr/spelling.h"
#include "base/flat_map.h"

namespace hotwick::agent::coreclr {

struct MethodName {
  Name text;             // Empty when the runtime does not say.
  bool is_stub = false;  // The runtime wrote it, for interop and the like.
  bool is_dynamic = false;
  bool can_unload = false;
  bool is_collectible = false;  // Certainly: a collectible module has a part in its name.

  // Where its IL is. The path is empty for code that came from no file.
  Name assembly_path;
  std::optional<Mvid> mvid;
  Token token = 0;

  CallName call_name = CallName::kUnknown;
};

class MethodNamer {
 public:
  MethodNamer(int runtime_major, const ProcessMemory& memory)
      : runtime_major_(runtime_major), memory_(memory), files_(memory) {}

  // `function` must stay alive for the length of the call.
  void Describe(ComObject* info, FunctionId function, MethodName& name);

  // Sets `text` and `can_unload`. `type` must stay alive for the length of the call.
  void DescribeType(ComObject* info, ClassId type, MethodName& name);

  // The same by metadata: an instantiation, or with no `owner` and no `arguments` the open method.
  void DescribeDefinition(ComObject* info, ModuleId module, Token method, ClassId owner,
                          std::span<const ClassId> arguments, MethodName& name);
  // As it stands in the names of its methods.
  void DescribeDefinedType(ComObject* info, ModuleId module, Token type, MethodName& name);

  // False only if the IL of `function` certainly has no call of that name, and none of a delegate.
  bool MayCall(ComObject* info, FunctionId function, CallName callee);

  // Nothing for a module that was emitted at run time.
  std::optional<MetadataTables> TablesOf(ComObject* info, ModuleId id) {
    return ModuleOf(info, id).tables;
  }

  // Call it once any module has been unloaded.
  void Forget();

 private:
  class Writer;
  struct Module {
    bool can_unload = true;
    std::optional<MetadataTables> tables;
    uintptr_t base = 0;
    bool flat = false;
  };

  Module ModuleOf(ComObject* info, ModuleId id);
  void Locate(ComObject* info, ModuleId id, Token token, MethodName& name);

  int runtime_major_;
  const ProcessMemory& memory_;
  CachedMemory files_;
  base::FlatMap<Module> modules_{1024};
};

}  // namespace hotwick::agent::coreclr
