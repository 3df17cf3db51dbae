#pragma once

#include <optional>

#include "agent/core/runtime.h"
#include "agent/coreclr/async_callers.h"
#include "agent/coreclr/code_map.h"
#include "agent/coreclr/id_text.h"
#include "agent/coreclr/oracle.h"
#include "arch/agent/coreclr/odd_frames.h"

namespace hotwick::agent::coreclr {

// Steps through managed methods by their unwind data, and through the stubs between them.
class Walker : public ManagedWalker {
 public:
  Walker(RuntimeGate& gate, int runtime_major, Names& names, const ProcessMemory& memory,
         bool compare);
  ~Walker() override;

  void BeginBatch() override {
    if (!names_.RenewedSince(renewals_)) return;
    code_.ForgetFrames();
    async_.ForgetFrames();
    stub_pages_.Clear();
  }
  Step StepOut(Walk& walk) override;
  void AfterNativeStep(Walk& walk) override;
  bool Resume(Walk& walk) override;
  Step EndWalk(Walk& walk, Step ending) override;
  wire::SymbolId NameType(Names& /*names*/, std::string_view type) override {
    return code_.NameOf(SampledType::FromBytes(type));
  }
  std::string_view NameLock(std::string_view type) override {
    const auto id = IdText<LockType>::In(type);
    return id ? code_.Spell(*id) : type;
  }
  std::string_view NameCatcher(std::string_view method, uint64_t time_ns) override {
    const auto id = IdText<FunctionId>::In(method);
    return id ? code_.SpellMethod(*id, time_ns) : method;
  }

 private:
  static constexpr size_t kMaxRemembered = 1 << 14;

  CodeMap::Witness WitnessOf(const Walk& walk) const { return {walk.time_ns, !guessed_}; }
  Step StepOutOfMethods(Walk& walk, Site site);
  // None where `walk.frame` is not in managed code.
  std::optional<Site> CallerSite(const Walk& walk, CallName callee);
  // The same, once the walk has left `callee`, and it undoes a hijack. Valid until the next
  // look-up.
  const Site* SiteOfReturn(Walk& walk, const Site& callee);
  bool IsNativeReturn(uintptr_t address);
  void PushFrames(Walk& walk, const Site& site);
  bool JoinHandler(Walk& walk, const Site& site);
  Step StepOutOfStub(Walk& walk);
  wire::FrameId StubFrameAt(uintptr_t address);
  bool IsManagedReturn(const Walk& walk, uintptr_t address);
  bool UndoHijack(Walk& walk, const unwind::Rule& rule);
  bool BridgeGap(Walk& walk);

  Names& names_;
  const ProcessMemory& memory_;
  uint32_t renewals_ = 0;
  CodeMap code_;
  AsyncCallers async_;
  OddFrames odd_;
  std::optional<Oracle> oracle_;
  // Where managed code returns to native code, and whether a call precedes that address.
  base::FlatMap<bool> native_returns_{kMaxRemembered};
  base::FlatMap<wire::FrameId> stub_pages_{kMaxRemembered};

  // Of the walk in progress.
  struct Handler {
    wire::SymbolId method;
    uintptr_t fp;  // It shares its method's.
    size_t depth;
  };
  std::optional<Handler> handler_;  // One whose method's own frame is still to come.
  std::optional<Site> returned_to_;
  bool guessed_ = false;
  bool layout_unknown_ = false;
};

}  // namespace hotwick::agent::coreclr
