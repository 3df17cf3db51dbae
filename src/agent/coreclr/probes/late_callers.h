#pragma once

#include <cstdint>

#include "agent/coreclr/probes/catalog.h"
#include "agent/coreclr/probes/rejits.h"
#include "base/array.h"
#include "base/flat_map.h"
#include "base/mutex.h"

namespace hotwick::agent::coreclr {

// The JIT does not inline a probed method, and tells nobody that it would have. So a caller that it
// optimises meanwhile would stay slower for good. This finds such callers by their IL, among what
// was compiled or inlined during the probe. To find one too many only costs a compilation.
class LateCallers {
 public:
  explicit LateCallers(Catalog& catalog) : catalog_(catalog) {}

  // The runtime's callbacks call these. They wait for nothing but each other.
  void AddCompiled(MethodDefinition method);
  void AddInlined(MethodDefinition caller, MethodDefinition callee);

  // Adds the compiled methods that call one of `probed`, themselves or through what they inlined.
  // It is called once, without the catalog's mutex.
  void Find(std::span<const MethodDefinition> probed, base::Array<MethodDefinition>& found);

 private:
  static constexpr size_t kMaxMethods = 1 << 17;

  struct Method {
    MethodDefinition definition;
    bool compiled = false;
    bool calls = false;
  };
  struct Inlining {
    uint64_t caller;
    uint64_t callee;
  };

  // Null when there is no room, or it is too late.
  Method* Add(MethodDefinition method);
  // Calls visit(image, method) for those whose module is there to stay.
  template <typename Visit>
  void ForEachByModule(base::Array<MethodDefinition>& methods, Visit visit);
  void MarkInliners();

  Catalog& catalog_;
  base::Mutex mutex_;  // Guards the rest until `closed_`.
  bool closed_ = false;
  base::FlatMap<Method> methods_{kMaxMethods};
  base::FlatMap<Inlining> inlinings_{2 * kMaxMethods};
};

}  // namespace hotwick::agent::coreclr
