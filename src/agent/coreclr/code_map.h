#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "agent/core/names.h"
#include "agent/core/process_memory.h"
#include "agent/coreclr/async_names.h"
#include "agent/coreclr/debug_info.h"
#include "agent/coreclr/lock_type.h"
#include "agent/coreclr/method_namer.h"
#include "agent/coreclr/profiling_api.h"
#include "agent/coreclr/runtime_gate.h"
#include "agent/coreclr/sampled_type.h"
#include "agent/coreclr/tiers.h"
#include "base/array.h"
#include "base/flat_map.h"
#include "unwind/context.h"
#include "unwind/function_table.h"
#include "unwind/rule.h"

namespace hotwick::agent::coreclr {

// What is known of one address in a managed method.
struct Site {
  wire::FrameId frame = wire::FrameId::kUnknown;
  wire::SymbolId symbol = wire::SymbolId::kNone;
  CallName call_name = CallName::kUnknown;
  AsyncKey async_key = AsyncKey::kNone;
  uint32_t first_inlined = 0;
  uint8_t inlined_count = 0;
  bool awaits_callee = false;  // Its inlined frames have not been checked against what it calls.
  // The callee for which inlined frames were left out. It may have been reached by a tail call.
  CallName pruned_for = CallName::kUnknown;
  bool lasting = false;
  bool in_funclet = false;
  bool dynamic = false;
  std::optional<unwind::Rule> rule;
  uint64_t seen_ns = 0;  // The time of the sample that it was learnt from.

  bool HoldsFor(CallName callee) const {
    if (callee == CallName::kUnknown) return true;
    return !awaits_callee && (pruned_for == CallName::kUnknown || pruned_for == callee);
  }
};

// Says what is at an address, and remembers it.
//
// Most code is lasting: ReadyToRun images, and the code heaps of assemblies that cannot be
// unloaded. The runtime may be asked about those at any time, though not about a guess below all
// that has run in an image. About any other address it is asked only when a fresh sample certainly
// ran there, and the answer is dropped at the next unload that may concern it.
class CodeMap {
 public:
  struct Witness {
    uint64_t sample_time_ns;
    bool certain;  // The address was not reached by a guess.
    CallName callee = CallName::kUnknown;
  };

  CodeMap(RuntimeGate& gate, int runtime_major, Names& names, const ProcessMemory& memory)
      : gate_(gate),
        tiers_(runtime_major),
        names_(names),
        source_(memory),
        memory_(memory),
        images_(memory),
        namer_(runtime_major, memory),
        debug_info_(runtime_major) {}

  // What has been learnt before; it makes no call to the runtime or the kernel.
  std::optional<Site> Recall(unwind::ProgramCounter pc, Witness witness);
  // The same for lasting code alone, without a copy. Valid until the next Learn.
  const Site* RecallLasting(unwind::ProgramCounter pc) { return lasting_.sites.Find(KeyOf(pc)); }
  // None for an address in no method, or one that may not be asked about.
  std::optional<Site> Learn(unwind::ProgramCounter pc, Witness witness);
  // Whether any address in a sample of that time may still be asked about.
  bool IsFresh(uint64_t sample_time_ns) const { return gate_.IsFresh(sample_time_ns); }
  // The frames that were inlined at the site that was found last, the innermost first.
  std::span<const wire::FrameId> InlinedAt(const Site& site) const {
    return (site.lasting ? lasting_ : passing_)
        .inlined.view()
        .subspan(site.first_inlined, site.inlined_count);
  }
  // Types are unloaded like code, and so are asked about and remembered by the same rules.
  wire::SymbolId NameOf(const SampledType& type);
  // These two last until the next call, and are empty for what may be gone.
  std::string_view Spell(const LockType& type);
  std::string_view SpellMethod(FunctionId function, uint64_t ran_at_ns);
  // Drops every id that has been handed out.
  void ForgetFrames() {
    lasting_.Forget();
    passing_.Forget();
  }
  // Of a generic type that can never be unloaded.
  void DescribeLastArgument(ClassId type, MethodName& name);

