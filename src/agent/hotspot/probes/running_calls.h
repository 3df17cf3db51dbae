#pragma once

#include <span>

#include "agent/hotspot/probes/class_ledger.h"
#include "agent/hotspot/probes/loaded_class.h"
#include "base/array.h"

namespace hotwick::hotspot {

// A call that is under way when its class is replaced goes on in the old code, which is never
// compiled again. This finds such calls beforehand, as their names are lost afterwards.
class RunningCalls {
 public:
  RunningCalls(const Java& java, std::span<const jclass> classes);

  // Of those whose classes have been edited since.
  void Tell(ClassLedger& ledger) const;

 private:
  struct Call {
    uint64_t class_key;
    base::Text<256> name;
    bool is_probed;
    bool loops;
  };

  void Add(const LoadedClass& loaded, const jvmtiFrameInfo& frame);

  base::Array<Call> calls_{4096};
};

}  // namespace hotwick::hotspot
