#pragma once

// What a class's methods do. A print is a hash of that. A redefinition renumbers constants and so
// may widen instructions, and neither changes the hash.

#include <cstdint>
#include <optional>

#include "agent/hotspot/probes/loaded_class.h"
#include "rewrite/bytecode/instruction.h"

namespace hotwick::hotspot {

uint64_t CodePrint(const bytecode::ClassFile& file);
// Of the code that runs. None for a class that is not linked.
std::optional<uint64_t> CodePrint(const LoadedClass& loaded);

// Whether test(pool, instruction) holds anywhere in the code that runs.
template <typename Test>
bool AnyInstruction(const LoadedClass& loaded, Test test) {
  LoadedPool pool;
  if (!pool.Read(loaded)) return false;
  bool found = false;
  loaded.ForEachCode([&](const bytecode::Member&, bytecode::Bytes code) {
    for (auto next = bytecode::Decode(code, 0); next && !found;
         next = bytecode::Decode(code, next->end())) {
      found = test(pool.file(), *next);
    }
  });
  return found;
}

// The pool cannot tell, as it keeps the constants of every earlier version.
bool CallsBridge(const LoadedClass& loaded);

}  // namespace hotwick::hotspot
