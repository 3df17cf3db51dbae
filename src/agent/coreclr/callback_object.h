#pragma once

#include <array>
#include <span>

#include "agent/coreclr/com.h"

namespace hotwick::agent::coreclr {

template <typename Function>
void* Erased(Function* function) {
  return reinterpret_cast<void*>(function);
}

// A profiler as the runtime sees it: an ICorProfilerCallback11 and its factory. It lives for good.
class CallbackObject {
 public:
  // Makes every callback one that does nothing.
  void Reset();
  std::span<void*> methods() { return methods_; }
  Hresult GetFactory(const Guid* wanted, ComObject** out);

 private:
  struct Factory {
    ComObject object;
    ComObject* product;
  };

  std::array<void*, 5> factory_methods_{};
  std::array<void*, 98> methods_{};
  Factory factory_{};
  ComObject object_{};
};

}  // namespace hotwick::agent::coreclr
