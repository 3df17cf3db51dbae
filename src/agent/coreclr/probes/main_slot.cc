#include "agent/coreclr/probes/main_slot.h"

#include <atomic>

#include "agent/coreclr/callback_object.h"

namespace hotwick::agent::coreclr {
namespace {

enum Slot : uint8_t {
  kInitialize = 3,
  kShutdown = 4,
  kModuleLoadFinished = 14,
  kModuleUnloadStarted = 15,
  kJitCompilationFinished = 24,
  kJitInlining = 28,
  kInitializeForAttach = 80,
  kRejitCompilationStarted = 83,
  kGetRejitParameters = 84,
  kRejitCompilationFinished = 85,
  kRejitError = 86,
  kLoadAsNotificationOnly = 97,
};

constinit CallbackObject g_callbacks;
constinit std::atomic<ComObject*> g_info = nullptr;
constinit std::atomic<bool> g_shut_down = false;
constinit CallbackSlot<RejitListener> g_listener;

Hresult LoadAsNotificationOnly(ComObject* /*self*/, int32_t* answer) {
  *answer = 0;
  return kOk;
}

Hresult Initialize(ComObject* /*self*/, ComObject* unknown_info) {
  ComObject* info = nullptr;
  if (!kQueryInterface(unknown_info, &info::kInterface, &info)) return kNoInterface;
  g_info = info;
  return kOk;
}

Hresult Shutdown(ComObject* /*self*/) {
  g_shut_down = true;
  return kOk;
}

Hresult ModuleLoadFinished(ComObject* /*self*/, ModuleId module, Hresult status) {
  if (status >= 0) g_listener.Call([&](auto& listener) { listener.OnModuleLoaded(module); });
  return kOk;
}

Hresult ModuleUnloadStarted(ComObject* /*self*/, ModuleId module) {
  g_listener.Call([&](auto& listener) { listener.OnModuleUnloading(module); });
  return kOk;
}

Hresult JitCompilationFinished(ComObject* /*self*/, FunctionId function) {
  g_listener.Call([&](auto& listener) { listener.OnFirstIlCompiled(function); });
  return kOk;
}

Hresult JitInlining(ComObject* /*self*/, FunctionId caller, FunctionId callee,
                    int32_t* should_inline) {
  g_listener.Call([&](auto& listener) { listener.OnInlining(caller, callee); });
  *should_inline = 1;
  return kOk;
}

Hresult GetRejitParameters(ComObject* /*self*/, ModuleId module, Token method, ComObject* control) {
  g_listener.Call([&](auto& listener) { listener.OnBodyWanted(module, method, control); });
  return kOk;
}

Hresult RejitCompilationStarted(ComObject* /*self*/, FunctionId function, RejitId version) {
  g_listener.Call([&](auto& listener) { listener.OnCompiling(function, version); });
  return kOk;
}

Hresult RejitCompilationFinished(ComObject* /*self*/, FunctionId function, RejitId /*version*/,
                                 Hresult status) {
  g_listener.Call([&](auto& listener) { listener.OnCompiled(function, status); });
  return kOk;
}

Hresult RejitError(ComObject* /*self*/, ModuleId module, Token method, FunctionId /*function*/,
                   Hresult status) {
  g_listener.Call([&](auto& listener) { listener.OnError(module, method, status); });
  return kOk;
}

}  // namespace

void MainSlot::FillTable() {
  g_callbacks.Reset();
  const auto methods = g_callbacks.methods();
  methods[kLoadAsNotificationOnly] = Erased(LoadAsNotificationOnly);
  methods[kInitialize] = methods[kInitializeForAttach] = Erased(Initialize);
  methods[kShutdown] = Erased(Shutdown);
  methods[kModuleLoadFinished] = Erased(ModuleLoadFinished);
  methods[kModuleUnloadStarted] = Erased(ModuleUnloadStarted);
  methods[kJitCompilationFinished] = Erased(JitCompilationFinished);
  methods[kJitInlining] = Erased(JitInlining);
  methods[kGetRejitParameters] = Erased(GetRejitParameters);
  methods[kRejitCompilationStarted] = Erased(RejitCompilationStarted);
  methods[kRejitCompilationFinished] = Erased(RejitCompilationFinished);
  methods[kRejitError] = Erased(RejitError);
}

Hresult MainSlot::GetFactory(const Guid* wanted, ComObject** out) {
  return g_callbacks.GetFactory(wanted, out);
}

ComObject* MainSlot::info() { return g_shut_down ? nullptr : g_info.load(); }

bool MainSlot::taken() { return g_info.load() != nullptr; }

bool MainSlot::Listen(RejitListener& listener) {
  // The runtime confirms a recompilation only to those who hear of every compilation.
  constexpr uint32_t kEvents =
      info::kEnableRejit | info::kMonitorModuleLoads | info::kMonitorJitCompilation;
  ComObject* runtime = info();
  if (runtime == nullptr || !g_listener.Fill(listener)) return false;
  if (info::kSetEventMask2(runtime, kEvents, 0)) return true;
  g_listener.Empty();
  return false;
}

void MainSlot::StopListening() {
  g_listener.Empty();
  if (ComObject* runtime = info()) info::kSetEventMask2(runtime, 0, 0);
}

}  // namespace hotwick::agent::coreclr