 private:
  static constexpr size_t kMaxSites = 1 << 19;
  static constexpr size_t kMaxInlined = 1 << 20;
  static constexpr size_t kMaxRegions = 1 << 14;

  struct Method {
    wire::SymbolId symbol;
    wire::AssemblyId assembly;
    Token token;
    CallName call_name;
    AsyncKey async_key;
    bool can_unload;
    bool dynamic;
  };
  struct Cache {
    base::FlatMap<Site> sites{kMaxSites};
    base::Array<wire::FrameId> inlined{kMaxInlined};
    base::FlatMap<Method> methods{wire::kMaxSymbols};
    base::FlatMap<wire::SymbolId> types{wire::kMaxSymbols};

    void ForgetSites() {
      sites.Clear();
      inlined.Clear();
    }
    void Forget() {
      ForgetSites();
      methods.Clear();
      types.Clear();
    }
  };
  // Lasting code. An image has its table of functions; a code heap has none.
  struct Region {
    uintptr_t start;
    uintptr_t end;
    unwind::FunctionTable functions;
    uintptr_t debug_table = 0;
    // Of an image: the lowest address that has certainly run. From any address, the runtime
    // searches back for a method that it has prepared, and runs off the image if there is none.
    uintptr_t lowest_run = 0;
  };
  struct Code {
    unwind::FunctionTable functions;
    wire::CodeForm form;
    uintptr_t debug_info;  // Of precompiled code, the table for its whole image.
  };
  // All that is read of an address while its code cannot be freed.
  struct Reading {
    FunctionId function = 0;
    wire::CodeForm form = wire::CodeForm::kUnknown;
    uint8_t tier = 0;
    uintptr_t heap_start = 0;  // With `end`, what lasts if the method does.
    uintptr_t end = 0;
    Site site;
    Origin origin;
  };

  static uint64_t KeyOf(unwind::ProgramCounter pc) {
    return 2 * pc.address() + (pc.after_call() ? 1 : 0);
  }
  std::optional<Code> FindCode(ComObject* info, FunctionId function, RejitId version,
                               uintptr_t instruction);
  bool AddImageAround(uintptr_t instruction);
  bool MayAsk(const RuntimeGate::Pass& pass, uintptr_t instruction, Witness witness);
  bool Read(unwind::ProgramCounter pc, Witness witness, Reading& reading);
  void DecodeCompiled(ComObject* info, const Code& code, unwind::ProgramCounter pc,
                      Reading& reading);
  void DecodePrecompiled(ComObject* info, const Code& code, unwind::ProgramCounter pc,
                         Reading& reading);
  // `function` is compiled or inlined at `instruction`.
  std::optional<Method> MethodOf(FunctionId function, uintptr_t instruction, Witness witness);
  wire::FrameId FrameOf(const Method& method, wire::CodeForm form, uint8_t tier,
                        uint32_t il_offset);
  Region* RegionAt(uintptr_t address);
  void AddRegion(const Region& region);
  void ForgetUnloaded();
  std::string_view KeepSpelled(uintptr_t id, const MethodName& name);

  RuntimeGate& gate_;
  Tiers tiers_;
  Names& names_;
  const ProcessMemory& source_;
  CachedMemory memory_;  // For one look-up.
  CachedMemory images_;  // For good: ReadyToRun code and its tables never change.
  MethodNamer namer_;
  Name spelled_;
  uintptr_t lasting_spelled_ = 0;  // What that names, unless it can be unloaded.
  DebugInfoReader debug_info_;
  Cache lasting_;
  Cache passing_;
  uint64_t unloads_ = 0;
  base::Array<Region> regions_{kMaxRegions};  // By address.
};

}  // namespace hotwick::agent::coreclr
