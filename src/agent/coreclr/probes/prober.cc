#include "agent/coreclr/probes/prober.h"

#include <algorithm>
#include <atomic>
#include <utility>

#include "agent/coreclr/probes/calls_prober.h"
#include "agent/coreclr/probes/fields_prober.h"
#include "agent/coreclr/probes/late_callers.h"
#include "agent/coreclr/probes/lines_prober.h"
#include "agent/coreclr/probes/main_slot.h"
#include "agent/coreclr/probes/natives.h"
#include "agent/coreclr/probes/rejit_errors.h"
#include "agent/probe/probes.h"
#include "base/known_runtimes.h"

namespace hotwick::agent::coreclr {
namespace {

std::unique_ptr<ModuleProber> NewModuleProber(const ProbeTools& tools) {
  switch (probes::Plan().kind) {
    case wire::ProbeKind::kLog:
      return NewLineProber(tools);
    case wire::ProbeKind::kWatch:
      return NewFieldProber(tools);
    default:
      return NewCallProber(tools);
  }
}

class Prober final : public EventWatcher, private RejitListener {
 public:
  Prober(int runtime_major, Arrival arrival)
      : attached_(arrival == Arrival::kAttach), knowledge_(MainSlot::info(), runtime_major) {}
  ~Prober() override {
    if (listening_) MainSlot::StopListening();
  }

  std::string_view Start() override {
    if (catalog_.runtime_major() > base::kNewestDotnet) {
      return "its .NET is newer than hotwick knows, so there are no probes; `hotwick record` still "
             "works";
    }
    if (probes::Plan().debug != 0) return "--debug is for a JVM; leave it out for .NET";
    if (probes::Plan().kind == wire::ProbeKind::kInject &&
        probes::Plan().fault.kind == wire::FaultKind::kRetry) {
      return ".NET cannot run a call again; --retry needs a JVM and --debug";
    }
    if (catalog_.info() == nullptr) {
      return "another profiler holds its main profiler slot, and only that one may recompile "
             "methods; `hotwick record` still works";
    }
    if (!catalog_.memory().Works()) return "it is not allowed to read its own memory";
    prober_ = NewModuleProber({catalog_, knowledge_.points, rejits_, NativesFor(knowledge_)});
    if (prober_ == nullptr) return "it has no memory to spare";
    listening_ = MainSlot::Listen(*this);
    return listening_ ? "" : "its runtime refuses to recompile methods";
  }

  uint64_t Poll() override {
    constexpr uint64_t kPeriodNs = 20 * base::kNsPerMs;
    const base::Mutex::Lock turn(turn_);
    if (!std::exchange(armed_, true)) Arm();
    if (MainSlot::info() == nullptr) return base::kNsPerSecond;
    if (!probes::Live()) {
      Remove();
      return base::kNsPerSecond;
    }
    CatchUpOnInliners();
    return kPeriodNs;
  }

  void Finish() override {
    const base::Mutex::Lock turn(turn_);
    // A launched program is probed from its start, and may end before the first Poll.
    if (!attached_ && !std::exchange(armed_, true)) Arm();
    if (MainSlot::info() != nullptr) Remove();
    if (probes::Plan().wait != 0 && probes::WantsNearNames()) prober_->OfferNearNames();
    if (attached_ && rejits_.has_requested() && !confirmed_) {
      probes::Note("The runtime compiled no probe, so none of the probed methods was entered.");
    }
  }

 private:
  static constexpr size_t kMaxModules = 1 << 16;
  static constexpr size_t kMaxMethods = 1 << 17;

  struct QueuedModule {
    LoadedModule module;
    bool is_loading;
  };
  struct LateModule {
    ModuleId id;
    uint32_t polls;
  };

  // What follows, up to the callbacks, is for the holder of `turn_`.

  void Arm() {
    if (attached_ && MainSlot::info() != nullptr) ProbeLoaded();
    if (attached_ && rejits_.has_requested()) {
      probes::Note(
          "A call that was already running is not seen, nor are calls of a method that it has "
          "inlined.");
      NoteCollectibleInliners();
    }
    if (probes::Plan().wait == 0 && probes::WantsNearNames()) prober_->OfferNearNames();
    probes::Armed();
  }

  // The runtime neither recompiles them nor says so.
  void NoteCollectibleInliners() {
    const base::Mutex::Lock lock(catalog_.mutex());
    if (std::ranges::none_of(catalog_.modules(), &LoadedModule::is_collectible)) return;
    probes::Note(
        "Calls are not seen where a collectible assembly had inlined them before the attach, as "
        ".NET does not recompile code that can be unloaded.");
  }

  // This can take seconds, so a module that is loaded meanwhile does not wait, but joins the queue.
  void ProbeLoaded() {
    {
      // An unload waits, so each that is listed is still there.
      const base::Mutex::Lock lock(catalog_.mutex());
      ForEachListed(catalog_.info(), info::kEnumModules, [&](ModuleId id) { Enqueue(id, false); });
    }
    for (base::Array<QueuedModule> modules(kMaxModules); TakeQueue(modules);) {
      for (const QueuedModule& queued : modules) {
        if (probes::Live()) prober_->Probe(queued.module);
      }
      Request();
      for (const QueuedModule& queued : modules) {
        if (queued.is_loading) FindInlinersIn(queued.module);
      }
    }
  }

