#pragma once

#include "agent/core/redirected_imports.h"

namespace hotwick::agent::coreclr {

// While it lives, each OutOfMemoryException that the runtime itself raises is reported. Those begin
// as a C++ exception, so no EventPipe session need slow all other throws.
class ExhaustionImports {
 public:
  explicit ExhaustionImports(const void* runtime_code);

 private:
  RedirectedImports redirected_;
};

}  // namespace hotwick::agent::coreclr
