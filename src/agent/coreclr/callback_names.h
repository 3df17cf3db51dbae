#pragma once

// Names what a callback is about, there and then, while it certainly lives. A callback must not
// wait for another, which may be waiting for a collection. So each borrows a namer of its own.

#include <array>
#include <atomic>
#include <cstdint>

#include "agent/coreclr/event_pipe.h"
#include "agent/coreclr/method_namer.h"
#include "agent/coreclr/tiers.h"
#include "agent/signal/events.h"
#include "base/pages.h"

namespace hotwick::agent::coreclr {

class CallbackNamer : public base::PageAllocated {
 public:
  CallbackNamer(int runtime_major, const ProcessMemory& memory)
      : memory_(memory), namer_(runtime_major, memory), tiers_(runtime_major) {}

  // Comes before each use.
  void Begin(ComObject* info);

  // Each of these stays valid until the next call.
  const MethodName& Method(FunctionId function);
  const MethodName& Type(ClassId type);
  std::string_view Assembly(uintptr_t assembly);

  bool IsRejitted(FunctionId function, uintptr_t start) {
    return tiers_.IsRejitted(info_, memory_, start, function);
  }

 private:
  MethodName& Blank();

  const ProcessMemory& memory_;
  ComObject* info_ = nullptr;
  uint64_t module_changes_ = 0;
  MethodName name_;
  MethodNamer namer_;
  Tiers tiers_;
};

class CallbackNames {
 public:
  CallbackNames(int runtime_major, EventPipe& pipe) : runtime_major_(runtime_major), pipe_(pipe) {}
  CallbackNames(const CallbackNames&) = delete;
  CallbackNames& operator=(const CallbackNames&) = delete;
  ~CallbackNames();

  // Calls use(CallbackNamer&) for an event of that kind. If the runtime has shut down or memory has
  // run out, the event is counted as dropped instead.
  template <typename Use>
  void With(wire::EventKind kind, Use use) {
    CallbackNamer* namer = Borrow();
    if (namer == nullptr) return CountDropped(kind, 1);
    use(*namer);
    GiveBack(namer);
  }

 private:
  CallbackNamer* Borrow();
  void GiveBack(CallbackNamer* namer);

  const int runtime_major_;
  EventPipe& pipe_;
  ProcessMemory memory_;
  std::array<std::atomic<CallbackNamer*>, 32> idle_{};
};

}  // namespace hotwick::agent::coreclr