  // For the holder of the catalog's mutex instead.
  void Enqueue(ModuleId id, bool is_loading) {
    if (const auto module = catalog_.Add(id)) (void)queue_.Push({*module, is_loading});
  }

  // False once it is empty, and then it stays so.
  bool TakeQueue(base::Array<QueuedModule>& modules) {
    const base::Mutex::Lock lock(catalog_.mutex());
    modules.Clear();
    modules.Swap(queue_);
    return queueing_ = !modules.empty();
  }

  void FindInlinersIn(const LoadedModule& module) {
    if (module.is_collectible || !module.is_precompiled || !probes::Live()) return;
    if (!rejits_.RequestInlinersIn(module.id) && rejits_.HasBodyIn(module.id) &&
        late_.Push({module.id, 0})) {
      probes::Note(
          "A probed assembly with precompiled code was loaded after the attach. Calls that this "
          "code has inlined were missed for a moment.");
    }
  }

  void Request() {
    if (probes::Live() && !rejits_.Request()) {
      probes::Note("The runtime refused to recompile some methods, so their calls are not seen.");
    }
  }

  void Remove() {
    if (std::exchange(removed_, true)) return;
    rejits_.RevertAll();
    base::Array<MethodDefinition> probed(kMaxMethods);
    base::Array<MethodDefinition> callers(kMaxMethods);
    rejits_.ListProbed(probed);
    late_callers_.Find(probed.view(), callers);
    rejits_.Renew(callers.view());
  }

  // Nothing tells when a module's load is complete, so the request is made soon and again later.
  void CatchUpOnInliners() {
    constexpr uint32_t kLastPoll = 25;
    size_t kept = 0;
    for (LateModule module : late_) {
      ++module.polls;
      if (module.polls == 1 || module.polls == 3 || module.polls == kLastPoll) {
        rejits_.RequestAgain(module.id);
      }
      if (module.polls < kLastPoll) late_[kept++] = module;
    }
    late_.Truncate(kept);
  }

  void OnModuleLoaded(ModuleId id) override {
    if (!probes::Live()) return;
    std::optional<LoadedModule> module;
    {
      const base::Mutex::Lock lock(catalog_.mutex());
      if (queueing_) return Enqueue(id, true);
      module = catalog_.Add(id);
    }
    const base::Mutex::Lock turn(turn_);
    if (!module || !probes::Live()) return;
    prober_->Probe(*module);
    Request();
    FindInlinersIn(*module);
  }

  void OnModuleUnloading(ModuleId module) override { knowledge_.Unload(module); }

  void OnBodyWanted(ModuleId module, Token method, ComObject* control) override {
    rejits_.Supply(module, method, control);
  }

  void OnCompiling(FunctionId function, RejitId version) override {
    if (const auto method = catalog_.DefinitionOf(function)) {
      rejits_.KeepLines(method->module, method->token, version);
    }
  }

  void OnCompiled(FunctionId function, Hresult status) override {
    const auto method = catalog_.DefinitionOf(function);
    if (!method) return;
    if (!rejits_.WillRevert(*method)) late_callers_.AddCompiled(*method);
    if (rejits_.PointIn(method->module, method->token) == 0) return;
    if (status < 0) return OnError(method->module, method->token, status);
    confirmed_ = true;
  }

  void OnFirstIlCompiled(FunctionId function) override {
    if (const auto method = catalog_.DefinitionOf(function)) late_callers_.AddCompiled(*method);
  }

  void OnInlining(FunctionId caller, FunctionId callee) override {
    const auto outer = catalog_.DefinitionOf(caller);
    const auto inner = catalog_.DefinitionOf(callee);
    if (outer && inner) late_callers_.AddInlined(*outer, *inner);
  }

  void OnError(ModuleId module, Token method, Hresult status) override {
    const PointId point = rejits_.PointIn(module, method);
    // For the user, an async method's MoveNext is that method.
    if (point != 0 && knowledge_.points[point].method != 0)
      method = knowledge_.points[point].method;
    MethodName name;
    {
      const base::Mutex::Lock lock(catalog_.mutex());
      if (catalog_.TablesOf(module)) {
        catalog_.namer().DescribeDefinition(catalog_.info(), module, method, 0, {}, name);
      }
    }
    if (name.text.empty()) name.text.Append("[unknown]");
    if (point == 0) name.text.Append(", which has inlined a probed method");
    probes::Refuse(name.text.view(), ExplainRejitError(status).view());
  }

  const bool attached_;
  Knowledge knowledge_;
  Catalog& catalog_ = knowledge_.catalog;
  Rejits rejits_{catalog_.info()};
  LateCallers late_callers_{catalog_};
  std::unique_ptr<ModuleProber> prober_;
  bool listening_ = false;
  std::atomic<bool> confirmed_ = false;  // The JIT has compiled a probe.

  // The catalog's mutex guards these two. A launch has no module yet, and so no queue.
  bool queueing_ = attached_;
  base::Array<QueuedModule> queue_{kMaxModules};

  // One thread at a time sets and removes probes. It takes this before the catalog's mutex.
  base::Mutex turn_;
  bool armed_ = false;
  bool removed_ = false;
  base::Array<LateModule> late_{kMaxModules};
};

}  // namespace

std::unique_ptr<EventWatcher> NewRejitProber(int runtime_major, Arrival arrival) {
  return std::unique_ptr<EventWatcher>(new Prober(runtime_major, arrival));
}

}  // namespace hotwick::agent::coreclr
