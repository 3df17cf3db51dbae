#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "agent/core/names.h"
#include "agent/core/process_memory.h"
#include "agent/hotspot/code_cache.h"
#include "agent/hotspot/debug_info.h"
#include "agent/hotspot/interpreter_map.h"
#include "agent/hotspot/layout.h"
#include "agent/hotspot/method_names.h"
#include "agent/hotspot/old_code.h"
#include "base/array.h"
#include "base/flat_map.h"
#include "base/text.h"
#include "unwind/context.h"
#include "unwind/rule.h"

namespace hotwick::hotspot {

enum class CodeKind : uint8_t {
  kInterpreter,
  kCompiled,
  kDeoptHandler,   // Stands in for the return address of a deoptimised frame.
  kNativeWrapper,  // Also a method handle's linker, and a continuation's entry.
  kCallStubReturn,
  kReturnBarrier,  // Stands in for the frames of a virtual thread that are in the heap.
  kThaw,           // Copies such frames back to the stack.
  kAdapter,
  kExceptionStub,
  kStub,
};

// All that is known of one pc in generated code.
struct Site {
  uintptr_t blob = 0;
  uintptr_t owner = 0;      // The outermost Method here whose class could be retransformed.
  uint32_t stamp = 0;       // Tells this blob from a later one at its address.
  uint32_t unloadings = 0;  // The count when it was found; an older sample may mean other code.
  uint32_t frame_bytes = 0;
  uint32_t first_frame = 0;
  uint16_t frame_count = 0;
  CodeKind kind = CodeKind::kStub;
  bool is_return_address = false;
  bool inexact = false;      // In old code, between the instructions that have scopes.
  bool in_own_loop = false;  // Interrupted in code for a running loop, and in no inlined method.
  bool at_call = false;      // Compiled code waits here, in a complete frame, by the JVM's tables.
  std::optional<unwind::Rule> rule;  // Once the way to the caller is known to be fixed.

  bool in_nmethod() const {
    return kind == CodeKind::kCompiled || kind == CodeKind::kDeoptHandler ||
           kind == CodeKind::kNativeWrapper;
  }
};

// Finds and remembers sites. A known one costs a hash look-up and a look at its blob's header.
class Sites {
 public:
  class Observer {
   public:
    virtual void OnSample(const Site& site) = 0;

   protected:
    ~Observer() = default;
  };

  Sites(const Layout& layout, const unwind::Memory& process, agent::Names& names,
        MethodNames& methods, const OldCode& old_code);

  // None outside the live code of the JVM.
  std::optional<Site> Find(unwind::ProgramCounter pc);
  // Null unless `pc` has been found before, and its code is still there. Valid until the next Find.
  const Site* Known(unwind::ProgramCounter pc) {
    const Site* site = sites_.Find(KeyOf(pc));
    return site != nullptr &&
                   site->unloadings <= static_cast<uint32_t>(methods_.sampled_unloadings()) &&
                   code_.IsLive(site->blob) && StampOf(*site) == site->stamp
               ? site
               : nullptr;
  }
  // Innermost first. Valid until the next Find.
  std::span<const wire::FrameId> FramesOf(const Site& site) const {
    return {frames_.data() + site.first_frame, site.frame_count};
  }
  void Forget() {
    sites_.Clear();
    frames_.Clear();
  }
  void RememberRule(unwind::ProgramCounter pc, const unwind::Rule& rule);
  bool IsReturnAddress(uintptr_t address);
  // Whether the compiler has recorded a call that returns to `address`, in the nmethod `blob`.
  bool IsCallSite(uintptr_t blob, uintptr_t address);

  // The observer hears of the samples at sites that are inexact or in their own loop.
  void SetObserver(Observer* observer) { observer_ = observer; }
  void CountSample(const Site& site) {
    if (observer_ != nullptr && (site.inexact || site.in_own_loop)) observer_->OnSample(site);
  }

  const CodeCache& code() const { return code_; }
  const InterpreterMap& interpreter() const { return interpreter_; }

 private:
  using BlobName = base::Text<63>;

  std::optional<Site> Resolve(unwind::ProgramCounter pc);
  void ResolveNmethod(unwind::ProgramCounter pc, Site& site);
  void ResolveOwner(unwind::ProgramCounter pc, Site& site);
  void ResolveStub(unwind::ProgramCounter pc, BlobName name, Site& site);
  std::optional<uint32_t> AddScopes(const DebugInfo& info, uint32_t scope, Site& site);
  void AddFrame(wire::FrameId frame, Site& site);
  DebugInfo DebugInfoOf(uintptr_t blob);
  BlobName NameOf(uintptr_t blob);
  uint32_t StampOf(const Site& site) const {
    const uintptr_t field = site.in_nmethod() ? layout_.nmethod.compile_id : layout_.blob.size;
    return code_.Get<uint32_t>(site.blob + field);
  }
  static uint64_t KeyOf(unwind::ProgramCounter pc) {
    return pc.address() << 1 | (pc.after_call() ? 1 : 0);
  }

  const Layout& layout_;
  const unwind::Memory& process_;
  agent::Names& names_;
  MethodNames& methods_;
  const OldCode& old_code_;
  Observer* observer_ = nullptr;
  CodeCache code_;
  InterpreterMap interpreter_;
  base::FlatMap<Site> sites_{size_t{3} << 15};
  base::Array<wire::FrameId> frames_{size_t{1} << 20};
  base::FlatMap<BlobName> common_names_{8};   // By the address of the literal.
  base::FlatMap<bool> inlines_a_loop_{1024};  // By compile id.
  agent::CachedMemory side_tables_;           // What one nmethod keeps in the C heap.
  uint32_t side_tables_compile_id_ = 0;
};

}  // namespace hotwick::hotspot
